//! `[transport]`.

use rollwave_formula::Scope;

use super::points::{Points, check_keys};
use super::{Made, materials};
use crate::case::document::Entry;
use crate::case::flow::VELOCITY;
use crate::case::model::Tables;
use crate::case::read::Read;
use crate::particles::{Medium, Transport, Vector};

/// Counts above this are not exact in a double.
const MOST_HISTORIES: u64 = 1 << 52;

pub fn read(table: &Entry, tables: &Tables, scope: &Scope) -> Read<Made> {
    let [histories, source, longest_path, most_events, ..] = table.keys([
        "histories",
        "source",
        "longest_path",
        "most_events",
        "absorption",
        "scattering",
        "anisotropy",
        "density",
        "materials",
    ])?;
    let properties = [("absorption", 0.0), ("scattering", 0.0), ("anisotropy", 0.0), ("density", 1.0)]
        .map(|(key, usual)| (key, Some(usual.into())));
    let (material, [absorption, scattering, anisotropy, density]) = materials::read(table, properties, scope)?;
    let medium = Medium { absorption: absorption * &density, scattering: scattering * density, anisotropy };

    let entry = table.needs(histories, "histories = 1e6")?;
    let histories = entry.count(scope, 1..=MOST_HISTORIES)?;
    let mut points = Points::new(Transport::batch(histories), entry, tables)?;
    let (particles, usual) = (points.particles.clone(), Transport::new(&points.particles, medium, histories));
    check_keys(source, &[&points.keys(["x", "y", "z"]), &VELOCITY, &["where"]])?;
    points.place(source, usual.position.clone(), None)?;
    let given = |key: &str| source.and_then(|source| source.get(key));
    let is_aimed = VELOCITY.into_iter().any(|key| given(key).is_some());
    let transport = Transport {
        prelude: std::mem::take(&mut points.placing),
        position: particles.position(),
        direction: points.vector(source, &VELOCITY, if is_aimed { Vector::zero() } else { usual.direction.clone() })?,
        accepted: given("where").map_or(Ok(true.into()), |it| it.condition(&points.scope))?,
        longest_path: longest_path.map_or(Ok(usual.longest_path), |it| it.positive(scope))?,
        most_events: most_events.map_or(Ok(usual.most_events.into()), |it| it.count(scope, 1..=1 << 31))? as u32,
        ..usual
    };
    let system =
        materials::add(transport.system(&particles).map_err(|error| table.key_span.error(error))?, table, material);
    Ok(Made { system, points, shown: &["deposited"], steps: Some(transport.steps(&particles)) })
}
