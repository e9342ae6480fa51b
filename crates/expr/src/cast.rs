//! Conversions between types.
//!
//! Vector units convert only among floats and among integers, so the others are spelled out in exact arithmetic.

use crate::expr::Kind;
use crate::{Expr, ExprError, Field, Op, Type, floor, max, min, mul_add, select};

/// Adding this to a whole number below it leaves that number in the low bits.
const TWO_TO_52: f64 = (1u64 << 52) as f64;
const TWO_TO_32: f64 = (1u64 << 32) as f64;

impl Expr {
    /// The value as another type, as Rust's `as` gives it. A number becomes the condition that it is not zero.
    pub fn cast(&self, to: Type) -> Expr {
        let from = self.value_type();
        match (from, to) {
            _ if from == to => self.clone(),
            (_, Type::Bool) => !self.equals(Expr::constant(from, 0)),
            (Type::Bool, _) => select(self, Expr::from(1.0).cast(to), Expr::from(0.0).cast(to)),
            _ if from.is_float() == to.is_float() => self.converted(to),
            (Type::U32, _) => {
                ((self.cast(Type::U64) | TWO_TO_52.to_bits()).reinterpret(Type::F64) - TWO_TO_52).cast(to)
            }
            (Type::U64, _) => {
                let [high, low] = [self >> 32, self.clone()].map(|half| half.cast(Type::U32).cast(Type::F64));
                mul_add(high, TWO_TO_32, low).cast(to)
            }
            (_, Type::U32) => {
                let whole = floor(min(max(self.cast(Type::F64), 0.0), f64::from(u32::MAX)));
                (whole + TWO_TO_52).reinterpret(Type::U64).cast(Type::U32)
            }
            _ => {
                let value = self.cast(Type::F64).rounded();
                let high = (&value / TWO_TO_32).cast(Type::U32);
                let low = mul_add(high.cast(Type::F64), -TWO_TO_32, value).cast(Type::U32);
                (high.cast(Type::U64) << 32) | low.cast(Type::U64)
            }
        }
    }

    fn converted(&self, to: Type) -> Expr {
        match self.node.kind {
            Kind::Constant(bits) if to != Type::Real => {
                Expr::constant(to, Op::Convert.evaluate(self.node.ty, [bits, 0, 0]))
            }
            _ => Expr::node(Kind::Cast, to, vec![self.clone()]),
        }
    }

    /// The same value, which is not fused or regrouped with the operations around it.
    pub fn rounded(&self) -> Expr {
        if self.as_constant().is_some() {
            self.clone()
        } else {
            Expr::node(Kind::Cast, self.value_type(), vec![self.clone()])
        }
    }

    /// The same bits as another type: between `F32` and `U32`, or between `F64` and `U64`.
    pub fn reinterpret(&self, to: Type) -> Expr {
        let from = self.value_type();
        let paired =
            [(from, to), (to, from)].iter().any(|pair| matches!(pair, (Type::F32, Type::U32) | (Type::F64, Type::U64)));
        match (self.check(), &self.node.kind) {
            (Err(_), _) => self.clone(),
            _ if !paired => Expr::invalid(ExprError::Type { operation: "`reinterpret`".into(), one: from, other: to }),
            (_, &Kind::Constant(bits)) => Expr::constant(to, bits),
            _ => Expr::node(Kind::Apply(Op::Reinterpret, from), to, vec![self.clone()]),
        }
    }
}

macro_rules! from {
    ($($source:ty => |$value:ident| $expr:expr;)*) => {$(
        impl From<$source> for Expr {
            fn from($value: $source) -> Expr {
                $expr
            }
        }
    )*};
}

from! {
    f64 => |value| Expr::constant(Type::F64, value.to_bits());
    i32 => |value| f64::from(value).into();
    u32 => |value| Expr::constant(Type::U32, value.into());
    u64 => |value| Expr::constant(Type::U64, value);
    bool => |value| Expr::constant(Type::Bool, value.into());
    &Expr => |expr| expr.clone();
    Field => |field| field.0;
    &Field => |field| field.0.clone();
}
