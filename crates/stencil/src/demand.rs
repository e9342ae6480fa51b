//! Where each node is needed, relative to the point that is being computed.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rollwave_expr::Field;
use rollwave_expr::graph::{Access, Graph, Id, Source, Value};
use rollwave_grid::{Index, Region};

use crate::{Error, Result};

/// The most operations and reads that one point of one update may take, with nothing shared between points.
const MAX_WORK: usize = 100_000;

/// The offsets at which each node is needed to compute some values at one point.
#[derive(Clone, Debug)]
pub struct Demand(BTreeMap<Id, BTreeSet<Index>>);

impl Demand {
    /// What `roots` need.
    pub fn of(graph: &Graph, roots: impl IntoIterator<Item = Value>) -> Result<Demand> {
        let (mut offsets, mut work) = (BTreeMap::<Id, BTreeSet<Index>>::new(), 0);
        let mut pending: Vec<Value> = roots.into_iter().collect();
        while let Some(value) = pending.pop() {
            if offsets.entry(value.id).or_default().insert(value.offset) {
                pending.extend(graph.operands(value));
                work += 1;
            }
            if work > MAX_WORK {
                let message = format!(
                    "an update takes more than {MAX_WORK} operations a point; store a part of it in a field (in a case, a [derived] name with a boundary condition is stored)"
                );
                return Err(Error::Program(message));
            }
        }
        Ok(Demand(offsets))
    }

    /// The nodes that are needed, operands first.
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = Id> + '_ {
        self.0.keys().copied()
    }

    /// The number of offsets at which a node is needed.
    pub fn count(&self, id: Id) -> usize {
        self.0[&id].len()
    }

    /// The box around the offsets at which a node is needed.
    pub fn extent(&self, id: Id) -> Region {
        let points = self.0[&id].iter().map(|&offset| Region::point(offset));
        points.reduce(|hull, point| hull.hull(&point)).expect("a node that is listed is needed somewhere")
    }

    /// Each read of a field, with its offset.
    pub fn reads<'a>(&'a self, graph: &'a Graph) -> impl Iterator<Item = (&'a Access, Index)> {
        let accesses = self.0.iter().filter_map(|(&id, offsets)| match &graph[id].source {
            Source::Read(access) => Some(offsets.iter().map(move |&offset| (access, offset))),
            _ => None,
        });
        accesses.flatten()
    }
}

/// The boxes of points that are read to compute each of some values over its region.
pub(crate) fn reads(graph: &Graph, values: &[(Value, Region)]) -> Result<Vec<(Field, Region)>> {
    let mut reads = Vec::new();
    for region in values.iter().map(|&(_, region)| region).unique() {
        let demand = Demand::of(graph, values.iter().filter(|(_, over)| *over == region).map(|&(value, _)| value))?;
        reads
            .extend(demand.reads(graph).map(|(access, by)| (access.field.clone(), access.region(&region.shifted(by)))));
        reads.extend(demand.nodes().filter_map(|id| match &graph[id].source {
            Source::Gather(field) => Some((field.clone(), field.points())),
            _ => None,
        }));
    }
    Ok(reads)
}
