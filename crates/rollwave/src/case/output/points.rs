//! Snapshots and pictures of particles.

use itertools::Itertools;
use rollwave_formula::suggest;

use super::{Form, Period, Stream};
use crate::case::document::Entry;
use crate::case::particles::Cloud;
use crate::case::read::Read;
use crate::expr::{Expr, OnGrid, select};
use crate::grid::Axis;
use crate::io::{Picture, Series, check_field_name};

/// A dot's radius where a particle has none, as a part of their mean spacing.
const DOT: f64 = 0.3;

impl Cloud {
    /// The value that output knows by this `name`. That of tracers starts with `tracers_`.
    pub(super) fn value(&self, name: &str) -> Option<&Expr> {
        check_field_name(name).ok()?;
        self.own(if self.is_carried { name.strip_prefix("tracers_")? } else { name })
    }

    fn own(&self, name: &str) -> Option<&Expr> {
        self.values.iter().find(|(own, _)| own == name).map(|(_, value)| value)
    }

    fn coordinate(&self, axis: Axis) -> Expr {
        self.own(axis.name()).cloned().unwrap_or(0.0.into())
    }

    /// The name of the value that is pictured by default.
    pub(super) fn pictured(&self) -> Option<String> {
        self.values.first().map(|(name, _)| if self.is_carried { format!("tracers_{name}") } else { name.clone() })
    }

    /// A `value` that may be the same for all, as one that is on their list.
    fn for_each(&self, value: &Expr) -> Expr {
        if value.axes().is_empty() {
            select(self.particles.list().index(Axis::X).ge(0.0), value, f64::NAN)
        } else {
            value.clone()
        }
    }

    /// Their positions, with the values that are `chosen`, or with all.
    pub(super) fn snapshots(&self, chosen: Option<&Entry>, whole: &Series, every: Period) -> Read<Stream> {
        let named = |item: &Entry| {
            let (name, known) = (item.text()?, self.values.iter().map(|(name, _)| &name[..]));
            let name = name.strip_prefix("tracers_").filter(|_| self.is_carried).unwrap_or(name);
            let unknown = || item.span.error(format!("the particles have no `{name}`")).with_help(suggest(name, known));
            Ok((name.to_owned(), self.own(name).ok_or_else(unknown)?.clone()))
        };
        let values =
            chosen.map_or(Ok(self.values.clone()), |list| list.one_or_more().iter().map(named).collect::<Read<_>>())?;
        let position = Axis::ALL.map(|axis| (axis.to_string(), self.coordinate(axis)));
        let all = position.into_iter().filter(|_| !values.is_empty()).chain(values.iter().cloned());
        let fields = all.unique_by(|(name, _)| name.clone()).map(|(name, it)| (name, self.for_each(&it)));
        Ok(Stream { every, fields: fields.collect(), form: Form::Snapshots(whole.of_particles(self.particles.list())) })
    }

    /// Dots that are coloured by a `value`.
    pub(super) fn picture(&self, (name, value): (String, Expr), range: Option<[f64; 2]>, every: Period) -> Stream {
        let space = self.particles.space();
        let spacing =
            (space.measure(space.span()) / self.particles.count() as f64).powf(1.0 / space.dimensions() as f64);
        let radius =
            self.own("radius").cloned().unwrap_or((spacing * if self.is_carried { DOT } else { 2.0 * DOT }).into());
        let parts = [self.coordinate(Axis::X), self.coordinate(Axis::Y), radius, value];
        let fields = parts.iter().map(|part| (name.clone(), self.for_each(part))).collect();
        Stream { every, fields, form: Form::Dots(Picture::of_dots(name, space, range)) }
    }
}
