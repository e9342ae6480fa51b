//! Operators on expressions, and the simplifier behind them.
//!
//! The simplifier is the only place where arithmetic is rearranged, and all backends inherit its choices:
//!
//! - Constants fold, and adding 0 or multiplying by 0 or 1 drops out.
//! - Factors that are the same everywhere gather: `dt * (kappa * f)` becomes `(dt * kappa) * f`, unless they are
//!   numbers whose product `f32` cannot hold.
//! - A sum with one product in it becomes a fused multiply-add. A sum of two products does not, so that equal fluxes
//!   on two faces cancel exactly and `a * b + c * d` stays symmetric.

use std::iter::Sum;
use std::ops;

use crate::expr::Kind;
use crate::{Expr, ExprError, Field, Op, Type};

impl Op {
    /// This operation on `operands`, simplified.
    pub(crate) fn of<const N: usize>(self, operands: [Expr; N]) -> Expr {
        self.try_of(operands.into()).unwrap_or_else(Expr::invalid)
    }

    fn try_of(self, mut operands: Vec<Expr>) -> Result<Expr, ExprError> {
        operands.iter().try_for_each(Expr::check)?;
        let skipped = usize::from(self == Op::Select);
        let values = &mut operands[skipped..];
        let (one, other) = (values[0].value_type(), values[values.len() - 1].value_type());
        let working = (values.iter().try_fold(one, |common, value| common.common(value.value_type())))
            .and_then(|common| self.working_type(common))
            .ok_or_else(|| ExprError::Type { operation: format!("{self:?}"), one, other })?;
        for condition in values.iter_mut().filter(|value| value.value_type() == Type::Bool) {
            *condition = condition.cast(working);
        }

        let result = if self.compares() { Type::Bool } else { working };
        let bits = |operand: &Expr| match operand.node.kind {
            Kind::Constant(bits) if operand.value_type() == working => Some(bits),
            _ => None,
        };
        if self != Op::Select
            && let Some(mut constants) = operands.iter().map(bits).collect::<Option<Vec<u64>>>()
        {
            constants.resize(3, 0);
            return Ok(Expr::constant(result, self.evaluate(working, [constants[0], constants[1], constants[2]])));
        }
        let simplified = self.simplify(working, &operands);
        Ok(simplified.unwrap_or_else(|| Expr::node(Kind::Apply(self, working), result, operands)))
    }

    fn simplify(self, ty: Type, operands: &[Expr]) -> Option<Expr> {
        let is = |operand: &Expr, value: f64| operand.as_constant() == Some(value);
        match (self, operands) {
            (Op::Select, [condition, yes, no]) => match condition.as_constant() {
                Some(holds) => Some(if holds != 0.0 { yes } else { no }.cast(ty)),
                None => (yes == no).then(|| yes.clone()),
            },
            _ if !ty.is_float() => None,
            (Op::Add, [zero, a]) | (Op::Add | Op::Sub, [a, zero]) if is(zero, 0.0) => Some(a.cast(ty)),
            (Op::Sub, [zero, a]) if is(zero, 0.0) => Some(-a.cast(ty)),
            (Op::Add, [minus, a] | [a, minus]) if is_negated_product(minus) => Some(a - minus.operand(0)),
            (Op::Sub, [a, minus]) if is_negated_product(minus) => Some(a + minus.operand(0)),
            (Op::Sub, [minus, a]) if is_negated_product(minus) => Some(-(minus.operand(0) + a)),
            (Op::Add | Op::Sub, [a, b]) => fuse(ty, a, self, b),
            (Op::Mul, [zero, _] | [_, zero]) if is(zero, 0.0) => Some(0.0.into()),
            (Op::Mul, [one, a]) | (Op::Mul | Op::Div, [a, one]) if is(one, 1.0) => Some(a.cast(ty)),
            (Op::Mul, [a, factor]) if is_factor_of(factor, a) => Some(factor * a),
            (Op::Mul, [factor, a]) if is_factor_of(factor, a) => {
                let (gathered, rest) = scaled(a).map(|(inner, rest)| (factor * inner, rest))?;
                gathered.as_constant().is_none_or(|gathered| (gathered as f32).is_normal()).then(|| gathered * rest)
            }
            (Op::Div, [a, b]) => b.as_constant().filter(|&b| is_power_of_two(b)).map(|b| a.cast(ty) * b.recip()),
            (Op::MulAdd, [a, b, c]) if [a, b].iter().any(|x| is(x, 0.0) || is(x, 1.0)) || is(c, 0.0) => Some(a * b + c),
            (Op::Neg, [a]) => scaled(a).map(|(factor, rest)| -factor * rest),
            _ => None,
        }
    }
}

fn is_factor_of(factor: &Expr, other: &Expr) -> bool {
    factor.axes().is_empty() && !other.axes().is_empty()
}

fn is_power_of_two(value: f64) -> bool {
    value.to_bits() << 12 == 0 && (1e-30..1e30).contains(&value.abs())
}

fn product(expr: &Expr) -> Option<(Expr, Expr)> {
    matches!(expr.node.kind, Kind::Apply(Op::Mul, _)).then(|| (expr.operand(0), expr.operand(1)))
}

fn is_negated_product(expr: &Expr) -> bool {
    matches!(expr.node.kind, Kind::Apply(Op::Neg, _)) && product(&expr.operand(0)).is_some()
}

/// Splits off a factor that is the same everywhere.
fn scaled(expr: &Expr) -> Option<(Expr, Expr)> {
    match expr.node.kind {
        Kind::Apply(Op::Neg, _) if !expr.axes().is_empty() => Some(((-1.0).into(), expr.operand(0))),
        _ => product(expr).filter(|(factor, rest)| is_factor_of(factor, rest)),
    }
}

fn fuse(ty: Type, a: &Expr, op: Op, b: &Expr) -> Option<Expr> {
    // A product that varies along fewer axes than the sum can be computed ahead, unless it reads fields.
    let worth = |term: &Expr| {
        let as_wide = term.axes() == a.axes() | b.axes();
        term.value_type() == ty && (as_wide || (ty != Type::F64 && !term.axes().is_empty()))
    };
    let signed = |term: Expr| if op == Op::Sub { -term } else { term };
    let operands = match (product(a), product(b)) {
        (Some((x, y)), None) if worth(a) => vec![x, y, signed(b.clone())],
        (None, Some((x, y))) if worth(b) => vec![signed(x), y, a.clone()],
        _ => return None,
    };
    Some(Expr::node(Kind::Apply(Op::MulAdd, ty), ty, operands))
}

macro_rules! binary {
    ($this:ty: $($trait:ident $method:ident $op:ident),*) => {$(
        impl<Other: Into<Expr>> ops::$trait<Other> for $this {
            type Output = Expr;

            fn $method(self, other: Other) -> Expr {
                Op::$op.of([self.into(), other.into()])
            }
        }
    )*};
}

macro_rules! after_number {
    ($this:ty: $($trait:ident $method:ident),*) => {$(
        impl ops::$trait<$this> for f64 {
            type Output = Expr;

            fn $method(self, other: $this) -> Expr {
                ops::$trait::$method(Expr::from(self), other)
            }
        }
    )*};
}

macro_rules! unary {
    ($this:ty: $($trait:ident$(<$count:ty>)? $method:ident($($bits:ident)?) $op:expr),*) => {$(
        impl ops::$trait$(<$count>)? for $this {
            type Output = Expr;

            fn $method(self $(, $bits: u8)?) -> Expr {
                $op.of([self.into()])
            }
        }
    )*};
}

macro_rules! operators {
    ($($this:ty),*) => {$(
        binary!($this: Add add Add, Sub sub Sub, Mul mul Mul, Div div Div, BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor);
        after_number!($this: Add add, Sub sub, Mul mul, Div div);
        unary!($this: Neg neg() Op::Neg, Not not() Op::Not);
        unary!($this: Shl<u8> shl(bits) Op::ShiftLeft(bits), Shr<u8> shr(bits) Op::ShiftRight(bits));
    )*};
}

operators!(Expr, &Expr, Field, &Field);

/// Adds in pairs, which keeps the graph shallow and the rounding small.
impl Sum for Expr {
    fn sum<I: Iterator<Item = Expr>>(terms: I) -> Expr {
        fn in_pairs(terms: &[Expr]) -> Expr {
            match terms {
                [] => 0.0.into(),
                [term] => term.clone(),
                _ => {
                    let (first, second) = terms.split_at(terms.len().next_power_of_two() / 2);
                    in_pairs(first) + in_pairs(second)
                }
            }
        }
        in_pairs(&terms.collect::<Vec<_>>())
    }
}

impl Expr {
    /// The condition `self < other`.
    pub fn lt(&self, other: impl Into<Expr>) -> Expr {
        Op::Less.of([self.clone(), other.into()])
    }

    /// The condition `self <= other`.
    pub fn le(&self, other: impl Into<Expr>) -> Expr {
        Op::LessOrEqual.of([self.clone(), other.into()])
    }

    /// The condition `self > other`.
    pub fn gt(&self, other: impl Into<Expr>) -> Expr {
        other.into().lt(self)
    }

    /// The condition `self >= other`.
    pub fn ge(&self, other: impl Into<Expr>) -> Expr {
        other.into().le(self)
    }

    /// The condition that the two values are equal. (`==` compares the formulas.)
    pub fn equals(&self, other: impl Into<Expr>) -> Expr {
        Op::Equal.of([self.clone(), other.into()])
    }

    /// The value times itself.
    pub fn square(&self) -> Expr {
        self * self
    }
}
