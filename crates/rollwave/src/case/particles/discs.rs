//! `[discs]`.

use rollwave_formula::Scope;

use super::points::{Points, check_keys};
use super::{Made, speed};
use crate::case::document::Entry;
use crate::case::flow::VELOCITY;
use crate::case::model::Tables;
use crate::case::read::Read;
use crate::particles::{Discs, Vector};

pub fn read(table: &Entry, tables: &Tables, scope: &Scope) -> Read<Made> {
    let [_, _, stiffness, restitution, acceleration, neighbours, sample_from, attributes] = table.keys([
        "count",
        "points",
        "stiffness",
        "restitution",
        "acceleration",
        "neighbours",
        "sample_from",
        "attributes",
    ])?;
    let (mut points, initial) = (Points::read(table, tables, scope)?, tables.root.get("initial"));
    let (particles, velocity) = (points.particles.clone(), points.keys(VELOCITY));
    check_keys(initial, &[&points.keys(["x", "y", "z"]), &velocity, &["radius", "mass"]])?;
    points.place(initial, particles.on_a_lattice(), attributes)?;

    let unsized_discs = || {
        initial
            .unwrap_or(table)
            .key_span
            .error("the discs have no `radius`")
            .with_help("give [initial] one, as in `radius = 0.5`")
    };
    let radius = points.value(initial, "radius")?.ok_or_else(unsized_discs)?;
    if points.scope.get("radius").is_none() {
        points.scope.define("radius", radius.clone().into());
    }
    let usual = Discs::new(&particles, radius, table.needs(stiffness, "stiffness = 1e4")?.positive(scope)?);
    let is_a_share = |entry: &Entry| {
        entry.positive(scope).and_then(|it| if it <= 1.0 { Ok(it) } else { Err(entry.must_be("at most 1")) })
    };
    let discs = Discs {
        position: particles.position(),
        velocity: points.vector(initial, &velocity, Vector::zero())?,
        mass: points.value(initial, "mass")?.unwrap_or(usual.mass.clone()),
        restitution: restitution.map_or(Ok(usual.restitution), is_a_share)?,
        acceleration: points.acceleration(acceleration)?,
        neighbours: neighbours.map_or(Ok(usual.neighbours as u64), |it| it.count(scope, 1..=4096))? as usize,
        sample_from: sample_from.map(|it| it.number(scope).map(|from| from.max(0.0))).transpose()?,
        ..usual
    };
    let mut system = discs.system(&particles).map_err(|error| table.key_span.error(error))?;
    system.values.push(speed(&system));
    for name in ["pressure", "compressibility"] {
        if points.scope.get(name).is_none() {
            points.scope.withhold(name, "it is a mean over time, so give [discs] a `sample_from`");
        }
    }
    Ok(Made { system, points, shown: &["speed"], steps: None })
}
