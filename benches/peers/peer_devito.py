"""Devito on the CPU, with OpenMP and autotuned blocks. It takes the heat rows only; its halo is the zero ring."""

from collections.abc import Iterator

import devito
import numpy as np

from work import DT, INITIAL, Device, Fields, Form, Work

VERSION = devito.__version__


def forms(work: Work, device: Device, steps: int, start: Fields | None) -> Iterator[Form]:
    if not work.is_heat_row:
        return
    devito.configuration["language"] = "openmp"
    devito.configuration["log-level"] = "ERROR"
    devito.clear_cache()
    grid = devito.Grid(work.shape, extent=tuple(n - 1 for n in work.shape), dtype=getattr(np, work.dtype))
    u = devito.TimeFunction(name="u", grid=grid, space_order=work.order)
    u.data[0] = np.random.default_rng(0).uniform(*INITIAL, work.shape) if start is None else start[0]
    operator = devito.Operator(devito.Eq(u.forward, u + DT * u.laplace), subs=grid.spacing_map)
    # Tuning works on a copy of the field.
    tuned = operator.arguments(time_M=steps - 1, autotune=("aggressive", "preemptive"))
    blocks = {name: size for name, size in tuned.items() if "_blk" in name and name.endswith("_size")}
    taken = 0

    def advance() -> float:
        nonlocal taken
        # Devito's own timers cover the loops and leave out its Python.
        sections = operator.apply(time_m=taken, time_M=taken + steps - 1, **blocks)
        taken += steps
        return float(sum(section.time for section in sections.values()))

    yield Form(advance, lambda: (np.array(u.data[taken % 2]),))
