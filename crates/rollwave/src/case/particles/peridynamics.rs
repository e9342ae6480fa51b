//! `[peridynamics]`.

use std::sync::Arc;

use rollwave_formula::Scope;

use super::points::{MOST, Points, check_keys};
use super::{Made, materials};
use crate::case::document::Entry;
use crate::case::flow::VELOCITY;
use crate::case::model::{MAX_FIELDS, Tables};
use crate::case::read::{Read, at_most};
use crate::expr::{Expr, Field, select};
use crate::grid::{Axis, Grid, Line, Location, Stagger};
use crate::particles::{Notch, Peridynamics, Vector};
use crate::solvers::{Equations, Integrator, Simulation};
use crate::{Backend, Ranks};

const DISPLACEMENT: [&str; 3] = ["displacement_x", "displacement_y", "displacement_z"];
const MOST_BONDS: u64 = 4096;
/// The most cells that `solid` may choose among.
const MOST_CHOSEN_FROM: usize = 1 << 27;

pub fn read(table: &Entry, tables: &Tables, scope: &Scope) -> Read<Made> {
    let [horizon, solid, file, volume, acceleration, grips, notches, neighbours, attributes, ..] = table.keys([
        "horizon",
        "solid",
        "points",
        "volume",
        "acceleration",
        "grips",
        "notches",
        "neighbours",
        "attributes",
        "youngs_modulus",
        "density",
        "critical_stretch",
        "materials",
    ])?;
    let (horizon, initial) =
        (table.needs(horizon, "horizon = \"3.015 * dx\"")?.positive(scope)?, tables.root.get("initial"));
    let (mut points, lattice) = match (solid, file) {
        (Some(solid), Some(_)) => {
            return Err(solid.key_span.error("[peridynamics] takes `solid` or `points`, not both"));
        }
        (_, Some(_)) => (Points::read(table, tables, scope)?, None),
        _ => on_the_cells(table, solid, tables, scope).map(|(points, lattice)| (points, Some(lattice)))?,
    };
    let (particles, velocity, displacement) =
        (points.particles.clone(), points.keys(VELOCITY), points.keys(DISPLACEMENT));
    check_keys(initial, &[&velocity, &displacement])?;
    let (position, own_volume) = lattice.unzip();
    points.place(None, position.unwrap_or_else(Vector::zero), attributes)?;
    let volume = match points.value(Some(table), "volume")?.or(own_volume) {
        Some(volume) => volume,
        None => table.needs(volume, "volume = 1e-9")?.meaning(scope)?.expr,
    };

    let properties = [
        ("youngs_modulus = 70e9", points.value(None, "youngs_modulus")?),
        ("density = 2500", points.value(None, "density")?),
        ("critical_stretch", points.value(None, "critical_stretch")?.or(Some(f64::INFINITY.into()))),
    ];
    let (material, [youngs_modulus, density, critical_stretch]) = materials::read(table, properties, &points.scope)?;
    let material = particles.keep("material", &material, &mut points.placing);
    let room = if file.is_none() { room_on_a_lattice(tables.grid, horizon) } else { None };
    let usual = Peridynamics::new(&particles, horizon, youngs_modulus, density);
    let solid = Peridynamics {
        position: particles.position(),
        volume,
        critical_stretch,
        displacement: points.vector(initial, &displacement, Vector::zero())?,
        velocity: points.vector(initial, &velocity, Vector::zero())?,
        acceleration: points.acceleration(acceleration)?,
        grips: each(grips, |entry| grip(entry, &velocity, &points.scope))?,
        notches: each(notches, |entry| notch(entry, &points.scope))?,
        neighbours: neighbours
            .map_or(Ok(room.unwrap_or(usual.neighbours as u64)), |it| it.count(scope, 1..=MOST_BONDS))?
            as usize,
        ..usual
    };
    let system =
        materials::add(solid.system(&particles).map_err(|error| table.key_span.error(error))?, table, material);
    let can_break = solid.critical_stretch.as_constant() != Some(f64::INFINITY);
    Ok(Made { system, points, shown: if can_break { &["damage"] } else { &DISPLACEMENT[..1] }, steps: None })
}

fn each<T>(list: Option<&Entry>, read: impl Fn(&Entry) -> Read<T>) -> Read<Vec<T>> {
    let items = list.map_or(&[][..], Entry::one_or_more);
    at_most(MAX_FIELDS, "grips, and as many notches", items).and_then(|()| items.iter().map(read).collect())
}

fn grip(entry: &Entry, velocity: &[&str], scope: &Scope) -> Read<(Expr, [Option<Expr>; 3])> {
    check_keys(Some(entry), &[&["where"], velocity])?;
    let [u, v, w] = VELOCITY.map(|key| entry.get(key).map(|it| Read::Ok(it.meaning(scope)?.expr)).transpose());
    let place = entry.needs(entry.get("where"), "where = \"x < 0.01\"")?.condition(scope)?;
    let held = [u?, v?, w?];
    Ok((place, if held.iter().all(Option::is_none) { [(); 3].map(|()| Some(0.0.into())) } else { held }))
}

fn notch(entry: &Entry, scope: &Scope) -> Read<Notch> {
    let [across, within] = entry.keys(["across", "where"])?;
    let across = entry.needs(across, "across = \"y - 0.5\"")?.meaning(scope)?.expr;
    Ok(Notch { across, within: within.map_or(Ok(true.into()), |it| it.condition(scope))? })
}

/// The bonds of a point among uniform cells, unless they are more than a list may have.
fn room_on_a_lattice(grid: &Grid, horizon: f64) -> Option<u64> {
    let horizon = Peridynamics::reach(horizon);
    let steps = |axis: Axis| {
        let (width, most) = (grid.line(axis).min_width(), grid.line(axis).cells() as i64 - 1);
        // In three dimensions, a longer reach has far too many bonds to be worth counting.
        let longest = if grid.dimensions() == 3 { 16 } else { MOST_BONDS as i64 };
        let reach = ((horizon / width) as i64).min(most).min(longest);
        (-reach..=reach).map(move |cells| (cells as f64 * width).powi(2))
    };
    let within = itertools::iproduct!(steps(Axis::X), steps(Axis::Y), steps(Axis::Z))
        .filter(|(x, y, z)| x + y + z <= horizon * horizon);
    Some((within.count() as u64 - 1).max(1)).filter(|&bonds| bonds <= MOST_BONDS)
}

/// A point at the centre of each cell for which `solid` holds, with their positions and volumes.
fn on_the_cells(
    table: &Entry,
    solid: Option<&Entry>,
    tables: &Tables,
    scope: &Scope,
) -> Read<(Points, (Vector, Expr))> {
    let grid = tables.grid;
    let chosen = Arc::new(solid.map(|solid| cells_where(solid, grid, scope)).transpose()?);
    let count = chosen.as_ref().as_ref().map_or(grid.cell_count(), Vec::len).min(MOST as usize + 1);
    let points = Points::new(count, solid.unwrap_or(table), tables)?;
    let of_cells = |name: &str, axis: Axis, value: fn(&Line, i64) -> f64| {
        let (grid, chosen) = (grid.clone(), chosen.clone());
        Expr::from(Field::given(format!("({name} {axis})"), points.particles.list(), move |_| {
            let cells = grid.points(Location::CENTRE, grid.span());
            let cell = |point: usize| {
                cells.tile([1; 3], chosen.as_ref().as_ref().map_or(point, |chosen| chosen[point])).start[axis]
            };
            Ok((0..count).map(|point| value(grid.line(axis), cell(point))).collect())
        }))
    };
    let position = Vector::of(
        grid.axes().map(|axis| of_cells("centre", axis, |line, cell| line.position(Stagger::Centre.place(cell)))),
    );
    let width =
        |axis: Axis| grid.line(axis).uniform_width().map_or_else(|| of_cells("width", axis, Line::width), Expr::from);
    let volume = grid.axes().fold(Expr::from(1.0), |volume, axis| volume * width(axis));
    Ok((points, (position, volume)))
}

fn cells_where(solid: &Entry, grid: &Grid, scope: &Scope) -> Read<Vec<usize>> {
    if grid.cell_count() > MOST_CHOSEN_FROM {
        return Err(solid.span.error("`solid` chooses among at most 2^27 cells: for more, give `points`"));
    }
    let marks = select(solid.condition(scope)?, 1.0, 0.0);
    let marks = Ranks::alone(|| {
        let backend = Backend::cpu().unwrap_or_else(|_| Backend::reference());
        Simulation::<f64>::new(Equations::new(grid), Integrator::Euler, backend)?.sample(marks)
    });
    let marks = marks.map_err(|error| solid.span.error(error))?;
    Ok(marks.iter().enumerate().filter(|(_, mark)| **mark > 0.0).map(|(cell, _)| cell).collect())
}
