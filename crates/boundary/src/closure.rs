//! Ghost values from a polynomial through the points next to a side.
//!
//! Each is written as the nearest value plus weighted differences from it, so that a constant continues exactly.

use rollwave_expr::{Expr, mul_add};
use rollwave_grid::{Polynomial, Stagger};

use crate::{Ghost, Problem};

/// Weights below this are zeros that rounding has disturbed.
const NEGLIGIBLE: f64 = 1e-12;

/// The nearest degree that is stable for diffusion, advection and waves.
pub(crate) fn stable(degree: usize) -> usize {
    degree.clamp(1, 4)
}

/// Some points next to a side, and the polynomials through them, in the distance along the outward normal.
struct Fit {
    values: Vec<Expr>,
    positions: Vec<f64>,
    basis: Vec<Polynomial>,
}

impl Fit {
    fn new(ghost: &Ghost, value: &Expr, first_depth: i64, points: usize) -> Fit {
        let depths = (0..points as i64).map(|number| first_depth + 2 * number);
        let positions: Vec<f64> = depths.clone().map(|depth| ghost.outward_distance(depth)).collect();
        let values = depths.map(|depth| ghost.at_depth(value, depth)).collect();
        Fit { values, basis: Polynomial::lagrange_basis(&positions), positions }
    }

    fn of_field(ghost: &Ghost, first_depth: i64, points: usize) -> Result<Fit, Problem> {
        ghost.require(first_depth + 2 * (points as i64 - 1))?;
        Ok(Fit::new(ghost, ghost.field, first_depth, points))
    }

    /// `start`, plus each value's difference from the nearest times the `weight` of its basis polynomial.
    fn combine(&self, start: Expr, weight: impl Fn(&Polynomial) -> Expr) -> Expr {
        let terms = self.basis.iter().map(weight).zip(&self.values).skip(1);
        let increment = terms
            .filter(|(weight, _)| weight.as_constant().is_none_or(|weight| weight.abs() > NEGLIGIBLE))
            .fold(start, |sum, (weight, value)| mul_add(weight, value - &self.values[0], sum));
        &self.values[0] + increment.rounded()
    }

    fn at(&self, position: f64) -> Expr {
        self.combine(0.0.into(), |polynomial| polynomial.at(position).into())
    }
}

pub(crate) fn extrapolated(ghost: &Ghost) -> Result<Expr, Problem> {
    Ok(Fit::of_field(ghost, ghost.stagger().place(0), ghost.degree + 1)?.at(ghost.distance()))
}

/// A value at cell centres, on the side.
pub(crate) fn extrapolated_to_side(ghost: &Ghost, value: &Expr) -> Expr {
    Fit::new(ghost, value, 1, ghost.degree.min(ghost.line().cells())).at(0.0)
}

/// The polynomial with a f + b df/dn = c on the side.
///
/// It is the polynomial through the points, plus the multiple of a polynomial that vanishes on all of them that makes
/// up what the first one lacks of the condition.
pub(crate) fn through_datum(ghost: &Ghost, [a, b, c]: [Expr; 3]) -> Result<Expr, Problem> {
    let first_depth = if ghost.stagger() == Stagger::Centre { 1 } else { 2 };
    let fit = Fit::of_field(ghost, first_depth, ghost.degree)?;
    if ghost.distance() == 0.0 && b.as_constant() == Some(0.0) && a.as_constant() != Some(0.0) {
        return Ok(c / a);
    }

    let condition_of = |polynomial: &Polynomial| &a * polynomial.at(0.0) + &b * polynomial.slope_at(0.0);
    let vanishing = Polynomial::with_roots(fit.positions.iter().copied());
    let gain = vanishing.at(ghost.distance()) / condition_of(&vanishing);
    if gain.as_constant().is_some_and(|gain| !gain.is_finite()) {
        return Err(Problem::Singular);
    }
    let lack = &gain * (c - (&a * &fit.values[0]).rounded());
    Ok(fit.combine(lack, |polynomial| polynomial.at(ghost.distance()) - &gain * condition_of(polynomial)))
}
