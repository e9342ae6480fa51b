//! Where each node is needed, relative to the point that is being computed.

use itertools::Itertools;
use rollwave_expr::Field;
use rollwave_expr::graph::{Access, Graph, Id, Source, Value};
use rollwave_grid::{Index, Region};
use rustc_hash::FxHashSet;

use crate::{Error, Result};

/// The most operations and reads that one point of one update may take, with nothing shared between points.
const MAX_WORK: usize = 100_000;

/// The offsets at which each node is needed to compute some values at one point.
#[derive(Clone, Debug)]
pub struct Demand(Vec<Value>);

impl Demand {
    /// What `roots` need.
    pub fn of(graph: &Graph, roots: impl IntoIterator<Item = Value>) -> Result<Demand> {
        let mut needed = FxHashSet::default();
        let mut pending: Vec<Value> = roots.into_iter().collect();
        while let Some(value) = pending.pop() {
            if needed.insert(value) {
                pending.extend(graph.operands(value));
            }
            if needed.len() > MAX_WORK {
                let message = format!(
                    "an update takes more than {MAX_WORK} operations a point; store a part of it in a field (in a case, a [derived] name with a boundary condition is stored)"
                );
                return Err(Error::Program(message));
            }
        }
        Ok(Demand(needed.into_iter().sorted_unstable_by_key(|value| (value.id, value.offset)).collect()))
    }

    /// The nodes that are needed, operands first.
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = Id> + '_ {
        self.0.chunk_by(|one, other| one.id == other.id).map(|same| same[0].id)
    }

    /// The box around the offsets at which a node is needed.
    pub fn extent(&self, id: Id) -> Region {
        let same = &self.0[self.0.partition_point(|value| value.id < id)..];
        let points = same.iter().take_while(|value| value.id == id).map(|value| Region::point(value.offset));
        points.reduce(|hull, point| hull.hull(&point)).expect("a node that is listed is needed somewhere")
    }

    /// Each read of a field, with its offset.
    pub fn reads<'a>(&'a self, graph: &'a Graph) -> impl Iterator<Item = (&'a Access, Index)> {
        self.0.iter().filter_map(|value| match &graph[value.id].source {
            Source::Read(access) => Some((access, value.offset)),
            _ => None,
        })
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
            Source::Gather(field, _) => Some((field.clone(), field.points())),
            _ => None,
        }));
    }
    Ok(reads)
}
