//! Finding the fills across x that an update could do for itself.
//!
//! In three dimensions such a fill touches the two ends of every row, each a trip to memory of its own, and that takes
//! up to a seventh as long as the update. The update has those rows at hand anyway.

use rollwave_expr::Field;
use rollwave_expr::graph::Graph;
use rollwave_grid::{Axis, Region};

use crate::demand::reads;
use crate::{Demand, Operation, Purpose, Result, Store};

/// If `operations` start with a fill across x that one update alone reads and could do, the place of that update.
pub(super) fn sole_reader(operations: &[Operation], graph: &Graph) -> Result<Option<usize>> {
    let is_fill = |operation: &Operation| matches!(operation.purpose, Purpose::Ghosts(_));
    let reader = operations.iter().position(|operation| !is_fill(operation));
    let Some(reader) = reader.filter(|_| operations[0].purpose == Purpose::Ghosts(Axis::X)) else { return Ok(None) };
    let fusable = could_fill(&operations[reader], &operations[0], graph)? && !others_read(operations, reader, graph)?;
    Ok(fusable.then_some(reader))
}

fn could_fill(update: &Operation, fill: &Operation, graph: &Graph) -> Result<bool> {
    let is_one_deep_kernel = |stores: &[Store]| {
        let is_alike =
            |store: &Store| store.target.field.axes().iter().count() == 3 && store.region == stores[0].region;
        !stores.is_empty() && stores.iter().all(is_alike)
    };
    let on_a_wall = |ghost: &Store| overlap(&points(ghost), &ghost.target.field.points());
    let ghosts = fill.stores();
    if update.guard != fill.guard
        || !is_one_deep_kernel(ghosts)
        || !is_one_deep_kernel(update.stores())
        || ghosts.iter().any(on_a_wall)
    {
        return Ok(false);
    }

    // The update must come to each ghost along a row that the fill covers. Corners may belong to another axis.
    let (demand, region) = (Demand::of(graph, update.values())?, update.stores()[0].region);
    let mut of_filled =
        demand.reads(graph).filter(|(access, _)| ghosts.iter().any(|ghost| ghost.target.field == access.field));
    let along_rows = of_filled.all(|(access, offset)| {
        let (read, own) = (region.shifted(offset), access.field.points());
        let is_inside = own.contains(&own.with(Axis::X, read.along(Axis::X)));
        access.pins == [None; 3] && (is_inside || ghosts[0].region.contains(&read.with(Axis::X, 0..1)))
    });
    // A field that is read around a point goes to a spare buffer. Any other is overwritten as the update goes.
    let is_spared =
        |field: &Field| demand.reads(graph).any(|(access, offset)| access.field == *field && offset != [0; 3]);
    let is_kept = |field: &Field| !update.targets().contains(&field) || is_spared(field);
    Ok(along_rows && update.stores().iter().all(|store| store.replaces) && graph.fields(fill.values()).all(is_kept))
}

/// Whether an operation other than the `reader` reads ghosts of the first before they are set again.
fn others_read(operations: &[Operation], reader: usize, graph: &Graph) -> Result<bool> {
    let mut live: Vec<&Store> = operations[0].stores().iter().collect();
    for (place, later) in operations.iter().enumerate().skip(1).filter(|&(place, _)| place != reader) {
        let is_live = |(field, read): &(Field, Region)| {
            live.iter().any(|ghost| ghost.target.field == *field && overlap(read, &points(ghost)))
        };
        if !live.is_empty() && reads(graph, &later.values_over())?.iter().any(is_live) {
            return Ok(true);
        }
        let sets_again = |ghost: &Store| {
            later.stores().iter().any(|new| new.target == ghost.target && new.region.contains(&ghost.region))
        };
        live.retain(|ghost| place < reader || !sets_again(ghost));
    }
    Ok(false)
}

fn points(store: &Store) -> Region {
    store.target.region(&store.region)
}

fn overlap(one: &Region, other: &Region) -> bool {
    !one.intersection(other).is_empty()
}
