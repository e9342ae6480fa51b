//! Advection and conservation laws.

use rollwave_expr::{Expr, abs, max, select};
use rollwave_grid::{Axis, Grid};

use super::weno::Weno;
use super::{derivative, difference, face_flux, refuse};

/// How transport terms are differenced.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Convection {
    /// Fifth-order WENO with the Z weights: sharp, and free of oscillations at jumps.
    #[default]
    Weno5Z,
    /// Fifth-order WENO with the weights of Jiang and Shu.
    Weno5,
    /// First-order upwind differences.
    Upwind,
    /// Central differences of this order, with no dissipation.
    Central(usize),
}

impl Convection {
    /// The value on a face, for flow in `direction` (1 or -1), from `sample`s at odd numbers of half cells from it.
    fn upstream_value(self, direction: i64, sample: impl Fn(i64) -> Expr) -> Expr {
        let five = || [-5, -3, -1, 1, 3].map(|away| sample(direction * away));
        match self {
            Convection::Weno5Z => Weno::Z.reconstruct(&five()),
            Convection::Weno5 => Weno::JiangShu.reconstruct(&five()),
            Convection::Upwind | Convection::Central(_) => sample(-direction),
        }
    }
}

/// u·∇f, for a `velocity` with a component for each axis, at the same location as `f`.
pub fn advect(f: impl Into<Expr>, velocity: impl IntoIterator<Item = impl Into<Expr>>, scheme: Convection) -> Expr {
    let f = f.into();
    sum_over_axes(&f, velocity, |axis, speed| {
        let from =
            |direction| difference(scheme.upstream_value(direction, |away| f.shift_half_cells(axis, away)), axis);
        match scheme {
            Convection::Central(order) => speed * derivative(&f, axis, order),
            _ => &speed * select(speed.gt(0.0), from(1), from(-1)),
        }
    })
}

/// The flux of `f` through the faces along `axis`, where it is carried at `speed`.
pub fn carried(f: impl Into<Expr>, speed: impl Into<Expr>, axis: Axis, scheme: Convection) -> Expr {
    let (f, speed) = (f.into(), speed.into());
    let sample = |away: i64| select(speed.gt(0.0), f.shift_half_cells(axis, away), f.shift_half_cells(axis, -away));
    match scheme {
        Convection::Central(order) => face_flux(&f, axis, order) * &speed,
        _ => scheme.upstream_value(1, sample) * &speed,
    }
}

/// ∇·F for the conservation law ∂q/∂t + ∇·F = 0, given a flux for each axis and a bound on the wave `speed`.
///
/// Each face splits the flux into parts that move left and right (local Lax-Friedrichs), and takes each from upstream.
pub fn div_flux(
    q: impl Into<Expr>,
    fluxes: impl IntoIterator<Item = impl Into<Expr>>,
    speed: impl Into<Expr>,
    scheme: Convection,
) -> Expr {
    let (q, speed) = (q.into(), abs(speed));
    sum_over_axes(&q, fluxes, |axis, flux| {
        let reach = match scheme {
            Convection::Central(order) => return derivative(flux, axis, order),
            // With nothing to carry along this axis, splitting would only smear q.
            _ if flux.as_constant().is_some() => return 0.0.into(),
            Convection::Upwind => 1,
            Convection::Weno5Z | Convection::Weno5 => 5,
        };
        let speeds = (-reach..=reach).step_by(2).map(|away| speed.shift_half_cells(axis, away));
        let fastest = speeds.reduce(max).unwrap_or_else(|| speed.clone());
        let part = |direction: i64| {
            let wave = |away| (direction as f64 * &fastest) * q.shift_half_cells(axis, away);
            scheme.upstream_value(direction, |away| flux.shift_half_cells(axis, away).rounded() + wave(away))
        };
        0.5 * difference(part(1) + part(-1), axis)
    })
}

/// Components for axes that the grid of `f` lacks are allowed, so that a solver is written once for any grid.
fn sum_over_axes(
    f: &Expr,
    components: impl IntoIterator<Item = impl Into<Expr>>,
    term: impl Fn(Axis, Expr) -> Expr,
) -> Expr {
    let components: Vec<Expr> = components.into_iter().map(Into::into).collect();
    let (given, needed) = (components.len(), f.grid().map_or(1, Grid::dimensions));
    if !(needed..=Axis::ALL.len()).contains(&given) {
        return refuse(format!("a velocity or a flux has a component for each axis: {needed} here, not {given}"));
    }
    Axis::ALL.into_iter().zip(components).map(|(axis, component)| term(axis, component)).sum()
}
