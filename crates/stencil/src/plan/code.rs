//! Straight-line code: the graph, unrolled over the offsets at which its nodes are needed.

use rollwave_expr::graph::{Access, Graph, Source, Value};
use rollwave_expr::{Field, Op, Type, with_stack};
use rollwave_grid::{Axes, Axis, Index, Region};
use rustc_hash::FxHashMap;

use super::{Stage, branches, needs};
use crate::Storage;

/// Steps in order. Each refers to earlier ones by their number.
pub type Code = Vec<Step>;

/// One value of some [`Code`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    /// How it is made.
    pub instruction: Instruction,
    /// Its type.
    pub ty: Type,
    /// The earlier steps that it takes.
    pub operands: Vec<usize>,
}

/// How a [`Step`] is made.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Instruction {
    /// These bits. Only in a kernel's uniform code.
    Constant(u64),
    /// The scalar in this slot. Only in a kernel's uniform code.
    Scalar(usize),
    /// This step of the kernel's uniform code.
    Uniform(usize),
    /// A point of a field.
    Load {
        /// The kernel's number for the field's buffer.
        buffer: usize,
        /// The way to the point.
        access: Access,
        /// From the current point.
        offset: Index,
    },
    /// A value that an earlier stage shares.
    Shared {
        /// Counted over the outputs of all the kernel's stages.
        number: usize,
        /// From the current point.
        offset: Index,
    },
    /// In the code of a [`Wall`](super::Wall): its own value, at this index along its axis.
    Beside(i64),
    /// The point of this buffer's field that the operands give, one for each axis that it spans.
    Gather(usize),
    /// An operation on the operands.
    Apply(Op),
}

/// The number of the buffer that holds one of a kernel's `fields`.
pub(super) fn buffer_among(fields: &[Field], field: &Field) -> usize {
    fields.iter().position(|listed| listed == field).expect("the draft lists every field")
}

/// Writes the code of one kernel.
pub(super) struct Writer<'a> {
    graph: &'a Graph,
    storage: &'a Storage,
    fields: &'a [Field],
    /// The axes along which values are shared.
    sweep: Axes,
    /// The number of each shared value, and the offset along those axes at which its stage evaluates it.
    pub shared: FxHashMap<Value, (usize, Index)>,
    /// The level whose wall is being written.
    pub walled: Option<&'a Field>,
    pub uniforms: Part,
    stage: Part,
}

#[derive(Default)]
pub(super) struct Part {
    pub code: Code,
    done: FxHashMap<Value, usize>,
}

impl<'a> Writer<'a> {
    pub fn new(graph: &'a Graph, storage: &'a Storage, fields: &'a [Field], sweep: Axes) -> Writer<'a> {
        Writer {
            graph,
            storage,
            fields,
            sweep,
            shared: FxHashMap::default(),
            walled: None,
            uniforms: Part::default(),
            stage: Part::default(),
        }
    }

    pub fn buffer(&self, field: &Field) -> usize {
        buffer_among(self.fields, field)
    }

    /// The step that holds `value`, in the uniform code or in the current stage's.
    pub fn step(&mut self, value: Value, uniform: bool) -> usize {
        if let Some(&known) = self.part(uniform).done.get(&value) {
            return known;
        }
        let (graph, mut operands) = (self.graph, Vec::new());
        let (node, (itself, along)) = (&graph[value.id], needs::split(value, self.sweep));
        // In one dimension a wall's row is one point, and still its level is at hand only in the stage.
        let reads_level = || self.walled.is_some_and(|level| graph.fields([value]).any(|field| field == level));
        let instruction = if node.axes.is_empty() && !uniform && !reads_level() {
            Instruction::Uniform(self.step(value, true))
        } else if let Some(&(number, anchor)) = self.shared.get(&itself) {
            Instruction::Shared { number, offset: Axis::ALL.map(|axis| along[axis] - anchor[axis]) }
        } else {
            // Loads go last, next to their use, which keeps fewer values in registers.
            for operand in graph.operands(value).filter(|operand| !graph[operand.id].operands.is_empty()) {
                with_stack(|| self.step(operand, uniform));
            }
            operands.extend(graph.operands(value).map(|operand| self.step(operand, uniform)));
            match &node.source {
                Source::Constant(bits) => Instruction::Constant(*bits),
                Source::Read(access) if access.field.is_scalar() => {
                    Instruction::Scalar(self.storage.slot(&access.field))
                }
                Source::Read(access) if self.walled == Some(&access.field) => {
                    Instruction::Beside(access.pins.into_iter().flatten().sum())
                }
                Source::Read(access) => Instruction::Load {
                    buffer: self.buffer(&access.field),
                    access: access.clone(),
                    offset: value.offset,
                },
                Source::Gather(field, _) => Instruction::Gather(self.buffer(field)),
                Source::Apply(op) => Instruction::Apply(*op),
            }
        };
        let part = self.part(uniform);
        part.code.push(Step { instruction, ty: node.ty, operands });
        part.done.insert(value, part.code.len() - 1);
        part.code.len() - 1
    }

    /// A new stage that gives `values`.
    pub fn stage(&mut self, values: &[Value], extent: Region, domain: Region) -> Stage {
        let outputs = values.iter().map(|&value| self.step(value, false)).collect();
        let code = std::mem::take(&mut self.stage).code;
        let mut stage = Stage { code, outputs, extent, domain, branches: Vec::new() };
        branches::gather(&mut stage);
        stage
    }

    fn part(&mut self, uniform: bool) -> &mut Part {
        if uniform { &mut self.uniforms } else { &mut self.stage }
    }
}
