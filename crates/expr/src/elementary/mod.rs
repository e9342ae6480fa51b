//! Elementary functions, spelled out in the graph's own arithmetic.
//!
//! No backend calls a maths library, so these vectorise like any other expression and give the same bits everywhere.
//! Each reduces its argument to a short interval, and sums a Taylor series there to the precision at hand.

mod error_function;
mod exponential;
mod trigonometric;

use std::f64::consts::{LOG2_E, LOG10_E};

use crate::expr::Kind;
use crate::{Expr, ExprError, Op, Type, mul_add};

/// A function whose spelling depends on the precision, and so waits until that is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Function {
    Exp,
    ExpM1,
    Log,
    Log2,
    Log10,
    Pow,
    Sin,
    Cos,
    Atan2,
    Erf,
    Erfc,
    RoughReciprocal,
    /// The smallest positive normal number.
    Tiny,
    /// The leading bits of a `U64`, as a number in [0, 1).
    UnitInterval,
}

impl Function {
    /// This function of floating-point `arguments`, in their common type.
    pub fn of(self, arguments: Vec<Expr>) -> Expr {
        let (one, other) = (arguments[0].value_type(), arguments[arguments.len() - 1].value_type());
        let Some(ty) = one.common(other).and_then(|common| Op::Sqrt.working_type(common)) else {
            return Expr::invalid(ExprError::Type { operation: format!("{self:?}"), one, other });
        };
        let arguments: Vec<Expr> = arguments.iter().map(|argument| argument.cast(ty)).collect();
        if arguments.iter().all(|argument| argument.as_constant().is_some()) {
            self.spell(ty, &arguments)
        } else {
            self.typed(ty, arguments)
        }
    }

    pub fn typed(self, ty: Type, arguments: Vec<Expr>) -> Expr {
        Expr::node(Kind::Function(self), ty, arguments)
    }

    /// The arithmetic that computes this function in `ty`, which is `F32` or `F64`.
    pub fn spell(self, ty: Type, arguments: &[Expr]) -> Expr {
        let format = Format(ty);
        match (self, arguments) {
            (Function::Exp, [x]) => format.exp(x),
            (Function::ExpM1, [x]) => format.expm1(x),
            (Function::Log, [x]) => format.log(x, 1.0, &exponential::LN_2_PARTS),
            (Function::Log2, [x]) => format.log(x, LOG2_E, &[1.0]),
            (Function::Log10, [x]) => format.log(x, LOG10_E, &exponential::LOG10_2_PARTS),
            (Function::Pow, [x, y]) => format.pow(x, y),
            (Function::Sin, [x]) => format.sine(x, 0.0),
            (Function::Cos, [x]) => format.sine(x, 1.0),
            (Function::Atan2, [y, x]) => format.atan2(y, x),
            (Function::Erf, [x]) => format.erf(x),
            (Function::Erfc, [x]) => format.erfc(x),
            // A number's bits are close to its logarithm.
            (Function::RoughReciprocal, [x]) => {
                (Expr::constant(format.word(), 2 * ty.encode(1.0)) - x.reinterpret(format.word())).reinterpret(ty)
            }
            (Function::Tiny, []) => Expr::from(format.tiny()).cast(ty),
            (Function::UnitInterval, [bits]) => {
                let fraction = (bits >> (64 - format.fraction_bits())).cast(format.word());
                (fraction | format.bits_of(1.0)).reinterpret(ty) - 1.0
            }
            _ => unreachable!("{self:?} was made with {} arguments", arguments.len()),
        }
    }
}

/// An IEEE 754 binary format.
#[derive(Clone, Copy)]
struct Format(Type);

impl Format {
    fn pick<T>(self, single: T, double: T) -> T {
        if self.0 == Type::F32 { single } else { double }
    }

    fn word(self) -> Type {
        self.pick(Type::U32, Type::U64)
    }

    fn fraction_bits(self) -> u8 {
        self.pick(23, 52)
    }

    fn bias(self) -> f64 {
        self.pick(127.0, 1023.0)
    }

    /// The power of two from which on all numbers are whole.
    fn whole(self) -> f64 {
        (1u64 << self.fraction_bits()) as f64
    }

    fn tiny(self) -> f64 {
        self.pick(f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE)
    }

    fn bits_of(self, value: f64) -> Expr {
        Expr::constant(self.word(), self.0.encode(value))
    }

    /// A constant that is given as a sum of ever smaller parts, as such a sum of numbers of this format.
    fn pieces(self, parts: &[f64]) -> Vec<f64> {
        let mut left_over = 0.0;
        let piece = |part: &f64| {
            let piece = self.0.decode(self.0.encode(part + left_over));
            left_over += part - piece;
            piece
        };
        parts.iter().map(piece).collect()
    }

    /// `x - n c`, for a constant `c` that is given in parts.
    fn reduce(self, x: &Expr, n: &Expr, parts: &[f64]) -> Expr {
        self.pieces(parts).into_iter().fold(x.clone(), |rest, piece| mul_add(n, -piece, rest))
    }
}

/// The sum of `coefficient(k) x^k` over the first `terms` powers, by Horner's rule.
fn series(x: &Expr, terms: i32, coefficient: impl Fn(i32) -> f64) -> Expr {
    (0..terms).rev().fold(0.0.into(), |sum, k| mul_add(x, sum, coefficient(k)))
}

fn factorial(n: i32) -> f64 {
    (2..=n).map(f64::from).product()
}

fn alternating(k: i32) -> f64 {
    if k % 2 == 0 { 1.0 } else { -1.0 }
}
