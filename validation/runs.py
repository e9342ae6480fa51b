"""Running a case through the command, and reading what it leaves."""

import argparse
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import h5py
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]


@dataclass(frozen=True)
class Results:
    folder: Path

    def field(self, name: str) -> Array:
        """A dataset of the last snapshot."""
        with h5py.File(max(self.folder.glob("fields_*.h5"))) as file:
            return np.asarray(file[name])

    def statistic(self, name: str) -> Array:
        with h5py.File(self.folder / "statistics.h5") as file:
            return np.asarray(file[name])

    def column(self, name: str) -> Array:
        return column(self.folder / "monitor.csv", name)

    def last(self, name: str) -> float:
        return float(self.column(name)[-1])


@dataclass(frozen=True)
class Rollwave:
    binary: str
    out: Path

    def run(self, case: str, *settings: str) -> Results:
        """The results stay until the next run of the same case."""
        options = [word for setting in (*settings, "output.checkpoint_every=never") for word in ("--set", setting)]
        command = [self.binary, "run", case, "--out", str(self.out / case), "--overwrite", *options]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return Results(self.out / case)


def column(path: Path, name: str) -> Array:
    return np.asarray(np.genfromtxt(path, delimiter=",", names=True)[name])


def published(file: str, *names: str) -> list[Array]:
    return [column(Path(__file__).parent / "data" / f"{file}.csv", name) for name in names]


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main(description: str, *every: Callable[..., None]) -> None:
    """Runs the check that the command line names. Each takes a `Rollwave`, a figure, and perhaps a count of cells."""
    checks = {check.__name__.replace("_", "-"): check for check in every}
    parser = argparse.ArgumentParser(description=description)
    option = parser.add_argument
    option("check", choices=checks)
    option("--cells", type=int, help="along a side of the finest grid; not for a gallery")
    option("--rollwave", default="target/release/rollwave", help="the command (default: %(default)s)")
    option("--out", type=Path, default="out/validation", help="for the results (default: %(default)s)")
    option("--plots", type=Path, default="docs/validation", help="for the plots (default: %(default)s)")
    args = parser.parse_args()
    if args.cells and "gallery" in args.check:
        parser.error("a gallery takes no --cells")

    figure = Figure(figsize=(7, 3.5), layout="constrained")
    checks[args.check](Rollwave(args.rollwave, args.out), figure, *filter(None, [args.cells]))
    if figure.axes:
        figure.savefig(args.plots / f"{args.check}.png", dpi=90)
