//! `[equations]` and `[poisson]`, with their `[derived]`, `[boundary]` and `[initial]`.

use indexmap::{IndexMap, IndexSet};
use rollwave_formula::{Meaning, Scope};

use super::boundary;
use super::document::Entry;
use super::error::Span;
use super::model::{MAX_FIELDS, Model, Requirement, Tables};
use super::names::{check_names, sorted};
use super::order::in_order_of_use;
use super::read::{Read, at_most, entries_of};
use crate::expr::{Expr, Field, OnGrid, is_finite};
use crate::flow::Bodies;
use crate::grid::Grid;
use crate::solvers::{Equations, alarm};
use crate::stencil::{Assignment, Program};

/// Reads the equations, and gives `scope` the names of the fields and the derived values.
pub(super) fn read(table: &Entry, tables: &Tables, scope: &mut Scope) -> Read<Model> {
    let &Tables { root, grid, derived, .. } = tables;
    let (rates, potentials) = (entries_of(root.get("equations"))?, entries_of(root.get("poisson"))?);
    if table.children().is_empty() {
        return Err(table.key_span.error(format!("[{}] has no equation in it", table.key)));
    }
    let own = rates.iter().chain(potentials);
    check_names(tables.constants.iter().chain(own.clone()).chain(derived))?;
    let names: Vec<&str> = own.clone().chain(derived).map(|entry| &entry.key[..]).collect();
    let sides = boundary::read(tables, &names)?;

    let stored = own.clone().chain(derived.iter().filter(|entry| sides.mention(&entry.key)));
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
    let mut requirements = Vec::new();
    for entry in potentials {
        let (field, source) = (grid.field(&entry.key), closed(entry, grid, scope)?.expr);
        let message = format!("the formula for `{}` must be finite", entry.key);
        requirements.push(Requirement { holds: is_finite(&source), span: entry.span.clone(), message, help: None });
        equations = equations.poisson(&field, &source);
        definitions.insert(field, source);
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
        cloud: None,
        steps: None,
        start: initial(entries_of(tables.root.get("initial"))?, &equations, &definitions, scope)?,
        equations,
        requirements,
        state: stored[..own.clone().count()].to_vec(),
        bodies: Bodies::new(grid, []),
        adaptive_step: None,
        fields: own.map(|entry| (entry.key.clone(), entry.key_span.clone())).collect(),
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
        let mut seen = 0;
        while let Some(field) = read.get_index(seen) {
            read.extend(definitions.get(field).map(Expr::fields).unwrap_or_default());
            seen += 1;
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
    Err(entry.span.error(message).with_help(
        "name all but its outermost two derivatives in [derived], and give that name a condition in [boundary]",
    ))
}
