//! `[statistics]`.

use rollwave_formula::Scope;

use super::document::Entry;
use super::model::{MAX_FIELDS, Model};
use super::read::{Read, at_most};
use crate::grid::Axes;
use crate::io::check_field_name;
use crate::solvers::{Goal, Statistics};

pub(super) fn read(table: &Entry, model: &Model, goal: Goal, scope: &Scope) -> Read<Statistics> {
    let [start, over, means] = table.keys(["start", "over", "means"])?;
    let from = start.map_or(Ok(0.0), |start| start.number(scope))?;
    if let Some(start) = start.filter(|_| from > 0.0 && from >= goal.time) {
        return Err(start.must_be(&format!("before the end of the run, which is at t = {}", goal.time)));
    }
    let axes = Vec::from_iter(model.bodies.grid().axes().map(|axis| (axis.name(), axis)));
    let over =
        over.map_or(&[][..], Entry::one_or_more).iter().map(|name| name.choice(&axes)).collect::<Read<Axes>>()?;

    let means = table.needs(means, "means = { U = \"u\", uu = \"u * u\" }")?;
    at_most(MAX_FIELDS, "means", means.entries()?)?;
    if means.children().is_empty() {
        return Err(means.must_be("a table with a name and a formula for each mean"));
    }
    let mean = |entry: &Entry| {
        check_field_name(&entry.key).map_err(|error| entry.key_span.error(error))?;
        Ok((entry.key.clone(), entry.meaning(scope)?.expr))
    };
    Ok(Statistics::new(&model.bodies, from, over, means.children().iter().map(mean).collect::<Read<Vec<_>>>()?))
}
