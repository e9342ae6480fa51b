//! Computing once what depends on the grid alone: metrics in the working precision, inflow profiles, fixed sources.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use rollwave_expr::Field;
use rollwave_expr::graph::{Access, Graph, Id, Source, Value};
use rollwave_grid::{Location, Region};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Demand, Operation, Purpose, Result, Routine, Storage, Store, Work};

/// A value that varies along several axes is worth a field, and its memory traffic, from this cost on.
const WORTH_A_FIELD: usize = 32;

/// Makes the routine read its unchanging values from tables, and returns the operations that fill those.
pub(super) fn extract(routine: &mut Routine, storage: &mut Storage) -> Result<Vec<Operation>> {
    let graph = &mut routine.graph;
    let mut extents: BTreeMap<Id, Region> = BTreeMap::new();
    for (value, region) in routine.operations.iter().flat_map(Operation::values_over) {
        let chosen = worth_tabulating(graph, value);
        if chosen.is_empty() {
            continue;
        }
        let demand = Demand::of(graph, [value])?;
        for id in chosen {
            let needed = region.grown(&demand.extent(id)).projected(graph[id].axes);
            extents.entry(id).and_modify(|hull| *hull = hull.hull(&needed)).or_insert(needed);
        }
    }

    let (mut stores, mut replacements) = (Vec::new(), FxHashMap::default());
    for (id, region) in extents {
        let (value, node) = (Value { id, offset: [0; 3] }, graph[id].clone());
        let grid = graph.fields([value]).find_map(|table| table.grid()).expect("a value that varies reads a table");
        let name = format!("(table {})", storage.table_number(fingerprint(graph, id)));
        let table = Field::new(name, grid, Location::CENTRE, node.axes).with_type(node.ty);
        storage.reserve(&table, region)?;
        replacements.insert(id, graph.add(Source::Read(Access::here(&table)), node.ty, Vec::new()));
        stores.push(Store { target: Access::here(&table), value, region, replaces: true });
    }
    if stores.is_empty() {
        return Ok(Vec::new());
    }
    for operation in &mut routine.operations {
        operation.map_values(|value| graph.substitute(value, &replacements));
    }
    Ok(vec![Operation { purpose: Purpose::Table, guard: routine.running, work: Work::Store { stores, watch: None } }])
}

/// Tells a value from all others in any graph, so that programs share their tables.
fn fingerprint(graph: &Graph, root: Id) -> u64 {
    let mut hashes = FxHashMap::<Id, u64>::default();
    for id in graph.cone([Value { id: root, offset: [0; 3] }]) {
        let operands: Vec<_> = graph[id].operands.iter().map(|operand| (hashes[&operand.id], operand.offset)).collect();
        hashes.insert(
            id,
            BuildHasherDefault::<DefaultHasher>::new().hash_one((&graph[id].source, graph[id].ty, operands)),
        );
    }
    hashes[&root]
}

/// The outermost nodes under `root` that never change and are worth storing.
fn worth_tabulating(graph: &Graph, root: Value) -> Vec<Id> {
    let mut fixed = BTreeSet::new();
    for id in graph.cone([root]) {
        let is_table = graph[id].field().is_none_or(|field| field.table().is_some());
        if is_table && graph[id].operands.iter().all(|operand| fixed.contains(&operand.id)) {
            fixed.insert(id);
        }
    }

    let worth = |id: Id| {
        let node = &graph[id];
        let computed = fixed.contains(&id) && node.ty.is_float() && !node.operands.is_empty() && !node.axes.is_empty();
        computed && (node.axes.iter().count() == 1 || cost(graph, id) >= WORTH_A_FIELD)
    };
    let (mut reached, mut chosen) = (BTreeSet::from([root.id]), Vec::new());
    while let Some(id) = reached.pop_last() {
        if worth(id) {
            chosen.push(id);
        } else {
            reached.extend(graph[id].operands.iter().map(|operand| operand.id));
        }
    }
    chosen
}

/// The operations that one evaluation of `root` takes, not counting those that vary along fewer axes.
fn cost(graph: &Graph, root: Id) -> usize {
    let (mut seen, mut pending, mut cost) = (FxHashSet::default(), vec![Value { id: root, offset: [0; 3] }], 0);
    while let Some(value) = pending.pop() {
        let node = &graph[value.id];
        if node.axes == graph[root].axes && seen.insert(value) {
            cost += if let Source::Apply(op) = node.source { op.cost() } else { 0 };
            pending.extend(graph.operands(value));
        }
    }
    cost
}
