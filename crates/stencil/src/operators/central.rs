//! Central differences of order 2, 4, 6 and 8.

use rollwave_expr::{Expr, OnGrid, mul_add};
use rollwave_grid::{Axis, Grid, Location};

use super::faces::{Faces, dot};
use super::{weights, with_radius};

/// The difference between the values half a cell above and below, over their distance. It takes values at centres to
/// faces, and the reverse: the gradient and the divergence of a staggered grid.
pub fn difference(f: impl Into<Expr>, axis: Axis) -> Expr {
    let f = f.into();
    along(&f, axis, |grid| (1.0 / grid.spacing(axis)) * (f.above(axis) - f.below(axis)))
}

/// The mean of the values half a cell above and below. It takes values at centres to faces, and the reverse.
pub fn average(f: impl Into<Expr>, axis: Axis) -> Expr {
    let f = f.into();
    0.5 * (f.below(axis) + f.above(axis))
}

/// `f` at `location`: its [`average`] along each axis on which it is somewhere else.
pub fn relocate(f: impl Into<Expr>, location: Location) -> Expr {
    let moved = |f: Expr, axis: Axis| match f.stagger(axis) {
        Some(own) if own != location.along(axis) => average(f, axis),
        _ => f,
    };
    Axis::ALL.into_iter().fold(f.into(), moved)
}

/// ∂f/∂x along `axis`.
pub fn derivative(f: impl Into<Expr>, axis: Axis, order: usize) -> Expr {
    let f = f.into();
    let operator = |radius: i64, grid: &Grid| match grid.line(axis).uniform_width() {
        Some(width) => blend(1.0 / width, &weights::first_derivative(radius), |d| f.shift(axis, d) - f.shift(axis, -d)),
        None => difference(Faces::new(grid, axis, radius).value(&f), axis),
    };
    with_radius(&f, order, |radius| along(&f, axis, |grid| operator(radius, grid)))
}

/// The weight of f(i + d) - f(i - d) in the [`derivative`] on a grid of unit spacing, for d from 1 to half the `order`.
pub fn derivative_weights(order: usize) -> Vec<f64> {
    weights::first_derivative(order as i64 / 2)
}

/// The flux through the faces along `axis` whose [`difference`] is ∂f/∂x, to `order`.
pub fn face_flux(f: impl Into<Expr>, axis: Axis, order: usize) -> Expr {
    let f = f.into();
    let grid = f.grid().filter(|_| f.axes().contains(axis));
    with_radius(&f, order, |radius| grid.map_or_else(|| f.clone(), |grid| Faces::new(grid, axis, radius).value(&f)))
}

/// ∂²f/∂x² along `axis`.
pub fn second_derivative(f: impl Into<Expr>, axis: Axis, order: usize) -> Expr {
    let f = f.into();
    with_radius(&f, order, |radius| second_derivatives(&f, [axis], radius))
}

/// ∇²f.
pub fn laplacian(f: impl Into<Expr>, order: usize) -> Expr {
    let f = f.into();
    with_radius(&f, order, |radius| second_derivatives(&f, Axis::ALL, radius))
}

/// `operator` on the grid of `f`, or zero if `f` does not vary along `axis`.
pub(super) fn along(f: &Expr, axis: Axis, operator: impl FnOnce(&Grid) -> Expr) -> Expr {
    f.grid().filter(|_| f.axes().contains(axis)).map_or_else(|| 0.0 * f, operator)
}

pub(super) fn second_derivatives(f: &Expr, axes: impl IntoIterator<Item = Axis>, radius: i64) -> Expr {
    let Some(grid) = f.grid() else { return 0.0 * f };
    let (mut even, mut stretched) = (Vec::new(), Vec::new());
    for axis in axes.into_iter().filter(|&axis| f.axes().contains(axis)) {
        match grid.line(axis).uniform_width() {
            Some(width) => even.push((axis, width)),
            None => stretched.push(difference(Faces::new(grid, axis, radius).gradient(f), axis)),
        }
    }

    // Axes of equal spacing share their weights. Adding the neighbours in pairs, and taking the centre off two or
    // four at a time, leaves exactly nothing of a constant.
    let groups: Vec<&[(Axis, f64)]> = even.chunk_by(|a, b| a.1 == b.1).collect();
    let excess = |group: &[(Axis, f64)], d: i64| {
        group.chunks(2).fold(Expr::from(0.0), |sum, pair| {
            let neighbours: Expr = pair.iter().map(|&(axis, _)| f.shift(axis, -d) + f.shift(axis, d)).sum();
            mul_add(-2.0 * pair.len() as f64, f, sum + neighbours)
        })
    };
    let scale = |group: &[(Axis, f64)]| group[0].1.powi(-2);
    let by_radius = weights::second_derivative(radius);
    let weights: Vec<f64> =
        groups.iter().flat_map(|group| by_radius.iter().map(|weight| weight * scale(group))).collect();
    let term = |number: i64| excess(groups[((number - 1) / radius) as usize], (number - 1) % radius + 1);
    stretched.into_iter().sum::<Expr>() + blend(1.0, &weights, term)
}

/// `scale` times the sum of `weights[n - 1] term(n)`. The first weight is taken out as a factor, where the simplifier
/// merges it with others such as the time step.
fn blend(scale: f64, weights: &[f64], term: impl Fn(i64) -> Expr) -> Expr {
    let Some(first) = weights.first() else { return 0.0.into() };
    let others = weights.iter().zip(1..).skip(1).map(|(weight, number)| ((weight / first).into(), term(number)));
    (scale * first) * dot(others, term(1))
}
