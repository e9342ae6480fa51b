//! Reading the values of a flow, with the checks that can only be made once it has started.

use rollwave_formula::Scope;

use crate::boundary::Condition;
use crate::case::condition;
use crate::case::document::Entry;
use crate::case::model::Requirement;
use crate::case::read::{Read, entries_of, keys_of};
use crate::expr::{Expr, Field, is_finite};
use crate::flow::Scalar;
use crate::grid::{Axis, Grid};

/// Turns a condition into one that also holds wherever some value is not used.
pub type Applies<'a> = &'a dyn Fn(Expr) -> Expr;
pub const EVERYWHERE: Applies = &|holds| holds;

#[derive(Default)]
pub struct Checks {
    pub requirements: Vec<Requirement>,
    /// The keys whose values must be above zero.
    pub positive: &'static [&'static str],
    /// A field that no value may read, and the reason.
    pub unknowable: Option<(Field, &'static str)>,
}

impl Checks {
    /// Checks now, or else at the start of a run, that a condition on `entry` holds.
    pub fn require(&mut self, holds: Expr, entry: &Entry, message: String) -> Read<()> {
        match holds.as_constant() {
            Some(0.0) => return Err(entry.span.error(message)),
            Some(_) => {}
            None => self.requirements.push(Requirement { holds, span: entry.span.clone(), message, help: None }),
        }
        Ok(())
    }

    /// The same for a condition on the whole case, which comes before those that might fail because of it.
    pub fn require_first(&mut self, holds: Expr, entry: &Entry, message: String, help: &'static str) -> Read<()> {
        if holds.as_constant() == Some(0.0) {
            return Err(entry.span.error(message).with_help(help));
        }
        self.requirements.insert(0, Requirement { holds, span: entry.span.clone(), message, help: Some(help) });
        Ok(())
    }

    /// Checks that `value`, which `entry` gives to a field, is one that the field can have wherever it `applies`.
    pub fn check(&mut self, entry: &Entry, value: &Expr, applies: Applies) -> Read<()> {
        match self.positive.contains(&&entry.key[..]) {
            true => self.must_be(entry, "above zero and finite", value.gt(0.0) & is_finite(value), applies),
            false => self.must_be(entry, "finite", is_finite(value), applies),
        }
    }

    fn must_be(&mut self, entry: &Entry, what: &str, holds: Expr, applies: Applies) -> Read<()> {
        if let Some((_, reason)) = self.unknowable.as_ref().filter(|(field, _)| holds.fields().contains(field)) {
            return Err(entry.span.error(reason));
        }
        let holds = if holds.as_constant().is_some() { holds } else { applies(holds) };
        self.require(holds, entry, format!("`{}` must be {what}", entry.key))
    }

    /// The value of `entry`, which is [checked](Self::check). One that is left out is 0.
    pub fn value(&mut self, entry: Option<&Entry>, applies: Applies, scope: &Scope) -> Read<Expr> {
        let Some(entry) = entry else { return Ok(0.0.into()) };
        let value = entry.meaning(scope)?.expr;
        self.check(entry, &value, applies).map(|()| value)
    }

    /// The same for a value that cannot be negative.
    pub fn coefficient(&mut self, entry: Option<&Entry>, scope: &Scope) -> Read<Expr> {
        let value = self.value(entry, EVERYWHERE, scope)?;
        if let Some(entry) = entry {
            self.require(value.ge(0.0), entry, format!("`{}` must be zero or more", entry.key))?;
        }
        Ok(value)
    }

    /// A value for each axis.
    pub fn vector(&mut self, table: Option<&Entry>, grid: &Grid, scope: &Scope) -> Read<Vec<Expr>> {
        components(table, grid)?.into_iter().map(|component| self.value(component, EVERYWHERE, scope)).collect()
    }

    pub fn scalars(&mut self, entries: &[Entry], scope: &Scope) -> Read<Vec<Scalar>> {
        let scalar = |entry: &Entry| {
            let [diffusivity, source] = entry.keys(["diffusivity", "source"])?;
            let plain = Scalar::new(&entry.key, self.coefficient(diffusivity, scope)?);
            Ok(Scalar { source: self.value(source, EVERYWHERE, scope)?, ..plain })
        };
        entries.iter().map(scalar).collect()
    }

    /// The condition of a temperature or a scalar on a wall.
    pub fn condition(&mut self, entry: &Entry, applies: Applies, scope: &Scope) -> Read<Condition> {
        let condition = condition::read(entry, scope)?;
        match condition.robin_terms() {
            Some([a, b, c]) if b.as_constant() == Some(0.0) => self.check(entry, &(c / a), applies)?,
            Some(terms) => terms.iter().try_for_each(|term| self.must_be(entry, "finite", is_finite(term), applies))?,
            None => {}
        }
        Ok(condition)
    }
}

/// The entries of a table such as `{ y = -9.81 }`, by their axis.
pub fn components<'a>(table: Option<&'a Entry>, grid: &Grid) -> Read<[Option<&'a Entry>; 3]> {
    entries_of(table).map_err(|error| error.with_help("as in `{ y = -9.81 }`"))?;
    let (components, dimensions) = (keys_of(table, Axis::ALL.map(Axis::name))?, grid.dimensions());
    match components[dimensions..].iter().flatten().next() {
        Some(extra) => Err(extra.key_span.error(format!("there is no `{}` on a grid in {dimensions}D", extra.key))),
        None => Ok(components),
    }
}
