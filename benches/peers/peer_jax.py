"""JAX, with all the steps in one jitted loop, in a padded and a rolled form."""

import time
from collections.abc import Iterator
from functools import partial, reduce

import jax
import jax.numpy as jnp

from work import INITIAL, Array, Device, Fields, Form, Work, step, window

VERSION = jax.__version__


def padded(work: Work, fields: Fields) -> Fields:
    def near(f: Array, axis: int, offset: int) -> Array:
        if work.sides != "zero":
            f = jnp.pad(f, work.radius, "wrap" if work.sides == "periodic" else "edge")
        return window(f, work.radius, axis, offset)

    return step(work, fields, near, lambda f: jnp.pad(f, work.radius) if work.sides == "zero" else f)


def rolled(work: Work, fields: Fields) -> Fields:
    def within(axis: int, before: int, after: int) -> Array:
        index = jax.lax.broadcasted_iota(jnp.int32, work.shape, axis)
        return (before <= index) & (index < work.shape[axis] - after)

    def near(f: Array, axis: int, offset: int) -> Array:
        if offset == 0:
            return f
        moved = jnp.roll(f, -offset, axis)
        return jnp.where(within(axis, -offset, offset), moved, f) if work.sides == "gradient" else moved

    def close(f: Array) -> Array:
        if work.sides != "zero":
            return f
        return jnp.where(reduce(jnp.logical_and, (within(a, work.radius, work.radius) for a in range(f.ndim))), f, 0)

    return step(work, fields, near, close)


def form(work: Work, steps: int, start: Fields | None, roll: bool) -> Form:
    def one_step(_: Array, fields: Fields) -> Array:
        # The barrier keeps XLA from fusing two steps, which would recompute the first for each neighbour.
        return jax.lax.optimization_barrier((rolled if roll else padded)(work, fields))

    # Two steps a turn let two buffers alternate. With one, XLA copies the state back after each step.
    loop = jax.jit(partial(jax.lax.fori_loop, 0, steps, one_step, unroll=2), donate_argnums=0)
    if start is None:
        keys = jax.random.split(jax.random.key(0), len(work.fields))
        state = tuple(jax.random.uniform(key, work.shape, work.dtype, *INITIAL) for key in keys)
    else:
        state = tuple(jnp.array(f) for f in start)

    def advance() -> float:
        nonlocal state
        began = time.perf_counter()
        state = jax.block_until_ready(loop(state))
        return time.perf_counter() - began

    return Form(advance, lambda: tuple(jax.device_get(state)))


def forms(work: Work, device: Device, steps: int, start: Fields | None) -> Iterator[Form]:
    jax.config.update("jax_platforms", "cuda" if device == "gpu" else "cpu")
    jax.config.update("jax_enable_x64", True)
    for roll in False, True:
        yield form(work, steps, start, roll)
