"""Runs the incompressible cases of docs/validation.md, prints the rows of its tables, and draws its plots."""

import numpy as np
from matplotlib.figure import Figure
from scipy.interpolate import RectBivariateSpline

import spectral
from runs import Array, Rollwave, main, published, row

# The Rayleigh number, and de Vahl Davis's Nusselt number.
HEATED_CAVITY = {1e3: 1.118, 1e4: 2.243, 1e5: 4.519}
STEADY_CYLINDER = {"drag": 5.57954, "lift": 0.0106189, "pressure_drop": 0.117520}
CHANNEL_FRICTION_REYNOLDS = 178.12


def beside(value: float, reference: float) -> str:
    return f"{value:.5g} ({value / reference - 1:+.2%})"


def cavity(rollwave: Rollwave, figure: Figure, cells: int = 256) -> None:
    y, u, x, v = (column[1:-1] for column in published("cavity_botella_peyret", "y", "u", "x", "v"))
    for count in cells // 4, cells // 2, cells:
        results = rollwave.run("cavity", f"grid.cells={[count, count]}")
        centres = results.field("x")
        ours_u, ours_v = (RectBivariateSpline(centres, centres, results.field(name).T) for name in "uv")
        row(f"{count}²", f"{abs(ours_u.ev(0.5, y) - u).max():.4f}", f"{abs(ours_v.ev(x, 0.5) - v).max():.4f}")
    lines, profiles = figure.subplots(1, 2)
    lines.streamplot(
        centres, centres, results.field("u"), results.field("v"), linewidth=0.5, arrowsize=0.5, density=1.5
    )
    lines.set(aspect="equal", xlim=(0, 1), ylim=(0, 1))
    profiles.plot(centres, ours_u.ev(0.5, centres), label="u(0.5, y)")
    profiles.plot(centres, ours_v.ev(centres, 0.5), label="v(x, 0.5)")
    profiles.plot([*y, *x], [*u, *v], "k.", label="Botella and Peyret")
    profiles.legend()


def heated_cavity(rollwave: Rollwave, figure: Figure, cells: int = 96) -> None:
    figure.set_size_inches(9, 3.2)
    for (rayleigh, nusselt), plot in zip(HEATED_CAVITY.items(), figure.subplots(1, 3), strict=True):
        results = rollwave.run("heated-cavity", f"constants.Ra={rayleigh}", f"grid.cells={[cells, cells]}")
        row(f"{rayleigh:g}", nusselt, beside(results.last("nusselt"), nusselt))
        plot.contourf(results.field("x"), results.field("y"), results.field("T"), 20, cmap="coolwarm")
        plot.set(aspect="equal", title=f"Ra = {rayleigh:g}")


def cylinder(rollwave: Rollwave, _: Figure, cells: int = 160) -> None:
    leak = "monitor.leak=mean(abs(u * normal_x + v * normal_y), cylinder) / U"
    for count in cells // 4, cells // 2, cells:
        results = rollwave.run("cylinder", f"grid.cells={[count * 5 // 2, count]}", leak)
        values = (beside(results.last(name), reference) for name, reference in STEADY_CYLINDER.items())
        row(f"{count * 5 // 2} x {count}", *values, f"{results.last('leak'):.4f}")


def rising(t: Array, values: Array) -> Array:
    """The times at which `values` rise through zero."""
    before = np.flatnonzero((values[:-1] < 0) & (values[1:] >= 0))
    return np.asarray(t[before] - values[before] * np.diff(t)[before] / np.diff(values)[before])


def shedding(rollwave: Rollwave, figure: Figure, cells: int = 160) -> None:
    for count in cells // 2, cells:
        results = rollwave.run("cylinder", f"grid.cells={[count * 5 // 2, count]}", "constants.U=1", "time.end=8")
        t, drag, lift = (results.column(name) for name in ("time", "drag", "lift"))
        start, end = rising(t, lift)[[-3, -1]]
        peaks = (f"{force[t > start].max():.4f}" for force in (drag, lift))
        row(f"{count * 5 // 2} x {count}", *peaks, f"{0.1 * 2 / (end - start):.4f}")
    figure.set_size_inches(9, 4)
    plots = figure.subplot_mosaic([["vorticity"] * 2, ["drag", "lift"]])
    x, y, vorticity = (results.field(name) for name in ("x", "y", "vorticity"))
    plots["vorticity"].pcolormesh(x, y, vorticity, cmap="RdBu_r", vmin=-40, vmax=40)
    plots["vorticity"].set_aspect("equal")
    for name, force in ("drag", drag), ("lift", lift):
        plots[name].plot(t[t > 1], force[t > 1])
        plots[name].set(xlabel="t", ylabel=name)


def breakdown(rollwave: Rollwave, figure: Figure, cells: int = 512) -> None:
    spectral.compare(rollwave, figure, "taylor-green-incompressible", cells)


def channel(rollwave: Rollwave, figure: Figure, cells: int = 128) -> None:
    counts = [2 * cells, cells, 3 * cells // 2]
    results = rollwave.run("channel", f"grid.cells={counts}", "output.fields=[]")
    friction = np.sqrt(results.statistic("force").mean())
    y, mean = 1 + results.statistic("y"), results.statistic("U") / friction
    stresses = {name: results.statistic(name) / friction**2 for name in ("uu", "vv", "ww", "uv")}
    stresses["uu"] -= mean**2
    # The two halves are mirror images.
    folded = {name: (it + it[::-1] * (-1 if name == "uv" else 1)) / 2 for name, it in {"u": mean, **stresses}.items()}
    height, *columns = published("channel_moser_kim_mansour", "y", *(f"{name}_plus" for name in folded))
    theirs, inner = dict(zip(folded, columns, strict=True)), y < 1
    gap = abs(folded["u"] / np.interp(y, height, theirs["u"]) - 1)[inner].max()
    reynolds = beside(2793 * friction, CHANNEL_FRICTION_REYNOLDS)
    row(" x ".join(map(str, counts)), reynolds, f"{gap:.2%}", beside(folded["uu"].max(), theirs["uu"].max()))

    figure.set_size_inches(9, 3.5)
    left, right = figure.subplots(1, 2)
    for name, ours in folded.items():
        plot = left if name == "u" else right
        plot.plot(CHANNEL_FRICTION_REYNOLDS * height[1:], theirs[name][1:], "k.", markersize=3)
        plot.plot(CHANNEL_FRICTION_REYNOLDS * y[inner], ours[inner], label=f"{name}+")
        plot.set_xlabel("y+")
        plot.legend()
    left.set(xscale="log", xlim=(0.5, 200))


def incompressible_gallery(rollwave: Rollwave, figure: Figure) -> None:
    figure.set_size_inches(11, 10)
    shown = {"vortex-street": "dye", "rayleigh-benard": "T", "backward-step": "u", "sphere": "u", "wedge": "rho"}
    layout = [["vortex-street"] * 2, ["rayleigh-benard"] * 2, ["backward-step"] * 2, ["sphere", "wedge"]]
    for name, plot in figure.subplot_mosaic(layout, height_ratios=[4, 3.6, 0.8, 2.6]).items():
        results = rollwave.run(name, f"output.fields=[{shown[name]}]")
        values = results.field(shown[name])
        plane = values[len(values) // 2] if values.ndim == 3 else values
        plot.pcolormesh(results.field("x"), results.field("y"), plane, cmap="RdBu_r")
        plot.set(aspect="equal", title=f"{name}: {shown[name]}")


if __name__ == "__main__":
    main(__doc__, cavity, heated_cavity, cylinder, shedding, breakdown, channel, incompressible_gallery)
