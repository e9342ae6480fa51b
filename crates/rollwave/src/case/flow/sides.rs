//! `[boundary]` for a flow, where each patch has a type.

use rollwave_formula::Scope;

use super::{Applies, Names};
use crate::case::document::{Entry, Value};
use crate::case::patches::{Covered, Sides};
use crate::case::read::Read;
use crate::expr::{Expr, select};
use crate::flow::beside;
use crate::grid::{Grid, Location, Side};
use crate::operators::relocate;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Wall,
    Slip,
    Inflow,
    Outflow,
    Fixed,
    Extrapolate,
}

/// Both models have the first four.
pub const KINDS: [(&str, Kind); 6] = [
    ("wall", Kind::Wall),
    ("slip", Kind::Slip),
    ("inflow", Kind::Inflow),
    ("outflow", Kind::Outflow),
    ("fixed", Kind::Fixed),
    ("extrapolate", Kind::Extrapolate),
];

/// What `read` makes of each patch that speaks for a part of a side, with that side and the patch's `where`.
pub fn patches<B>(
    sides: &Sides,
    grid: &Grid,
    scope: &Scope,
    mut read: impl FnMut(&Entry, Side, Applies) -> Read<B>,
) -> Read<Vec<(Side, Expr, B)>> {
    let mut all = Vec::new();
    for covered @ &Covered { side, ref patches, .. } in &sides.sides {
        let Some(last) = patches.iter().position(|patch| patch.get("where").is_none()) else {
            return Err(covered.falls_short(format!("the rest of `{side}` has no boundary condition")));
        };
        let (mut is_left, placed) =
            (Expr::from(true), |holds: &Expr| relocate(beside(grid, holds, side), Location::CENTRE).equals(1.0));
        for patch in &patches[..=last] {
            let place = patch.get("where").map_or(Ok(true.into()), |place| place.condition(scope))?;
            let boundary = read(patch, side, &|holds| select(&is_left & placed(&place), placed(&holds), true))?;
            is_left = is_left & !placed(&place);
            all.push((side, place, boundary));
        }
    }
    Ok(all)
}

/// The type of `patch`, which is one of `kinds`, and the entry that names it.
pub fn kind_of<'a>(patch: &'a Entry, kinds: &[(&str, Kind)]) -> Read<(Kind, &'a Entry)> {
    let word = match patch.value {
        Value::Text(_) => patch,
        Value::Table(_) => patch.needs(patch.get("type"), "type = \"wall\"")?,
        _ => return Err(patch.must_be("a type such as \"wall\", a table with a `type`, or a list of those")),
    };
    let written = word.text()?.to_ascii_lowercase();
    let is_no_slip = written.starts_with("no") && written.ends_with("slip");
    let kind = word.choice(kinds);
    Ok((kind.map_err(|error| if is_no_slip { error.with_help("no slip is `wall`") } else { error })?, word))
}

/// Checks that each field that `patch` names `suits` its type, which is one of `kinds`, and returns that.
pub fn check(patch: &Entry, kinds: &[(&str, Kind)], names: &Names, suits: impl Fn(Kind, &str) -> bool) -> Read<Kind> {
    let (kind, word) = kind_of(patch, kinds)?;
    names.check_keys(patch, names.fields().chain(["type", "where"]))?;
    let mut fields = patch.children().iter().filter(|entry| names.fields().any(|name| name == entry.key));
    match fields.find(|entry| !suits(kind, &entry.key)) {
        Some(Entry { key, key_span, .. }) => {
            Err(key_span.error(format!("a side of type `{}` takes no `{key}`", word.text()?)))
        }
        None => Ok(kind),
    }
}

/// Checks that each scalar that `wall` has a condition for can feel it.
pub fn check_diffused(wall: &Entry, names: &Names) -> Read<()> {
    let undiffused = names.scalars.iter().filter(|scalar| scalar.get("diffusivity").is_none());
    undiffused.filter_map(|scalar| wall.get(&scalar.key)).try_for_each(|Entry { key, key_span, .. }| {
        Err(key_span.error(format!("`{key}` has no `diffusivity`, so it does not feel a wall")))
    })
}

pub fn check_velocity(inflow: &Entry, names: &Names) -> Read<()> {
    match names.velocity().iter().any(|name| inflow.get(name).is_some()) {
        true => Ok(()),
        false => Err(inflow.span.error("an inflow needs a velocity")),
    }
}
