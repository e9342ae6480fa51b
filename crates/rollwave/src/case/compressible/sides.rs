//! `[boundary]` for a flow, where each patch has a type.

use rollwave_formula::Scope;

use super::given::{Reader, check_complete};
use crate::boundary::Condition;
use crate::case::condition;
use crate::case::document::{Entry, Value};
use crate::case::model::Tables;
use crate::case::patches::{Covered, Sides};
use crate::case::read::Read;
use crate::compressible::{Boundary, Compressible, Wall};
use crate::expr::{Expr, select};
use crate::grid::Side;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Wall,
    Slip,
    Inflow,
    Outflow,
    Fixed,
    Extrapolate,
}

const KINDS: [(&str, Kind); 6] = [
    ("wall", Kind::Wall),
    ("slip", Kind::Slip),
    ("inflow", Kind::Inflow),
    ("outflow", Kind::Outflow),
    ("fixed", Kind::Fixed),
    ("extrapolate", Kind::Extrapolate),
];

/// `flow`, with its sides.
pub(super) fn read(tables: &Tables, mut flow: Compressible, reader: &mut Reader, scope: &Scope) -> Read<Compressible> {
    let sides = Sides::read(tables, "\"wall\"", |patch| check(patch, &flow, reader))?;
    for covered @ &Covered { side, ref patches, .. } in &sides.sides {
        let Some(last) = patches.iter().position(|patch| patch.get("where").is_none()) else {
            return Err(covered.falls_short(format!("the rest of `{side}` has no boundary condition")));
        };
        let mut is_left = Expr::from(true);
        for patch in &patches[..=last] {
            let place = patch.get("where").map_or(Ok(true.into()), |place| place.condition(scope))?;
            let applies = |holds: Expr| flow.on_side(&select(&is_left & &place, holds, true), side);
            let boundary = boundary(patch, side, &flow, reader, &applies, scope)?;
            if let Some(contradiction) = boundary.contradiction(side) {
                return Err(patch.span.error(contradiction));
            }
            (flow, is_left) = (flow.patch(side, &place, boundary), is_left & !place);
        }
    }
    Ok(flow)
}

/// The entry that names the type.
fn kind_of(patch: &Entry) -> Read<(&Entry, Kind)> {
    let word = match patch.value {
        Value::Text(_) => patch,
        Value::Table(_) => patch.needs(patch.get("type"), "type = \"wall\"")?,
        _ => return Err(patch.must_be("a type such as \"wall\", a table with a `type`, or a list of those")),
    };
    if word.text()?.eq_ignore_ascii_case("periodic") {
        let error = word.span.error("a side has no type `periodic`");
        return Err(error.with_help("list the axis in grid.periodic, and give its sides no condition"));
    }
    let written = word.text()?.to_ascii_lowercase();
    let is_no_slip = written.starts_with("no") && written.ends_with("slip");
    let kind = word.choice(&KINDS);
    Ok((word, kind.map_err(|error| if is_no_slip { error.with_help("no slip is `wall`") } else { error })?))
}

/// Checks that the keys of `patch` suit its type.
fn check(patch: &Entry, flow: &Compressible, reader: &Reader) -> Read<()> {
    let ((word, kind), names) = (kind_of(patch)?, reader.names);
    reader.check_keys(patch, names.fields().chain(["type", "where"]))?;
    for Entry { key, key_span, .. } in
        patch.children().iter().filter(|entry| names.fields().any(|name| name == entry.key))
    {
        let is_scalar = names.scalars().any(|name| name == key);
        let is_undiffused = |scalar: &Entry| scalar.key == *key && scalar.get("diffusivity").is_none();
        let suits = match kind {
            Kind::Inflow | Kind::Fixed => true,
            Kind::Wall => key != "rho" && key != "p",
            Kind::Slip => key == "T" || is_scalar,
            Kind::Outflow => key == "p",
            Kind::Extrapolate => false,
        };
        if !suits {
            return Err(key_span.error(format!("a side of type `{}` takes no `{key}`", word.text()?)));
        } else if matches!(kind, Kind::Wall | Kind::Slip) && !is_scalar && !flow.is_viscous() {
            let error = key_span.error(format!("a flow with no viscosity does not feel a wall's `{key}`"));
            return Err(error.with_help("leave it out, or give `dynamic_viscosity` in [compressible]"));
        } else if matches!(kind, Kind::Wall | Kind::Slip) && names.scalars.iter().any(is_undiffused) {
            return Err(key_span.error(format!("`{key}` has no `diffusivity`, so it does not feel a wall")));
        }
    }
    if kind == Kind::Inflow && names.velocity().iter().all(|name| patch.get(name).is_none()) {
        let error = patch.span.error("an inflow needs a velocity");
        return Err(error.with_help("for a reservoir at a pressure and a temperature, use the type `fixed`"));
    }
    Ok(())
}

/// `applies` turns a condition into one that holds wherever the patch is not.
fn boundary(
    patch: &Entry,
    side: Side,
    flow: &Compressible,
    reader: &mut Reader,
    applies: &dyn Fn(Expr) -> Expr,
    scope: &Scope,
) -> Read<Boundary> {
    let (kind, at_start, names) = (kind_of(patch)?.1, flow.at_start(side), reader.names);
    let mut state = || reader.state(patch, &at_start, applies, scope);
    Ok(match kind {
        Kind::Extrapolate => Boundary::Extrapolate,
        Kind::Outflow => Boundary::Outflow(Some(state()?.pressure)),
        Kind::Inflow if patch.get("T").is_some() => Boundary::InflowAtTemperature(state()?),
        Kind::Inflow => Boundary::Inflow(state()?),
        Kind::Fixed if names.fields().all(|name| patch.get(name).is_none()) => Boundary::Fixed(at_start),
        Kind::Fixed => Boundary::Fixed(check_complete(patch, "a fixed state").and_then(|()| state())?),
        Kind::Wall | Kind::Slip => {
            let mut condition = |name: &str| {
                let Some(entry) = patch.get(name) else { return Ok(Condition::even()) };
                let condition = condition::read(entry, scope)?;
                match condition.robin_terms() {
                    Some([a, b, c]) if b.as_constant() == Some(0.0) => reader.check(entry, &(c / a), applies)?,
                    Some([a, b, c]) => reader.check_finite(entry, &(a + b + c), applies)?,
                    None => {}
                }
                Read::Ok(condition)
            };
            let (temperature, scalars) = (condition("T")?, names.scalars().map(condition).collect::<Read<_>>()?);
            let component = |name: &&str| reader.finite(patch.get(name), applies, scope);
            let velocity = names.velocity().iter().map(component).collect::<Read<Vec<_>>>()?;
            Wall { temperature, scalars, ..if kind == Kind::Wall { Wall::sliding(velocity) } else { Wall::slip() } }
                .into()
        }
    })
}
