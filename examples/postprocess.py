"""Follows a field through a run's snapshots, and plots its mean beside its last profile along x.

    rollwave run heat-2d
    python examples/postprocess.py out/heat-2d T

It needs h5py and matplotlib.
"""

import argparse
from pathlib import Path

import h5py
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray


def mean_over(snapshot: h5py.File, field: str, axes: str) -> NDArray[np.float64]:
    """Cells count by their widths, which differ on a stretched axis. Arrays are in the order z, y, x."""
    values = snapshot[field][...]
    for axis in "zyx":
        if axis in axes and axis in snapshot:
            values = np.average(values, axis=0, weights=np.diff(snapshot["faces"][axis]))
    return np.asarray(values)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("field")
    args = parser.parse_args()
    paths = sorted(args.folder.glob("fields_*.h5"))
    if not paths:
        parser.error(f"{args.folder} has no snapshots")

    figure = Figure(figsize=(9, 3.5), layout="constrained")
    history, profile = figure.subplots(1, 2)
    for path in paths:
        with h5py.File(path) as snapshot:
            if args.field not in snapshot:
                parser.error(f"{path} has no field {args.field}")
            time, mean = snapshot.attrs["time"], mean_over(snapshot, args.field, "zyx")
            print(time, mean)
            history.plot(time, mean, "ko")
            if path == paths[-1]:
                profile.plot(snapshot["x"][...], mean_over(snapshot, args.field, "zy"))
    history.set(xlabel="t", ylabel=f"Mean of {args.field}")
    profile.set(xlabel="x", ylabel=args.field)
    figure.savefig(args.folder / f"{args.field}.png")


if __name__ == "__main__":
    main()
