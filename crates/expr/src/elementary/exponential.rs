//! Exponentials, logarithms and powers.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E, LOG10_2};

use super::{Format, factorial, series};
use crate::{Expr, abs, clamp, floor, mul_add, round, select};

pub(super) const LOG10_2_PARTS: [f64; 2] = [LOG10_2, -2.803_728_127_785_170_4e-18];
pub(super) const LN_2_PARTS: [f64; 2] = [LN_2, 2.319_046_813_846_299_6e-17];

impl Format {
    pub(super) fn exp(self, x: &Expr) -> Expr {
        let (n, excess) = self.split_exp(x);
        self.times_two_to(excess + 1.0, &n)
    }

    pub(super) fn expm1(self, x: &Expr) -> Expr {
        let (n, excess) = self.split_exp(x);
        let scale = self.two_to(&clamp(&n, -100.0, 100.0));
        select(n.gt(100.0), self.exp(x), mul_add(&scale, excess, &scale - 1.0))
    }

    /// The whole number n and the small excess with exp(x) = 2^n (1 + excess).
    fn split_exp(self, x: &Expr) -> (Expr, Expr) {
        let limit = self.pick(110.0, 760.0);
        let x = clamp(x, -limit, limit);
        let n = round(&x * LOG2_E);
        let excess = self.small_expm1(&self.reduce(&x, &n, &LN_2_PARTS));
        (n, excess)
    }

    /// For |x| up to ln(2) / 2.
    fn small_expm1(self, x: &Expr) -> Expr {
        mul_add(x.square(), series(x, self.pick(6, 12), |k| 1.0 / factorial(k + 2)), x)
    }

    /// For a whole `n` within the range of normal numbers.
    fn two_to(self, n: &Expr) -> Expr {
        ((n + (self.whole() + self.bias())).reinterpret(self.word()) << self.fraction_bits()).reinterpret(self.0)
    }

    /// In two factors, so that results overflow and underflow gradually, as they should.
    fn times_two_to(self, x: Expr, n: &Expr) -> Expr {
        let half = floor(n * 0.5);
        x * self.two_to(&half) * self.two_to(&(n - &half))
    }

    /// The logarithm to the base in which that of e is `of_e`, and that of 2 the sum of `of_two`.
    pub(super) fn log(self, x: &Expr, of_e: f64, of_two: &[f64]) -> Expr {
        let (exponent, small_log) = self.split_log(x);
        // The smallest parts go first, so that whole results, such as those of powers of ten, come out whole.
        let log =
            self.pieces(of_two).into_iter().rev().fold(of_e * small_log, |sum, piece| mul_add(&exponent, piece, sum));
        let beyond = select(x.equals(0.0), f64::NEG_INFINITY, select(x.lt(0.0), f64::NAN, x));
        select(x.gt(0.0) & x.lt(f64::INFINITY), log, beyond)
    }

    /// The whole number e and ln(m), where x = 2^e m and m is between the square roots of 1/2 and 2.
    fn split_log(self, x: &Expr) -> (Expr, Expr) {
        let subnormal = x.lt(self.tiny());
        let bits = select(&subnormal, x * self.whole(), x).reinterpret(self.word());
        let lowest = self.bits_of(FRAC_1_SQRT_2);
        let biased = (&bits + (self.bits_of(1.0) - lowest)) >> self.fraction_bits();
        let m = (bits - (&biased << self.fraction_bits()) + self.bits_of(1.0)).reinterpret(self.0);
        let exponent = (biased | self.bits_of(self.whole())).reinterpret(self.0) - (self.whole() + self.bias());
        let exponent = select(subnormal, &exponent - f64::from(self.fraction_bits()), &exponent);

        // ln(1 + f) = 2 atanh(s) with s = f / (2 + f), and 2 s = f - s f.
        let f = m - 1.0;
        let s = &f / (2.0 + &f);
        let tail = s.square() * series(&s.square(), self.pick(4, 10), |k| 2.0 / f64::from(2 * k + 3));
        (exponent, mul_add(s, tail - &f, f))
    }

    /// The large part of y log2(x) is formed exactly, so that the error grows with y but not with x.
    pub(super) fn pow(self, x: &Expr, y: &Expr) -> Expr {
        let (size, y) = (abs(x), clamp(y, -1e30, 1e30));
        let (exponent, small_log) = self.split_log(&size);
        let small_log2 = (small_log * LOG2_E).rounded();
        let limit = self.pick(160.0, 1100.0);
        let n = clamp(round(&y * (&exponent + &small_log2)), -limit, limit);
        let rest = clamp(mul_add(&y, small_log2, mul_add(&y, exponent, -&n)), -1.0, 1.0);
        let power = self.times_two_to(self.small_expm1(&(rest * LN_2).rounded()) + 1.0, &n);

        let beyond = select(y.gt(0.0), &size, 1.0 / &size);
        let power = select(size.gt(0.0) & size.lt(f64::INFINITY), power, beyond);
        let (whole, even) = (floor(&y).equals(&y), floor(&y * 0.5).equals(&y * 0.5));
        let of_negative = select(whole, select(even, &power, -&power), f64::NAN);
        select(y.equals(0.0), 1.0, select(x.lt(0.0), of_negative, &power))
    }
}
