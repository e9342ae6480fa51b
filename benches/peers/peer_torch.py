"""PyTorch, with a step compiled by torch.compile and queued many times before each wait."""

import time
from collections.abc import Iterator

import torch
from torch.nn.functional import pad

from work import INITIAL, Array, Device, Fields, Form, Work, step, window

VERSION = torch.__version__


def forms(work: Work, device: Device, steps: int, start: Fields | None) -> Iterator[Form]:
    radius, sides = work.radius, work.sides
    ring = (radius, radius) * len(work.cells)

    def near(f: Array, axis: int, offset: int) -> Array:
        if sides == "periodic":
            return torch.roll(f, -offset, axis) if offset else f
        if sides == "gradient":
            f = pad(f[None], ring, "replicate")[0]
        return window(f, radius, axis, offset)

    def one_step(fields: Fields) -> Fields:
        return step(work, fields, near, lambda f: pad(f, ring) if sides == "zero" else f)

    # Without the reset, each work would count towards the limit on recompiling one function.
    torch.compiler.reset()
    compiled = torch.compile(one_step, fullgraph=True, dynamic=False)
    place = "cuda" if device == "gpu" else "cpu"
    if start is None:
        dtype = getattr(torch, work.dtype)
        state = tuple(torch.empty(work.shape, dtype=dtype, device=place).uniform_(*INITIAL) for _ in work.fields)
    else:
        state = tuple(torch.tensor(f, device=place) for f in start)

    def advance() -> float:
        nonlocal state
        began = time.perf_counter()
        for _ in range(steps):
            state = compiled(state)
        if device == "gpu":
            torch.cuda.synchronize()
        return time.perf_counter() - began

    yield Form(advance, lambda: tuple(f.cpu().numpy() for f in state))
