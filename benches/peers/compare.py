"""Times the same work in Rollwave and its peers, and prints a Markdown table of Gcell/s."""

import argparse
import importlib
import importlib.util
import math
import multiprocessing
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from work import STAGES, Rollwave, Work, all_work, window

PEER_STEPS, REPEATS = 20, 3
CHECK_STEPS = 2
CHECK_CELLS = {2: (41, 37), 3: (23, 21, 19)}
TOLERANCE = {64: 1e-10, 32: 1e-5}  # Devito rounds its weights to nine digits.

Figures = dict[Work, float]
Measure = Callable[[str, Work, Rollwave], Iterator[float]]


def speeds(peer: str, work: Work, rollwave: Rollwave) -> Iterator[float]:
    """Gcell/s of each of the peer's forms, at its best repeat."""
    for form in importlib.import_module(f"peer_{peer}").forms(work, rollwave.device, PEER_STEPS, None):
        form.advance()  # Compiles and warms up.
        yield work.gcells_per_second(PEER_STEPS, min(form.advance() for _ in range(REPEATS)))


def differences(peer: str, work: Work, rollwave: Rollwave) -> Iterator[float]:
    """The largest difference from Rollwave in each form and field, where the sides have had no effect yet."""
    start, end = rollwave.snapshot(work, 0), rollwave.snapshot(work, 1)
    margin = 0 if work.sides == "periodic" else work.radius * (CHECK_STEPS * len(STAGES[work.integrator]) + 1)
    for form in importlib.import_module(f"peer_{peer}").forms(work, rollwave.device, CHECK_STEPS, start):
        form.advance()
        for theirs, ours in zip(form.read(), end, strict=True):
            difference = float(abs(window(theirs - ours, margin, 0, 0)).max())
            yield difference if difference >= 0 else float("inf")  # `max` can pass over a NaN.


def largest(measure: Measure, peer: str, works: list[Work], rollwave: Rollwave) -> Figures:
    """The largest figure for each work that the peer takes."""
    print(peer, importlib.import_module(f"peer_{peer}").VERSION, file=sys.stderr)
    figures = {}
    for work in works:
        if found := list(measure(peer, work, rollwave)):
            figures[work] = max(found)
            print(f"  {work.name}: {figures[work]:.4g}", file=sys.stderr)
    return figures


def run_peers(measure: Measure, peers: list[str], works: list[Work], rollwave: Rollwave) -> dict[str, Figures]:
    """Runs each peer in a process of its own, whose end frees the GPU's memory."""
    figures = {}
    for peer in peers:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            figures[peer] = process.submit(largest, measure, peer, works, rollwave).result()
    return figures


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def figure(speed: float | None) -> str:
    return "" if speed is None or math.isnan(speed) else f"{speed:.0f}" if speed >= 100 else f"{speed:#.3g}"


def compare(peers: list[str], works: list[Work], rollwave: Rollwave, steps: int) -> None:
    # A shared CPU's speed drifts, so there the peers run right before each work. On a GPU they are slow to start.
    gpu = rollwave.device == "gpu"
    figures = run_peers(speeds, peers, works, rollwave) if gpu else {}
    benches = {}
    for _, group in groupby(works, lambda work: work.is_heat_row):
        header("Work, in Gcell/s", "Cells", *peers, "Rollwave, untuned", "Rollwave", "Ratio to the best peer")
        ratios = []
        for work in group:
            rollwave.forget_tuning()
            untuned = rollwave.run(work, steps)
            benches[work] = rollwave.bench(work, steps)
            figures = figures if gpu else run_peers(speeds, peers, [work], rollwave)
            theirs = [figures[peer].get(work) for peer in peers]
            ours = max(rollwave.run(work, steps) for _ in range(1 if gpu else REPEATS))
            ratios.append(ours / max(filter(None, theirs), default=math.nan))
            cells = " x ".join(map(str, work.cells))
            row(work.name, cells, *map(figure, [*theirs, untuned, ours]), figure(ratios[-1]))
        row("Geometric mean", *[""] * (len(peers) + 3), figure(math.prod(ratios) ** (1 / len(ratios))))

    names = list(dict.fromkeys(name for rates in benches.values() for name in rates))
    header("`rollwave bench`, in Gcell/s", *names)
    for work, rates in benches.items():
        row(work.name, *(figure(rates.get(name)) for name in names))


def check(peers: list[str], works: list[Work], rollwave: Rollwave) -> None:
    works = [replace(work, cells=CHECK_CELLS[len(work.cells)]) for work in works]
    for work in works:
        rollwave.run(work, CHECK_STEPS, snapshots=True)
    figures = run_peers(differences, peers, works, rollwave)
    header("Largest difference from Rollwave", *peers)
    for work in works:
        row(work.name, *(f"{found[work]:.1e}" if work in found else "" for found in figures.values()))
    wrong = [f"{p}, {w.name}" for p in peers for w, difference in figures[p].items() if difference > TOLERANCE[w.bits]]
    if wrong:
        sys.exit("These differ by more than rounding:\n" + "\n".join(wrong))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    option = parser.add_argument
    option("device", choices=["gpu", "cpu"], help="where Rollwave and the peers run")
    option("--peers", nargs="*", choices=["jax", "torch", "devito"], help="default: jax torch (gpu), devito (cpu)")
    option("--rollwave", default="target/release/rollwave", help="the command (default: %(default)s)")
    option("--only", default="", metavar="REGEX", help="take only the work in whose name this is found")
    option("--scale", type=float, default=1.0, help="multiply the cells along each axis by this")
    option("--steps", type=int, help="Rollwave's steps (default: 2400 on the gpu, 120 on the cpu)")
    option("--out", type=Path, default="out/peers", help="for Rollwave's cases and results (default: %(default)s)")
    option("--check", action="store_true", help="compare the results on tiny grids, and time nothing")
    args = parser.parse_args()

    gpu = args.device == "gpu"
    peers = list(dict.fromkeys((["jax", "torch"] if gpu else ["devito"]) if args.peers is None else args.peers))
    steps = (2400 if gpu else 120) if args.steps is None else args.steps
    if not (args.scale > 0 and steps > 0):
        parser.error("--scale and --steps must be positive")
    if gpu and "devito" in peers:
        parser.error("devito runs on the cpu only")
    if missing := [peer for peer in peers if not importlib.util.find_spec(peer)]:
        parser.error(f"not installed: {', '.join(missing)}")
    if not shutil.which(args.rollwave):
        parser.error(f"there is no command {args.rollwave}: build it, or pass --rollwave")
    offered = [work for work in all_work(args.device) if work.is_heat_row or peers != ["devito"]]
    works = [work.scaled(args.scale) for work in offered if re.search(args.only, work.name)]
    if not works:
        parser.error("--only matches none of:\n" + "\n".join(work.name for work in offered))

    rollwave = Rollwave(args.rollwave, args.device, args.out)
    if args.check:
        check(peers, works, rollwave)
    else:
        compare(peers, works, rollwave, steps)


if __name__ == "__main__":
    main()
