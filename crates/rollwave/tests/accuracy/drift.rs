//! A constant single-precision field keeps every bit.

use itertools::iproduct;
use rollwave::Result;
use rollwave::prelude::*;

use crate::manufactured::Kind;
use crate::support::{Spacing, simulate};

const CONSTANTS: [f64; 5] = [0.1, 293.15, -1.0 / 3.0, 101_325.7, 7.7e-12];

/// Steps a field from each of the constants, which is also the datum on the sides.
fn assert_steady(
    grid: &Grid,
    kinds: &[Kind],
    (order, integrator): (usize, Integrator),
    rate: impl Fn(&Field) -> Expr,
    constants: &[f64],
    steps: u64,
) -> Result<()> {
    let (f, level) = (grid.field("f"), Field::scalar("level"));
    let datum = if let [constant] = constants { Expr::from(*constant) } else { Expr::from(&level) };
    let mut equations = Equations::new(grid).evolve(&f, rate(&f)).boundary_order(order);
    for (side, kind) in grid.sides().zip(kinds.iter().cycle()) {
        equations = equations.boundary(&f, side, kind.met_by(&datum, 0.0));
    }
    let mut run = simulate::<f32>(equations, integrator)?;
    for &constant in constants {
        run.set(&level, constant)?;
        run.set(&f, &level)?;
        run.advance(steps, 1e-3)?;
        let is_steady = run.read(&f)?.iter().all(|&value| value == constant as f32);
        assert!(is_steady, "{constant} drifts at order {order} with {integrator:?} and {kinds:?} on {grid:?}");
    }
    Ok(())
}

#[test]
fn a_million_steps_change_nothing() -> Result<()> {
    let runs = [
        (Spacing::Uniform.grid([7]).periodic([Axis::X]), 8, Integrator::Rk4),
        (Spacing::Tanh.grid([7]), 4, Integrator::Rk3),
        (Spacing::Mapped.grid([7, 5]), 6, Integrator::Euler),
        (Spacing::Uniform.grid([5, 3, 3]), 2, Integrator::Euler),
        (Spacing::Clustered.grid([5]), 2, Integrator::Rk2),
    ];
    for ((grid, order, integrator), constant) in runs.into_iter().zip(CONSTANTS) {
        let kinds = [Kind::Value, Kind::Robin, Kind::Gradient, Kind::Even];
        assert_steady(&grid, &kinds, (order, integrator), |f| 0.3 * laplacian(f, order), &[constant], 1_000_000)?;
    }
    Ok(())
}

/// A step that changes no bit never will, so a few steps stand for any number.
#[test]
fn no_operator_closure_or_integrator_changes_a_bit() -> Result<()> {
    let kinds = [Kind::Value, Kind::Robin, Kind::Gradient, Kind::Even, Kind::Extrapolate];
    let grids = [
        Spacing::Clustered.grid([13]),
        Spacing::Uniform.grid([7, 5]),
        Spacing::Wavy.grid([9, 7]).periodic([Axis::Y]),
        Spacing::Uniform.grid([7, 7, 7]),
        Grid::new([Spacing::Tanh.line(9), Spacing::Uniform.line(7), Spacing::Mapped.line(5)])?,
    ];
    let schemes = [Convection::Weno5Z, Convection::Upwind, Convection::Weno5, Convection::Central(8)];
    for (turn, (grid, order)) in iproduct!(&grids, [2, 4, 6, 8]).enumerate() {
        let (integrator, scheme, [x]) = (Integrator::ALL[(turn + turn / 4) % 4], schemes[turn % 4], grid.coordinates());
        let rate = |f: &Field| {
            let fluxes = grid.axes().map(|_| 0.7 * f);
            let transport = advect(f, grid.axes().map(|_| &x - 0.4), scheme) + div_flux(f, fluxes, 0.7, scheme);
            // The factor makes the smallest error in a rate large enough to change the field.
            1e6 * (laplacian(f, order) + diffuse(f, 1.0 + &x, order) + derivative(f, Axis::X, order) - transport)
        };
        let kinds: Vec<Kind> = kinds.into_iter().cycle().skip(turn).take(6).collect();
        assert_steady(grid, &kinds, (order, integrator), rate, &CONSTANTS, 3)?;
    }
    Ok(())
}
