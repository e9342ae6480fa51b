//! Cutting an update that is too large for one kernel into sweeps, each with the fluxes along some axes.
//!
//! ```text
//!   u + dt * ((Δx F + Δy G) + Δz H)      is      part = Δx F + Δy G,   and then   u + dt * (part + Δz H)
//! ```
//!
//! The order of operations stays as it is. A part waits in a buffer that the update is about to overwrite.

use std::collections::BTreeSet;

use itertools::Itertools;
use rollwave_expr::Field;
use rollwave_expr::graph::{Access, Graph, Source, Value};
use rollwave_grid::{Axes, Axis};
use rustc_hash::FxHashMap;

use super::needs::Needs;
use crate::{Operation, Result, Storage, Store, Work};

/// An operation for each of the `sweeps`, unless `update` is not made of parts that differ in their axes.
pub(super) fn cut(
    update: &Operation,
    sweeps: &[Axes],
    graph: &mut Graph,
    storage: &mut Storage,
) -> Result<Option<Vec<Operation>>> {
    let model = update.stores()[0].clone();
    let read = graph.fields(update.values()).collect_vec();
    let is_free = |field: &&Field| field.axes() == model.target.axes() && !read.contains(field);
    let free = update.stores().iter().map(|store| &store.target.field).filter(is_free).cloned().collect_vec();

    let (mut operations, mut rest) = (Vec::new(), update.clone());
    for &axes in &sweeps[..sweeps.len() - 1] {
        let (parts, still_read) = parts(graph, &rest.values(), axes);
        let can_wait = |part: &Value| graph[part.id].ty.is_float() && graph[part.id].axes == model.target.axes();
        if parts.is_empty() || !parts.iter().all(can_wait) {
            return Ok(None);
        }
        let scratch = |number| model.target.field.companion(&format!("part {number}"));
        let (mut stores, mut replacements) = (Vec::<Store>::new(), FxHashMap::default());
        for value in parts {
            let ty = graph[value.id].ty;
            let is_taken =
                |field: &Field| still_read.contains(field) || stores.iter().any(|it| it.target.field == *field);
            let fitting = free.iter().filter(|field| storage.element(field) == ty).cloned();
            let mut holders = fitting.chain((0..).map(|number: usize| scratch(number).with_type(ty)));
            let target = Access::here(&holders.find(|field| !is_taken(field)).expect("there is no end of them"));
            storage.reserve(&target.field, model.region)?;
            let read = graph.add(Source::Read(target.clone()), ty, Vec::new());
            replacements.insert(value.id, graph.moved(read, value.offset.map(|cells| -cells)));
            stores.push(Store { target, value, replaces: false, ..model });
        }
        operations.push(Operation { work: Work::Store { stores, watch: None }, ..update.clone() });
        rest.map_values(|value| graph.substitute(value, &replacements));
    }
    operations.push(rest);
    Ok(Some(operations))
}

/// The largest parts of `roots` that take differences of stencils along `axes` alone, and the fields that the rest reads.
fn parts(graph: &Graph, roots: &[Value], axes: Axes) -> (Vec<Value>, Vec<Field>) {
    let Needs { items, roots } = Needs::new(graph, roots, Axes::ALL);
    let mut spans = Vec::<Axes>::new();
    for need in &items {
        let repeated: Axes = Axis::ALL.into_iter().filter(|&axis| need.extent.size()[axis] > 1).collect();
        spans.push(match need.stencil.len() {
            1 => Axes::NONE,
            _ if !repeated.is_empty() => repeated,
            _ => need.operands.iter().fold(Axes::NONE, |all, link| all | spans[link.item]),
        });
    }

    let (mut pending, mut parts, mut read) =
        (BTreeSet::from_iter(roots.iter().map(|root| root.item)), Vec::new(), Vec::new());
    while let Some(item) = pending.pop_last() {
        let need = &items[item];
        if need.extent.len() == 1 && !spans[item].is_empty() && spans[item] | axes == axes {
            parts.push(Value { offset: need.extent.start, ..need.value });
        } else {
            pending.extend(need.operands.iter().map(|link| link.item));
            read.extend(graph[need.value.id].field().cloned());
        }
    }
    parts.reverse();
    (parts, read)
}
