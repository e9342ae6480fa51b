//! Sines, cosines and angles.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, FRAC_PI_4, PI, SQRT_2};

use super::{Format, alternating, factorial, series};
use crate::{Expr, abs, clamp, floor, mul_add, round, select};

const HALF_PI_PARTS: [f64; 3] = [FRAC_PI_2, 6.123_233_995_736_766e-17, -1.497_384_904_859_169_8e-33];

impl Format {
    /// The sine of `x` plus a number of quarter turns.
    pub(super) fn sine(self, x: &Expr, quarter_turns: f64) -> Expr {
        let n = round(x * FRAC_2_PI);
        // The clamp keeps the result bounded where the argument is too large to have a phase.
        let r = clamp(self.reduce(x, &n, &HALF_PI_PARTS), -1.0, 1.0);
        let z = r.square();
        let odd = series(&z, self.pick(4, 8), |k| alternating(k + 1) / factorial(2 * k + 3));
        let sine = mul_add(&r * &z, odd, &r);
        let cosine = series(&z, self.pick(6, 9), |k| alternating(k) / factorial(2 * k));

        let quadrant = n + quarter_turns;
        let quadrant = &quadrant - 4.0 * floor(&quadrant * 0.25);
        let size = select(quadrant.equals(1.0) | quadrant.equals(3.0), cosine, sine);
        select(quadrant.lt(2.0), &size, -&size)
    }

    pub(super) fn atan2(self, y: &Expr, x: &Expr) -> Expr {
        let steep = abs(y).gt(abs(x));
        let (rise, run) = (select(&steep, abs(x), abs(y)), select(&steep, abs(y), abs(x)));
        let turned = rise.gt((SQRT_2 - 1.0) * &run);
        let t = select(&turned, &rise - &run, &rise) / select(&turned, &rise + &run, &run);
        let t = select((rise + run).equals(0.0), 0.0, t);

        let tail = series(&t.square(), self.pick(9, 21), |k| alternating(k + 1) / f64::from(2 * k + 3));
        let angle = mul_add(&t * t.square(), tail, &t);
        let angle = select(turned, FRAC_PI_4 + &angle, &angle);
        let angle = select(steep, FRAC_PI_2 - &angle, &angle);
        let angle = select(x.lt(0.0), PI - &angle, &angle);
        select(y.lt(0.0), -&angle, &angle)
    }
}
