"""Running a case through the command, and reading what it leaves."""

import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import h5py
import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]


@dataclass(frozen=True)
class Results:
    folder: Path

    def field(self, name: str) -> Array:
        """A dataset of the last snapshot."""
        with h5py.File(max(self.folder.glob("fields_*.h5"))) as file:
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
        options = [word for setting in settings for word in ("--set", setting)]
        command = [self.binary, "run", case, "--out", str(self.out / case), "--overwrite", *options]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return Results(self.out / case)


def column(path: Path, name: str) -> Array:
    return np.asarray(np.genfromtxt(path, delimiter=",", names=True)[name])


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
