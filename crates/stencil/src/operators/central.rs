//! Central differences of order 2, 4, 6 and 8.

use itertools::Itertools;
use rollwave_expr::{Expr, OnGrid, mul_add};
use rollwave_grid::{Axis, Grid, Side};

use super::weights::{self, Face, face_stencil};
use super::with_radius;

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

/// ∂f/∂x along `axis`.
pub fn derivative(f: impl Into<Expr>, axis: Axis, order: usize) -> Expr {
    let f = f.into();
    let operator = |radius: i64, grid: &Grid| match grid.line(axis).uniform_width() {
        Some(width) => blend(1.0 / width, &weights::first_derivative(radius), |d| f.shift(axis, d) - f.shift(axis, -d)),
        None => {
            let (faces, nearest) = (Faces::new(grid, axis, radius), f.below(axis));
            let others = faces.samples(&f).into_iter().enumerate().filter(|(_, sample)| *sample != nearest);
            let terms =
                others.map(|(j, sample)| (faces.weight(&format!("{j}"), move |face| face.value[j]), sample - &nearest));
            difference(dot(terms, nearest.clone()), axis)
        }
    };
    with_radius(&f, order, |radius| along(&f, axis, |grid| operator(radius, grid)))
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

/// ∇·(k ∇f), on a stencil as compact as the Laplacian's. `k` is at the same location as `f`.
pub fn diffuse(f: impl Into<Expr>, k: impl Into<Expr>, order: usize) -> Expr {
    diffuse_sealed(f, k, order, &[])
}

/// [`diffuse`], with no flux at all through the `sealed` sides.
///
/// Above second order, a mirrored `f` alone does not ensure that unless `k` is mirrored too.
pub fn diffuse_sealed(f: impl Into<Expr>, k: impl Into<Expr>, order: usize, sealed: &[Side]) -> Expr {
    let (f, k) = (f.into(), k.into());
    let part = |axis: Axis, radius: i64, grid: &Grid| {
        let open = |flux: Expr, &side: &Side| {
            let wall = grid.place_of(side);
            grid.profile(&format!("open at {side}"), axis, move |_, place| f64::from(place != wall)) * flux
        };
        let flux = Faces::new(grid, axis, radius).diffusive_flux(&f, Some(&k));
        difference(sealed.iter().filter(|side| side.axis() == axis).fold(flux, open), axis)
    };
    let varies = |axis: &Axis| k.axes().contains(*axis) || sealed.iter().any(|side| side.axis() == *axis);
    with_radius(&(&f + &k), order, |radius| {
        let (varying, constant): (Vec<Axis>, Vec<Axis>) = Axis::ALL.into_iter().partition(varies);
        let parts = varying.into_iter().map(|axis| along(&f, axis, |grid| part(axis, radius, grid)));
        parts.sum::<Expr>() + &k * second_derivatives(&f, constant, radius)
    })
}

/// `operator` on the grid of `f`, or zero if `f` does not vary along `axis`.
fn along(f: &Expr, axis: Axis, operator: impl FnOnce(&Grid) -> Expr) -> Expr {
    f.grid().filter(|_| f.axes().contains(axis)).map_or_else(|| 0.0 * f, operator)
}

fn second_derivatives(f: &Expr, axes: impl IntoIterator<Item = Axis>, radius: i64) -> Expr {
    let Some(grid) = f.grid() else { return 0.0 * f };
    let (mut even, mut stretched) = (Vec::new(), Vec::new());
    for axis in axes.into_iter().filter(|&axis| f.axes().contains(axis)) {
        match grid.line(axis).uniform_width() {
            Some(width) => even.push((axis, width)),
            None => stretched.push(difference(Faces::new(grid, axis, radius).diffusive_flux(f, None), axis)),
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

fn dot(terms: impl Iterator<Item = (Expr, Expr)>, start: Expr) -> Expr {
    terms.fold(start, |sum, (weight, value)| mul_add(weight, value, sum))
}

/// The weights of all faces along an axis: numbers if it is even, and otherwise profiles.
struct Faces<'a> {
    grid: &'a Grid,
    axis: Axis,
    radius: i64,
}

impl<'a> Faces<'a> {
    fn new(grid: &'a Grid, axis: Axis, radius: i64) -> Faces<'a> {
        Faces { grid, axis, radius }
    }

    /// The values of `f` on the stencil of a face.
    fn samples(&self, f: &Expr) -> Vec<Expr> {
        face_stencil(self.radius).map(|away| f.shift_half_cells(self.axis, away)).collect()
    }

    fn weight(&self, name: &str, pick: impl Fn(&Face) -> f64 + Send + Sync + 'static) -> Expr {
        let (line, radius) = (self.grid.line(self.axis), self.radius);
        match line.uniform_width() {
            Some(width) => {
                let weight = pick(&Face::new(line, 0, radius));
                Expr::from(if (weight * width).abs() < 1e-12 { 0.0 } else { weight })
            }
            None => {
                let name = format!("weight {name} of order {} along {}", 2 * radius, self.axis);
                self.grid.profile(&name, self.axis, move |line, place| pick(&Face::new(line, place, radius)))
            }
        }
    }

    /// k ∂f/∂x on faces; with no `k`, ∂f/∂x.
    fn diffusive_flux(&self, f: &Expr, k: Option<&Expr>) -> Expr {
        let steps: Vec<Expr> = self.samples(f).iter().tuple_windows().map(|(low, high)| high - low).collect();
        let slope = |weight: &dyn Fn(usize) -> Expr| dot((0..steps.len()).map(weight).zip(steps.clone()), 0.0.into());
        let summed =
            |m: usize| self.weight(&format!("*.{m}"), move |face| face.gradient.iter().map(|row| row[m]).sum());
        let Some(k) = k else { return slope(&summed) };

        let terms = self
            .samples(k)
            .into_iter()
            .enumerate()
            .map(|(j, k)| (k, slope(&|m| self.weight(&format!("{j}.{m}"), move |face| face.gradient[j][m]))));
        dot(terms, 0.0.into())
    }
}
