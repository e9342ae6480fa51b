//! `[initial]` for a flow. Its formulas may use each other, the derived names, and whichever of rho, p and T it leaves out.

use rollwave_formula::Scope;

use super::given::{Reader, THERMAL, check_complete};
use super::names::NEEDS_GAS_CONSTANT;
use crate::case::document::Entry;
use crate::case::model::Tables;
use crate::case::order::in_order_of_use;
use crate::case::read::Read;
use crate::compressible::{Compressible, Primitive};

/// The state, and the table that gives it.
pub(super) fn read<'a>(
    tables: &Tables<'a>,
    flow: &Compressible,
    reader: &mut Reader,
    scope: &mut Scope,
) -> Read<(Primitive, &'a Entry)> {
    let (table, names) = (tables.root.needs(tables.root.get("initial"), "[initial]")?, reader.names);
    let own = table.entries()?;
    reader.check_keys(table, names.fields())?;
    check_complete(table, "[initial]")?;

    scope.withhold("T", NEEDS_GAS_CONSTANT);
    names.predefined().for_each(|name| scope.withhold(name, "it comes from the flow, so [initial] cannot use it"));
    names.fields().for_each(|name| scope.define(name, 0.0.into()));
    // Until they have their values, this lets a slip be matched with the derived names.
    tables.derived.iter().for_each(|entry| scope.define(&entry.key, f64::NAN.into()));

    let entries = [own, tables.derived].concat();
    let place_of = |name: &str| entries.iter().position(|entry| entry.key == name);
    let sources = |name: &str| match place_of(name) {
        None if THERMAL.contains(&name) && names.fields().any(|field| field == name) => {
            THERMAL.into_iter().filter_map(place_of).collect()
        }
        place => Vec::from_iter(place),
    };
    let order = in_order_of_use(&entries, |place| {
        Ok(entries[place].formula()?.names().into_iter().flat_map(sources).collect())
    })?;

    let (mut state, needed) = (flow.state(), order.iter().rposition(|&place| place < own.len()).unwrap_or(0));
    for &place in &order[..=needed] {
        let (entry, meaning) = (&entries[place], entries[place].meaning(scope)?);
        if place < own.len() {
            reader.check(entry, &meaning.expr, &|holds| holds)?;
        }
        scope.define(&entry.key, meaning);

        state = reader.assemble(|name| Some(scope.get(&table.get(name)?.key)?.expr.clone()), &state);
        let thermal = [state.density.clone(), state.pressure.clone(), reader.gas.temperature(&state)];
        for (name, value) in THERMAL.into_iter().zip(thermal) {
            if table.get(name).is_none() && scope.get(name).is_some() {
                scope.define(name, value.into());
            }
        }
    }
    Ok((state, table))
}
