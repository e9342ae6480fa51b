"""The work to time: as a case for Rollwave, and as a step on arrays for the peers."""

import json
import math
import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

Array = Any
Fields = tuple[Array, ...]
Device = Literal["gpu", "cpu"]
Near = Callable[[Array, int, int], Array]
"""An array's values so many cells further along an axis, given as (array, axis, offset)."""

DT = 0.05  # Every cell is one unit wide.
INITIAL = (0.25, 0.75)  # Every field starts as uniform noise in this range.
FEED, KILL, DU, DV = 0.037, 0.06, 0.2, 0.1

EQUATIONS = {
    "heat": {"T": "lap(T)"},
    "gray-scott": {
        "u": f"{DU} * lap(u) - u * v^2 + {FEED} * (1 - u)",
        "v": f"{DV} * lap(v) + u * v^2 - {FEED + KILL} * v",
    },
    "wave": {"u": "v", "v": "lap(u)"},
    "diffusion": {"T": "diffuse(T, k)", "k": "0"},
}
# The weights of a second difference, from the centre outwards, for each order.
WEIGHTS = {2: (-2.0, 1.0), 4: (-5 / 2, 4 / 3, -1 / 12)}
# The share of the step's starting state in each stage, in Shu and Osher's form.
STAGES = {"euler": (0.0,), "rk3": (0.0, 3 / 4, 1 / 3)}


@dataclass(frozen=True)
class Work:
    """One row of the table."""

    equation: str
    cells: tuple[int, ...]
    sides: Literal["zero", "periodic", "gradient"] = "zero"
    integrator: str = "euler"
    order: int = 2
    bits: int = 64

    @property
    def name(self) -> str:
        return f"{self.equation} {self.integrator} {len(self.cells)}D order {self.order} f{self.bits}"

    @property
    def is_heat_row(self) -> bool:
        return (self.equation, self.integrator) == ("heat", "euler")

    @property
    def fields(self) -> list[str]:
        return list(EQUATIONS[self.equation])

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of an array in which x is contiguous, as it is in Rollwave."""
        return self.cells[::-1]

    @property
    def radius(self) -> int:
        return self.order // 2

    @property
    def dtype(self) -> str:
        return f"float{self.bits}"

    def scaled(self, scale: float) -> "Work":
        return replace(self, cells=tuple(max(8, round(n * scale)) for n in self.cells))

    def gcells_per_second(self, steps: int, seconds: float) -> float:
        return math.prod(self.cells) * steps / seconds / 1e9


class Form(NamedTuple):
    """One way to write the work in a peer, holding its own state."""

    advance: Callable[[], float]
    """Takes the steps, waits for them, and returns the seconds that they took."""
    read: Callable[[], Fields]
    """The fields, as NumPy arrays."""


def all_work(device: Device) -> Iterator[Work]:
    square, cube = (16384, 768) if device == "gpu" else (8192, 384)
    for cells in (square,) * 2, (cube,) * 3:
        for order in 2, 4:
            for bits in 64, 32:
                yield Work("heat", cells, order=order, bits=bits)
    for cells in (5001, 3333), (301, 517, 263):
        yield Work("gray-scott", cells, sides="periodic")
        yield Work("wave", cells, integrator="rk3")
        yield Work("diffusion", cells, sides="gradient")
        yield Work("heat", cells, integrator="rk3")


def rates(work: Work, fields: Fields, near: Near) -> Fields:
    """The time derivatives of the fields that change. Those come first in `fields`."""
    axes = range(len(work.cells))
    here = [near(f, 0, 0) for f in fields]

    def lap(field: int) -> Array:
        centre, *outer = WEIGHTS[work.order]
        total = len(axes) * centre * here[field]
        for reach, weight in enumerate(outer, 1):
            total = total + weight * sum(near(fields[field], axis, i) for axis in axes for i in (-reach, reach))
        return total

    match work.equation:
        case "heat":
            return (lap(0),)
        case "gray-scott":
            u, v = here
            reaction = u * v * v
            return DU * lap(0) - reaction + FEED * (1 - u), DV * lap(1) + reaction - (FEED + KILL) * v
        case "wave":
            return here[1], lap(0)
        case "diffusion":
            f, k = fields
            fluxes = ((near(k, axis, i) + here[1]) * (near(f, axis, i) - here[0]) for axis in axes for i in (-1, 1))
            return (0.5 * sum(fluxes),)
    raise ValueError(f"unknown equation {work.equation}")


def step(work: Work, start: Fields, near: Near, close: Callable[[Array], Array]) -> Fields:
    """One time step. `close` makes a whole field out of values that were computed through `near`."""
    fields = start
    for share in STAGES[work.integrator]:
        changed = []
        for i, rate in enumerate(rates(work, fields, near)):
            value = near(fields[i], 0, 0) + DT * rate
            changed.append(close(share * near(start[i], 0, 0) + (1 - share) * value if share else value))
        fields = (*changed, *fields[len(changed) :])
    return fields


def window(ringed: Array, radius: int, axis: int, offset: int) -> Array:
    """The part of an array inside its outer ring, moved along an axis."""
    moves = [offset if a == axis else 0 for a in range(ringed.ndim)]
    return ringed[tuple(slice(radius + moves[a], ringed.shape[a] - radius + moves[a]) for a in range(ringed.ndim))]


def case(work: Work, steps: int, snapshots: bool) -> str:
    """The work as a case file."""
    axes = "xyz"[: len(work.cells)]
    low, high = INITIAL
    lines = [f'title = "{work.name}"', "[grid]", f"cells = {list(work.cells)}"]
    lines += [f"{axis} = [0, {n}]" for axis, n in zip(axes, work.cells, strict=True)]
    if work.sides == "periodic":
        lines += [f"periodic = {json.dumps(list(axes))}"]
    else:
        condition = "0" if work.sides == "zero" else "{ normal_gradient = 0 }"
        lines += ["[boundary.others]", *(f"{field} = {condition}" for field in work.fields)]
    lines += ["[equations]", *(f'{field} = "{rate}"' for field, rate in EQUATIONS[work.equation].items())]
    lines += ["[initial]", *(f'{field} = "{low} + {high - low} * random()"' for field in work.fields)]
    lines += ["[numerics]", f"order = {work.order}", f'precision = "f{work.bits}"']
    lines += ["[time]", f"steps = {steps}", f"dt = {DT}", f'integrator = "{work.integrator}"']
    lines += ["[output]", f"fields = {json.dumps(work.fields if snapshots else [])}", 'checkpoint_every = "never"']
    return "\n".join(lines) + "\n"


@dataclass(frozen=True)
class Rollwave:
    """The command, and the folder for its cases and results."""

    binary: str
    device: Device
    out: Path

    def folder(self, work: Work) -> Path:
        return self.out / work.name.replace(" ", "-")

    def call(self, verb: str, work: Work, text: str, *options: str) -> str:
        """Calls the command on a case, with a cache that only this script uses, and returns what it prints."""
        path = self.folder(work) / "case.toml"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        command = [self.binary, verb, str(path), "--backend", "cuda" if self.device == "gpu" else "cpu", *options]
        environment = {**os.environ, "ROLLWAVE_CACHE": str(self.out / "cache")}
        done = subprocess.run(command, capture_output=True, text=True, env=environment)
        if done.returncode:
            raise SystemExit(f"rollwave ended with status {done.returncode} on {work.name}:\n{done.stderr}")
        return done.stdout

    def forget_tuning(self) -> None:
        shutil.rmtree(self.out / "cache" / "tuning", ignore_errors=True)

    def run(self, work: Work, steps: int, snapshots: bool = False) -> float:
        """Gcell/s of a run with default settings."""
        self.call("run", work, case(work, steps, snapshots), "--out", str(self.folder(work)), "--overwrite")
        return 1 / float(json.loads((self.folder(work) / "summary.json").read_text())["ns_per_cell_step"])

    def bench(self, work: Work, steps: int) -> dict[str, float]:
        """Fills the tuning cache, and gives Gcell/s for each row of `rollwave bench`."""
        chart = str(self.folder(work) / "chart.svg")
        report = json.loads(self.call("bench", work, case(work, steps, False), "--json", "--chart", chart))
        return {row["name"]: row["gcell_per_s"] for row in report["rows"]}

    def snapshot(self, work: Work, number: int) -> Fields:
        import h5py

        with h5py.File(self.folder(work) / f"fields_{number:06}.h5") as file:
            return tuple(file[field][...] for field in work.fields)
