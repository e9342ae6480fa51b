//! `advect` and `div_flux` converge at the order of each convection scheme, in the maximum norm.

use std::f64::consts::TAU;

use rollwave::Result;
use rollwave::prelude::*;

use crate::manufactured::{Kind, Solution};
use crate::support::{Spacing, assert_orders, largest, measured_order};

#[derive(Clone, Copy, Debug)]
enum Form {
    Advect,
    DivFlux,
}

/// The flow goes towards greater x and smaller y, so both directions of upwinding take part.
fn error(grid: &Grid, sides: &[[Kind; 2]], form: Form, scheme: Convection, order: usize) -> Result<f64> {
    let (f, exact, [x, y]) = (grid.field("f"), Solution::new(grid, sides), grid.coordinates());
    let [u, v] = [1.0 + 0.3 * sin(TAU * y), -0.8 + 0.2 * cos(TAU * x)];
    let transport = match form {
        Form::Advect => advect(&f, [&u, &v], scheme),
        Form::DivFlux => div_flux(&f, [&u * &f, &v * &f], 1.3, scheme),
    };
    let source = u * exact.derivative(&[Axis::X]) + v * exact.derivative(&[Axis::Y]);

    let mut run = exact.start(&f, source - transport, order, Integrator::Rk3)?;
    run.advance_to(0.1, 0.3 * grid.line(Axis::X).min_width())?;
    largest(&mut run, &f - exact.value())
}

#[test]
fn each_scheme_has_its_order_when_periodic() -> Result<()> {
    let upwinded = [(Convection::Upwind, 1), (Convection::Weno5, 5), (Convection::Weno5Z, 5)];
    for (scheme, order) in upwinded.into_iter().chain([2, 4, 6, 8].map(|order| (Convection::Central(order), order))) {
        for form in [Form::Advect, Form::DivFlux] {
            let on = |spacing: Spacing| {
                let grid = |n: usize| spacing.grid([13 * n, 11 * n]).periodic(Axis::ALL);
                measured_order([5, 7], |n| error(&grid(n), &[], form, scheme, 2))
            };
            // The older weights lose accuracy at an extremum unless it is symmetric, which is what the Z weights mend.
            let mapped = if scheme == Convection::Weno5 { 4 } else { order };
            for (spacing, order) in Spacing::PERIODIC.into_iter().zip([order, mapped]) {
                assert_orders(&format!("{form:?}, {scheme:?}, periodic, {spacing:?}"), order, [on(spacing)])?;
            }
        }
    }
    Ok(())
}

#[test]
fn each_scheme_converges_between_inflow_and_outflow() -> Result<()> {
    let sides = [[Kind::Value, Kind::Extrapolate], [Kind::Extrapolate, Kind::Value]];
    // The scheme, the degree of the closure, and the orders on even and on stretched cells.
    let schemes = [
        (Convection::Upwind, 2, [1, 1]),
        (Convection::Central(2), 2, [2, 2]),
        (Convection::Central(4), 4, [4, 4]),
        (Convection::Weno5, 4, [5, 2]),
        (Convection::Weno5Z, 4, [5, 2]),
    ];
    for (scheme, degree, orders) in schemes {
        for (spacing, order) in [Spacing::Uniform, Spacing::Tanh].into_iter().zip(orders) {
            let of = |form| {
                measured_order([11, 17], |n| error(&spacing.grid([13 * n, 11 * n]), &sides, form, scheme, degree))
            };
            assert_orders(&format!("{scheme:?}, inflow, {spacing:?}"), order, [Form::Advect, Form::DivFlux].map(of))?;
        }
    }
    Ok(())
}
