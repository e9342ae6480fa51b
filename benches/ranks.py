"""Times cases on several ranks, and prints Markdown tables. Rollwave must be built with the `mpi` feature."""

import argparse
import json
import math
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

FLOWS = Path(__file__).parent / "flows"


@dataclass(frozen=True)
class Work:
    name: str
    case: str
    cells: tuple[int, ...]
    """The large grid, which strong scaling keeps."""
    share: tuple[int, ...]
    """One rank's cells in weak scaling."""
    steps: int


WORKS = [
    Work("Heat, 2D", "heat.toml", (8192, 8192), (4096, 4096), 200),
    Work("Heat, 3D", "heat.toml", (384, 384, 384), (256, 256, 256), 100),
    Work("Compressible", "box.toml", (160, 160, 160), (96, 96, 96), 4),
    Work("Incompressible", "eddies.toml", (256, 256, 256), (128, 128, 128), 4),
]


@dataclass(frozen=True)
class Launcher:
    rollwave: str
    repeats: int

    def nanoseconds(self, work: Work, cells: tuple[int, ...], ranks: int, threads: int) -> float:
        """The least time for a cell and a step."""
        launch = ["mpirun", "-n", str(ranks), "--bind-to", "none"] if ranks > 1 else []
        settings = [f"grid.cells={list(cells)}", f"time.steps={work.steps}"]
        if work.case == "heat.toml" and len(cells) == 3:
            settings.append("grid.z=[0,1]")
        times = []
        for _ in range(self.repeats):
            with tempfile.TemporaryDirectory() as out:
                command = [*launch, self.rollwave, "run", str(FLOWS / work.case), "--backend=cpu", f"--out={out}"]
                command += [f"--threads={threads}", *(f"--set={setting}" for setting in settings)]
                subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
                times.append(float(json.loads(Path(out, "summary.json").read_text())["ns_per_cell_step"]))
        return min(times)


def grown(cells: tuple[int, ...], ranks: int) -> tuple[int, ...]:
    """Doubles each axis in turn, from the slowest, until there is a share for each of a power of two of ranks."""
    doublings = round(math.log2(ranks))
    return tuple(count << (doublings + axis) // len(cells) for axis, count in enumerate(cells))


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    print("|---|" + "--:|" * (len(cells) - 1))


def pair(launcher: Launcher) -> None:
    header("Work", "Two threads", "Two ranks", "Ratio")
    for work in WORKS:
        threads, ranks = (launcher.nanoseconds(work, work.cells, *way) for way in [(1, 2), (2, 1)])
        row(work.name, f"{threads:.3g}", f"{ranks:.3g}", f"{ranks / threads:.2f}")


def scaling(launcher: Launcher, most: int) -> None:
    counts = [1 << power for power in range(most.bit_length())]
    for kind in ["Strong", "Weak"]:
        header(kind, "ns on 1", *map(str, counts[1:]), f"{counts[-1]} threads")
        for work in WORKS:
            grids = [work.cells if kind == "Strong" else grown(work.share, ranks) for ranks in counts]
            first, *rest = (launcher.nanoseconds(work, *run, 1) for run in zip(grids, counts, strict=True))
            rest.append(launcher.nanoseconds(work, grids[-1], 1, counts[-1]))
            shares = (first / (time * cores) for time, cores in zip(rest, [*counts[1:], counts[-1]], strict=True))
            row(work.name, f"{first:.3g}", *(f"{share:.0%}" for share in shares))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rollwave", default="target/release/rollwave")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--scaling", type=int, metavar="RANKS", help="time strong and weak scaling, up to so many")
    options = parser.parse_args()
    launcher = Launcher(options.rollwave, options.repeats)
    if options.scaling:
        scaling(launcher, options.scaling)
    else:
        pair(launcher)


if __name__ == "__main__":
    main()
