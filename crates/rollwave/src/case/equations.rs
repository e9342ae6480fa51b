//! `[equations]`, with its `[derived]`, `[boundary]` and `[initial]`.

use indexmap::{IndexMap, IndexSet};
use rollwave_formula::{Meaning, Scope};

use super::boundary;
use super::document::Entry;
use super::error::Span;
use super::model::{MAX_FIELDS, Model, Tables};
use super::names::{check_names, sorted};
use super::order::in_order_of_use;
use super::read::{Read, at_most, entries_of};
use crate::expr::{Expr, Field, OnGrid};
use crate::grid::Grid;
use crate::solvers::{Equations, alarm};
use crate::stencil::{Assignment, Program};

/// Reads the equations, and gives `scope` the names of the fields and the derived values.
pub(super) fn read(table: &Entry, tables: &Tables, scope: &mut Scope) -> Read<Model> {
    let (&Tables { grid, derived, .. }, rates) = (tables, table.entries()?);
    if rates.is_empty() {
        return Err(table.key_span.error("[equations] has no equation in it"));
    }
    check_names(tables.constants.iter().chain(rates).chain(derived))?;
    let names: Vec<&str> = rates.iter().chain(derived).map(|entry| &entry.key[..]).collect();
    let sides = boundary::read(tables, &names)?;

    let stored = rates.iter().chain(derived.iter().filter(|entry| sides.mention(&entry.key)));
    at_most(MAX_FIELDS, "fields", stored.clone())?;
    let stored: Vec<Field> = stored.map(|entry| grid.field(&entry.key)).collect();
    derived.iter().for_each(|entry| scope.define(&entry.key, f64::NAN.into()));
    stored.iter().for_each(|field| scope.define(field.name(), field.into()));
    for field in &stored {
        sides.even_sides(field.name(), scope).into_iter().for_each(|side| scope.set_mirrored(field, side));
    }

    // A derived name that has a boundary condition is stored.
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

    let places = |field: &Field| {
        let name = field.name().to_owned();
        sides.entries_for(&name).into_iter().map(move |(side, entry)| ((name.clone(), side), entry.span.clone()))
    };
    Ok(Model {
        start: initial(entries_of(tables.root.get("initial"))?, &equations, &definitions, scope)?,
        equations,
        requirements: Vec::new(),
        step_at_unit_cfl: None,
        fields: rates.iter().map(|entry| (entry.key.clone(), entry.key_span.clone())).collect(),
        predefined: Vec::new(),
        conditions: stored.iter().flat_map(places).collect(),
    })
}

/// The programs that set the initial values, each after those that it reads.
fn initial(
    entries: &[Entry],
    equations: &Equations,
    definitions: &IndexMap<Field, Expr>,
    scope: &Scope,
) -> Read<Vec<(Program, Span)>> {
    let mut initial = Vec::new();
    for entry in entries {
        entry.key_among(equations.rates().map(|(field, _)| field.name()), "field")?;
        initial.push((equations.grid().field(&entry.key), entry.meaning(scope)?.expr));
    }
    let uses = |place: usize| {
        let mut read: IndexSet<Field> = initial[place].1.fields().into_iter().collect();
        // A definition comes after those that it reads, so going backwards finds them all.
        for (field, value) in definitions.iter().rev() {
            if read.contains(field) {
                read.extend(value.fields());
            }
        }
        Ok((0..initial.len()).filter(|&other| read.contains(&initial[other].0)).collect())
    };
    let setting = |place: usize| {
        let assignment = Assignment::new(&initial[place].0, &initial[place].1);
        (Program::default().set_watched([assignment], &alarm()).clone(), entries[place].span.clone())
    };
    Ok(in_order_of_use(entries, uses)?.into_iter().map(setting).collect())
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
