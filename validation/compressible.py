"""Runs the compressible cases of docs/validation.md, prints the rows of its tables, and draws its plots."""

import numpy as np
from matplotlib.figure import Figure

import spectral
from riemann import State, solution, star_pressure
from runs import Rollwave, main, row

TORO = [
    (State(1, 0, 1), State(0.125, 0, 0.1), 0.25),
    (State(1, -2, 0.4), State(1, 2, 0.4), 0.15),
    (State(1, 0, 1000), State(1, 0, 0.01), 0.012),
]
VORTEX_SCHEMES = {
    "weno5z": "{}",
    "weno5z, primitive": "{ reconstruct = 'primitive' }",
    **{name: f"{{ convection = '{name}' }}" for name in ("weno5", "teno5", "muscl")},
    **{f"central {order}": f"{{ convection = 'central', order = {order} }}" for order in (2, 4, 6, 8)},
}


def toro(rollwave: Rollwave, figure: Figure, cells: int = 400) -> None:
    figure.set_size_inches(10, 7)
    for number, ((left, right, end), plots) in enumerate(zip(TORO, figure.subplots(3, 3), strict=True), 1):
        sides = {"left": left, "right": right}
        given = [f"constants.{name}_{side}={value}" for side in sides for name, value in vars(sides[side]).items()]
        results = rollwave.run("sod", *given, f"time.end={end}", f"grid.cells=[{cells}]")
        x, p = results.field("x"), star_pressure(left, right)
        exact = solution(left, right, (x - 0.5) / end)
        low, high = 0.5 + end * left.tail(p), 0.5 - end * right.mirrored().tail(p)
        middle = abs(x - (low + high) / 2) < (high - low) / 4
        errors = [abs(results.field(name) - exact[name])[middle].max() for name in ("p", "u")]
        row(number, f"{p:.6g}", f"{errors[0]:.2g}", f"{left.behind(p).u:.6f}", f"{errors[1]:.2g}")
        for name, plot in zip(exact, plots, strict=True):
            plot.plot(x, exact[name], "k", linewidth=0.7)
            plot.plot(x, results.field(name), ".", markersize=2)
            plot.set_title(f"Problem {number}: {name}")


def vortex(rollwave: Rollwave, figure: Figure, cells: int = 256) -> None:
    plot, sizes = figure.subplots(), [cells // 4, cells // 2, cells]
    for name, numerics in VORTEX_SCHEMES.items():
        settings = [f"numerics={numerics}", "time.end=1", "time.cfl=0.05", "output.fields=[]"]
        errors = [rollwave.run("isentropic-vortex", f"grid.cells={[n, n]}", *settings).last("error") for n in sizes]
        row(name, *(f"{error:.2e}" for error in errors), f"{np.log2(errors[1] / errors[2]):.2f}")
        plot.loglog(sizes, errors, "o--" if "central" in name else "o-", label=name)
    plot.set(xlabel="Cells along a side", ylabel="Error in density", xticks=sizes, xticklabels=sizes)
    plot.minorticks_off()
    figure.legend(loc="outside right")


def couette(rollwave: Rollwave, figure: Figure, cells: int = 48) -> None:
    for count in cells // 4, cells // 2, cells:
        results = rollwave.run("couette", f"grid.cells=[1,{count}]", "output.fields=[T,T_exact]")
        row(count, f"{results.last('error'):.3g}", f"{results.last('shear'):.3f}")
    plot = figure.subplots()
    plot.plot(results.field("y") * 1e3, results.field("T_exact"), "k", linewidth=0.7)
    plot.plot(results.field("y") * 1e3, results.field("T"), ".")
    plot.set(xlabel="y, mm", ylabel="T, K")


def taylor_green(rollwave: Rollwave, figure: Figure, cells: int = 256) -> None:
    spectral.compare(rollwave, figure, "taylor-green", cells)


def gallery(rollwave: Rollwave, figure: Figure) -> None:
    figure.set_size_inches(11, 9)
    top, middle = ["double-mach"] * 5, ["riemann-2d"] * 2 + ["kelvin-helmholtz"] * 2 + ["rayleigh-taylor"]
    bottom = ["shu-osher"] * 2 + ["sedov"] * 2 + ["rayleigh-taylor"]
    for name, plot in figure.subplot_mosaic([top, middle, bottom]).items():
        results = rollwave.run(name)
        rho, x = results.field("rho"), results.field("x")
        plot.set_title(name)
        if name == "sedov":
            row(name, f"{results.last('radius'):.4f}", f"{np.ptp(results.column('energy')):.1e}")
            radius = np.sqrt(sum(along**2 for along in np.meshgrid(x, x, x)))
            plot.plot(radius.ravel(), rho.ravel(), ",")
            plot.set(xlim=(0, 1.2), xlabel="r")
        elif rho.ndim == 1:
            plot.plot(x, rho, ".-", markersize=2, linewidth=0.5)
        else:
            plot.pcolormesh(x, results.field("y"), rho, cmap="magma")
            plot.set_aspect("equal")


if __name__ == "__main__":
    main(__doc__, toro, vortex, couette, gallery, taylor_green)
