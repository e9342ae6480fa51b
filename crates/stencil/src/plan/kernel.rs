//! One launch: a pipeline of stages over a region.

use std::fmt;

use itertools::Itertools;
use rollwave_expr::graph::{Access, Graph, Id, Value};
use rollwave_expr::{Field, Fold, OnGrid, Type};
use rollwave_grid::{Axes, Axis, Grid, Index, Region};

use super::code::Writer;
use super::{Code, Instruction, stages};
use crate::{Demand, Error, Operation, Purpose, Result, Storage, Work};

/// What one launch computes. It may be run over any part of its region, in any order.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// Why it is there.
    pub purpose: Purpose,
    /// The points.
    pub region: Region,
    /// The fields whose buffers it takes.
    pub fields: Vec<Field>,
    /// The values that are the same at every point.
    pub uniforms: Code,
    /// The step of the uniform code without which the launch does nothing. It needs only the steps before it.
    pub guard: usize,
    /// Each but the last shares its outputs with the later ones. The last one's go to the sink.
    pub stages: Vec<Stage>,
    /// Where the results go.
    pub sink: Sink,
}

/// Code that runs once for each point of a box.
#[derive(Clone, Debug)]
pub struct Stage {
    /// The code.
    pub code: Code,
    /// The steps that are its results.
    pub outputs: Vec<usize>,
    /// The offsets, from a point of the region, at which its results are needed.
    pub extent: Region,
}

/// Where a [`Kernel`]'s results go.
#[derive(Clone, Debug)]
pub enum Sink {
    /// Each output goes to a field.
    Fields {
        /// One for each output.
        targets: Vec<Target>,
        /// The slot of the scalar that is set to 1 if an output is not finite.
        watch: Option<usize>,
    },
    /// Each output is folded into a scalar.
    Folds {
        /// For each output, its fold and its scalar's slot.
        results: Vec<(Fold, usize)>,
        /// A buffer of `F64`, with room for twice the number of pieces for each output.
        scratch: usize,
    },
    /// There is no stage. Each of these steps of the uniform code goes to the scalar in that slot.
    Scalars(Vec<(usize, usize)>),
}

/// The point that an output is stored to.
#[derive(Clone, Debug)]
pub struct Target {
    /// The kernel's number for the field's buffer.
    pub buffer: usize,
    /// The way to the point.
    pub access: Access,
}

/// A kernel whose stages are not chosen yet.
pub struct Draft<'a> {
    graph: &'a Graph,
    operation: &'a Operation,
    storage: &'a Storage,
    region: Region,
    fields: Vec<Field>,
    demand: Demand,
    candidates: Vec<Id>,
}

impl<'a> Draft<'a> {
    /// The stores of `operation` must all have one region.
    pub(super) fn new(graph: &'a Graph, operation: &'a Operation, storage: &'a mut Storage) -> Result<Draft<'a>> {
        let read = graph.fields(operation.values().into_iter().chain([operation.guard]));
        let mut fields =
            read.chain(operation.targets()).filter(|field| !field.is_scalar()).unique().cloned().collect_vec();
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
        Ok(Draft { graph, operation, storage, region, fields, demand, candidates })
    }

    pub(super) fn fields(&self) -> &[Field] {
        &self.fields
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
                let target = |access: &Access| Target { buffer: writer.buffer(&access.field), access: access.clone() };
                Sink::Fields {
                    targets: stores.iter().map(|store| target(&store.target)).collect(),
                    watch: watch.as_ref().map(slot),
                }
            }
            Work::Reduce { terms, .. } => {
                let results = terms.iter().map(|term| (term.fold, slot(&term.result))).collect();
                Sink::Folds { results, scratch: self.fields.len() - 1 }
            }
        };
        if !matches!(sink, Sink::Scalars(_)) {
            stages.push(stage(&mut writer, &self.operation.values(), Region::ORIGIN));
        }
        let (purpose, region, fields) = (self.operation.purpose, self.region, self.fields.clone());
        Kernel { purpose, region, fields, uniforms: writer.uniforms.code, guard, stages, sink }
    }
}

fn pieces(region: &Region) -> usize {
    region.tile_count([Fold::PIECE, 1, 1])
}

impl Stage {
    /// The types of its results.
    pub fn output_types(&self) -> impl Iterator<Item = Type> + '_ {
        self.outputs.iter().map(|&step| self.code[step].ty)
    }

    /// The operations for one point.
    pub fn operations(&self) -> usize {
        self.code.iter().filter(|step| matches!(step.instruction, Instruction::Apply(_))).count()
    }
}

impl Kernel {
    /// The number of pieces in which a reduction over the region is folded.
    pub fn pieces(&self) -> usize {
        pieces(&self.region)
    }

    /// For each shared value, the stage that makes it and its type.
    pub fn shared(&self) -> impl Iterator<Item = (usize, Type)> + '_ {
        let sharing = self.stages.iter().enumerate().take(self.stages.len().saturating_sub(1));
        sharing.flat_map(|(number, stage)| stage.output_types().map(move |ty| (number, ty)))
    }

    /// The axes along which its targets move.
    pub fn axes(&self) -> Axes {
        let Sink::Fields { targets, .. } = &self.sink else { return Axes::NONE };
        targets.iter().fold(Axes::NONE, |axes, target| axes | target.access.axes())
    }

    /// Each load from a field: its stage, its buffer, its access and its offset.
    pub fn loads(&self) -> impl Iterator<Item = (usize, usize, &Access, Index)> {
        self.stages.iter().enumerate().flat_map(|(number, stage)| {
            stage.code.iter().filter_map(move |step| match &step.instruction {
                Instruction::Load { buffer, access, offset } => Some((number, *buffer, access, *offset)),
                _ => None,
            })
        })
    }

    /// The offsets from a point of the region at which anything is loaded or computed.
    pub fn reach(&self) -> Region {
        let loads = self.loads().map(|(stage, .., offset)| self.stages[stage].extent.shifted(offset));
        loads
            .chain(self.stages.iter().map(|stage| stage.extent))
            .fold(Region::ORIGIN, |hull, extent| hull.hull(&extent))
    }

    /// Whether it is an update that reads its neighbours, so that a tile strategy can make a difference.
    pub fn is_stencil(&self) -> bool {
        let spans_a_field = self.fields.iter().any(|field| field.grid().is_some_and(|grid| grid.span() == self.axes()));
        self.purpose == Purpose::Update && spans_a_field && self.reach() != Region::ORIGIN
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let points = Axis::ALL.map(|axis| self.region.size()[axis]).into_iter().filter(|&size| size > 1).join(" x ");
        let points = if points.is_empty() { "1 point".to_owned() } else { format!("{points} points") };
        match &self.sink {
            Sink::Scalars(stores) => return write!(f, "update {} scalars", stores.len()),
            Sink::Folds { results, .. } => write!(f, "reduce {points} to {} scalars", results.len())?,
            Sink::Fields { targets, .. } => {
                let names = targets.iter().map(|target| &target.access.field).unique().join(", ");
                write!(f, "{} {names} at {points}", self.purpose)?;
            }
        }
        write!(f, "; {} operations a point", self.stages.iter().map(Stage::operations).join(" + "))?;
        match self.shared().count() {
            0 => Ok(()),
            count => write!(f, ", sharing {count} values"),
        }
    }
}
