//! Single numbers from a field: sums, extremes and probes. They are expressions too, so a time step may use them.

use rollwave_expr::{Expr, Fold, OnGrid, Type};
use rollwave_grid::{Axes, Axis, Grid, Line, Polynomial, Side, Stagger};

use super::{refuse, with_radius};

/// The mean, weighted by volume. The mean of [`on_side`] is weighted by area.
pub fn mean(f: impl Into<Expr>) -> Expr {
    let f = f.into().cast(Type::F64);
    let (shares, common) = shares(&f, f.axes());
    (&f * shares).fold(Fold::Sum) / common
}

/// The mean along one `axis`, weighted by width. It varies along the others.
pub fn mean_along(f: impl Into<Expr>, axis: Axis) -> Expr {
    let f = f.into().cast(Type::F64);
    let (shares, common) = shares(&f, axis.into());
    (&f * shares).sum_along(axis) / common
}

/// The weight of each point of `f` in its mean over `axes`, as a part that varies and a divisor that does not.
fn shares(f: &Expr, axes: Axes) -> (Expr, f64) {
    let (mut shares, mut common) = (Expr::from(1.0), 1.0);
    for (grid, axis) in itertools::iproduct!(f.grid(), axes.iter().filter(|&axis| f.axes().contains(axis))) {
        let line = grid.line(axis);
        if line.uniform_width().is_some() && line.points(f.location().along(axis)) == line.cells() {
            common *= line.cells() as f64;
        } else {
            shares = shares * grid.profile(&format!("share of {axis}"), axis, share);
        }
    }
    (shares, common)
}

/// The part of the line that the point at `place` stands for.
fn share(line: &Line, place: i64) -> f64 {
    let inside = |place: i64| if line.is_periodic() { place } else { place.clamp(0, 2 * line.cells() as i64) };
    line.distance(inside(place - 1), inside(place + 1)) / line.length()
}

/// The integral over the grid: the sum of value times cell volume.
pub fn integral(f: impl Into<Expr>) -> Expr {
    let f = f.into();
    match f.grid() {
        // Such a value may be one on a side, whose integral over the volume nobody means.
        Some(grid) if f.axes() != grid.span() && !f.is_pointwise() => {
            refuse("this value does not span the grid; integrate over a side with `side_integral`".into())
        }
        _ => integrated(&f, Grid::span, &f),
    }
}

/// The integral over `side`, of values that are interpolated there to `order`.
pub fn side_integral(f: impl Into<Expr>, side: Side, order: usize) -> Expr {
    let f = f.into();
    integrated(&f, |grid| grid.span().without(side.axis()), &on_side(&f, side, order))
}

fn integrated(f: &Expr, axes: impl Fn(&Grid) -> Axes, values: &Expr) -> Expr {
    match f.grid() {
        Some(grid) => grid.measure(axes(grid)) * mean(values),
        None if f.check().is_err() || f.as_constant() == Some(0.0) => f.clone(),
        None => refuse("a value that is the same everywhere has no grid to integrate over".into()),
    }
}

/// The smallest value.
pub fn minimum(f: impl Into<Expr>) -> Expr {
    f.into().fold(Fold::Min)
}

/// The largest value.
pub fn maximum(f: impl Into<Expr>) -> Expr {
    f.into().fold(Fold::Max)
}

/// The value at a point, given by one coordinate for each axis, interpolated to `order`.
///
/// Near a side it uses the boundary condition, so on the side it gives the boundary's own value.
pub fn at(f: impl Into<Expr>, point: impl IntoIterator<Item = f64>, order: usize) -> Expr {
    let (f, point) = (f.into(), Vec::from_iter(point));
    match f.grid().map(Grid::dimensions) {
        Some(needed) if needed != point.len() => {
            refuse(format!("a point has {needed} coordinates, not {}", point.len()))
        }
        _ => interpolate(&f, &Axis::ALL.into_iter().zip(point).collect::<Vec<_>>(), order),
    }
}

/// The values on `side`, interpolated to `order`.
pub fn on_side(f: impl Into<Expr>, side: Side, order: usize) -> Expr {
    let (f, axis) = (f.into(), side.axis());
    if f.grid().is_some_and(|grid| !grid.span().contains(axis)) {
        return refuse(format!("the grid has no side `{side}`"));
    }
    let position = f.grid().map_or(0.0, |grid| grid.line(axis).position(grid.place_of(side)));
    on_plane(f, axis, position, order)
}

/// The values where `axis` has this `position`, interpolated to `order`.
pub fn on_plane(f: impl Into<Expr>, axis: Axis, position: f64, order: usize) -> Expr {
    interpolate(&f.into(), &[(axis, position)], order)
}

fn interpolate(f: &Expr, point: &[(Axis, f64)], order: usize) -> Expr {
    let Some(grid) = f.grid() else { return f.clone() };
    let to_point = |f: &Expr| {
        let start = f.clone();
        with_radius(f, order, |radius| {
            point.iter().fold(start, |f, &(axis, x)| across(&f, grid.line(axis), axis, x, radius))
        })
    };
    if let Err(error) = to_point(&grid.coordinate(Axis::X)).check() {
        return Expr::invalid(error);
    }
    if !f.is_pointwise() {
        return to_point(f);
    }
    // A formula of the interpolated fields is exact where they are, and is never evaluated outside the domain.
    let fields = f.fields().into_iter().map(|field| ((&field).into(), to_point(&field)));
    f.substitute(fields.chain(point.iter().map(|&(axis, x)| (grid.coordinate(axis), x.into()))))
}

fn across(f: &Expr, line: &Line, axis: Axis, position: f64, radius: i64) -> Expr {
    let Some(place) = line.locate(position) else {
        let range = line.range();
        return refuse(format!(
            "{axis} = {position} is outside the grid, which runs from {} to {}",
            range.start, range.end
        ));
    };
    if !f.axes().contains(axis) {
        return f.clone();
    }
    let stagger = f.location().along(axis);
    let below = (place - stagger.place(0)).div_euclid(2);
    let mut window = below + 1 - radius..below + 1 + radius;
    if !line.is_periodic() {
        // These are the points of the boundary's own polynomial.
        let (count, points) = ((2 * radius).min(4) + 1, line.points(stagger) as i64);
        let ghosts = i64::from(stagger == Stagger::Centre);
        let (first, end) = (-ghosts, points + ghosts);
        if window.start < 0 && 2 * below + 2 <= points {
            window = first..(first + count).min(end);
        } else if window.start < 0 || window.end > points {
            window = (end - count).max(first)..end;
        }
    }

    let nodes: Vec<f64> = window.clone().map(|index| line.position(stagger.place(index)) - position).collect();
    let sample = |index: i64| f.cast(Type::F64).pin(axis, stagger.place(index));
    let nearest = sample(below.clamp(window.start, window.end - 1).max(0));
    let others =
        Polynomial::lagrange_basis(&nodes).into_iter().zip(window).filter(|(_, index)| sample(*index) != nearest);
    others.map(|(basis, index)| basis.at(0.0) * (sample(index) - &nearest)).sum::<Expr>() + &nearest
}
