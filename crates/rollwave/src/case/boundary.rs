//! `[boundary]` beside `[equations]`, where a patch has a condition for each of some fields.

use rollwave_formula::Scope;

use super::condition;
use super::document::Entry;
use super::model::Tables;
use super::patches::{Covered, Sides};
use super::read::Read;
use crate::boundary::Condition;
use crate::expr::Field;
use crate::grid::Side;

/// `names` are those that may have a condition.
pub(super) fn read<'a>(tables: &Tables<'a>, names: &[&str]) -> Read<Sides<'a>> {
    let example = format!("{{ {} = 0 }}", names[0]);
    Sides::read(tables, &example, |patch| {
        let misshapen = || patch.must_be(&format!("a table of conditions, as in {example}, or a list of those"));
        let entries = patch.entries().map_err(|_| misshapen())?;
        entries.iter().try_for_each(|entry| entry.key_among(names.iter().copied().chain(["where"]), "field"))?;
        if entries.iter().all(|entry| entry.key == "where") { Err(misshapen()) } else { Ok(()) }
    })
}

impl<'a> Sides<'a> {
    /// Whether there is a condition for `name` on any side.
    pub fn mention(&self, name: &str) -> bool {
        self.patches.iter().any(|patch| patch.get(name).is_some())
    }

    /// For each side, the entry to point to if `name` has trouble there.
    pub fn entries_for(&self, name: &str) -> Vec<(Side, &'a Entry)> {
        let entry = |covered: &Covered<'a>| match covered.conditions_of(name).next() {
            Some((None, whole)) => whole,
            _ => covered.entry,
        };
        self.sides.iter().map(|covered| (covered.side, entry(covered))).collect()
    }

    /// The sides all over which `name` is even.
    pub fn even_sides(&self, name: &str, scope: &Scope) -> Vec<Side> {
        let is_even = |covered: &&Covered| {
            let mut conditions = covered.conditions_of(name);
            let decisive =
                conditions.find(|(place, condition)| place.is_none() || !condition::is_even(condition, scope));
            decisive.is_some_and(|(_, condition)| condition::is_even(condition, scope))
        };
        self.sides.iter().filter(is_even).map(|covered| covered.side).collect()
    }

    /// The conditions of `field`, on the sides where it has any.
    pub fn conditions(&self, field: &Field, scope: &Scope) -> Read<Vec<(Side, Condition)>> {
        // Those that no side comes to use are checked all the same.
        for patch in &self.patches {
            patch.get("where").map(|place| place.condition(scope)).transpose()?;
            patch.get(field.name()).map(|entry| condition::read(entry, scope)).transpose()?;
        }
        let mentioning = self.sides.iter().filter(|covered| covered.conditions_of(field.name()).next().is_some());
        mentioning.map(|covered| Ok((covered.side, covered.condition(field.name(), scope)?))).collect()
    }
}

impl<'a> Covered<'a> {
    /// The `where` and the condition of each patch that has one for `name`.
    fn conditions_of(&self, name: &str) -> impl Iterator<Item = (Option<&'a Entry>, &'a Entry)> {
        self.patches.iter().filter_map(move |patch| Some((patch.get("where"), patch.get(name)?)))
    }

    /// The patches for `name` as one condition, in which the first match wins.
    fn condition(&self, name: &str, scope: &Scope) -> Read<Condition> {
        let mut parts = Vec::new();
        for (place, entry) in self.conditions_of(name) {
            let here = condition::read(entry, scope)?;
            match place {
                Some(place) => parts.push((place.condition(scope)?, here)),
                None => {
                    return Ok(parts.into_iter().rfold(here, |elsewhere, (place, here)| here.within(place, elsewhere)));
                }
            }
        }
        Err(self.falls_short(format!("`{name}` has no condition on the rest of `{}`", self.side)))
    }
}
