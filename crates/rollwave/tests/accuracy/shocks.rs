//! Burgers' equation: a shock moves at the mean of the states beside it, and a fan opens where it should.

use itertools::iproduct;
use rollwave::Result;
use rollwave::prelude::*;

use crate::support::{Spacing, simulate};

const CELLS: usize = 301;
const SCHEMES: [Convection; 3] = [Convection::Weno5Z, Convection::Weno5, Convection::Upwind];

/// Two states, side by side on a line, and their jump in the middle of it.
fn riemann_problem<T: Real>(
    line: &Line,
    [left, right]: [f64; 2],
    scheme: Convection,
) -> Result<(Simulation<T>, Field)> {
    let grid = Grid::new([line.clone()])?;
    let (u, [x]) = (grid.field("u"), grid.coordinates());
    let burgers = Equations::new(&grid)
        .evolve(&u, -div_flux(&u, [0.5 * u.square()], &u, scheme))
        .boundary(&u, Side::XMin, Condition::value(left))
        .boundary(&u, Side::XMax, Condition::gradient(0.0));

    let mut run = simulate(burgers, Integrator::Rk3)?;
    run.set(&u, select(x.lt(line.faces()[CELLS / 2]), left, right))?;
    run.advance_to(0.3 * line.length() / left.abs().max(right.abs()), 0.4 * line.min_width() / maximum(abs(&u)))?;
    Ok((run, u))
}

/// Checks the place of the shock, both where the profile crosses its middle and where its integral puts it.
fn assert_exact_speed<T: Real>(line: &Line, [left, right]: [f64; 2], scheme: Convection, rounding: f64) -> Result<()> {
    let (mut run, u) = riemann_problem::<T>(line, [left, right], scheme)?;
    let exact = line.faces()[CELLS / 2] + run.time() * (left + right) / 2.0;
    let shares: Vec<f64> = run.read(&u)?.iter().map(|&u| (u.into() - right) / (left - right)).collect();

    let (centres, after) = (line.centres(), shares.iter().position(|&share| share < 0.5).unwrap());
    let width = centres[after] - centres[after - 1];
    let crossing = centres[after] - width * (0.5 - shares[after]) / (shares[after - 1] - shares[after]);
    let by_integral: f64 = shares.iter().zip(0..).map(|(share, cell)| share * line.width(cell)).sum();
    let overshoot = shares.iter().map(|share| (share - 0.5).abs() - 0.5).fold(0.0, f64::max);

    let (in_cells, in_lengths) = ((crossing - exact) / width, (by_integral - exact) / line.length());
    let found =
        format!("{left:e} | {right:e}, {scheme:?}: {in_cells:.3} cells, {in_lengths:.1e}, {overshoot:.1e} over");
    println!("shock {found}");
    assert!(in_cells.abs() < 0.2 && in_lengths.abs() < rounding && overshoot < 0.01, "{found}");
    Ok(())
}

#[test]
fn a_shock_moves_at_its_exact_speed() -> Result<()> {
    let states = [[1.0, 0.0], [2.0, -0.5], [-0.3, -1.5], [1.0, -1.0], [3.0, 2.0]];
    for (spacing, states, scheme) in iproduct!([Spacing::Uniform, Spacing::Mapped], states, SCHEMES) {
        assert_exact_speed::<f64>(&spacing.line(CELLS), states, scheme, 1e-12)?;
    }
    Ok(())
}

#[test]
fn it_does_so_in_single_precision_at_any_scale() -> Result<()> {
    let scales = [(1.0, 1.0), (340.0, 2e3), (2e-7, 1e-4), (4e5, 1.5e11), (3e8, 1e-6)];
    for ((speed, length), scheme) in iproduct!(scales, SCHEMES) {
        assert_exact_speed::<f32>(&Line::uniform(CELLS, 0.0..length)?, [speed, 0.2 * speed], scheme, 1e-5)?;
    }
    Ok(())
}

/// A scheme that broke the entropy condition would leave this jump standing, with an error of 0.3.
#[test]
fn a_fan_opens_through_zero_speed() -> Result<()> {
    let line = Spacing::Uniform.line(CELLS);
    for (scheme, tolerance) in SCHEMES.into_iter().zip([0.004, 0.004, 0.02]) {
        let (mut run, u) = riemann_problem::<f64>(&line, [-1.0, 1.0], scheme)?;
        let exact = clamp((run.grid().coordinate(Axis::X) - line.faces()[CELLS / 2]) / time(), -1.0, 1.0);
        let error = run.evaluate(mean(abs(&u - exact)))?;
        assert!(error < tolerance, "{scheme:?} is off by {error}");
    }
    Ok(())
}
