//! A kernel whose stages are still to be chosen, by a backend that knows how many it has room for.

use itertools::Itertools;
use rollwave_expr::graph::{Access, Graph, Value};
use rollwave_expr::{Field, Fold, Precision, Type};
use rollwave_grid::{Axes, Axis, Region, Side};
use rustc_hash::FxHashMap;

use super::code::Writer;
use super::kernel::pieces;
use super::needs::{self, Need, Needs};
use super::{Fill, Kernel, Sink, Stage, Target, Wall, stages};
use crate::{Operation, Purpose, Result, Storage, Store, Turns, Work};

/// The operations that make up one kernel. The stores of each have one region.
#[derive(Clone, Copy)]
pub(super) struct Parts<'a> {
    /// Each but the last is a level, which stores to fields that exist only within the kernel.
    pub operations: &'a [Operation],
    /// For each of those, the offsets at which it is needed.
    pub extents: &'a [Region],
    pub walls: (&'a [Operation], &'a [Side]),
    pub fill: Option<&'a Operation>,
    /// The trades that follow the kernel.
    pub swaps: &'a [(Field, Field)],
    pub sweep: Option<Axes>,
    /// The backend's own fields for a solve.
    pub workspace: &'a [Field],
}

impl<'a> Parts<'a> {
    pub fn of(operation: &'a Operation, swaps: &'a [(Field, Field)]) -> Parts<'a> {
        Parts {
            operations: std::slice::from_ref(operation),
            extents: &[Region::ORIGIN],
            walls: (&[], &[]),
            fill: None,
            swaps,
            sweep: None,
            workspace: &[],
        }
    }

    fn sharing_axes(&self) -> Axes {
        self.sweep.unwrap_or(Axes::ALL)
    }

    fn last(&self) -> &'a Operation {
        &self.operations[self.operations.len() - 1]
    }
}

/// A kernel whose stages are not chosen yet.
pub struct Draft<'a> {
    graph: &'a Graph,
    parts: Parts<'a>,
    storage: &'a Storage,
    region: Region,
    fields: Vec<Field>,
    /// What each operation needs, and which of that is worth sharing.
    needs: Vec<(Needs, Vec<usize>)>,
}

impl<'a> Draft<'a> {
    pub(super) fn new(graph: &'a Graph, parts: Parts<'a>, storage: &'a mut Storage) -> Result<Draft<'a>> {
        let (last, levels) = (parts.last(), &parts.operations[..parts.operations.len() - 1]);
        let all = || parts.operations.iter().chain(parts.walls.0).chain(parts.fill);
        let used = graph
            .fields(all().flat_map(Operation::values).chain([last.guard]))
            .chain(all().flat_map(Operation::targets));
        let variables = if let Work::Loop(turns) = &last.work { &turns.variables[..] } else { &[] };
        let is_stored = |field: &&Field| {
            !field.is_scalar()
                && !variables.contains(field)
                && !levels.iter().any(|level| level.targets().contains(field))
        };
        let mut fields = used.filter(is_stored).chain(parts.workspace).unique().cloned().collect_vec();

        let needs = |operation: &Operation| {
            let needs = Needs::new(graph, &operation.values(), parts.sharing_axes());
            let candidates = if operation.purpose == Purpose::Update {
                stages::candidates(graph, &needs, axes_of(operation))
            } else {
                Vec::new()
            };
            (needs, candidates)
        };
        let (needs, region) = (parts.operations.iter().map(needs).collect(), last.values_over()[0].1);
        if let Work::Reduce { terms, along, .. } = &last.work {
            let kept = |along: Axis| region.with(along, 0..1);
            let each = along
                .map(kept)
                .map_or(2 * pieces(&region), |kept| pieces(&kept) * kept.size()[Axis::X].min(Fold::PIECE));
            fields.push(storage.scratch(
                "(pieces)",
                [each.saturating_mul(terms.len()), 1, 1],
                Axis::X.into(),
                Type::F64,
            )?);
        }
        Ok(Draft { graph, parts, storage, region, fields, needs })
    }

    pub(super) fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// The precision that `Real` stands for.
    pub fn precision(&self) -> Precision {
        self.storage.precision()
    }

    /// Whether each row starts at a multiple of [`ALIGNMENT`](rollwave_grid::ALIGNMENT) elements.
    pub fn is_aligned(&self) -> bool {
        self.storage.is_padded()
    }

    /// Whether the kernel is a pass of the `Temporal` strategy.
    pub fn is_pass(&self) -> bool {
        self.parts.operations.len() > 1
    }

    /// Whether the kernel has a [`Fill`] or is a pass. A backend may decline such a draft, and then gets its parts.
    pub fn is_optional(&self) -> bool {
        self.parts.fill.is_some() || self.is_pass()
    }

    /// The axes along which its targets move.
    pub fn axes(&self) -> Axes {
        axes_of(self.parts.last())
    }

    /// The number of values in an update that are worth sharing between points.
    pub fn worth_sharing(&self) -> usize {
        self.needs.iter().map(|(_, candidates)| candidates.len()).max().unwrap_or(0)
    }

    /// Whether any of those reads its neighbours along more than one axis, as a viscous flux does.
    pub fn has_crossed_stencils(&self) -> bool {
        let mut shared =
            self.needs.iter().flat_map(|(needs, candidates)| candidates.iter().map(|&it| &needs.items[it]));
        shared.any(|need| need.width().iter().filter(|&&points| points > 1).count() > 1)
    }

    /// The kernel that shares the best `count` of those.
    pub fn sharing(&self, count: usize) -> Kernel {
        let (last, mut writer) =
            (self.parts.last(), Writer::new(self.graph, self.storage, &self.fields, self.parts.sharing_axes()));
        let guard = writer.step(last.guard, true);
        let turns = if let Work::Loop(turns) = &last.work { Some(turns.clone()) } else { None };
        let (stages, levels) = match &turns {
            Some(turns) => (self.stages_of_loop(turns, &mut writer), FxHashMap::default()),
            None => self.stages(count, &mut writer),
        };
        writer.shared.clear();

        let slot = |scalar: &Field| self.storage.slot(scalar);
        let sink = match &last.work {
            Work::Store { stores, .. } if stages.is_empty() => Sink::Scalars(
                stores.iter().map(|store| (writer.step(store.value, true), slot(&store.target.field))).collect(),
            ),
            Work::Store { stores, watch } => {
                Sink::Fields { targets: targets(stores, &writer), watch: watch.as_ref().map(slot) }
            }
            Work::Solve { problem, .. } => Sink::Solve(problem.clone()),
            Work::Loop(turns) => Sink::Fields { targets: targets(&turns.results, &writer), watch: None },
            Work::Trade(_) => unreachable!("a trade is no kernel"),
            Work::Reduce { terms, along: Some(along), .. } => {
                let target = |result: &Field| Target { buffer: writer.buffer(result), access: Access::here(result) };
                let targets = terms.iter().map(|term| target(&term.result)).collect();
                Sink::Sums { along: *along, targets, scratch: self.fields.len() - 1 }
            }
            Work::Reduce { terms, .. } => {
                let results = terms.iter().map(|term| (term.fold, slot(&term.result))).collect();
                Sink::Folds { results, scratch: self.fields.len() - 1 }
            }
        };
        let fill = self.parts.fill.map(|fill| Fill {
            stage: writer.stage(&fill.values(), self.reading_ghosts(&stages), fill.stores()[0].region),
            targets: targets(fill.stores(), &writer),
        });
        let wall = |(operation, &side): (&'a Operation, &Side)| {
            let Store { target, region, .. } = &operation.stores()[0];
            let first = target.index([0; 3])[side.axis()];
            writer.walled = Some(&target.field);
            let stage = writer.stage(&operation.values(), Region::ORIGIN, *region);
            Wall { number: levels[&target.field], side, ghosts: first..first + stage.outputs.len() as i64, stage }
        };
        let walls = self.parts.walls.0.iter().zip(self.parts.walls.1).map(wall).collect();

        let traded = |target: &'a Field| {
            self.parts.swaps.iter().find(|(_, spare)| spare == target).map_or(target, |(field, _)| field)
        };
        let computes =
            |operation: &&Operation| operation.values().iter().any(|value| !self.graph[value.id].operands.is_empty());
        Kernel {
            purpose: last.purpose,
            updates: last.targets().into_iter().filter(|it| !it.is_scalar()).map(traded).unique().cloned().collect(),
            region: self.region,
            fields: self.fields.clone(),
            uniforms: writer.uniforms.code,
            guard,
            stages,
            sink,
            fill,
            levels: self.parts.operations.iter().filter(computes).count().max(1),
            walls,
            sweep: self.parts.sweep,
            turns,
        }
    }

    fn stages_of_loop(&self, turns: &Turns, writer: &mut Writer) -> Vec<Stage> {
        let number = |value: Value| turns.variables.iter().position(|it| Some(it) == self.graph[value.id].field());
        let reads = self.needs[0].0.items.iter().filter_map(|need| Some((need.value, (number(need.value)?, [0; 3]))));
        writer.shared = reads.collect();
        let results = Vec::from_iter(turns.results.iter().map(|result| result.value));
        [&turns.first, &turns.turn, &results].map(|values| writer.stage(values, Region::ORIGIN, turns.region)).into()
    }

    /// The stages, and the number of the shared value that each level's field is.
    fn stages(&self, count: usize, writer: &mut Writer) -> (Vec<Stage>, FxHashMap<&'a Field, usize>) {
        let (mut stages, mut levels, mut shared) = (Vec::<Stage>::new(), FxHashMap::default(), 0..);
        for ((operation, extent), (needs, candidates)) in
            self.parts.operations.iter().zip(self.parts.extents).zip(&self.needs)
        {
            let is_scalar = operation.stores().first().is_some_and(|store| store.target.field.is_scalar());
            if is_scalar || operation.purpose == Purpose::Solve {
                break;
            }
            let level_of = |&Need { value, .. }| Some((value, (*levels.get(self.graph[value.id].field()?)?, [0; 3])));
            writer.shared = needs.items.iter().filter_map(level_of).collect();
            let region = operation.values_over()[0].1;
            for group in stages::group(needs, &candidates[..count.min(candidates.len())]) {
                stages.push(writer.stage(&group.values, extent.grown(&group.extent), region.grown(&group.extent)));
                let placed = group.values.iter().map(|&value| needs::split(value, self.parts.sharing_axes()));
                writer
                    .shared
                    .extend(placed.zip(&mut shared).map(|((value, offset), number)| (value, (number, offset))));
            }
            stages.push(writer.stage(&operation.values(), *extent, region));
            levels.extend(operation.stores().iter().map(|store| &store.target.field).zip(&mut shared));
        }
        (stages, levels)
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

fn axes_of(operation: &Operation) -> Axes {
    operation.stores().iter().fold(Axes::NONE, |axes, store| axes | store.target.axes())
}

fn targets(stores: &[Store], writer: &Writer) -> Vec<Target> {
    stores
        .iter()
        .map(|store| Target { buffer: writer.buffer(&store.target.field), access: store.target.clone() })
        .collect()
}
