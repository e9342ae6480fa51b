//! Manufactured solutions of diffusion equations converge at the stated order, in the maximum norm.

use std::f64::consts::TAU;

use rollwave::Result;
use rollwave::prelude::*;

use crate::manufactured::{Kind, Solution};
use crate::support::{Spacing, assert_orders, largest, measured_order, simulate};

fn laplacian_error(grid: &Grid, sides: &[[Kind; 2]], order: usize) -> Result<f64> {
    let (f, exact) = (grid.field("f"), Solution::new(grid, sides));
    exact.error_of_diffusion(&f, laplacian(&f, order) - exact.laplacian(), order)
}

fn variable_k_error(grid: &Grid, sides: &[[Kind; 2]], order: usize) -> Result<f64> {
    let (f, exact, [x, y]) = (grid.field("f"), Solution::new(grid, sides), grid.coordinates());
    let phase = TAU * (x - y) + 0.4;
    let (k, slope) = (0.7 + 0.3 * sin(&phase), 0.3 * TAU * cos(&phase));
    let divergence = &k * exact.laplacian() + slope * (exact.derivative(&[Axis::X]) - exact.derivative(&[Axis::Y]));
    exact.error_of_diffusion(&f, diffuse(&f, k, order) - divergence, order)
}

type ErrorOn = fn(&Grid, &[[Kind; 2]], usize) -> Result<f64>;

fn converges_between_walls(name: &str, error: ErrorOn, on_map: [usize; 2]) -> Result<()> {
    for order in [2, 4] {
        for kind in [Kind::Value, Kind::Gradient, Kind::Robin] {
            let on = |spacing: Spacing| {
                let resolutions = if (spacing, order) == (Spacing::Mapped, 4) { on_map } else { [3, 5] };
                measured_order(resolutions, |n| error(&spacing.grid([11 * n, 9 * n]), &[[kind; 2]; 2], order))
            };
            assert_orders(&format!("{name}, {kind:?}"), order, Spacing::BOUNDED.map(on))?;
        }
    }
    Ok(())
}

fn converges_when_periodic(name: &str, error: ErrorOn) -> Result<()> {
    for order in [2, 4, 6, 8] {
        let on = |spacing: Spacing| {
            measured_order([5, 7], |n| error(&spacing.grid([13 * n, 11 * n]).periodic(Axis::ALL), &[], order))
        };
        assert_orders(&format!("{name}, periodic"), order, Spacing::PERIODIC.map(on))?;
    }
    Ok(())
}

#[test]
fn the_laplacian_keeps_its_order_up_to_a_wall() -> Result<()> {
    // The map is coarsest at a wall, where the error of the next order takes longer to fade.
    converges_between_walls("laplacian", laplacian_error, [9, 11])
}

#[test]
fn the_laplacian_has_every_order_when_periodic() -> Result<()> {
    converges_when_periodic("laplacian", laplacian_error)
}

#[test]
fn a_variable_coefficient_keeps_the_order_up_to_a_wall() -> Result<()> {
    converges_between_walls("diffuse", variable_k_error, [3, 5])
}

#[test]
fn a_variable_coefficient_has_every_order_when_periodic() -> Result<()> {
    converges_when_periodic("diffuse", variable_k_error)
}

#[test]
fn a_map_that_starts_with_no_slope_keeps_the_order() -> Result<()> {
    for order in [2, 4] {
        let with = |kind: Kind| {
            measured_order([27, 45], |cells| {
                laplacian_error(&Grid::new([Line::mapped(cells, 0.0..1.0, |s| s * s)?])?, &[[kind; 2]], order)
            })
        };
        assert_orders("laplacian, s^2", order, [Kind::Value, Kind::Gradient, Kind::Robin].map(with))?;
    }
    Ok(())
}

/// Two layers in series carry the flux 1 / (a / k₁ + b / k₂). A jump is placed to within a cell, so this is first order.
#[test]
fn two_layers_conduct_as_resistances_in_series() -> Result<()> {
    let error = |spacing: Spacing, cells: usize, order: usize| {
        let grid = spacing.grid([cells]);
        let (f, [x], joint) = (grid.field("f"), grid.coordinates(), grid.line(Axis::X).faces()[cells / 3]);
        let equations = Equations::new(&grid)
            .evolve(&f, diffuse(&f, select(x.lt(joint), 1.0, 0.05), order))
            .boundary(&f, Side::XMin, Condition::value(0.0))
            .boundary(&f, Side::XMax, Condition::value(1.0));
        let flux = 1.0 / (joint + (1.0 - joint) / 0.05);
        let exact = flux * (min(&x, joint) + max(&x - joint, 0.0) / 0.05);

        let mut run = simulate::<f64>(equations, Integrator::Euler)?;
        run.set(&f, &exact)?;
        run.advance_to(1.0, 0.2 * grid.line(Axis::X).min_width().powi(2))?;
        largest(&mut run, &f - exact)
    };
    let on = |(spacing, order)| measured_order([21, 63], |cells| error(spacing, cells, order));
    assert_orders("diffuse, a jump", 1, [(Spacing::Uniform, 2), (Spacing::Uniform, 4), (Spacing::Mapped, 4)].map(on))
}
