//! The tree of a parsed formula.

use std::ops::Range;

/// A formula, or a part of one, with the bytes of the text that it covers.
#[derive(Clone, Debug, PartialEq)]
pub struct Formula {
    pub(crate) kind: Kind,
    pub(crate) span: Range<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Kind {
    Number(f64),
    Name(String),
    /// The name, where that starts, and the arguments. The span may start sooner, at a bracket.
    Call(String, usize, Vec<Formula>),
    Negative(Box<Formula>),
    Not(Box<Formula>),
    /// Operators of one precedence, from left to right. A long sum is thus no deeper than a short one.
    Chain(Box<Formula>, Vec<(Operator, Formula)>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Or,
    And,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
}

pub(crate) const KEYWORDS: [&str; 3] = ["and", "or", "not"];

pub(crate) fn starts_name(character: char) -> bool {
    character.is_alphabetic() || character == '_'
}

pub(crate) fn continues_name(character: char) -> bool {
    (character.is_alphanumeric() || character == '_') && !is_superscript(character)
}

/// Unicode counts these as digits, but `x²` is meant as a power.
pub(crate) fn is_superscript(character: char) -> bool {
    "⁰¹²³⁴⁵⁶⁷⁸⁹".contains(character)
}

/// Whether a formula can refer to something called `text`.
pub fn is_name(text: &str) -> bool {
    text.starts_with(starts_name) && text.chars().all(continues_name) && !KEYWORDS.contains(&text)
}

impl Formula {
    /// A formula that is just this number.
    pub fn number(value: f64) -> Formula {
        Formula { kind: Kind::Number(value), span: 0..0 }
    }

    /// The names of the values that it uses.
    pub fn names(&self) -> Vec<&str> {
        match &self.kind {
            Kind::Number(_) => Vec::new(),
            Kind::Name(name) => vec![name],
            Kind::Call(.., arguments) => arguments.iter().flat_map(Formula::names).collect(),
            Kind::Negative(operand) | Kind::Not(operand) => operand.names(),
            Kind::Chain(first, rest) => {
                first.names().into_iter().chain(rest.iter().flat_map(|(_, next)| next.names())).collect()
            }
        }
    }
}
