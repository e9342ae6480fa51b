//! Putting off updates of scalars.
//!
//! A stage's time is a scalar, and setting it would take a launch between every two stages. Instead, the kernels that
//! follow compute the new value for themselves from the old scalars, and one small kernel at the end stores them all.

use indexmap::IndexMap;
use rollwave_expr::Field;
use rollwave_expr::graph::{Access, Graph, Source, Value};
use rollwave_grid::Region;
use rustc_hash::FxHashMap;

use crate::{Operation, Purpose, Routine, Store, Work};

pub(super) fn defer(routine: &mut Routine) {
    let Routine { graph, operations, running, .. } = routine;
    let mut pending: IndexMap<Field, Value> = IndexMap::new();
    for mut operation in std::mem::take(operations) {
        match &operation.work {
            Work::Store { stores, .. } if operation.guard == *running && stores[0].target.field.is_scalar() => {
                let new: Vec<Value> = stores.iter().map(|store| resolve(graph, &pending, store.value)).collect();
                pending.extend(stores.iter().map(|store| store.target.field.clone()).zip(new));
            }
            _ => {
                let read: Vec<&Field> = graph.fields(pending.values().copied()).chain(pending.keys()).collect();
                // A probe is too costly to repeat in every thread.
                let must_store = |field: &&Field| !field.is_scalar() || operation.targets().contains(field);
                if read.iter().any(must_store) {
                    operations.extend(flush(&mut pending, *running));
                }
                operation.map_values(|value| resolve(graph, &pending, value));
                operations.push(operation);
            }
        }
    }
    operations.extend(flush(&mut pending, *running));
}

/// `value`, in terms of the scalars as they are stored.
fn resolve(graph: &mut Graph, pending: &IndexMap<Field, Value>, value: Value) -> Value {
    let replacement = |id| match &graph[id].source {
        Source::Read(access) => pending.get(&access.field).map(|&new| (id, new)),
        _ => None,
    };
    let replacements: FxHashMap<_, _> = graph.cone([value]).into_iter().filter_map(replacement).collect();
    if replacements.is_empty() { value } else { graph.substitute(value, &replacements) }
}

fn flush(pending: &mut IndexMap<Field, Value>, guard: Value) -> Option<Operation> {
    let store =
        |(scalar, value)| Store { target: Access::here(&scalar), value, region: Region::ORIGIN, replaces: true };
    let stores: Vec<Store> = pending.drain(..).map(store).collect();
    (!stores.is_empty()).then_some(Operation {
        purpose: Purpose::Update,
        guard,
        work: Work::Store { stores, watch: None },
    })
}
