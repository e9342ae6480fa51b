//! Finding the values that are worth computing once per point and sharing with the neighbours: fluxes, for instance.
//!
//! Values with stencils of one width make a layer: the primitive variables, the states on a cell's faces, the fluxes.
//! Only those that a wider layer reads can be shared. Layers are settled from the widest down, since each decides how
//! often those below it are computed. A value whose cost is spread thinly over many layers gets a second chance at the end.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rollwave_expr::graph::{Graph, Source, Value};
use rollwave_grid::{Axes, Axis, Index, Region};
use rustc_hash::FxHashMap;

use super::needs::{Need, Needs};

/// Sharing a value costs a store, some loads and part of a barrier. It must save this many operations a point.
const WORTH_SHARING: usize = 16;

/// Values that are computed together, for each point of the same box.
pub(super) struct Group {
    /// Each is placed so that all have the same stencil, and so have the most in common.
    pub values: Vec<Value>,
    /// The offsets at which any is needed.
    pub extent: Region,
}

/// The times that a value is computed for one point: in the stage of which layer, and at which offset.
type Evaluations = BTreeSet<(usize, Index)>;

/// The items worth sharing in a kernel that moves along `axes`, with the best first.
pub(super) fn candidates(graph: &Graph, needs: &Needs, axes: Axes) -> Vec<usize> {
    let varying = (0..needs.items.len()).filter(|&item| !graph[needs.items[item].value.id].axes.is_empty());
    let layers = varying.into_group_map_by(|&item| needs.items[item].width());
    let mut choice =
        Choice { graph, needs, asked: vec![Evaluations::new(); needs.items.len()], savings: FxHashMap::default() };
    needs.roots.iter().for_each(|root| _ = choice.asked[root.item].insert((usize::MAX, root.offset)));

    let mut passed_over = Vec::new();
    for (number, (_, layer)) in layers.into_iter().sorted().rev().enumerate() {
        let mut evaluations = choice.evaluations(&layer, number);
        for &item in &layer {
            let node = &graph[needs.items[item].value.id];
            let can_be_shared = !choice.asked[item].is_empty() && node.ty.is_float() && node.axes == axes;
            let saving = if can_be_shared { choice.saving(item, &evaluations) } else { 0 };
            if saving >= WORTH_SHARING {
                choice.savings.insert(item, saving);
                evaluations = choice.evaluations(&layer, number);
            } else if saving > 0 {
                passed_over.push((item, evaluations[&item].len() - 1));
            }
        }
        for (item, times) in evaluations.into_iter().filter(|(item, _)| layer.binary_search(item).is_err()) {
            choice.asked[item].extend(times);
        }
    }
    choice.reconsider(passed_over);
    choice
        .savings
        .into_iter()
        .sorted_by_key(|&(item, saving)| (std::cmp::Reverse(saving), item))
        .map(|(item, _)| item)
        .collect()
}

struct Choice<'a> {
    graph: &'a Graph,
    needs: &'a Needs,
    /// What the wider layers ask of each item.
    asked: Vec<Evaluations>,
    /// Of the items that are shared.
    savings: FxHashMap<usize, usize>,
}

impl Choice<'_> {
    /// For the items of one `layer`, and for their operands as far as it asks for them. Rare choices do not count.
    fn evaluations(&self, layer: &[usize], number: usize) -> FxHashMap<usize, Evaluations> {
        let mut all = FxHashMap::<usize, Evaluations>::default();
        for &item in layer.iter().rev() {
            let (need, mut times) = (&self.needs.items[item], all.remove(&item).unwrap_or_default());
            times.extend(&self.asked[item]);
            if self.savings.contains_key(&item) {
                times = Evaluations::from([(number, need.centring())]);
            }
            for link in need.operands.iter().filter(|link| !link.is_rare) {
                let operand = &self.graph[self.needs.items[link.item].value.id];
                let moved = |&(stage, at): &(usize, Index)| {
                    (stage, operand.axes.keep(Axis::ALL.map(|axis| at[axis] + link.offset[axis])))
                };
                if !operand.axes.is_empty() && !operand.operands.is_empty() {
                    all.entry(link.item).or_default().extend(times.iter().map(moved));
                }
            }
            all.insert(item, times);
        }
        all
    }

    /// Shares those of some items, each with its repeats and the widest first, that are worth it with all their layers.
    fn reconsider(&mut self, passed_over: Vec<(usize, usize)>) {
        let mut covered = BTreeSet::new();
        for (item, repeats) in passed_over {
            let cone = if covered.contains(&item) { Vec::new() } else { self.cone(item, |_| true) };
            let saving = repeats * cone.iter().map(|&(_, cost)| cost).sum::<usize>();
            if saving >= WORTH_SHARING {
                self.savings.insert(item, saving);
                covered.extend(cone.into_iter().map(|(item, _)| item));
            }
        }
    }

    /// The operations that are repeated, of all those in its own layer that `root` needs.
    fn saving(&self, root: usize, evaluations: &FxHashMap<usize, Evaluations>) -> usize {
        let repeats = |item: usize| evaluations.get(&item).map_or(0, |times| times.len().saturating_sub(1));
        let cone = self.cone(root, |need| need.width() == self.needs.items[root].width());
        cone.into_iter().map(|(item, cost)| cost * repeats(item)).sum()
    }

    /// Each operation that `root` usually needs, with its cost, as far as they are `within` bounds and not shared.
    fn cone(&self, root: usize, within: impl Fn(&Need) -> bool) -> Vec<(usize, usize)> {
        let (mut pending, mut cone) = (BTreeSet::from([root]), Vec::new());
        while let Some(item) = pending.pop_last() {
            let (need, node) = (&self.needs.items[item], &self.graph[self.needs.items[item].value.id]);
            let Source::Apply(op) = node.source else { continue };
            cone.push((item, if node.axes.is_empty() { 0 } else { op.cost() }));
            let operands = need.operands.iter().filter(|link| !link.is_rare).map(|link| link.item);
            pending
                .extend(operands.filter(|item| within(&self.needs.items[*item]) && !self.savings.contains_key(item)));
        }
        cone
    }
}

/// Sorts `shared` items into groups, each of which reads only earlier ones. Those along x come first, so that a kernel is
/// done with one axis before it starts on the next.
pub(super) fn group(needs: &Needs, shared: &[usize]) -> Vec<Group> {
    let (mut levels, mut groups) = (Vec::<usize>::new(), BTreeMap::new());
    for (item, need) in needs.items.iter().enumerate() {
        let alike = need.operands.iter().filter(|link| needs.items[link.item].width() == need.width());
        let below = alike.map(|link| levels[link.item]).max().unwrap_or(0);
        levels.push(below + usize::from(shared.contains(&item)));
        if levels[item] > below {
            let centring = need.centring();
            let extent = need.extent.shifted(centring.map(|cells| -cells));
            let key = (need.width(), levels[item], extent.size());
            let group = groups.entry(key).or_insert(Group { values: Vec::new(), extent });
            group
                .values
                .push(Value { offset: Axis::ALL.map(|axis| need.value.offset[axis] + centring[axis]), ..need.value });
            group.extent = group.extent.hull(&extent);
        }
    }
    groups.into_values().collect()
}
