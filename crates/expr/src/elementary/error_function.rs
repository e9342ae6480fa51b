//! The error function and its complement.

use std::f64::consts::{FRAC_2_SQRT_PI, PI};

use super::{Format, alternating, factorial, series};
use crate::{Expr, abs, exp, min, mul_add, select, sign};

/// Below this the Taylor series is used, and above it the trapezoidal rule.
const NEAR_ZERO: f64 = 0.5;
/// The trapezoidal rule errs by exp(-(π / h)²).
const H: f64 = 0.5;

impl Format {
    pub(super) fn erf(self, x: &Expr) -> Expr {
        select(abs(x).lt(NEAR_ZERO), self.small_erf(x), sign(x) * (1.0 - self.tail(&abs(x))))
    }

    pub(super) fn erfc(self, x: &Expr) -> Expr {
        let tail = self.tail(&abs(x));
        select(abs(x).lt(NEAR_ZERO), 1.0 - self.small_erf(x), select(x.lt(0.0), 2.0 - &tail, &tail))
    }

    fn small_erf(self, x: &Expr) -> Expr {
        let coefficient = |k| FRAC_2_SQRT_PI * alternating(k) / (factorial(k) * f64::from(2 * k + 1));
        x * series(&x.square(), self.pick(7, 13), coefficient)
    }

    /// erfc(x) = (x / π) exp(-x²) ∫ exp(-t²) / (t² + x²) dt, by the trapezoidal rule with a term for the poles.
    fn tail(self, x: &Expr) -> Expr {
        let x = min(30.0, x);
        let square = x.square().rounded();
        let term = |k: i32| {
            let t_squared = (f64::from(k) * H).powi(2);
            (if k == 0 { 1.0 } else { 2.0 }) * exp(-t_squared) / (&square + t_squared)
        };
        let integral: Expr = (0..self.pick(9, 13)).map(term).sum();
        let gaussian = self.exp(&-&square) * (1.0 - mul_add(&x, &x, -&square));
        let poles = select(x.lt(PI / H), 2.0 / self.expm1(&(2.0 * PI / H * &x)), 0.0);
        H / PI * x * integral * gaussian - poles
    }
}
