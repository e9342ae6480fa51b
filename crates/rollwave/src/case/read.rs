//! Reading values of each kind from the tree, with an error in place for any that is not of that kind.

use std::ops::RangeInclusive;

use rollwave_formula::{Formula, FormulaError, Meaning, Scope, suggest};

use super::document::{Entry, Value};
use super::error::{CaseError, Span};
use crate::expr::{Expr, Type};
use crate::io::shown;
use crate::solvers::Goal;

pub(super) type Read<T> = Result<T, CaseError>;

impl Entry {
    /// The entries of a table whose keys are the user's own.
    pub fn entries(&self) -> Read<&[Entry]> {
        match &self.value {
            Value::Table(entries) => Ok(entries),
            _ => Err(self.must_be("a table")),
        }
    }

    /// The entries of a table that may have these keys and no others.
    pub fn keys<const N: usize>(&self, valid: [&str; N]) -> Read<[Option<&Entry>; N]> {
        self.entries()?.iter().try_for_each(|entry| entry.key_among(valid, "key"))?;
        Ok(valid.map(|key| self.get(key)))
    }

    /// Checks that the key is one of `valid`, which are each a `what`.
    pub fn key_among<'a>(&self, valid: impl IntoIterator<Item = &'a str> + Clone, what: &str) -> Read<()> {
        if valid.clone().into_iter().any(|key| key == self.key) {
            return Ok(());
        }
        Err(self.key_span.error(format!("unknown {what} `{}`", self.key)).with_help(suggest(&self.key, valid)))
    }

    /// `found`, a key of this table, or an error that shows an `example` of it.
    pub fn needs<'a>(&self, found: Option<&'a Entry>, example: &str) -> Read<&'a Entry> {
        found.ok_or_else(|| {
            let table = if self.key.is_empty() { "the case".to_owned() } else { format!("`{}`", self.key) };
            let (key, _) = example.split_once(" =").unwrap_or((example, ""));
            let help = (key != example).then(|| format!("add it, as in `{example}`"));
            self.key_span.error(format!("{table} has no `{key}`")).with_any_help(help)
        })
    }

    pub fn must_be(&self, what: &str) -> CaseError {
        self.span.error(format!("`{}` must be {what}", self.key))
    }

    pub fn list(&self, what: &str) -> Read<&[Entry]> {
        match &self.value {
            Value::List(items) => Ok(items),
            _ => Err(self.must_be(what)),
        }
    }

    /// The items of a list, or this value as the only one.
    pub fn one_or_more(&self) -> &[Entry] {
        self.list("").unwrap_or(std::slice::from_ref(self))
    }

    pub fn text(&self) -> Read<&str> {
        match &self.value {
            Value::Text(text) => Ok(text),
            _ => Err(self.must_be("text, in double quotes")),
        }
    }

    /// The value that goes with one of some words, in any case of letters.
    pub fn choice<T: Clone>(&self, options: &[(&str, T)]) -> Read<T> {
        let (word, names) = (self.text()?, options.iter().map(|(name, _)| *name));
        let chosen = options.iter().find(|(name, _)| name.eq_ignore_ascii_case(word)).map(|(_, value)| value.clone());
        chosen.ok_or_else(|| {
            self.span.error(format!("`{}` cannot be `{word}`", self.key)).with_help(suggest(word, names))
        })
    }

    pub fn formula(&self) -> Read<Formula> {
        match &self.value {
            Value::Number(number) if number.is_finite() => Ok(Formula::number(*number)),
            Value::Number(_) => Err(self.must_be("finite")),
            Value::Given(_) => Ok(Formula::number(0.0)),
            Value::Text(text) => Formula::parse(text).map_err(|error| self.within(error)),
            _ => Err(self.must_be("a number, or a formula in double quotes")),
        }
    }

    /// The names in all the formulas that it holds.
    pub fn names(&self) -> Vec<String> {
        let own = self.formula().map(|formula| formula.names().into_iter().map(String::from).collect::<Vec<_>>());
        own.into_iter().flatten().chain(self.children().iter().flat_map(Entry::names)).collect()
    }

    pub fn meaning(&self, scope: &Scope) -> Read<Meaning> {
        if let Value::Given(field) = &self.value {
            return Ok(Expr::from(field).into());
        }
        scope.translate(&self.formula()?).map_err(|error| self.within(error))
    }

    /// A formula that is true or false. A number here would hold wherever it is not zero, which nobody means.
    pub fn condition(&self, scope: &Scope) -> Read<Expr> {
        let value = self.meaning(scope)?.expr;
        if value.value_type() == Type::Bool {
            Ok(value)
        } else {
            Err(self.must_be("a condition, such as a comparison"))
        }
    }

    /// A number, or a formula of constants.
    pub fn number(&self, scope: &Scope) -> Read<f64> {
        match self.meaning(scope)?.expr.as_constant() {
            Some(number) if number.is_finite() => Ok(number),
            Some(number) => Err(self.must_be(&format!("finite, and it is {number}"))),
            None => Err(self.must_be("a constant")),
        }
    }

    pub fn positive(&self, scope: &Scope) -> Read<f64> {
        let number = self.number(scope)?;
        if number > 0.0 { Ok(number) } else { Err(self.must_be(&format!("above zero, and it is {}", shown(number)))) }
    }

    /// A span of time, which the clock can resolve all the way to `goal`.
    pub fn period(&self, goal: Goal, scope: &Scope) -> Read<f64> {
        let period = self.positive(scope)?;
        check_moves_clock(&self.key, &self.span, period, goal).map(|()| period)
    }

    pub fn count(&self, scope: &Scope, range: RangeInclusive<u64>) -> Read<u64> {
        let number = self.number(scope)?;
        let (whole, limits) = (number.round(), *range.start() as f64..=*range.end() as f64);
        // A count may be a quotient, such as 0.3 / 0.1, that rounding has left just short.
        if (number - whole).abs() <= 4.0 * f64::EPSILON * whole && limits.contains(&whole) {
            return Ok(whole as u64);
        }
        let (least, most) = range.into_inner();
        Err(self.must_be(&format!("a whole number from {least} to {most}, and it is {}", shown(number))))
    }

    /// An error in this entry's formula, at its place in the file. Escapes in the text hide that place.
    fn within(&self, error: FormulaError) -> CaseError {
        let offset = self.text().ok().and_then(|text| self.span.text().get(1..)?.find(text));
        let start = offset.map(|offset| self.span.range.start + 1 + offset);
        let range = start.map_or(self.span.range.clone(), |start| start + error.span.start..start + error.span.end);
        Span { range, ..self.span.clone() }.error(error.message).with_any_help(error.help)
    }
}

/// The entries of a table that may be missing.
pub(super) fn entries_of(table: Option<&Entry>) -> Read<&[Entry]> {
    table.map_or(Ok(&[]), Entry::entries)
}

/// [`Entry::keys`] of a table that may be missing.
pub(super) fn keys_of<'a, const N: usize>(table: Option<&'a Entry>, valid: [&str; N]) -> Read<[Option<&'a Entry>; N]> {
    table.map_or(Ok([None; N]), |table| table.keys(valid))
}

/// Checks a limit on the number of `entries`, which are `what`.
pub(super) fn at_most<'a>(limit: usize, what: &str, entries: impl IntoIterator<Item = &'a Entry>) -> Read<()> {
    match entries.into_iter().nth(limit) {
        Some(extra) => Err(extra.span.error(format!("a case may have at most {limit} {what}"))),
        None => Ok(()),
    }
}

/// Checks that `period`, the value of `key`, is not lost in the rounding of the time at `goal`.
pub(super) fn check_moves_clock(key: &str, span: &Span, period: f64, goal: Goal) -> Read<()> {
    if goal.time.is_finite() && goal.time + period == goal.time {
        let (end, period) = (shown(goal.time), shown(period));
        return Err(
            span.error(format!("`{key}` must be long enough to move the clock at t = {end}, and it is {period}"))
        );
    }
    Ok(())
}
