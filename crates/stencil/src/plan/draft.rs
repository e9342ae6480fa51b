//! A kernel whose stages are still to be chosen, by a backend that knows how many it has room for.

use itertools::Itertools;
use rollwave_expr::graph::{Graph, Id, Value};
use rollwave_expr::{Field, OnGrid, Type};
use rollwave_grid::{Axes, Axis, Grid, Region};

use super::code::Writer;
use super::kernel::pieces;
use super::{Fill, Kernel, Sink, Stage, Target, stages};
use crate::{Demand, Error, Operation, Purpose, Result, Storage, Store, Work};

/// A kernel whose stages are not chosen yet.
pub struct Draft<'a> {
    graph: &'a Graph,
    operation: &'a Operation,
    fill: Option<&'a Operation>,
    updates: Vec<Field>,
    storage: &'a Storage,
    region: Region,
    fields: Vec<Field>,
    demand: Demand,
    candidates: Vec<Id>,
}

impl<'a> Draft<'a> {
    /// The stores of `operation` must all have one region, and so must those of `fill`. `swaps` follow the kernel.
    pub(super) fn new(
        graph: &'a Graph,
        operation: &'a Operation,
        fill: Option<&'a Operation>,
        swaps: &[(Field, Field)],
        storage: &'a mut Storage,
    ) -> Result<Draft<'a>> {
        let all = || [operation].into_iter().chain(fill);
        let read = graph.fields(all().flat_map(Operation::values).chain([operation.guard]));
        let traded =
            |target: &Field| swaps.iter().find(|(_, spare)| spare == target).map_or(target, |(field, _)| field).clone();
        let updates = operation.stores().iter().map(|store| traded(&store.target.field)).unique().collect();
        let mut fields = read
            .chain(all().flat_map(Operation::targets))
            .filter(|field| !field.is_scalar())
            .unique()
            .cloned()
            .collect_vec();
        let demand = Demand::of(graph, operation.values())?;
        let (region, candidates) = match &operation.work {
            Work::Store { stores, .. } if operation.purpose == Purpose::Update => {
                let axes = stores.iter().fold(Axes::NONE, |axes, store| axes | store.target.axes());
                (stores[0].region, stages::candidates(graph, &demand, axes))
            }
            Work::Store { stores, .. } => (stores[0].region, Vec::new()),
            Work::Reduce { region, terms } => {
                let length = pieces(region).saturating_mul(2 * terms.len());
                let too_long = |_| Error::Program(format!("a reduction over {} points is too large", region.len()));
                let scratch =
                    Grid::uniform([length], [0.0..1.0]).map_err(too_long)?.field("(pieces)").with_type(Type::F64);
                storage.reserve(&scratch, scratch.points())?;
                fields.push(scratch);
                (*region, Vec::new())
            }
        };
        Ok(Draft { graph, operation, fill, updates, storage, region, fields, demand, candidates })
    }

    pub(super) fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// Whether the kernel is to do a [`Fill`] too. A backend may decline such a draft, and then gets the two apart.
    pub fn has_fill(&self) -> bool {
        self.fill.is_some()
    }

    /// The number of values that are worth sharing between points.
    pub fn worth_sharing(&self) -> usize {
        self.candidates.len()
    }

    /// The kernel that shares the best `count` of those.
    pub fn sharing(&self, count: usize) -> Kernel {
        let mut writer = Writer::new(self.graph, self.storage, &self.fields);
        let guard = writer.step(self.operation.guard, true);
        let stage = |writer: &mut Writer, values: &[Value], extent: Region| {
            let outputs = values.iter().map(|&value| writer.step(value, false)).collect();
            Stage { code: std::mem::take(&mut writer.stage).code, outputs, extent }
        };

        let mut stages = Vec::new();
        for group in stages::group(self.graph, &self.demand, &self.candidates[..count.min(self.candidates.len())]) {
            stages.push(stage(&mut writer, &group.values, group.extent));
            for value in group.values {
                writer.shared.insert(value.id, (writer.shared.len(), value.offset));
            }
        }
        let slot = |scalar: &Field| self.storage.slot(scalar);
        let sink = match &self.operation.work {
            Work::Store { stores, .. } if stores[0].target.field.is_scalar() => Sink::Scalars(
                stores.iter().map(|store| (writer.step(store.value, true), slot(&store.target.field))).collect(),
            ),
            Work::Store { stores, watch } => {
                Sink::Fields { targets: targets(stores, &writer), watch: watch.as_ref().map(slot) }
            }
            Work::Reduce { terms, .. } => {
                let results = terms.iter().map(|term| (term.fold, slot(&term.result))).collect();
                Sink::Folds { results, scratch: self.fields.len() - 1 }
            }
        };
        if !matches!(sink, Sink::Scalars(_)) {
            stages.push(stage(&mut writer, &self.operation.values(), Region::ORIGIN));
        }
        writer.shared.clear();
        let fill = self.fill.map(|fill| Fill {
            stage: stage(&mut writer, &fill.values(), self.reading_ghosts(&stages)),
            targets: targets(fill.stores(), &writer),
            rows: fill.stores()[0].region,
        });
        let (purpose, updates, region, fields) =
            (self.operation.purpose, self.updates.clone(), self.region, self.fields.clone());
        Kernel { purpose, updates, region, fields, uniforms: writer.uniforms.code, guard, stages, sink, fill }
    }

    /// The offsets at which `stages` may read a ghost across x.
    fn reading_ghosts(&self, stages: &[Stage]) -> Region {
        let loads = stages
            .iter()
            .flat_map(|stage| stage.loads().map(|(_, access, offset)| (access, stage.extent.shifted(offset))));
        let beyond = loads.filter(|(access, offsets)| {
            let read = access.region(&self.region.grown(offsets));
            read.start[Axis::X] < 0 || read.end[Axis::X] > access.field.points().end[Axis::X]
        });
        beyond.fold(Region::ORIGIN, |hull, (_, offsets)| hull.hull(&offsets))
    }
}

fn targets(stores: &[Store], writer: &Writer) -> Vec<Target> {
    stores
        .iter()
        .map(|store| Target { buffer: writer.buffer(&store.target.field), access: store.target.clone() })
        .collect()
}
