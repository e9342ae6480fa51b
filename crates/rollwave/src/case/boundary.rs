//! `[boundary]`: which entry speaks for which field, on which part of which side.

use rollwave_formula::Scope;

use super::condition;
use super::document::Entry;
use super::read::{Read, at_most, entries_of};
use crate::boundary::Condition;
use crate::expr::Field;
use crate::grid::{Grid, Side};

const MAX_PATCHES: usize = 100;

/// The table, sorted by side. Its formulas wait until every name has a meaning.
pub(super) struct Sides<'a> {
    /// Those that are not periodic.
    sides: Vec<Covered<'a>>,
    /// Every patch of the table, once.
    patches: Vec<Patch<'a>>,
}

struct Covered<'a> {
    side: Side,
    /// Its own entry, or else `others`.
    entry: &'a Entry,
    /// Its own patches, followed by those of `others`.
    patches: Vec<Patch<'a>>,
}

/// A table of conditions, which holds where its `where` does.
#[derive(Clone, Copy)]
struct Patch<'a>(&'a [Entry]);

impl<'a> Sides<'a> {
    /// `names` are those that may have a condition. `blame` stands in for the table if that is missing.
    pub fn read(table: Option<&'a Entry>, grid: &Grid, names: &[&str], blame: &Entry) -> Read<Sides<'a>> {
        let mut listed = Vec::new();
        for entry in entries_of(table)? {
            check_side(entry, grid)?;
            listed.push((entry, patches(entry, names)?));
        }

        let named = |name: &str| listed.iter().find(|(entry, _)| entry.key == name);
        let mut sides = Vec::new();
        for side in grid.sides() {
            let own: Vec<_> = [side.name(), "others"].into_iter().filter_map(named).collect();
            let Some(&&(entry, _)) = own.first() else {
                let (field, axis) = (names[0], side.axis());
                let error =
                    table.unwrap_or(blame).key_span.error(format!("the side `{side}` has no boundary condition"));
                return Err(error.with_help(format!(
                    "add `{side} = {{ {field} = 0 }}` or `others` to [boundary], or list \"{axis}\" in grid.periodic"
                )));
            };
            sides.push(Covered {
                side,
                entry,
                patches: own.iter().flat_map(|(_, patches)| patches).copied().collect(),
            });
        }
        Ok(Sides { sides, patches: listed.into_iter().flat_map(|(_, patches)| patches).collect() })
    }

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
        let error = self.entry.span.error(format!("`{name}` has no condition on the rest of `{}`", self.side));
        Err(error.with_help("end the list with a patch that has no `where`"))
    }
}

impl<'a> Patch<'a> {
    fn get(self, key: &str) -> Option<&'a Entry> {
        self.0.iter().find(|entry| entry.key == key)
    }
}

/// Checks that the key is a side that takes a condition.
fn check_side(entry: &Entry, grid: &Grid) -> Read<()> {
    entry.key_among(Side::ALL.map(Side::name).into_iter().chain(["others"]), "side")?;
    let key = &entry.key;
    let problem = match Side::ALL.into_iter().find(|side| side.name() == key).map(Side::axis) {
        Some(axis) if !grid.span().contains(axis) => format!("there is no `{key}` on a grid in {}D", grid.dimensions()),
        Some(axis) if grid.line(axis).is_periodic() => format!("`{axis}` is periodic, so `{key}` takes no condition"),
        None if grid.sides().next().is_none() => "every axis is periodic, so there are no other sides".to_owned(),
        _ => return Ok(()),
    };
    Err(entry.key_span.error(problem))
}

fn patches<'a>(side: &'a Entry, names: &[&str]) -> Read<Vec<Patch<'a>>> {
    let shape = format!("a table of conditions, as in {{ {} = 0 }}, or a list of those", names[0]);
    at_most(MAX_PATCHES, "patches on a side", side.one_or_more())?;
    let mut patches: Vec<Patch> = Vec::new();
    for patch in side.one_or_more() {
        let entries = patch.entries().map_err(|_| patch.must_be(&shape))?;
        entries.iter().try_for_each(|entry| entry.key_among(names.iter().copied().chain(["where"]), "field"))?;
        if entries.iter().all(|entry| entry.key == "where") {
            return Err(patch.must_be(&shape));
        }
        if patches.last().is_some_and(|earlier| earlier.get("where").is_none()) {
            return Err(patch.span.error("this patch is never reached, because the one before it has no `where`"));
        }
        patches.push(Patch(entries));
    }
    if patches.is_empty() { Err(side.must_be(&shape)) } else { Ok(patches) }
}
