//! The sides of a compressible flow.

use rollwave_formula::Scope;

use super::given::{Reader, check_complete};
use crate::boundary::Condition;
use crate::case::document::Entry;
use crate::case::flow::sides::{self, KINDS, Kind};
use crate::case::flow::{Applies, Checks};
use crate::case::patches::Sides;
use crate::case::read::Read;
use crate::compressible::{Boundary, Compressible, Primitive, Wall};

/// `flow`, with its sides.
pub(super) fn read(flow: Compressible, reader: Reader, checks: &mut Checks, scope: &Scope) -> Read<Compressible> {
    let tables = reader.names.tables;
    let sides = Sides::read(tables, "\"wall\"", |patch| check(patch, &flow, reader))?;
    let patches = sides::patches(&sides, tables.grid, scope, |patch, side, applies| {
        let boundary = boundary(patch, flow.at_start(side), reader, (checks, applies), scope)?;
        boundary.contradiction(side).map_or(Ok(boundary), |contradiction| Err(patch.span.error(contradiction)))
    })?;
    Ok(patches.into_iter().fold(flow, |flow, (side, place, boundary)| flow.patch(side, place, boundary)))
}

/// Checks that the keys of `patch` suit its type.
fn check(patch: &Entry, flow: &Compressible, reader: Reader) -> Read<()> {
    reader.check_thermal(patch)?;
    let kind = sides::check(patch, &KINDS, reader.names, |kind, key| match kind {
        Kind::Inflow | Kind::Fixed => true,
        Kind::Wall => key != "rho" && key != "p",
        Kind::Slip => key == "T" || reader.names.scalars().any(|name| name == key),
        Kind::Outflow => key == "p",
        Kind::Extrapolate => false,
    })?;
    let help = "for a reservoir at a pressure and a temperature, use the type `fixed`";
    match kind {
        Kind::Wall | Kind::Slip => check_felt(patch, flow, reader),
        Kind::Inflow => sides::check_velocity(patch, reader.names).map_err(|error| error.with_help(help)),
        _ => Ok(()),
    }
}

/// Checks that the flow can feel all that is given for a `wall`.
pub(super) fn check_felt(wall: &Entry, flow: &Compressible, reader: Reader) -> Read<()> {
    let mut viscous = reader.names.velocity().iter().chain(&["T"]).filter_map(|name| wall.get(name));
    match viscous.next().filter(|_| !flow.is_viscous()) {
        Some(Entry { key, key_span, .. }) => Err(key_span
            .error(format!("a flow with no viscosity does not feel a wall's `{key}`"))
            .with_help("leave it out, or give `dynamic_viscosity` in [compressible]")),
        None => sides::check_diffused(wall, reader.names),
    }
}

fn boundary(
    patch: &Entry,
    at_start: Primitive,
    reader: Reader,
    (checks, applies): (&mut Checks, Applies),
    scope: &Scope,
) -> Read<Boundary> {
    let (kind, names) = (sides::kind_of(patch, &KINDS)?.0, reader.names);
    let mut state = || reader.state(patch, &at_start, (checks, applies), scope);
    Ok(match kind {
        Kind::Extrapolate => Boundary::Extrapolate,
        Kind::Outflow => Boundary::Outflow(Some(state()?.pressure)),
        Kind::Inflow if patch.get("T").is_some() => Boundary::InflowAtTemperature(state()?),
        Kind::Inflow => Boundary::Inflow(state()?),
        Kind::Fixed if names.fields().all(|name| patch.get(name).is_none()) => Boundary::Fixed(at_start),
        Kind::Fixed => Boundary::Fixed(check_complete(patch, "a fixed state").and_then(|()| state())?),
        Kind::Wall | Kind::Slip => {
            let mut condition = |name: &str| {
                patch.get(name).map_or(Ok(Condition::even()), |entry| checks.condition(entry, applies, scope))
            };
            let (temperature, scalars) = (condition("T")?, names.scalars().map(condition).collect::<Read<_>>()?);
            let component = |name: &&str| checks.value(patch.get(name), applies, scope);
            let velocity = names.velocity().iter().map(component).collect::<Read<Vec<_>>>()?;
            Wall { temperature, scalars, ..if kind == Kind::Wall { Wall::sliding(velocity) } else { Wall::slip() } }
                .into()
        }
    })
}
