//! A state that a case gives, at the start or on a side.

use rollwave_formula::Scope;

use super::names::{NEEDS_GAS_CONSTANT, Names, VELOCITY};
use crate::case::document::Entry;
use crate::case::model::Requirement;
use crate::case::read::Read;
use crate::compressible::{Gas, Primitive};
use crate::expr::{Expr, is_finite};

pub(super) const THERMAL: [&str; 3] = ["rho", "p", "T"];

pub(super) struct Reader<'a> {
    pub names: &'a Names<'a>,
    pub gas: Gas,
    pub requirements: Vec<Requirement>,
}

impl Reader<'_> {
    /// Checks that the keys of `table` are among `valid`, and that it has no more than two of rho, p and T.
    pub fn check_keys<'k>(&self, table: &Entry, valid: impl Iterator<Item = &'k str> + Clone) -> Read<()> {
        for entry @ Entry { key, key_span, .. } in table.children() {
            let dimensions = self.names.velocity().len();
            if key == "T" && !self.names.has_temperature {
                return Err(key_span.error(NEEDS_GAS_CONSTANT));
            } else if VELOCITY[dimensions..].contains(&&key[..]) && valid.clone().all(|valid| valid != key) {
                return Err(key_span.error(format!("there is no `{key}` on a grid in {dimensions}D")));
            }
            entry.key_among(valid.clone(), "key")?;
        }
        match table.children().iter().filter(|entry| THERMAL.contains(&&entry.key[..])).nth(2) {
            Some(third) => Err(third.key_span.error("give two of `rho`, `p` and `T`: the third follows from them")),
            None => Ok(()),
        }
    }

    /// Checks now, or else at the start of a run, that a condition on `entry` holds.
    pub fn require(&mut self, holds: Expr, entry: &Entry, message: String) -> Read<()> {
        match holds.as_constant() {
            Some(0.0) => return Err(entry.span.error(message)),
            Some(_) => {}
            None => self.requirements.push(Requirement { holds, span: entry.span.clone(), message }),
        }
        Ok(())
    }

    /// Checks that `value`, which `entry` gives to a field, is one that the field can have wherever it `applies`.
    pub fn check(&mut self, entry: &Entry, value: &Expr, applies: &dyn Fn(Expr) -> Expr) -> Read<()> {
        match THERMAL.contains(&&entry.key[..]) {
            true => self.must_be(entry, "above zero and finite", value.gt(0.0) & is_finite(value), applies),
            false => self.check_finite(entry, value, applies),
        }
    }

    pub fn check_finite(&mut self, entry: &Entry, value: &Expr, applies: &dyn Fn(Expr) -> Expr) -> Read<()> {
        self.must_be(entry, "finite", is_finite(value), applies)
    }

    /// The value of `entry`, which must be finite wherever it `applies`. One that is left out is 0.
    pub fn finite(&mut self, entry: Option<&Entry>, applies: &dyn Fn(Expr) -> Expr, scope: &Scope) -> Read<Expr> {
        let Some(entry) = entry else { return Ok(0.0.into()) };
        let value = entry.meaning(scope)?.expr;
        self.check_finite(entry, &value, applies).map(|()| value)
    }

    fn must_be(&mut self, entry: &Entry, what: &str, holds: Expr, applies: &dyn Fn(Expr) -> Expr) -> Read<()> {
        let holds = if holds.as_constant().is_some() { holds } else { applies(holds) };
        self.require(holds, entry, format!("`{}` must be {what}", entry.key))
    }

    /// The state that `table` gives, whose density and pressure fall back on `otherwise`. The rest falls back on 0.
    pub fn state(
        &mut self,
        table: &Entry,
        otherwise: &Primitive,
        applies: &dyn Fn(Expr) -> Expr,
        scope: &Scope,
    ) -> Read<Primitive> {
        let mut values = Vec::new();
        for entry in table.children().iter().filter(|entry| entry.key != "type" && entry.key != "where") {
            values.push((&entry.key[..], entry.meaning(scope)?.expr));
            self.check(entry, &values[values.len() - 1].1, applies)?;
        }
        Ok(self.assemble(|name| values.iter().find(|(key, _)| *key == name).map(|(_, value)| value.clone()), otherwise))
    }

    /// The state with the `given` values, which falls back likewise.
    pub fn assemble(&self, given: impl Fn(&str) -> Option<Expr>, otherwise: &Primitive) -> Primitive {
        let [density, pressure, temperature] = THERMAL.map(&given);
        let from_temperature = density.as_ref().zip(temperature.as_ref()).map(|(rho, t)| self.gas.pressure(rho, t));
        let pressure = pressure.or(from_temperature).unwrap_or_else(|| otherwise.pressure.clone());
        let from_temperature = temperature.map(|temperature| self.gas.density(&pressure, &temperature));
        let density = density.or(from_temperature).unwrap_or_else(|| otherwise.density.clone());

        let or_zero = |name: &str| given(name).unwrap_or_else(|| 0.0.into());
        let state = Primitive::new(density, self.names.velocity().iter().map(|name| or_zero(name)), pressure);
        Primitive { scalars: self.names.scalars().map(or_zero).collect(), ..state }
    }
}

/// Checks that `table` has enough for a whole state.
pub(super) fn check_complete(table: &Entry, what: &str) -> Read<()> {
    if THERMAL.iter().filter_map(|name| table.get(name)).count() == 2 {
        return Ok(());
    }
    Err(table.span.error(format!("{what} needs two of `rho`, `p` and `T`")))
}
