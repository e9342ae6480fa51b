//! How many particles there are and where they start, and the names that their formulas have.

use std::path::PathBuf;
use std::sync::Arc;

use rollwave_formula::Scope;
use xxhash_rust::xxh3::Xxh3Default;

use super::define_derived;
use crate::case::document::Entry;
use crate::case::error::CaseError;
use crate::case::flow::components;
use crate::case::model::{MAX_FIELDS, Tables};
use crate::case::names::{self, check_names};
use crate::case::read::{Read, at_most, entries_of};
use crate::expr::{Expr, Field, OnGrid};
use crate::grid::Axis;
use crate::io::Input;
use crate::particles::{Particles, Vector};
use crate::solvers::alarm;
use crate::stencil::{Assignment, Program};

pub const MOST: u64 = 1 << 30;

pub struct Points {
    pub particles: Particles,
    /// For formulas of a particle.
    pub scope: Scope,
    /// Sets the positions, and then the user's own attributes.
    pub placing: Program,
    pub attributes: Vec<(String, Expr)>,
    pub file: Option<(PathBuf, u64)>,
    input: Option<(Input, Entry)>,
}

impl Points {
    /// So many, as an `entry` asks. They have no place yet.
    pub fn new(count: usize, entry: &Entry, tables: &Tables) -> Read<Points> {
        let numerics = tables.numerics.formulas;
        let particles = Particles::new(tables.grid, count, numerics.seed).map_err(|_| {
            entry.span.error(format!("this makes {count} particles, and there may be from 1 to {MOST}"))
        })?;
        let mut scope = names::constants(entries_of(tables.root.get("constants"))?)?;
        scope.set_grid(particles.list(), numerics);
        for axis in tables.grid.axes() {
            let line = tables.grid.line(axis);
            scope.define(&format!("d{axis}_min"), line.min_width().into());
            match line.uniform_width() {
                Some(width) => scope.define(&format!("d{axis}"), width.into()),
                None => scope.withhold(&format!("d{axis}"), "it differs from cell to cell, and a particle has none"),
            }
        }
        scope.define("id", particles.list().index(Axis::X).into());
        tables.grid.axes().for_each(|axis| scope.define(axis.name(), particles.position()[axis].clone().into()));
        define_derived(tables, &mut scope, false)?;
        Ok(Points { particles, scope, placing: Program::default(), attributes: Vec::new(), file: None, input: None })
    }

    /// Those that a `table` gives, by its `count` or by its `points`.
    pub fn read(table: &Entry, tables: &Tables, scope: &Scope) -> Read<Points> {
        match (table.get("count"), table.get("points")) {
            (Some(_), Some(file)) => {
                Err(file.key_span.error(format!("[{}] takes `count` or `points`, not both", table.key)))
            }
            (None, Some(file)) => {
                let path = tables.folder.join(file.text()?);
                let input = Input::open(&path).map_err(|error| file.span.error(error))?;
                let count = input.column("x").map_err(|error| file.span.error(error))?.len();
                Ok(Points {
                    file: Some((path, 0)),
                    input: Some((input, file.clone())),
                    ..Points::new(count, file, tables)?
                })
            }
            (count, None) => {
                let count = table.needs(count, "count = 1000")?;
                Points::new(count.count(scope, 1..=MOST)? as usize, count, tables)
            }
        }
    }

    /// The value that a `table` gives under a `key`, or else that the file has by that name.
    pub fn value(&mut self, table: Option<&Entry>, key: &str) -> Read<Option<Expr>> {
        if let Some(entry) = table.and_then(|table| table.get(key)) {
            return Ok(Some(entry.meaning(&self.scope)?.expr));
        }
        let (Some((input, entry)), Some((_, digest))) =
            (self.input.as_ref().filter(|it| it.0.has(key)), &mut self.file)
        else {
            return Ok(None);
        };
        let values = Arc::new(input.column(key).map_err(|error| entry.span.error(error))?);
        if values.len() != self.particles.count() {
            return Err(entry.span.error(format!(
                "the file's `{key}` has {} values, and its `x` has {}",
                values.len(),
                self.particles.count()
            )));
        }
        let mut hasher = Xxh3Default::new();
        [&digest.to_le_bytes(), key.as_bytes(), bytemuck::cast_slice(&values)]
            .iter()
            .for_each(|bytes| hasher.update(bytes));
        *digest = hasher.digest();
        Ok(Some(
            Field::given(format!("({key} {digest:016x})"), self.particles.list(), move |_| Ok(values.to_vec())).into(),
        ))
    }

    /// Likewise for each of the `keys` of a vector's parts, with the `usual` one for any that is missing.
    pub fn vector(&mut self, table: Option<&Entry>, keys: &[&str], mut usual: Vector) -> Read<Vector> {
        for (key, part) in keys.iter().zip(&mut usual.0) {
            *part = self.value(table, key)?.unwrap_or(part.clone());
        }
        Ok(usual)
    }

    /// Places them as a `table` says, or else as is `usual`, and gives them any `attributes`.
    pub fn place(&mut self, table: Option<&Entry>, usual: Vector, attributes: Option<&Entry>) -> Read<()> {
        let (coordinates, keys) = (self.particles.coordinates(), self.keys(["x", "y", "z"]));
        if let Some((input, file)) = &self.input
            && let Some(key) =
                keys.iter().find(|key| !input.has(key) && table.is_none_or(|table| table.get(key).is_none()))
        {
            return Err(file.span.error(format!("the file has no dataset `{key}`")));
        }
        // In a coordinate's own formula, its name stands for the usual place. The others' names stand for their formulas.
        let own = || coordinates.iter().map(Expr::from);
        let mut position = self.vector(table, &keys, usual.clone())?;
        for (x, axis) in own().zip(Axis::ALL) {
            position.0[axis] = position[axis].substitute([(x, usual[axis].clone())]);
        }
        for _ in 1..keys.len() {
            position = position.map(|_, part| part.substitute(own().zip(position.0.clone())));
        }
        if let Some(table) = table
            && position.0.iter().flat_map(Expr::fields).any(|field| coordinates.contains(&field))
        {
            return Err(table.key_span.error("the coordinates read each other in a cycle"));
        }
        self.placing.set_watched(position.set(&coordinates), &alarm());

        check_names(entries_of(attributes)?)?;
        at_most(MAX_FIELDS, "attributes", entries_of(attributes)?)?;
        for entry in entries_of(attributes)? {
            if self.scope.get(&entry.key).is_some() || ["u", "v", "w"].contains(&&entry.key[..]) {
                return Err(entry
                    .key_span
                    .error(format!("`{}` has a meaning already; choose another name", entry.key)));
            }
            let field = self.particles.attribute(&format!("own {}", entry.key));
            self.placing.set_watched([Assignment::new(&field, entry.meaning(&self.scope)?.expr)], &alarm());
            self.scope.define(&entry.key, Expr::from(&field).into());
            self.attributes.push((entry.key.clone(), field.into()));
        }
        Ok(())
    }

    /// Checks that no attribute in the model's `table` has the name of one of its `values`.
    pub fn check_attributes(table: &Entry, values: &[(String, Expr)]) -> Read<()> {
        let mut own = entries_of(table.get("attributes"))?.iter();
        match own.find(|entry| values.iter().any(|(name, _)| *name == entry.key)) {
            Some(clash) => Err(taken(clash, table)),
            None => Ok(()),
        }
    }

    /// As many of some `names` as the grid has axes.
    pub fn keys(&self, names: [&'static str; 3]) -> Vec<&'static str> {
        names[..self.particles.space().dimensions()].to_vec()
    }

    /// A table such as `{ y = -9.81 }`.
    pub fn acceleration(&self, table: Option<&Entry>) -> Read<Vector> {
        let part = |entry: Option<&Entry>| entry.map_or(Ok(0.0.into()), |entry| Ok(entry.meaning(&self.scope)?.expr));
        Ok(Vector::of(components(table, self.particles.space())?.into_iter().map(part).collect::<Read<Vec<_>>>()?))
    }
}

/// The error that an `entry` has the name of a value of the model in `table`.
pub fn taken(entry: &Entry, table: &Entry) -> CaseError {
    entry.key_span.error(format!("`{}` is a value of [{}] already; choose another name", entry.key, table.key))
}

/// Checks that a `table`, if there is one, has only the keys in some `lists`.
pub fn check_keys(table: Option<&Entry>, lists: &[&[&str]]) -> Read<()> {
    entries_of(table)?.iter().try_for_each(|entry| entry.key_among(lists.concat(), "key"))
}
