//! `[numerics]`.

use rollwave_formula::{Numerics, Scope};

use super::document::Entry;
use super::read::{Read, keys_of};
use crate::expr::Precision;
use crate::operators::Convection;

/// What formulas need to know, the precision, and the steps for which boundary data is held.
pub(super) fn read(table: Option<&Entry>, scope: &Scope) -> Read<(Numerics, Precision, u64)> {
    let [order, precision, convection, seed, hold] =
        keys_of(table, ["order", "precision", "convection", "seed", "boundary_data_every"])?;
    let order = order.map_or(Ok(2), |entry| read_order(entry, scope))?;
    let schemes = [
        ("weno5z", Convection::Weno5Z),
        ("weno5", Convection::Weno5),
        ("upwind", Convection::Upwind),
        ("central", Convection::Central(order)),
    ];
    let precisions = [("f64", Precision::F64), ("f32", Precision::F32)];

    let convection = convection.map_or(Ok(Convection::default()), |name| name.choice(&schemes))?;
    let seed = seed.map_or(Ok(0), |seed| seed.count(scope, 0..=u32::MAX.into()))? as u32;
    let precision = precision.map_or(Ok(Precision::F64), |name| name.choice(&precisions))?;
    let hold = hold.map_or(Ok(1), |steps| steps.count(scope, 1..=u32::MAX.into()))?;
    Ok((Numerics { order, convection, seed }, precision, hold))
}

fn read_order(entry: &Entry, scope: &Scope) -> Read<usize> {
    let order = entry.number(scope)?;
    if [2.0, 4.0, 6.0, 8.0].contains(&order) { Ok(order as usize) } else { Err(entry.must_be("2, 4, 6 or 8")) }
}
