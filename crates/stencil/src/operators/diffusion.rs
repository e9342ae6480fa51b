//! Diffusion with a coefficient that varies.
//!
//! Among even cells the wide flux is dissipative for any k ≥ 0. A closure or a stretching disturbs its weights, and
//! where k jumps, the large k then amplifies the disturbance past what the small k can damp. Such faces turn to a plain
//! flux of second order, which is all the accuracy that a jump allows.

use itertools::Itertools;
use rollwave_expr::{Expr, OnGrid, abs, max, min, mul_add, rarely, select, tiny};
use rollwave_grid::{Axis, Grid, Line, Polynomial, Side};

use super::central::{along, second_derivatives};
use super::faces::Faces;
use super::weights::face_stencil;
use super::{average, difference, with_radius};

/// ∇·(k ∇f), on a stencil as compact as the Laplacian's. `k` is at the same location as `f`.
///
/// To keep the integral between `even` sides to rounding, for any `k` and `order`, see [`diffuse_sealed`].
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
        let flux = flux(&Faces::new(grid, axis, radius), &f, &k);
        difference(sealed.iter().filter(|side| side.axis() == axis).fold(flux, open), axis)
    };
    let varies = |axis: &Axis| k.axes().contains(*axis) || sealed.iter().any(|side| side.axis() == *axis);
    with_radius(&(&f + &k), order, |radius| {
        let (varying, constant): (Vec<Axis>, Vec<Axis>) = Axis::ALL.into_iter().partition(varies);
        let parts = varying.into_iter().map(|axis| along(&f, axis, |grid| part(axis, radius, grid)));
        parts.sum::<Expr>() + &k * second_derivatives(&f, constant, radius)
    })
}

/// k ∂f/∂x on the faces along `axis`: the flux whose [`difference`] is that axis's part of [`diffuse`].
pub fn diffusive_flux(f: impl Into<Expr>, k: impl Into<Expr>, axis: Axis, order: usize) -> Expr {
    let (f, k) = (f.into(), k.into());
    let through = |faces: Faces| if k.axes().contains(axis) { flux(&faces, &f, &k) } else { &k * faces.gradient(&f) };
    with_radius(&(&f + &k), order, |radius| along(&f, axis, |grid| through(Faces::new(grid, axis, radius))))
}

fn flux(faces: &Faces, f: &Expr, k: &Expr) -> Expr {
    let &Faces { grid, axis, radius, .. } = faces;
    let (wide, line) = (faces.diffusive_flux(f, k), grid.line(axis));
    let is_even = line.uniform_width().is_some();
    if radius == 1 || !k.axes().contains(axis) || (is_even && line.is_periodic()) {
        return wide;
    }
    // A closure reads further in than the flux on its side does, so a jump has to be seen from one cell further off.
    let [mut bend, size] = roughness(&Faces::new(grid, axis, radius + 1).samples(k));
    if is_even {
        let reads_ghosts = move |line: &Line, place| f64::from(depth(line, place) < 2 * radius);
        bend = bend * grid.profile(&format!("within {radius} of a side along {axis}"), axis, reads_ghosts);
    }
    // From 0 where k is smooth to 1 where its second difference is as large as it is itself.
    let share = min(&bend / &size - 1.0, 1.0);
    select(rarely(bend.gt(size)), mul_add(share, plain_flux(faces, f, k) - &wide, &wide), &wide)
}

/// Four times the largest second difference of `k`, and the least sum of two neighbours.
fn roughness(k: &[Expr]) -> [Expr; 2] {
    let bends = k.iter().tuple_windows().map(|(low, middle, high)| abs((high - middle) - (middle - low)));
    let sizes = k.iter().tuple_windows().map(|(low, high)| abs(low) + abs(high));
    let (bend, size) = bends.reduce(max).zip(sizes.reduce(min)).expect("a wide stencil has four points or more");
    [4.0 * bend, size + tiny()]
}

/// k times the slope between two points. On a side it is the slope of the closure's own polynomial, so that a given
/// gradient holds exactly, and the larger k, since one that is continued past a jump may be negative.
fn plain_flux(faces: &Faces, f: &Expr, k: &Expr) -> Expr {
    let &Faces { grid, axis, radius, .. } = faces;
    let inside = average(k, axis) * difference(f, axis);
    if grid.line(axis).is_periodic() {
        return inside;
    }
    let weight = |m: usize| {
        grid.profile(&format!("slope {m} of {radius} on a side along {axis}"), axis, move |line, place| {
            if depth(line, place) != 0 {
                return 0.0;
            }
            let points: Vec<f64> = face_stencil(radius).map(|away| line.distance(place, place + away)).collect();
            Polynomial::lagrange_basis(&points)[m + 1..].iter().map(|basis| basis.slope_at(0.0)).sum()
        })
    };
    let on_side = weight(radius as usize - 1).gt(0.0);
    select(on_side, max(k.below(axis), k.above(axis)) * faces.slope(f, weight), inside)
}

/// The half cells from `place` to the nearer side.
fn depth(line: &Line, place: i64) -> i64 {
    place.min(2 * line.cells() as i64 - place)
}
