//! `[bodies]`.

use rollwave_formula::{Scope, is_name};
use rollwave_surface::Mesh;

use super::{Checks, Names};
use crate::case::document::Entry;
use crate::case::read::{Read, at_most, entries_of};
use crate::expr::{Expr, Type, is_finite, select};
use crate::flow::{Bodies, Body};
use crate::grid::{Axis, Side};
use crate::operators::{maximum, minimum};

const MAX_BODIES: usize = 100;
const SHAPE: [&str; 5] = ["distance", "stl", "scale", "rotate", "translate"];

/// The bodies, whose walls take a velocity and a condition for each of the `diffusing` fields.
pub fn read(names: &Names, diffusing: &[&str], checks: &mut Checks, scope: &Scope) -> Read<Vec<Body>> {
    let entries = entries_of(names.tables.root.get("bodies"))?;
    at_most(MAX_BODIES, "bodies", entries)?;
    let bodies = entries.iter().map(|entry| body(entry, names, diffusing, checks, scope)).collect::<Read<Vec<_>>>()?;
    if let Some(last) = entries.last() {
        let distance = Bodies::new(names.tables.grid, []).distance();
        let has_fluid = maximum(select(distance.le(0.0), 0.0, 1.0)).gt(0.0);
        let help = "a distance is negative inside its body, and positive in the fluid";
        checks.require_first(
            has_fluid,
            last.get("distance").unwrap_or(last),
            "the bodies cover every cell".into(),
            help,
        )?;
    }
    Ok(bodies)
}

fn body(entry: &Entry, names: &Names, diffusing: &[&str], checks: &mut Checks, scope: &Scope) -> Read<Body> {
    let name = &entry.key;
    if !is_name(name) || Side::ALL.iter().any(|side| side.name() == name) {
        let error = entry.key_span.error(format!("`{name}` cannot be the name of a body"));
        return Err(error.with_help("use letters, digits and `_`, with no digit first, and not the name of a side"));
    }
    entry.entries().map_err(|error| error.with_help("each body has a table of its own, such as [bodies.cylinder]"))?;
    names.check_keys(entry, SHAPE.iter().chain(names.velocity()).chain(diffusing).copied())?;

    let (mut body, given) = shape(entry, names, scope)?;
    let help = "move it into the grid, make it thicker or the cells smaller, or check its sign and its units";
    let covers = minimum(&body.distance).le(0.0) | !is_finite(minimum(&body.distance));
    checks.require_first(covers, given, format!("the body `{name}` covers no cell"), help)?;
    checks.require(is_finite(&body.distance), given, "the distance must be finite".into())?;

    let distance = body.distance.clone();
    let inside = |holds: Expr| select(distance.le(0.0), holds, true);
    let velocity = names.velocity().iter().map(|name| checks.value(entry.get(name), &inside, scope));
    body = body.sliding(velocity.collect::<Read<Vec<_>>>()?);
    for own in diffusing.iter().filter_map(|name| entry.get(name)) {
        body = body.with(&own.key, checks.condition(own, &inside, scope)?);
    }
    body.mistake().map_or(Ok(body), |mistake| Err(entry.key_span.error(mistake)))
}

/// The bare body, and the entry that gives its shape.
fn shape<'a>(entry: &'a Entry, names: &Names, scope: &Scope) -> Read<(Body, &'a Entry)> {
    match SHAPE.map(|key| entry.get(key)) {
        [Some(formula), None, None, None, None] => {
            let body = Body::new(&entry.key, formula.meaning(scope)?.expr);
            if body.distance.value_type() == Type::Bool {
                return Err(formula.must_be("a number that is negative inside the body, and not a condition"));
            }
            let reads_the_flow =
                (!body.distance.fields().is_empty()).then(|| "a distance may use only the coordinates".into());
            body.mistake().or(reads_the_flow).map_or(Ok((body, formula)), |mistake| Err(formula.span.error(mistake)))
        }
        [None, Some(file), ..] if names.velocity().len() == 1 => {
            Err(file.key_span.error("an STL body needs a grid in 2D or 3D"))
        }
        [None, Some(file), scale, rotate, translate] => {
            let path = names.tables.folder.join(file.text()?);
            let mut mesh = Mesh::read(&path)
                .map_err(|error| file.span.error(format!("cannot use {}: {error}", path.display())))?;
            if let Some(scale) = scale {
                mesh = mesh.scaled(factors(scale, scope)?);
            }
            for turn in rotate.map_or(&[][..], Entry::one_or_more) {
                let [axis, degrees, about] = turn.keys(["axis", "degrees", "about"])?;
                let axis = turn.needs(axis, "axis = \"z\"")?.choice(&Axis::ALL.map(|axis| (axis.name(), axis)))?;
                mesh = mesh.rotated(axis, turn.needs(degrees, "degrees = 10")?.number(scope)?, point(about, scope)?);
            }
            let mesh = mesh.translated(point(translate, scope)?);
            if Axis::ALL.iter().flat_map(|&axis| mesh.span(axis)).any(|end| !(end as f32).is_finite()) {
                return Err(file.span.error("this surface is scaled or moved out of the range of numbers"));
            }
            Ok((Body::new(&entry.key, mesh.distance(names.tables.grid)), file))
        }
        [None, ..] => Err(entry.key_span.error(format!("the body `{}` needs a `distance` or an `stl`", entry.key))),
        [Some(_), others @ ..] => {
            let extra = others.into_iter().flatten().next().unwrap_or(entry);
            Err(extra.key_span.error(format!("`{}` cannot be used together with `distance`", extra.key)))
        }
    }
}

fn factors(scale: &Entry, scope: &Scope) -> Read<[f64; 3]> {
    match scale.one_or_more() {
        [all] => Ok([all.positive(scope)?; 3]),
        [x, y, z] => Ok([x.positive(scope)?, y.positive(scope)?, z.positive(scope)?]),
        _ => Err(scale.must_be("one factor, or three")),
    }
}

/// Two coordinates or three. With none, it is the origin.
fn point(entry: Option<&Entry>, scope: &Scope) -> Read<[f64; 3]> {
    let Some(entry) = entry else { return Ok([0.0; 3]) };
    match entry.one_or_more() {
        [x, y] => Ok([x.number(scope)?, y.number(scope)?, 0.0]),
        [x, y, z] => Ok([x.number(scope)?, y.number(scope)?, z.number(scope)?]),
        _ => Err(entry.must_be("a list of coordinates, as in [0.25, 0, 0]")),
    }
}
