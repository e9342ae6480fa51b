//! `[initial]` for a flow. Its formulas may use each other, and the derived names.

use rollwave_formula::Scope;

use super::{Checks, EVERYWHERE, Names};
use crate::case::document::Entry;
use crate::case::order::in_order_of_use;
use crate::case::read::Read;

/// Gives `scope` the values of the table's `own` entries, and 0 for the other fields.
///
/// A field that the table leaves out may be made from the `sources` of its name, by `derive` after each entry.
pub fn define(
    own: &[Entry],
    (names, checks): (&Names, &mut Checks),
    scope: &mut Scope,
    sources: impl Fn(&str) -> &'static [&'static str],
    mut derive: impl FnMut(&mut Scope),
) -> Read<()> {
    names.predefined().for_each(|name| scope.withhold(name, "it comes from the flow, so [initial] cannot use it"));
    names.fields().for_each(|name| scope.define(name, 0.0.into()));
    // Until they have their values, this lets a slip be matched with the derived names.
    names.tables.derived.iter().for_each(|entry| scope.define(&entry.key, f64::NAN.into()));

    let entries = [own, names.tables.derived].concat();
    let place_of = |name: &str| entries.iter().position(|entry| entry.key == name);
    let places = |name: &str| match place_of(name) {
        Some(place) => vec![place],
        None => sources(name).iter().filter_map(|source| place_of(source)).collect(),
    };
    let order = in_order_of_use(&entries, |place| {
        Ok(entries[place].formula()?.names().into_iter().flat_map(places).collect())
    })?;

    let needed = order.iter().rposition(|&place| place < own.len()).map_or(0, |last| last + 1);
    for &place in &order[..needed] {
        let (entry, meaning) = (&entries[place], entries[place].meaning(scope)?);
        if place < own.len() {
            checks.check(entry, &meaning.expr, EVERYWHERE)?;
        }
        scope.define(&entry.key, meaning);
        derive(scope);
    }
    Ok(())
}
