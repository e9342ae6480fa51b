//! `[dsmc]`, with its `[initial]` and its `[boundary]`.

use rollwave_formula::Scope;

use super::Made;
use super::points::{MOST, Points, check_keys};
use crate::case::document::{Entry, Value};
use crate::case::flow::VELOCITY;
use crate::case::model::Tables;
use crate::case::patches::Sides;
use crate::case::read::Read;
use crate::grid::Side;
use crate::particles::{Dsmc, Molecule, Vector, Wall};

pub fn read(table: &Entry, tables: &Tables, scope: &Scope) -> Read<Made> {
    let [gas, number_density, each, sample_every, sample_from] =
        table.keys(["gas", "number_density", "particles_per_cell", "sample_every", "sample_from"])?;
    let count = each.map_or(Ok(20.0), |each| each.positive(scope))? * tables.grid.cell_count() as f64;
    let mut points = Points::new(count.round().min(2.0 * MOST as f64) as usize, each.unwrap_or(table), tables)?;
    let (particles, initial) = (points.particles.clone(), tables.root.get("initial"));
    check_keys(initial, &[&["T"], &VELOCITY, &points.keys(["x", "y", "z"])])?;
    points.place(initial, particles.scattered(), None)?;

    let cold = || {
        initial.unwrap_or(table).key_span.error("the gas has no `T`").with_help("give [initial] one, as in `T = 273`")
    };
    let (temperature, molecule) =
        (points.value(initial, "T")?.ok_or_else(cold)?, molecule(table.needs(gas, "gas = \"argon\"")?, scope)?);
    let usual = Dsmc::new(
        &particles,
        molecule,
        table.needs(number_density, "number_density = 1e20")?.positive(scope)?,
        temperature,
    );
    let mut gas = Dsmc {
        position: particles.position(),
        velocity: points.vector(initial, &VELOCITY, Vector::zero())?,
        sample_every: sample_every.map_or(Ok(usual.sample_every), |it| it.count(scope, 1..=u32::MAX.into()))?,
        sample_from: sample_from.map_or(Ok(usual.sample_from), |it| it.number(scope))?,
        ..usual
    };
    for covered in Sides::read(tables, "\"specular\"", |_| Ok(()))?.sides {
        gas.walls[covered.side as usize] = wall(covered.entry, covered.side, &points.scope)?;
    }
    let system = gas.system(&particles).map_err(|error| table.key_span.error(error))?;
    Ok(Made { system, points, shown: &["T", "n", "u", "v", "w"], steps: None })
}

fn molecule(entry: &Entry, scope: &Scope) -> Read<Molecule> {
    if let Value::Text(_) = entry.value {
        return entry.choice(&[("argon", Molecule::ARGON)]);
    }
    let given = entry.keys(["mass", "diameter", "omega", "reference_temperature"])?;
    let examples = ["mass = 66.3e-27", "diameter = 4.17e-10", "omega = 0.81", "reference_temperature = 273"];
    let [mass, diameter, omega, reference] =
        [0, 1, 2, 3].map(|it| entry.needs(given[it], examples[it])?.positive(scope));
    match (omega?, given[2]) {
        (omega, Some(entry)) if !(0.5..=1.0).contains(&omega) => Err(entry.must_be("from 0.5 to 1")),
        (omega, _) => Ok(Molecule { mass: mass?, diameter: diameter?, omega, reference_temperature: reference? }),
    }
}

fn wall(patch: &Entry, side: Side, scope: &Scope) -> Read<Wall> {
    let kind =
        if let Value::Table(_) = patch.value { patch.needs(patch.get("type"), "type = \"diffuse\"")? } else { patch };
    let is_diffuse = kind.choice(&[("specular", false), ("diffuse", true)])?;
    let sliding = side.axis().others().map(|axis| VELOCITY[axis]);
    let keys = if is_diffuse { &["type", "T", sliding[0], sliding[1]][..] } else { &["type"] };
    patch.children().iter().try_for_each(|entry| entry.key_among(keys.iter().copied(), "key"))?;
    if !is_diffuse {
        return Ok(Wall::Specular);
    }
    let [u, v, w] = VELOCITY.map(|key| patch.get(key).map_or(Read::Ok(0.0.into()), |it| Ok(it.meaning(scope)?.expr)));
    Ok(Wall::Diffuse {
        temperature: patch.needs(patch.get("T"), "T = 273")?.meaning(scope)?.expr,
        velocity: Vector([u?, v?, w?]),
    })
}
