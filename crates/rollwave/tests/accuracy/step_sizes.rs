//! The largest stable steps: the figures in the manual, and that real runs turn unstable just where those say.

use approx::assert_abs_diff_eq;
use rollwave::Result;
use rollwave::prelude::*;

use crate::manufactured::Kind::{self, Extrapolate, Gradient, Robin, Value};
use crate::manufactured::between;
use crate::spectrum::Spectrum;
use crate::support::{Spacing, largest, simulate};

const CELLS: usize = 61;

/// Equations on a line with these `ends`, or with none a periodic one, and the width of its narrowest cell.
fn on_line(spacing: Spacing, ends: Option<[Kind; 2]>, rate: impl Fn(&Field) -> Expr) -> (Equations, Field, f64) {
    let grid = spacing.grid([CELLS]).periodic(ends.is_none().then_some(Axis::X));
    let f = grid.field("f");
    let equations = Equations::new(&grid).evolve(&f, rate(&f));
    (
        ends.into_iter().fold(equations, |equations, ends| between(equations, &f, ends)),
        f,
        grid.line(Axis::X).min_width(),
    )
}

/// Checks the RK3 limits at orders 2, 4, 6 and 8, in units of the narrowest width to this `power`.
fn assert_limits(
    (spacing, ends): (Spacing, Option<[Kind; 2]>),
    rate: impl Fn(&Field, usize) -> Expr,
    power: i32,
    expected: [f64; 4],
) -> Result<()> {
    let limit = |order: usize| {
        let (equations, _, width) = on_line(spacing, ends, |f| rate(f, order));
        Ok(Spectrum::of(equations)?.stable_step(Integrator::Rk3) / width.powi(power))
    };
    let limits = [2, 4, 6, 8].map(limit).into_iter().collect::<Result<Vec<f64>>>()?;
    println!("rk3 step / h^{power}, {spacing:?}, {ends:?}: {limits:.3?}");
    assert_abs_diff_eq!(limits[..], expected[..], epsilon = 0.005);
    Ok(())
}

#[test]
fn diffusion_has_the_limits_in_the_manual() -> Result<()> {
    // RK3 reaches -2.5127 on the real axis, and these are the stencils' values for a sawtooth.
    let periodic = [4.0, 16.0 / 3.0, 272.0 / 45.0, 2048.0 / 315.0].map(|radius| 2.5127 / radius);
    let limits = [
        ((Spacing::Uniform, None), periodic),
        ((Spacing::Uniform, Some([Value; 2])), [0.544, 0.381, 0.369, 0.359]),
        ((Spacing::Uniform, Some([Gradient; 2])), periodic),
        ((Spacing::Uniform, Some([Robin; 2])), periodic),
        ((Spacing::Tanh, Some([Value; 2])), [0.573, 0.415, 0.402, 0.395]),
    ];
    limits.into_iter().try_for_each(|(line, expected)| assert_limits(line, |f, order| laplacian(f, order), 2, expected))
}

#[test]
fn central_advection_has_the_limits_in_the_manual() -> Result<()> {
    // RK3 reaches √3 on the imaginary axis, and these are the peaks of the stencils' modified wavenumbers.
    let periodic = [1.0, 1.3722, 1.5860, 1.7306].map(|radius| 3f64.sqrt() / radius);
    let limits = [
        ((Spacing::Uniform, None), periodic),
        ((Spacing::Uniform, Some([Value, Extrapolate])), periodic),
        ((Spacing::Tanh, Some([Value, Extrapolate])), [2.883, 1.972, 1.650, 1.420]),
    ];
    let rate = |f: &Field, order| -derivative(f, Axis::X, order);
    limits.into_iter().try_for_each(|(line, expected)| assert_limits(line, rate, 1, expected))
}

#[test]
fn runs_turn_unstable_where_the_eigenvalues_say() -> Result<()> {
    let (equations, f, _) = on_line(Spacing::Tanh, Some([Value, Robin]), |f| laplacian(f, 4));
    let spectrum = Spectrum::of(equations.clone())?;
    for integrator in Integrator::ALL {
        let size_after = |share: f64| {
            let mut run = simulate::<f64>(equations.clone(), integrator)?;
            run.set(&f, equations.grid().random(1, 0))?;
            run.advance(1000, share * spectrum.stable_step(integrator))?;
            largest(&mut run, &f)
        };
        assert!(size_after(0.99)? < 1.0 && size_after(1.01)? > 1e3, "{integrator:?}");
    }
    Ok(())
}
