//! Finding the values that are worth computing once per point and sharing with the neighbours: fluxes, for instance.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use itertools::Itertools;
use rollwave_expr::graph::{Graph, Id, Source, Value};
use rollwave_grid::{Axes, Axis, Region};

use crate::Demand;

/// Sharing a value costs a store, some loads and part of a barrier. It must save this many operations a point.
const WORTH_SHARING: usize = 24;

/// Values that are computed together, for each point of the same box.
pub(super) struct Group {
    /// Each is placed so that all are needed at the same offsets.
    pub values: Vec<Value>,
    /// Those offsets.
    pub extent: Region,
}

/// The operations that one evaluation of `root` takes, not counting the nodes that are `given`.
pub(super) fn cost(graph: &Graph, root: Id, given: impl Fn(Id) -> bool) -> usize {
    let (mut seen, mut pending, mut cost) = (HashSet::new(), vec![Value { id: root, offset: [0; 3] }], 0);
    while let Some(value) = pending.pop() {
        let node = &graph[value.id];
        if (value.id == root || !given(value.id)) && !node.axes.is_empty() && seen.insert(value) {
            cost += if let Source::Apply(op) = node.source { op.cost() } else { 0 };
            pending.extend(graph.operands(value));
        }
    }
    cost
}

/// The nodes worth sharing in a kernel that moves along `axes`, with the best first.
pub(super) fn candidates(graph: &Graph, demand: &Demand, axes: Axes) -> Vec<Id> {
    // Sharing can only start at a node that is needed at more offsets than any of its users.
    let mut users_count: BTreeMap<Id, usize> = BTreeMap::new();
    for user in demand.nodes() {
        for operand in &graph[user].operands {
            let count = users_count.entry(operand.id).or_default();
            *count = demand.count(user).max(*count);
        }
    }

    let mut savings = BTreeMap::new();
    for id in demand.nodes().filter(|&id| graph[id].ty.is_float() && graph[id].axes == axes) {
        let users = users_count.get(&id).copied().unwrap_or(1);
        if demand.count(id) > users {
            let saving = cost(graph, id, |id| savings.contains_key(&id)) * (demand.count(id) - users) / users;
            if saving >= WORTH_SHARING {
                savings.insert(id, saving);
            }
        }
    }
    savings.keys().copied().sorted_by_key(|id| std::cmp::Reverse(savings[id])).collect()
}

/// Sorts `shared` nodes into groups, each of which reads only earlier ones.
pub(super) fn group(graph: &Graph, demand: &Demand, shared: &[Id]) -> Vec<Group> {
    let shared: BTreeSet<Id> = shared.iter().copied().collect();
    let mut levels: BTreeMap<Id, usize> = BTreeMap::new();
    for id in demand.nodes() {
        let below = graph[id].operands.iter().map(|operand| levels[&operand.id]).max().unwrap_or(0);
        levels.insert(id, below + usize::from(shared.contains(&id)));
    }

    let mut groups: BTreeMap<(usize, [usize; 3]), Group> = BTreeMap::new();
    for id in shared {
        let needed = demand.extent(id);
        let offset = Axis::ALL.map(|axis| needed.start[axis] + needed.size()[axis] as i64 / 2);
        let extent = needed.shifted(offset.map(|cells| -cells));
        let group = groups.entry((levels[&id], needed.size())).or_insert(Group { values: Vec::new(), extent });
        group.values.push(Value { id, offset });
    }
    groups.into_values().collect()
}
