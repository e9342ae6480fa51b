//! Functions of expressions.

use crate::elementary::Function;
use crate::{Expr, Op, Type};

macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident($($argument:ident),*) = $body:expr;)*) => {$(
        $(#[$doc])*
        pub fn $name($($argument: impl Into<Expr>),*) -> Expr {
            $(let $argument: Expr = $argument.into();)*
            $body
        }
    )*};
}

functions! {
    /// `yes` where `condition` holds, and `no` elsewhere. Both are computed, but see [`rarely`].
    select(condition, yes, no) = Op::Select.of([condition.cast(Type::Bool), yes, no]);
    /// The same `condition`, with the hint that it seldom holds. Kernels branch around the `yes` of a [`select`] on it.
    rarely(condition) = Op::Rarely.of([condition.cast(Type::Bool)]);
    /// `a * b + c`, rounded once.
    mul_add(a, b, c) = Op::MulAdd.of([a, b, c]);
    /// The smaller of the two; `b` if either is NaN.
    min(a, b) = Op::Min.of([a, b]);
    /// The larger of the two; `b` if either is NaN.
    max(a, b) = Op::Max.of([a, b]);
    /// `x`, kept between `low` and `high`. A NaN stays one.
    clamp(x, low, high) = min(high, max(low, x));
    /// The absolute value.
    abs(x) = Op::Abs.of([x]);
    /// -1, 0 or 1.
    sign(x) = select(x.gt(0.0), 1.0, select(x.lt(0.0), -1.0, &x));
    /// The square root.
    sqrt(x) = Op::Sqrt.of([x]);
    /// The largest whole number that is not above `x`.
    floor(x) = Op::Floor.of([x]);
    /// The smallest whole number that is not below `x`.
    ceil(x) = -floor(-x);
    /// The nearest whole number, ties to even.
    round(x) = Op::Round.of([x]);
    /// The remainder of `x / y`, with the sign of `y`.
    modulo(x, y) = {
        let rest = mul_add(-floor(&x / &y), &y, x);
        // The quotient may have rounded up to a whole number.
        select((&rest * sign(&y)).lt(0.0), &rest + y, &rest)
    };
    /// The condition that `x` is neither infinite nor NaN.
    is_finite(x) = abs(x).lt(f64::INFINITY);

    /// Between 1 and 1.125 times `1 / x`, for a normal `x` above zero and at the cost of a subtraction.
    rough_reciprocal(x) = Function::RoughReciprocal.of(vec![x]);

    /// e to the power `x`.
    exp(x) = Function::Exp.of(vec![x]);
    /// `exp(x) - 1`, accurate near 0.
    expm1(x) = Function::ExpM1.of(vec![x]);
    /// The natural logarithm.
    log(x) = Function::Log.of(vec![x]);
    /// The logarithm to base 2.
    log2(x) = Function::Log2.of(vec![x]);
    /// The logarithm to base 10.
    log10(x) = Function::Log10.of(vec![x]);
    /// The cube root.
    cbrt(x) = {
        // A step of Newton's method makes up for the rounding of 1/3.
        let root = sign(&x) * pow(abs(&x), 1.0 / 3.0);
        let better = &root + (x / root.square() - &root) / 3.0;
        select(is_finite(&better), &better, root)
    };
    /// `sqrt(a^2 + b^2)`, without overflow.
    hypot(a, b) = {
        let (large, small) = (max(abs(&a), abs(&b)), min(abs(b), abs(a)));
        select(small.equals(0.0), &large, &large * sqrt(1.0 + (&small / &large).square()))
    };

    /// The sine. It is accurate for arguments up to 1e6 in `f32`, and 1e14 in `f64`.
    sin(x) = Function::Sin.of(vec![x]);
    /// The cosine, with the same range as [`sin`].
    cos(x) = Function::Cos.of(vec![x]);
    /// The tangent, with the same range as [`sin`].
    tan(x) = sin(&x) / cos(x);
    /// The angle of the point (`x`, `y`), from -π to π.
    atan2(y, x) = Function::Atan2.of(vec![y, x]);
    /// The inverse tangent.
    atan(x) = atan2(x, 1.0);
    /// The inverse sine.
    asin(x) = atan2(&x, other_leg(&x));
    /// The inverse cosine.
    acos(x) = atan2(other_leg(&x), x);

    /// The hyperbolic sine.
    sinh(x) = {
        let grown = expm1(abs(&x));
        sign(&x) * select(abs(&x).lt(20.0), 0.5 * (&grown + &grown / (&grown + 1.0)), cosh(&x))
    };
    /// The hyperbolic cosine.
    cosh(x) = {
        let root = exp(0.5 * abs(x));
        (0.5 * &root).rounded() * &root + 0.5 / root.square()
    };
    /// The hyperbolic tangent.
    tanh(x) = {
        let grown = expm1(2.0 * min(20.0, abs(&x)));
        sign(x) * (&grown / (&grown + 2.0))
    };
    /// The error function.
    erf(x) = Function::Erf.of(vec![x]);
    /// `1 - erf(x)`, accurate where it is small.
    erfc(x) = Function::Erfc.of(vec![x]);

    /// `x` to the power `y`. Whole and half-whole constant powers up to 16 become products and a square root.
    pow(x, y) = match y.as_constant() {
        Some(power) if power.abs() <= 16.0 && (2.0 * power).fract() == 0.0 => by_squaring(&x, power),
        _ => Function::Pow.of(vec![x, y]),
    };
}

/// The smallest positive normal number of the simulation's precision: a floor for a divisor that sets no scale.
pub fn tiny() -> Expr {
    Function::Tiny.typed(Type::Real, Vec::new())
}

fn other_leg(leg: &Expr) -> Expr {
    sqrt((1.0 - leg) * (1.0 + leg))
}

fn by_squaring(x: &Expr, power: f64) -> Expr {
    match power {
        ..0.0 => 1.0 / by_squaring(x, -power),
        0.0 => 1.0.into(),
        _ if power.fract() != 0.0 => by_squaring(x, power.floor()) * sqrt(x),
        _ if power % 2.0 == 1.0 => by_squaring(x, power - 1.0) * x,
        _ => by_squaring(x, power / 2.0).square(),
    }
}
