//! Every pair of conditions meets at a corner, and a cross derivative reads the ghost points there.

use itertools::iproduct;
use rollwave::Result;
use rollwave::prelude::*;

use crate::manufactured::Kind::{self, Even, Extrapolate, Gradient, Odd, Robin, Value};
use crate::manufactured::Solution;
use crate::support::{Spacing, assert_orders, largest, measured_order};

fn cross(f: &Field, [one, other]: [Axis; 2], order: usize) -> Expr {
    derivative(derivative(f, one, order), other, order)
}

/// The error of a solution of ∂f/∂t = ∇²f + Σ ∂²f/∂xᵢ∂xⱼ / 2 + source, over the pairs of axes.
fn solution_error(grid: &Grid, sides: &[[Kind; 2]], order: usize) -> Result<f64> {
    let (f, exact) = (grid.field("f"), Solution::new(grid, sides));
    let pairs = iproduct!(grid.axes(), grid.axes()).filter(|(one, other)| one < other).map(<[Axis; 2]>::from);
    let mixed: Expr = pairs.map(|pair| cross(&f, pair, order) - exact.derivative(&pair)).sum();
    exact.error_of_diffusion(&f, laplacian(&f, order) - exact.laplacian() + 0.5 * mixed, order)
}

/// Two kinds on x and two on y make four corners, so three pairs of ends give every meeting of five or six kinds.
fn meetings(ends: [[Kind; 2]; 3]) -> impl Iterator<Item = [[Kind; 2]; 2]> {
    iproduct!(ends, ends).map(Into::into)
}

#[test]
fn solutions_keep_their_order_in_every_corner() -> Result<()> {
    for (order, spacing) in iproduct!([2, 4], [Spacing::Uniform, Spacing::Tanh]) {
        let orders = meetings([[Value, Even], [Odd, Gradient], [Robin, Robin]])
            .map(|sides| measured_order([3, 5], |n| solution_error(&spacing.grid([11 * n, 9 * n]), &sides, order)));
        assert_orders(&format!("corners, {spacing:?}"), order, orders)?;
    }
    Ok(())
}

/// Diffusion has no unique solution with nothing imposed on a side, so `extrapolate` is judged by the derivative itself.
/// Ghost points are right to one order more than the stencil, and the cross derivative divides them by h².
#[test]
fn the_cross_derivative_converges_in_every_corner() -> Result<()> {
    for (order, spacing) in iproduct!([2, 4], [Spacing::Uniform, Spacing::Mapped]) {
        let error = |sides: &[[Kind; 2]], n: usize| {
            let (grid, axes) = (spacing.grid([11 * n, 9 * n]), [Axis::X, Axis::Y]);
            let (f, exact) = (grid.field("f"), Solution::new(&grid, sides));
            let mut run = exact.start(&f, cross(&f, axes, order), order, Integrator::Euler)?;
            largest(&mut run, cross(&f, axes, order) - exact.derivative(&axes))
        };
        let orders = meetings([[Value, Even], [Odd, Gradient], [Robin, Extrapolate]])
            .map(|sides| measured_order([15, 25], |n| error(&sides, n)));
        assert_orders(&format!("cross derivative of order {order}, {spacing:?}"), order - 1, orders)?;
    }
    Ok(())
}

#[test]
fn solutions_keep_their_order_at_the_edges_and_corners_of_a_box() -> Result<()> {
    for order in [2, 4] {
        let measured = measured_order([3, 5], |n| {
            let lines = [Spacing::Mapped.line(7 * n), Spacing::Uniform.line(9 * n), Spacing::Uniform.line(5 * n)];
            solution_error(&Grid::new(lines)?, &[[Value, Robin], [Gradient, Odd], [Even, Value]], order)
        });
        assert_orders("corners, 3D", order, [measured])?;
    }
    Ok(())
}

#[test]
fn solutions_keep_their_order_where_a_wall_meets_a_periodic_axis() -> Result<()> {
    for order in [2, 4] {
        let measured = measured_order([3, 5], |n| {
            solution_error(&Spacing::Wavy.grid([9 * n, 11 * n]).periodic([Axis::Y]), &[[Value, Robin]], order)
        });
        assert_orders("corners, channel", order, [measured])?;
    }
    Ok(())
}
