//! `materials`: properties that differ from place to place.

use rollwave_formula::Scope;

use super::points::check_keys;
use crate::case::document::Entry;
use crate::case::model::MAX_FIELDS;
use crate::case::read::{Read, at_most};
use crate::expr::{Expr, select};
use crate::particles::System;
use crate::solvers::Fault;
use crate::stencil::operators::maximum;

/// The number of the material at each place, and each of some `properties` there. A property is given by an example, or has
/// a default. The first material whose `where` holds wins, and what the `table` itself gives serves for the rest.
pub fn read<const N: usize>(
    table: &Entry,
    properties: [(&str, Option<Expr>); N],
    scope: &Scope,
) -> Read<(Expr, [Expr; N])> {
    let materials = table.get("materials").map_or(Ok(&[][..]), |list| list.list("a list of tables"))?;
    at_most(MAX_FIELDS, "materials", materials)?;
    let (keys, mut places) =
        (properties.each_ref().map(|(example, _)| example.split(' ').next().unwrap_or(example)), Vec::new());
    for (number, material) in materials.iter().enumerate() {
        check_keys(Some(material), &[&["where"], &keys])?;
        let place = material.get("where").map(|place| place.condition(scope)).transpose()?;
        if place.is_none() && number + 1 < materials.len() {
            return Err(material.span.error("only the last material may have no `where`"));
        }
        places.extend(place);
    }
    let chosen = |value: &dyn Fn(usize) -> Read<Expr>| {
        places
            .iter()
            .enumerate()
            .try_rfold(value(places.len())?, |rest, (number, place)| Ok(select(place, value(number)?, rest)))
    };
    let mut values = std::array::from_fn(|_| Expr::from(0.0));
    for ((key, (example, default)), value) in keys.into_iter().zip(properties).zip(&mut values) {
        *value =
            chosen(&|number| match (materials.get(number).and_then(|it| it.get(key)).or(table.get(key)), &default) {
                (None, Some(default)) => Ok(default.clone()),
                (entry, _) => Ok(materials.get(number).unwrap_or(table).needs(entry, example)?.meaning(scope)?.expr),
            })?;
    }
    Ok((chosen(&|number| Ok((number as f64).into()))?, values))
}

/// Gives a `system` the value `material`, and has it refuse one of the `table`'s that is nowhere.
pub fn add(mut system: System, table: &Entry, material: Expr) -> System {
    let nowhere = Fault::new("material {} is at no point or cell centre: widen its `where`, or use more cells");
    for number in 0..table.get("materials").map_or(0, |list| list.one_or_more().len()) {
        system
            .start
            .append(&nowhere.raise_if(maximum(material.equals(number as f64)).equals(0.0), number as f64 + 1.0));
    }
    system.values.push(("material".into(), material));
    System { equations: system.equations.failing_on(&nowhere), ..system }
}
