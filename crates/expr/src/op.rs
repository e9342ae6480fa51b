//! The machine operations, and what each one means to the bit.

use crate::Type;

/// An operation that every backend has an instruction for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the plain operations need no words")]
pub enum Op {
    Add,
    Sub,
    Mul,
    Div,
    /// `a * b + c`, rounded once.
    MulAdd,
    Neg,
    Abs,
    Sqrt,
    Floor,
    /// To the nearest whole number, ties to even.
    Round,
    /// `if a < b { a } else { b }`
    Min,
    /// `if a > b { a } else { b }`
    Max,
    Less,
    LessOrEqual,
    Equal,
    And,
    Or,
    Xor,
    Not,
    ShiftLeft(u8),
    ShiftRight(u8),
    /// `if a { b } else { c }`
    Select,
    /// The same condition, which seldom holds. A backend may skip what only a `Select` that it decides needs.
    Rarely,
    /// Between the two floating-point types, or between the two integer types.
    Convert,
    /// The same bits as another type of the same size.
    Reinterpret,
}

macro_rules! float_operation {
    ($op:expr, $operands:expr, $float:ty) => {{
        let [a, b, c] = $operands.map(|bits| <$float>::from_bits(bits as _));
        let value = match $op {
            Op::Less => return (a < b).into(),
            Op::LessOrEqual => return (a <= b).into(),
            Op::Equal => return (a == b).into(),
            Op::Add => a + b,
            Op::Sub => a - b,
            Op::Mul => a * b,
            Op::Div => a / b,
            Op::MulAdd => a.mul_add(b, c),
            Op::Neg => -a,
            Op::Abs => a.abs(),
            Op::Sqrt => a.sqrt(),
            Op::Floor => a.floor(),
            Op::Round => a.round_ties_even(),
            Op::Min if a < b => a,
            Op::Max if a > b => a,
            Op::Min | Op::Max => b,
            other => unreachable!("{other:?} is not made for floating-point operands"),
        };
        value.to_bits().into()
    }};
}

impl Op {
    /// The result's bits, given the operands' bits and the type of the first. A condition is 0 or 1.
    ///
    /// This is the definition that the backends are held to.
    #[inline]
    pub fn evaluate(self, first: Type, operands: [u64; 3]) -> u64 {
        let [a, b, c] = operands;
        match (self, first) {
            (Op::Select, _) if a != 0 => b,
            (Op::Select, _) => c,
            (Op::Reinterpret | Op::Rarely, _) | (Op::Convert, Type::U32) => a,
            (Op::Convert, Type::U64) => a & u64::from(u32::MAX),
            (Op::Convert, Type::F32) => Type::F64.encode(Type::F32.decode(a)),
            (Op::Convert, _) => Type::F32.encode(Type::F64.decode(a)),
            (_, Type::F32) => float_operation!(self, operands, f32),
            (_, Type::F64 | Type::Real) => float_operation!(self, operands, f64),
            (_, Type::Bool) => self.on_integers(a, b) & 1,
            (_, Type::U32) => self.on_integers(a, b) & u64::from(u32::MAX),
            (_, Type::U64) => self.on_integers(a, b),
        }
    }

    fn on_integers(self, a: u64, b: u64) -> u64 {
        match self {
            Op::Add => a.wrapping_add(b),
            Op::Sub => a.wrapping_sub(b),
            Op::Mul => a.wrapping_mul(b),
            Op::Min => a.min(b),
            Op::Max => a.max(b),
            Op::Less => (a < b).into(),
            Op::LessOrEqual => (a <= b).into(),
            Op::Equal => (a == b).into(),
            Op::And => a & b,
            Op::Or => a | b,
            Op::Xor => a ^ b,
            Op::Not => !a,
            Op::ShiftLeft(bits) => a << bits,
            Op::ShiftRight(bits) => a >> bits,
            other => unreachable!("{other:?} is not made for integer operands"),
        }
    }

    /// Whether the result is a condition on two numbers.
    pub fn compares(self) -> bool {
        matches!(self, Op::Less | Op::LessOrEqual | Op::Equal)
    }

    /// The time it takes, in additions, roughly.
    pub fn cost(self) -> usize {
        match self {
            Op::Div | Op::Sqrt => 10,
            Op::Neg | Op::Reinterpret | Op::Rarely => 0,
            _ => 1,
        }
    }

    /// The type in which this is done on operands of the type `common`, if it can be.
    pub(crate) fn working_type(self, common: Type) -> Option<Type> {
        let number = if common == Type::Bool { Type::F64 } else { common };
        match self {
            Op::Select | Op::Rarely => Some(common),
            Op::And | Op::Or | Op::Xor | Op::Not => (!common.is_float()).then_some(common),
            Op::ShiftLeft(bits) | Op::ShiftRight(bits) => {
                (common.is_integer() && usize::from(bits) < 8 * common.bytes()).then_some(common)
            }
            Op::Add | Op::Sub | Op::Mul | Op::Less | Op::LessOrEqual | Op::Equal => Some(number),
            Op::Min | Op::Max if number == Type::U32 => Some(number),
            _ => number.is_float().then_some(number),
        }
    }
}
