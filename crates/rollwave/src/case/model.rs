//! `[constants]`, `[equations]`, `[derived]` and `[initial]`: the names of a case, and what they stand for.

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};
use rollwave_formula::{Meaning, Scope, is_name};

use super::boundary::Sides;
use super::document::Entry;
use super::order::in_order_of_use;
use super::read::{Read, at_most};
use crate::expr::{Expr, Field, OnGrid};
use crate::grid::Grid;
use crate::solvers::Equations;

const MAX_FIELDS: usize = 256;

/// Checks that each name is one that formulas can use, and is given once.
pub(super) fn check_names<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Read<()> {
    let mut seen = HashSet::new();
    entries.into_iter().try_for_each(|Entry { key, key_span, .. }| match &key[..] {
        _ if !is_name(key) => {
            Err(key_span.error(format!("`{key}` cannot be a name: use letters, digits and `_`, with no digit first")))
        }
        _ if Scope::RESERVED.contains(&&key[..]) || key == "where" => {
            Err(key_span.error(format!("`{key}` has a meaning already; choose another name")))
        }
        _ if !seen.insert(key) => Err(key_span.error(format!("`{key}` is defined twice"))),
        _ => Ok(()),
    })
}

/// The entries, each after those that its formula names.
fn sorted(entries: &[Entry]) -> Read<impl Iterator<Item = &Entry>> {
    let places: HashMap<&str, usize> = entries.iter().map(|entry| &entry.key[..]).zip(0..).collect();
    let uses = |place: usize| {
        Ok(entries[place].formula()?.names().iter().filter_map(|name| places.get(name).copied()).collect())
    };
    Ok(in_order_of_use(entries, uses)?.into_iter().map(|place| &entries[place]))
}

pub(super) fn constants(entries: &[Entry]) -> Read<Scope> {
    let mut scope = Scope::default();
    // Until they have their values, this lets a slip be matched with those that come later.
    entries.iter().for_each(|entry| scope.define(&entry.key, f64::NAN.into()));
    for entry in sorted(entries)? {
        scope.define(&entry.key, entry.number(&scope)?.into());
    }
    Ok(scope)
}

pub(super) struct Model {
    pub equations: Equations,
    /// Derived names that have boundary conditions, and so are stored.
    definitions: IndexMap<Field, Expr>,
}

impl Model {
    /// Reads the equations, and gives `scope` the names of the fields and the derived values.
    pub fn read(grid: &Grid, rates: &[Entry], derived: &[Entry], sides: &Sides, scope: &mut Scope) -> Read<Model> {
        let stored = rates.iter().chain(derived.iter().filter(|entry| sides.mention(&entry.key)));
        at_most(MAX_FIELDS, "fields", stored.clone())?;
        let stored: Vec<Field> = stored.map(|entry| grid.field(&entry.key)).collect();
        derived.iter().for_each(|entry| scope.define(&entry.key, f64::NAN.into()));
        stored.iter().for_each(|field| scope.define(field.name(), field.into()));
        for field in &stored {
            sides.even_sides(field.name(), scope).into_iter().for_each(|side| scope.set_mirrored(field, side));
        }

        let (mut equations, mut definitions) = (Equations::new(grid), IndexMap::new());
        for entry in sorted(derived)? {
            if sides.mention(&entry.key) {
                let (field, value) = (grid.field(&entry.key), closed(entry, grid, scope)?.expr);
                equations = equations.define(&field, &value);
                definitions.insert(field, value);
            } else {
                scope.define(&entry.key, entry.meaning(scope)?);
            }
        }
        let meanings = rates.iter().map(|entry| closed(entry, grid, scope)).collect::<Read<Vec<_>>>()?;
        for field in &stored {
            for (side, condition) in sides.conditions(field, scope)? {
                equations = equations.boundary(field, side, condition);
            }
        }
        for (field, rate) in stored.iter().zip(meanings) {
            equations = equations.evolve(field, &rate.expr);
            scope.set_rate(field, rate);
        }
        Ok(Model { equations, definitions })
    }

    /// The fields that evolve or are stored.
    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.equations.rates().map(|(field, _)| field).chain(self.definitions.keys())
    }

    /// The initial values, each after those that it reads.
    pub fn initial(&self, entries: &[Entry], scope: &Scope) -> Read<Vec<(Field, Expr)>> {
        let mut initial = Vec::new();
        for entry in entries {
            entry.key_among(self.equations.rates().map(|(field, _)| field.name()), "field")?;
            initial.push((self.equations.grid().field(&entry.key), entry.meaning(scope)?.expr));
        }
        let uses = |place: usize| {
            let mut read: IndexSet<Field> = initial[place].1.fields().into_iter().collect();
            // A definition comes after those that it reads, so going backwards finds them all.
            for (field, value) in self.definitions.iter().rev() {
                if read.contains(field) {
                    read.extend(value.fields());
                }
            }
            Ok((0..initial.len()).filter(|&other| read.contains(&initial[other].0)).collect())
        };
        Ok(in_order_of_use(entries, uses)?.into_iter().map(|place| initial[place].clone()).collect())
    }
}

/// The meaning of `entry`, provided that one condition on each side is enough for it.
fn closed(entry: &Entry, grid: &Grid, scope: &Scope) -> Read<Meaning> {
    let meaning = entry.meaning(scope)?;
    let Some(axis) = grid.sides().map(|side| side.axis()).find(|&axis| meaning.derivatives[axis] > 2) else {
        return Ok(meaning);
    };
    let message = format!(
        "`{}` has a derivative of order {} along {axis}, which needs a second condition on each side",
        entry.key, meaning.derivatives[axis]
    );
    Err(entry
        .span
        .error(message)
        .with_help("name the inner derivative in [derived], and give that name a condition in [boundary]"))
}
