//! The names that a flow gives to formulas.

use itertools::iproduct;
use rollwave_formula::Scope;

use crate::case::document::Entry;
use crate::case::error::Span;
use crate::case::model::{MAX_FIELDS, Tables};
use crate::case::names::{check_names, sorted};
use crate::case::read::{Read, at_most, entries_of};
use crate::expr::{Expr, sqrt};
use crate::flow::Bodies;
use crate::grid::{Axis, Location};
use crate::operators::relocate;

pub const VELOCITY: [&str; 3] = ["u", "v", "w"];
const KINEMATICS: [&str; 3] = ["vorticity", "divergence", "q_criterion"];
const GEOMETRY: [&str; 4] = ["distance", "normal_x", "normal_y", "normal_z"];

pub struct Names<'a> {
    pub tables: &'a Tables<'a>,
    pub scalars: &'a [Entry],
    /// The model's own fields, in the order of a snapshot.
    own: Vec<&'a str>,
    /// What the model predefines beside the kinematics and the geometry.
    extras: Vec<&'static str>,
}

impl<'a> Names<'a> {
    /// The names of the `model`, whose fields lie `around` its velocity. A case may not give those to anything else.
    pub fn new(
        tables: &'a Tables,
        model: &'a Entry,
        around: [&[&'static str]; 2],
        extras: Vec<&'static str>,
    ) -> Read<Names<'a>> {
        let scalars = entries_of(model.get("scalars"));
        let scalars = scalars.map_err(|error| error.with_help("as in `{ dye = { diffusivity = 0.01 } }`"))?;
        at_most(MAX_FIELDS, "scalars", scalars)?;
        let own = [around[0], &VELOCITY[..tables.grid.dimensions()], around[1]].concat();
        let names = Names { tables, scalars, own, extras };
        check_names(names.users())?;
        let is_key =
            |entry: &&Entry| ["type", "distance", "stl", "scale", "rotate", "translate"].contains(&&entry.key[..]);
        names.refuse(
            names.users().find(|entry| names.own.contains(&&entry.key[..])).or(scalars.iter().find(is_key)),
            model,
        )?;
        Ok(names)
    }

    /// Refuses an entry whose name has a meaning in the `model`.
    pub fn refuse(&self, clash: Option<&Entry>, model: &Entry) -> Read<()> {
        clash.map_or(Ok(()), |Entry { key, key_span, .. }| {
            Err(key_span.error(format!("`{key}` has a meaning in [{}]; choose another name", model.key)))
        })
    }

    fn users(&self) -> impl Iterator<Item = &'a Entry> + use<'a> {
        self.tables.constants.iter().chain(self.scalars).chain(self.tables.derived)
    }

    /// Where the case defines `name`, if it does.
    pub fn entry_of(&self, name: &str) -> Option<&'a Entry> {
        self.users().find(|entry| entry.key == name)
    }

    pub fn velocity(&self) -> &'static [&'static str] {
        &VELOCITY[..self.tables.grid.dimensions()]
    }

    pub fn scalars(&self) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
        self.scalars.iter().map(|entry| &entry.key[..])
    }

    /// The fields, in the order of a snapshot.
    pub fn fields(&self) -> impl Iterator<Item = &'a str> + Clone {
        self.own.iter().copied().chain(self.scalars())
    }

    /// Each of those, with where to point for it.
    pub fn placed_fields(&self, model: &Entry) -> Vec<(String, Span)> {
        self.fields().map(|name| (name.to_owned(), self.entry_of(name).unwrap_or(model).key_span.clone())).collect()
    }

    /// Those that the case has not taken for something else.
    pub fn predefined(&self) -> impl Iterator<Item = &'static str> {
        self.offered().filter(|name| self.entry_of(name).is_none())
    }

    fn offered(&self) -> impl Iterator<Item = &'static str> {
        let has_bodies = self.tables.root.get("bodies").is_some_and(|table| !table.children().is_empty());
        let geometry = GEOMETRY.into_iter().take(if has_bodies { 1 + self.tables.grid.dimensions() } else { 0 });
        KINEMATICS.into_iter().chain(self.extras.iter().copied()).chain(geometry)
    }

    /// Checks that the keys of `table` are among `valid`.
    pub fn check_keys<'k>(&self, table: &Entry, valid: impl Iterator<Item = &'k str> + Clone) -> Read<()> {
        table.children().iter().try_for_each(|entry @ Entry { key, key_span, .. }| {
            let dimensions = self.velocity().len();
            if VELOCITY[dimensions..].contains(&&key[..]) && valid.clone().all(|valid| valid != key) {
                return Err(key_span.error(format!("there is no `{key}` on a grid in {dimensions}D")));
            }
            entry.key_among(valid.clone(), "key")
        })
    }

    /// Gives `scope` the values of the `fields`; of the predefined names, which are the [`kinematics`] and then the
    /// model's extras; and of the derived ones.
    pub fn define(&self, fields: Vec<Expr>, predefined: Vec<Expr>, scope: &mut Scope) -> Read<()> {
        self.fields().zip(fields).for_each(|(name, value)| scope.define(name, value.into()));
        let bodies = Bodies::new(self.tables.grid, []);
        let values = predefined.into_iter().chain([bodies.distance().into()]).chain(bodies.normal());
        for (name, value) in self.offered().zip(values).filter(|(name, _)| self.entry_of(name).is_none()) {
            scope.define(name, value.into());
        }
        sorted(self.tables.derived)?.try_for_each(|entry| entry.meaning(scope).map(|it| scope.define(&entry.key, it)))
    }
}

/// The vorticity, the divergence and the Q criterion, from the `slope` of each component along each axis.
pub fn kinematics(dimensions: usize, slope: impl Fn(Axis, Axis) -> Expr) -> Vec<Expr> {
    let ([x, y, z], centred) = (Axis::ALL, |value: Expr| relocate(value, Location::CENTRE));
    let curl = [(y, z), (z, x), (x, y)].map(|(one, other)| slope(other, one) - slope(one, other));
    let strength = || sqrt(curl.iter().map(|part| centred(part.square())).sum::<Expr>());
    vec![
        if dimensions == 3 { strength() } else { curl[z].clone() },
        Axis::ALL.into_iter().map(|axis| slope(axis, axis)).sum(),
        -0.5 * iproduct!(Axis::ALL, Axis::ALL).map(|(i, j)| centred(slope(i, j) * slope(j, i))).sum::<Expr>(),
    ]
}
