//! Making an operation safe to run in place, point by point and in any order.
//!
//! A field that is read anywhere but at the point being set is written to a spare buffer, and the two then trade
//! places. If the same update saves the field's old value in another field, that one's buffer serves as the spare and
//! the trade does the saving, so a Runge-Kutta step copies nothing.

use indexmap::IndexMap;
use rollwave_expr::Field;
use rollwave_expr::graph::{Access, Graph, Source};
use rollwave_grid::Region;

use crate::{Demand, Operation, Purpose, Result, Storage, Store, Work};

/// An operation as kernels, each over one region, and the trades that follow them.
pub(super) struct Split {
    pub kernels: Vec<Operation>,
    pub swaps: Vec<(Field, Field)>,
}

/// The host cannot follow a trade that is `conditional`, so there the spare is copied back.
pub(super) fn split(
    operation: Operation,
    conditional: bool,
    graph: &mut Graph,
    storage: &mut Storage,
) -> Result<Split> {
    let (mut stores, watch) = match &operation.work {
        Work::Store { stores, watch } if !stores[0].target.field.is_scalar() => (stores.clone(), watch.clone()),
        _ => return Ok(Split { kernels: vec![operation], swaps: Vec::new() }),
    };
    let mut swaps = Vec::new();
    while let Some((new, saved)) = saved_by_trading(&stores, graph).filter(|_| !conditional) {
        swaps.push((stores[new].target.field.clone(), stores[saved].target.field.clone()));
        stores[new] = Store { target: stores[saved].target.clone(), replaces: false, ..stores[new].clone() };
        stores.remove(saved);
    }

    let mut copies = Vec::new();
    for number in endangered(&stores, graph)? {
        let store = &mut stores[number];
        let (field, spare) = (store.target.field.clone(), store.target.field.companion("spare"));
        storage.reserve(&spare, store.target.region(&store.region))?;
        let original = std::mem::replace(&mut store.target.field, spare.clone());
        if store.replaces && !conditional {
            swaps.push((field, spare));
        } else {
            let value = graph.add(Source::Read(store.target.clone()), storage.element(&spare), Vec::new());
            copies.push(Store { target: Access { field: original, pins: store.target.pins }, value, ..*store });
        }
    }

    let kernels = |stores: Vec<Store>, purpose: Purpose, watch: Option<Field>| {
        let work = move |stores| Work::Store { stores, watch: watch.clone() };
        by_region(&stores).into_values().map(move |stores| Operation {
            purpose,
            guard: operation.guard,
            work: work(stores),
        })
    };
    let kernels = kernels(stores, operation.purpose, watch).chain(kernels(copies, Purpose::Update, None)).collect();
    Ok(Split { kernels, swaps })
}

fn by_region(stores: &[Store]) -> IndexMap<Region, Vec<Store>> {
    let mut groups: IndexMap<Region, Vec<Store>> = IndexMap::new();
    stores.iter().for_each(|store| groups.entry(store.region).or_default().push(store.clone()));
    groups
}

/// A store that replaces a field, and another that saves the old value in a field that nothing here reads.
fn saved_by_trading(stores: &[Store], graph: &Graph) -> Option<(usize, usize)> {
    let is_read = |field: &Field| graph.fields(stores.iter().map(|store| store.value)).any(|read| read == field);
    let saves = |saved: &Store, new: &Store| {
        let (old, keeper) = (&new.target.field, &saved.target.field);
        let is_copy = saved.value.offset == [0; 3] && graph[saved.value.id].source == Source::Read(Access::here(old));
        is_copy
            && saved.replaces
            && new.replaces
            && saved.region == new.region
            && old.axes() == keeper.axes()
            && !is_read(keeper)
    };
    itertools::iproduct!(0..stores.len(), 0..stores.len()).find(|&(new, saved)| saves(&stores[saved], &stores[new]))
}

/// The stores whose points something else may read after they are set.
fn endangered(stores: &[Store], graph: &Graph) -> Result<Vec<usize>> {
    let mut unsafe_in_place = vec![false; stores.len()];
    for (region, group) in by_region(stores) {
        let demand = Demand::of(graph, group.iter().map(|store| store.value))?;
        for (store, endangered) in stores.iter().zip(&mut unsafe_in_place) {
            let (field, written) = (&store.target.field, store.target.region(&store.region));
            let gathered =
                demand.nodes().any(|id| matches!(&graph[id].source, Source::Gather(from, _) if from == field));
            let mut reads = demand.reads(graph).filter(|(access, _)| access.field == *field);
            *endangered |= gathered
                || reads.any(|(access, offset)| {
                    let own_point = *access == store.target && offset == [0; 3] && region == store.region;
                    !own_point && !access.region(&region.shifted(offset)).intersection(&written).is_empty()
                });
        }
    }
    Ok((0..stores.len()).filter(|&number| unsafe_in_place[number]).collect())
}
