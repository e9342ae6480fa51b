//! Probes converge everywhere, and on a side they give the boundary's own value.

use itertools::iproduct;
use rollwave::Result;
use rollwave::prelude::*;

use crate::manufactured::Kind::{self, Gradient, Robin, Value};
use crate::manufactured::Solution;
use crate::support::{Spacing, assert_orders, largest, measured_order};

const SIDES: [[Kind; 2]; 2] = [[Value, Gradient], [Robin, Value]];

fn start(grid: &Grid, sides: &[[Kind; 2]], order: usize) -> Result<(Simulation<f64>, Field, Solution)> {
    let (f, exact) = (grid.field("f"), Solution::new(grid, sides));
    Ok((exact.start(&f, laplacian(&f, order), order, Integrator::Euler)?, f, exact))
}

/// The largest error over `points`. Probing a formula of the coordinates alone evaluates it at the point.
fn probe_error(grid: &Grid, sides: &[[Kind; 2]], order: usize, points: &[[f64; 2]]) -> Result<f64> {
    let (mut run, f, exact) = start(grid, sides, order)?;
    let errors = points.iter().map(|&point| abs(at(&f, point, order) - at(exact.value(), point, order)));
    Ok(run.evaluate(errors.fold(0.0.into(), max))?)
}

/// Points that keep their place within a cell of an even grid, as its cells are divided by odd numbers.
fn on_faces() -> Vec<[f64; 2]> {
    iproduct!([2.0, 5.0, 8.0], [1.0, 4.0, 7.0]).map(|(i, j)| [i / 11.0, j / 9.0]).collect()
}

#[test]
fn a_probe_of_the_coordinates_is_the_point() -> Result<()> {
    let grid = Spacing::Tanh.grid([11, 9]);
    let ([x, y], (mut run, ..)) = (grid.coordinates(), start(&grid, &SIDES, 2)?);
    assert!((run.evaluate(at(exp(x) * y, [0.3, 0.9], 2))? - 0.3f64.exp() * 0.9).abs() < 1e-15);
    Ok(())
}

#[test]
fn probes_converge_up_to_a_side_and_in_a_corner() -> Result<()> {
    for order in [2, 4] {
        let on = |spacing: Spacing| {
            measured_order([3, 15], |n| {
                let grid = spacing.grid([11 * n, 9 * n]);
                let near = |axis: Axis| {
                    let faces = grid.line(axis).faces();
                    let (first, last) = (faces[1], 1.0 - faces[faces.len() - 2]);
                    [0.0, 0.2 * first, 1.2 * first, faces[faces.len() / 3], 1.0 - 0.8 * last, 1.0]
                };
                let points: Vec<_> = iproduct!(near(Axis::X), near(Axis::Y)).map(Into::into).collect();
                probe_error(&grid, &SIDES, order, &points)
            })
        };
        assert_orders("at", order, [Spacing::Uniform, Spacing::Tanh].map(on))?;
    }
    Ok(())
}

#[test]
fn probes_have_every_order_when_periodic() -> Result<()> {
    let points = [on_faces(), vec![[0.0, 0.0], [1.0, 1.0]]].concat();
    for order in [2, 4, 6, 8] {
        let grid = |n: usize| Spacing::Uniform.grid([11 * n, 9 * n]).periodic(Axis::ALL);
        assert_orders("at, periodic", order, [measured_order([3, 5], |n| probe_error(&grid(n), &[], order, &points))])?;
    }
    Ok(())
}

#[test]
fn values_and_gradients_on_a_side_converge() -> Result<()> {
    for order in [2, 4] {
        let error = |spacing: Spacing, n: usize, is_gradient: bool| {
            let grid = spacing.grid([11 * n, 9 * n]);
            let (mut run, f, exact) = start(&grid, &SIDES, order)?;
            let errors = grid.sides().map(|side| {
                let (found, exact) = match is_gradient {
                    true => (derivative(&f, side.axis(), order), exact.derivative(&[side.axis()])),
                    false => (Expr::from(&f), exact.value()),
                };
                maximum(abs(on_side(found, side, order) - on_side(exact, side, order)))
            });
            Ok(run.evaluate(errors.fold(0.0.into(), max))?)
        };
        for (name, is_gradient) in [("on_side", false), ("on_side of a derivative", true)] {
            let on = |spacing| measured_order([5, 9], |n| error(spacing, n, is_gradient));
            let [even, stretched @ ..] = Spacing::BOUNDED.map(on);
            assert_orders(&format!("{name}, even"), order, [even])?;
            // Next to a stretched wall a wide difference is one order short, though the solutions that it gives are not.
            assert_orders(&format!("{name}, stretched"), if is_gradient { order.min(3) } else { order }, stretched)?;
        }
    }
    Ok(())
}

#[test]
fn a_side_has_its_given_value_however_rough_the_field() -> Result<()> {
    for (order, spacing) in iproduct!([2, 4, 6, 8], Spacing::BOUNDED) {
        let grid = spacing.grid([11, 9]);
        let (mut run, f, exact) = start(&grid, &SIDES, order)?;
        run.set(&f, grid.random(1, 0))?;
        for side in [Side::XMin, Side::YMax] {
            let error = largest(&mut run, on_side(&f, side, order) - on_side(exact.value(), side, order))?;
            assert!(error < 1e-13, "{side} at order {order} on {spacing:?} is off by {error:e}");
        }
        let point = [0.0, grid.line(Axis::Y).centres()[4]];
        assert!(largest(&mut run, at(&f, point, order) - at(exact.value(), point, order))? < 1e-13);
    }
    Ok(())
}
