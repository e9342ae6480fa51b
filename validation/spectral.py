"""The Taylor-Green vortex at Re = 1600, beside the spectral data."""

import numpy as np
from matplotlib.figure import Figure

from runs import Rollwave, published, row

PEAK = 0.0128575


def compare(rollwave: Rollwave, figure: Figure, case: str, cells: int) -> None:
    results = rollwave.run(case, f"grid.cells={[cells] * 3}", "output={ fields = [], monitor_every = 0.1 }")
    t, energy = results.column("time"), results.column("kinetic_energy")
    loss = -np.gradient(energy, t)
    times, *spectral = published("taylor_green_spectral", "t", "kinetic_energy", "dissipation")
    gap = abs(np.interp(times, t, energy) - spectral[0]).max() / energy[0]
    row(f"{cells}³", f"{gap:.2%}", f"{loss.max():.5f}", f"{t[loss.argmax()]:.1f}", f"{loss.max() / PEAK - 1:+.1%}")
    figure.set_size_inches(9, 3.5)
    for plot, name, ours, theirs in zip(figure.subplots(1, 2), ("E", "-dE/dt"), (energy, loss), spectral, strict=True):
        plot.plot(times, theirs, "k.", label="Spectral, 512³")
        plot.plot(t, ours, label=f"Rollwave, {cells}³")
        plot.set(xlabel="t", ylabel=name)
    plot.legend()
