//! One launch: a pipeline of stages over a region.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use rollwave_expr::graph::Access;
use rollwave_expr::{Field, Fold, Type};
use rollwave_grid::{Axes, Axis, Index, Region, Side};
use rollwave_poisson::Problem;

use super::{Branch, Code, Instruction, Step};
use crate::{Purpose, Turns};

/// What one launch computes. It may be run over any part of its region, in any order.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// Why it is there.
    pub purpose: Purpose,
    /// The fields that have new values after it, and after the trades of buffers that follow it.
    pub updates: Vec<Field>,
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
    /// The ghosts that it fills for itself.
    pub fill: Option<Fill>,
    /// The number of updates that it does in one pass.
    pub levels: usize,
    /// The boundary conditions of the shared values, from x to z. Only a pass has any.
    pub walls: Vec<Wall>,
    /// If it is one of the sweeps that an update is cut into, the only axes along which it shares values.
    pub sweep: Option<Axes>,
    /// If it is a loop, that. It then has three stages: the first values, a turn, and the results. The variables are the
    /// first one's outputs.
    pub turns: Option<Arc<Turns>>,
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
    /// The points at which it may be computed. That is all those that are needed, but for the ones beyond a wall.
    pub domain: Region,
    /// The parts of the code that may be skipped, in order.
    pub branches: Vec<Branch>,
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
    /// Each output is summed along an axis, into a field that spans the others.
    Sums {
        /// That axis.
        along: Axis,
        /// One for each output.
        targets: Vec<Target>,
        /// A buffer of `F64`, with room for each output at whole pieces of the targets' rows.
        scratch: usize,
    },
    /// There is no stage. The first buffer holds a source, which the solution replaces. Any seams come next, and then
    /// the backend's own.
    Solve(Arc<Problem>),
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

/// The boundary condition of a shared value on one side.
#[derive(Clone, Debug)]
pub struct Wall {
    /// The shared value.
    pub number: usize,
    /// The side.
    pub side: Side,
    /// The code for one row across the side. Its domain is the rows that have ghosts.
    pub stage: Stage,
    /// The ghosts that its outputs are, by their index along the side's axis.
    pub ghosts: Range<i64>,
}

impl Wall {
    /// The points from the side to the farthest one that the ghosts are made from.
    pub fn inside(&self) -> Range<i64> {
        let read = self
            .stage
            .code
            .iter()
            .filter_map(|step| if let Instruction::Beside(index) = step.instruction { Some(index) } else { None });
        match self.side.is_min() {
            true => self.ghosts.end..read.fold(self.ghosts.end, i64::max) + 1,
            false => read.fold(self.ghosts.start - 1, i64::min)..self.ghosts.start,
        }
    }
}

/// A fill of ghosts across x, which a kernel does for the rows that it reads. Nothing else reads those ghosts, so they
/// need not be stored.
#[derive(Clone, Debug)]
pub struct Fill {
    /// The code for one row. Its extent is the offsets from a point at which rows need their ghosts, and its domain
    /// is the rows that have any.
    pub stage: Stage,
    /// The ghost that each output is.
    pub targets: Vec<Target>,
}

pub(super) fn pieces(region: &Region) -> usize {
    region.tile_count([Fold::PIECE, 1, 1])
}

impl Stage {
    /// The types of its results.
    pub fn output_types(&self) -> impl Iterator<Item = Type> + '_ {
        self.outputs.iter().map(|&step| self.code[step].ty)
    }

    /// Each load from a field: its buffer, its access and its offset.
    pub fn loads(&self) -> impl Iterator<Item = (usize, &Access, Index)> {
        self.code.iter().filter_map(|step| match &step.instruction {
            Instruction::Load { buffer, access, offset } => Some((*buffer, access, *offset)),
            _ => None,
        })
    }

    /// The stage that gives these steps as its outputs, and computes nothing else.
    pub fn giving(&self, outputs: &[usize]) -> Stage {
        let mut needed = BTreeSet::from_iter(outputs.iter().copied());
        for (number, step) in self.code.iter().enumerate().rev() {
            if needed.contains(&number) {
                needed.extend(&step.operands);
            }
        }
        let kept = Vec::from_iter(needed);
        let renumbered =
            |steps: &[usize]| steps.iter().map(|step| kept.partition_point(|earlier| earlier < step)).collect();
        let code = kept
            .iter()
            .map(|&step| Step { operands: renumbered(&self.code[step].operands), ..self.code[step].clone() });
        Stage { code: code.collect(), outputs: renumbered(outputs), branches: Vec::new(), ..*self }
    }

    /// The steps that are in no branch.
    pub fn usual_steps(&self) -> impl Iterator<Item = &Step> {
        let is_usual = |number: &usize| self.branches.iter().all(|branch| !branch.steps.contains(number));
        (0..self.code.len()).filter(is_usual).map(|number| &self.code[number])
    }

    /// The operations for one point, less the rare ones.
    pub fn operations(&self) -> usize {
        self.usual_steps().filter(|step| matches!(step.instruction, Instruction::Apply(_))).count()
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

    /// The number of the buffer that holds one of its fields.
    pub fn buffer(&self, field: &Field) -> usize {
        super::code::buffer_among(&self.fields, field)
    }

    /// Each read of a shared value: the stage that reads, the value's number, and the offset.
    pub fn shared_reads(&self) -> impl Iterator<Item = (usize, usize, Index)> {
        self.stages.iter().enumerate().flat_map(|(reader, stage)| {
            stage.code.iter().filter_map(move |step| match step.instruction {
                Instruction::Shared { number, offset } => Some((reader, number, offset)),
                _ => None,
            })
        })
    }

    /// How many planes ahead of the result each stage must work, when all roll `along` an axis together. A read at an
    /// offset needs its plane to have been made `delay` steps before.
    pub fn leads(&self, along: Axis, delay: impl Fn(Index) -> i64) -> Vec<i64> {
        let (makers, mut leads) = (self.shared().map(|(stage, _)| stage).collect_vec(), vec![None; self.stages.len()]);
        for (reader, number, offset) in self.shared_reads().collect_vec().into_iter().rev() {
            let (mut ahead, first) = (offset[along] + delay(offset), self.stages[reader].domain.start[along]);
            // The ghosts before the first plane have to wait for the planes that they are made from.
            let low_wall = self.walls.iter().find(|wall| wall.number == number && wall.side == along.sides()[0]);
            if let Some(wall) = low_wall.filter(|_| first + offset[along] < 0) {
                ahead = ahead.max(wall.inside().end - 1 - first);
            }
            leads[makers[number]] = leads[makers[number]].max(Some(leads[reader].unwrap_or(0) + ahead));
        }
        leads.into_iter().map(|lead| lead.unwrap_or(0)).collect()
    }

    /// The least length of a tile along `axis` that is at least `length`, and leaves no tile at a wall thinner than
    /// what the ghosts are made from. It goes up by `unit`.
    pub fn thick_enough(&self, axis: Axis, length: usize, unit: usize) -> usize {
        let across = self.walls.iter().filter(|wall| wall.side.axis() == axis);
        let (needed, size) = (across.map(|wall| wall.inside().count()).max().unwrap_or(1), self.region.size()[axis]);
        (length..)
            .step_by(unit)
            .find(|&length| length >= size || (length >= needed && (size - 1) % length + 1 >= needed))
            .unwrap_or(size)
    }

    /// The axes along which its targets move.
    pub fn axes(&self) -> Axes {
        let Sink::Fields { targets, .. } = &self.sink else { return Axes::NONE };
        targets.iter().fold(Axes::NONE, |axes, target| axes | target.access.axes())
    }

    /// Each load from a field: its stage, its buffer, its access and its offset.
    pub fn loads(&self) -> impl Iterator<Item = (usize, usize, &Access, Index)> {
        let stages = self.stages.iter().enumerate();
        stages.flat_map(|(number, stage)| {
            stage.loads().map(move |(buffer, access, offset)| (number, buffer, access, offset))
        })
    }

    /// The offsets from a point of the region at which anything is loaded or computed.
    pub fn reach(&self) -> Region {
        let loads = self.loads().map(|(stage, .., offset)| self.stages[stage].extent.shifted(offset));
        loads
            .chain(self.stages.iter().map(|stage| stage.extent))
            .fold(Region::ORIGIN, |hull, extent| hull.hull(&extent))
    }

    /// The steps of all stages for one point.
    pub fn steps(&self) -> usize {
        self.stages.iter().map(|stage| stage.code.len()).sum()
    }

    /// The bytes that it must load and that it must store for each point, of the fields that span its axes.
    pub fn traffic(&self) -> [usize; 2] {
        let loaded = self.stages.iter().flat_map(|stage| &stage.code).filter_map(|step| match &step.instruction {
            Instruction::Load { buffer, access, .. }
                if access.axes().iter().count() >= self.region.size().iter().filter(|&&size| size > 1).count() =>
            {
                Some((*buffer, step.ty.bytes()))
            }
            _ => None,
        });
        let stored = self.stages.last().filter(|_| matches!(self.sink, Sink::Fields { .. }));
        let stored = stored.into_iter().flat_map(Stage::output_types).map(Type::bytes);
        [loaded.unique().map(|(_, bytes)| bytes).sum(), stored.sum()]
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
            Sink::Sums { along, targets, .. } => write!(f, "sum {} values of {points} along {along}", targets.len())?,
            Sink::Solve(problem) => return write!(f, "{} {} at {points}: {problem}", self.purpose, self.fields[0]),
            Sink::Fields { .. } => {
                let names = self.updates.iter().join(", ");
                write!(f, "{} {names} at {points}", self.purpose)?;
                if self.levels > 1 {
                    write!(f, ", {} times in one pass", self.levels)?;
                }
                if let Some(axes) = self.sweep {
                    write!(f, ", by the fluxes along {}", axes.iter().join(" and "))?;
                }
                f.write_str(if self.fill.is_some() { ", filling the x ghosts on the way" } else { "" })?;
            }
        }
        let runs = self.stages.iter().map(Stage::operations).dedup_with_count();
        let mut terms =
            runs.map(|(count, each)| if count > 1 { format!("{count} x {each}") } else { each.to_string() });
        write!(f, "; {} operations a point", terms.join(" + "))?;
        match self.shared().count() {
            0 => Ok(()),
            count => write!(f, ", sharing {count} values"),
        }
    }
}
