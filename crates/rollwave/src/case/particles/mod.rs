//! `[transport]`, `[discs]`, `[peridynamics]` and `[dsmc]`, which are models, and `[tracers]`, which a flow carries.

mod discs;
mod dsmc;
mod materials;
mod peridynamics;
mod points;
mod tracers;
mod transport;

use std::path::PathBuf;

use rollwave_formula::Scope;
pub use tracers::carry;

use self::points::Points;
use super::document::Entry;
use super::flow::VELOCITY;
use super::model::{Model, Tables};
use super::names::{check_names, sorted};
use super::read::Read;
use crate::expr::{Expr, sqrt};
use crate::flow::Bodies;
use crate::grid::Grid;
use crate::particles::{Particles, System, Vector};
use crate::stencil::Program;

pub const MODELS: [&str; 4] = ["transport", "discs", "peridynamics", "dsmc"];

/// The particles of a case.
#[derive(Clone, Debug)]
pub struct Cloud {
    pub particles: Particles,
    /// Whether a flow carries them. Otherwise they are the model.
    pub is_carried: bool,
    /// What output can show of each, by name. Snapshots hold it all by default.
    pub values: Vec<(String, Expr)>,
    /// The file that they come from, and a digest of what is read of it.
    pub file: Option<(PathBuf, u64)>,
}

/// What the reader of a model's table makes.
struct Made {
    system: System,
    points: Points,
    /// The values that snapshots hold and pictures show by default.
    shown: &'static [&'static str],
    /// The steps, if the model sets them.
    steps: Option<u64>,
}

/// Reads the model, and gives `scope` the names of its values.
pub fn read(table: &Entry, tables: &Tables, scope: &mut Scope) -> Read<Model> {
    let (root, name) = (tables.root, &table.key[..]);
    let allowed = |key: &str| match key {
        "boundary" => name == "dsmc",
        "initial" | "time" => name != "transport",
        _ => false,
    };
    let tables_beside =
        ["boundary", "initial", "time", "bodies", "statistics", "tracers"].into_iter().filter(|key| !allowed(key));
    let options = ["time", "numerics"].into_iter().flat_map(|key| root.get(key)).flat_map(Entry::children);
    let is_general =
        |entry: &&Entry| ["end", "steps", "dt", "stop_when", "precision", "seed"].contains(&&entry.key[..]);
    if let Some(extra) =
        tables_beside.filter_map(|key| root.get(key)).chain(options.filter(|it| !is_general(it))).next()
    {
        return Err(extra.key_span.error(format!("`{}` does not apply to [{name}]", extra.key)));
    }
    check_names(tables.constants.iter().chain(tables.derived))?;

    define_derived(tables, scope, false)?;
    let reader = [transport::read, discs::read, peridynamics::read, dsmc::read];
    let reader = reader[MODELS.iter().position(|own| *own == name).expect("it is one of them")];
    let Made { system, points, shown, steps } = reader(table, tables, scope)?;
    Points::check_attributes(table, &system.values)?;
    let is_on = |value: &Expr, grid: &Grid| value.grid() == Some(grid);
    let has_fields = system.values.iter().any(|(_, value)| is_on(value, tables.grid));
    if !has_fields {
        *scope = points.scope.clone();
    }
    let values = Vec::from_iter(system.values.iter().chain(&points.attributes).cloned());
    for (name, value) in values.iter().filter(|(name, _)| !Scope::RESERVED.contains(&&name[..])) {
        // A constant may have the name of the value that it gives.
        let is_given = scope.get(name).is_some_and(|own| own.expr == *value);
        let mut own = tables.derived.iter().chain(tables.constants.iter().filter(|_| !is_given));
        if let Some(clash) = own.find(|entry| entry.key == *name) {
            return Err(points::taken(clash, table));
        }
        scope.define(name, value.clone().into());
    }
    define_derived(tables, scope, true)?;

    let list = system.particles.list();
    let derived =
        tables.derived.iter().filter_map(|entry| Some((entry.key.clone(), scope.get(&entry.key)?.expr.clone())));
    let is_own =
        |(name, value): &&(String, Expr)| is_on(value, list) || (value.as_constant().is_some() && name != "material");
    let own = values.iter().filter(is_own).cloned().chain(derived.filter(|(_, value)| is_on(value, list))).collect();
    let fields = values.iter().filter(|(_, value)| is_on(value, tables.grid));
    let time_step = system.time_step.clone();
    Ok(Model {
        state: if steps.is_some() { Vec::new() } else { system.particles.coordinates() },
        bodies: Bodies::new(tables.grid, []),
        start: vec![(Program::default().append(&points.placing).append(&system.start).clone(), table.key_span.clone())],
        requirements: Vec::new(),
        adaptive_step: Some(Box::new(move |_, _| time_step.clone())),
        fields: shown.iter().filter(|_| has_fields).map(|name| (name.to_string(), table.key_span.clone())).collect(),
        predefined: fields.map(|(name, _)| name.clone()).collect(),
        conditions: Default::default(),
        cloud: Some(Cloud {
            particles: system.particles,
            is_carried: false,
            values: first(own, shown),
            file: points.file,
        }),
        equations: system.equations,
        steps,
    })
}

/// The value `speed` of the particles of a `system`.
fn speed(system: &System) -> (String, Expr) {
    ("speed".into(), sqrt(Vector::of(VELOCITY.iter().filter_map(|name| system.value(name))).square()))
}

/// The `values`, with any that are `shown` first.
fn first(mut values: Vec<(String, Expr)>, shown: &[&str]) -> Vec<(String, Expr)> {
    values.sort_by_key(|(name, _)| !shown.contains(&&name[..]));
    values
}

/// Defines the derived names that have no meaning yet. Until the last call, those that read a model's values have to wait.
fn define_derived(tables: &Tables, scope: &mut Scope, is_last: bool) -> Read<()> {
    for entry in sorted(tables.derived)? {
        match scope.get(&entry.key).is_none().then(|| entry.meaning(scope)) {
            Some(Ok(meaning)) => scope.define(&entry.key, meaning),
            Some(Err(error)) if is_last => return Err(error),
            Some(Err(_)) => scope.withhold(&entry.key, "its formula in [derived] has no meaning here"),
            None => {}
        }
    }
    Ok(())
}
