"""A model of weak scaling on H100 GPUs. It prints the table in docs/clusters.md, which says what is measured."""

import math
from dataclasses import dataclass

COUNTS = [8, 64, 256, 1024]
NODE = 8

# Bytes a second, for one GPU in one direction.
NVLINK, NETWORK = 300e9, 50e9
PINNED = 55e9
PACKING = 640e9
# Seconds for a message, and for the host's part in a trade.
MESSAGE, TRADE = 1e-6, 40e-6


@dataclass(frozen=True)
class Trade:
    size: float
    messages: int
    remote: float
    """The part of the bytes that leaves the node, for the rank that is worst off."""
    hidden: float = 0
    """The seconds of work that go on meanwhile."""

    def seconds(self, gpus: int, is_staged: bool) -> float:
        remote = self.remote if gpus > NODE else 0
        travel = self.size * max(remote / NETWORK, (1 - remote) / NVLINK) + self.messages * MESSAGE
        staging = 2 * self.size / PINNED if is_staged else 0
        return TRADE + 2 * self.size / PACKING + max(0, travel + staging - self.hidden)


Round = tuple[float, list[Trade]]
"""The seconds that one GPU takes for a stage or a pass, and its trades."""


def scalars(gpus: int) -> Trade:
    return Trade(0, 3 * math.ceil(math.log2(gpus)), 1)


def compressible(gpus: int) -> Round:
    stage = 512**3 * 0.710e-9 / 3
    return stage, [Trade(180.1 * 2**20, 18, 2 / 3, hidden=0.8 * stage / 3), scalars(gpus)]


def heat(gpus: int) -> Round:
    four_steps = 4 * 1024**3 / 540e9
    return four_steps, [Trade(193.5 * 2**20, 26, 2 / 3, hidden=0.45 * four_steps), scalars(gpus)]


def incompressible(gpus: int, side: float) -> Round:
    stage, plane, others = 512**3 * 0.254e-9 / 3, 8 * side**2, (gpus - 1) / gpus
    halos = Trade(12 * plane, 2, 1 / 2, hidden=0.2 * stage if 512**3 / side**2 >= 64 else 0)
    seams = [Trade(rows * plane * others, gpus - 1, 1) for rows in (5, 2)]
    return stage, [halos, *seams, scalars(gpus)]


def main() -> None:
    works = {
        "Compressible, 512³ each": [compressible(gpus) for gpus in COUNTS],
        "Heat, 1024³ each": [heat(gpus) for gpus in COUNTS],
        "Incompressible, 512³ each, in a row": [incompressible(gpus, 512) for gpus in COUNTS],
        "Incompressible, as many cells in a cube": [incompressible(gpus, 512 * gpus ** (1 / 3)) for gpus in COUNTS],
    }
    print("| Work |", " | ".join(map(str, COUNTS)), "|\n|---|" + "--:|" * len(COUNTS))
    for name, rounds in works.items():
        cells = []
        for gpus, (alone, trades) in zip(COUNTS, rounds, strict=True):
            direct, staged = (alone + sum(it.seconds(gpus, way) for it in trades) for way in (False, True))
            cells.append(f"{alone / direct:.0%} ({alone / staged:.0%})")
        print("|", name, "|", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
