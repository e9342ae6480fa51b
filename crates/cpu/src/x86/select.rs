//! Choosing the instructions for a stage. Each value is made once, and has no register yet.
//!
//! All values have the same number of lanes, so where a stage has both, 32-bit values fill half a vector. A condition
//! is a vector whose lanes are all ones or all zeros.

mod arithmetic;

use iced_x86::Mnemonic::{self, *};
use indexmap::IndexSet;
use rollwave_expr::graph::Access;
use rollwave_expr::{Op, Type};
use rollwave_grid::{Axis, Index, Layout};
use rollwave_stencil::plan::{Branch, Instruction, Stage, Step, Target};
use rustc_hash::FxHashMap;

use self::arithmetic::fused;
use super::Vectors;
use super::prefetch::{self, Prefetch};
use crate::rows::{Destination, Mode, Splat, Stream};

/// A stage, as instructions.
pub struct Selection {
    pub lanes: usize,
    pub values: Vec<Value>,
    pub streams: IndexSet<Stream>,
    pub splats: IndexSet<Splat>,
    pub outputs: Vec<Output>,
    pub prefetches: Vec<Prefetch>,
    /// Numbered by values, not by steps.
    pub branches: Vec<Branch>,
    vectors: Vectors,
    /// The values since a branch last began or ended.
    known: FxHashMap<Value, usize>,
    /// For some 32-bit values, 64-bit ones that have them as their low halves. Those serve a product as they are.
    wider: FxHashMap<usize, usize>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Value {
    pub origin: Origin,
    pub operands: Vec<usize>,
    /// The bytes of one lane.
    pub size: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Origin {
    /// It is in memory, at this many points from the current one.
    Row {
        stream: usize,
        points: i64,
    },
    Splat(usize),
    /// One element of a stream, in all lanes.
    Broadcast {
        stream: usize,
    },
    /// Elements of a stream, by the signed indices in the first operand. The second is zero if those count up one by one.
    Gather {
        stream: usize,
    },
    Compute(Mnemonic, Option<u8>),
    /// The first operand is overwritten with the result.
    Overwrite(Mnemonic, Option<u8>),
    /// A multiply-add, in its 132, 213 and 231 forms.
    Fused([Mnemonic; 3]),
    Compare(Mnemonic, Option<u8>),
}

pub struct Output {
    pub value: usize,
    pub stream: usize,
    /// The tail mask of its size.
    pub mask: usize,
    /// If it is watched: zero where it is finite, and the same under the tail mask.
    pub alarm: Option<[usize; 2]>,
}

pub fn select(
    (stage, uniforms): (&Stage, &[Step]),
    destination: Destination,
    layouts: &[Layout],
    mode: Mode,
    vectors: Vectors,
) -> Selection {
    let bytes = if mode.single { 16 } else { vectors.bytes() };
    let (values, streams, splats, outputs, prefetches, branches, known, wider) = Default::default();
    let mut this = Selection {
        lanes: bytes / lane_bytes(stage, layouts),
        values,
        streams,
        splats,
        outputs,
        prefetches,
        branches,
        vectors,
        known,
        wider,
    };

    let (mut made, mut starts) = (Vec::<usize>::new(), Vec::new());
    for step in &stage.code {
        if stage.branches.iter().any(|Branch { steps, .. }| [steps.start, steps.end].contains(&starts.len())) {
            this.known.clear();
        }
        starts.push(this.values.len());
        let size = step.ty.bytes();
        let value = match &step.instruction {
            Instruction::Uniform(number) => match uniforms[*number].instruction {
                Instruction::Constant(bits) if step.ty == Type::U64 => this.constant(bits, size),
                _ => this.splat(Splat::Uniform(*number), size),
            },
            Instruction::Shared { number, offset } => {
                let stream = this.stream(Stream::Ring { number: *number, offset: [0, offset[1], offset[2]] });
                this.push(Origin::Row { stream, points: offset[0] }, [], size)
            }
            Instruction::Load { buffer, access, offset } => {
                let stream = this.stream(row_of(*buffer, &layouts[*buffer], access, *offset, size));
                let moves = access.axes().contains(Axis::X);
                this.push(
                    if moves { Origin::Row { stream, points: offset[0] } } else { Origin::Broadcast { stream } },
                    [],
                    size,
                )
            }
            Instruction::Beside(index) => {
                let Destination::Wall(wall) = destination else { unreachable!("only a wall has these") };
                let stream = this.stream(Stream::Beside { number: wall.number, axis: wall.side.axis(), index: *index });
                this.push(
                    if mode.single { Origin::Broadcast { stream } } else { Origin::Row { stream, points: 0 } },
                    [],
                    size,
                )
            }
            Instruction::Gather(buffer) => {
                this.gather(*buffer, &layouts[*buffer], step.operands.iter().map(|&at| made[at]), size)
            }
            Instruction::Apply(Op::MulAdd) => {
                let negated = |at: usize| stage.code[at].instruction == Instruction::Apply(Op::Neg);
                let [a, b, c] = [0, 1, 2].map(|operand| step.operands[operand]);
                let bare = [a, b, c].map(|at| made[if negated(at) { stage.code[at].operands[0] } else { at }]);
                this.push(Origin::Fused(fused(negated(a) != negated(b), negated(c), size)), bare, size)
            }
            Instruction::Apply(op) => {
                let operands: Vec<usize> = step.operands.iter().map(|&at| made[at]).collect();
                this.apply(*op, stage.code[step.operands[step.operands.len() - 1]].ty, &operands)
            }
            Instruction::Constant(_) | Instruction::Scalar(_) => unreachable!("only uniform code has these"),
        };
        made.push(value);
    }
    let renumbered = |Branch { condition, steps }: &Branch| Branch {
        condition: made[*condition],
        steps: starts[steps.start]..starts[steps.end],
    };
    this.branches = stage.branches.iter().map(renumbered).collect();

    if mode.listed {
        this.prefetches = prefetch::next_rows(this.streams.iter());
    } else if mode.prefetch {
        let at_once = destination.place(stage.outputs.len() - 1).1.map(|further| further + 1);
        this.prefetches = prefetch::choose(&Vec::from_iter(this.streams.iter().copied()), at_once);
    }
    for (output, &step) in stage.outputs.iter().enumerate() {
        let (ty, size) = (stage.code[step].ty, stage.code[step].ty.bytes());
        let (result, offset) = destination.place(output);
        let stream = this.stream(match destination {
            Destination::Fields { targets, .. } => {
                let Target { buffer, access, .. } = &targets[result];
                row_of(*buffer, &layouts[*buffer], access, offset, size)
            }
            Destination::Wall(wall) => {
                Stream::Beside { number: wall.number, axis: wall.side.axis(), index: wall.ghosts.start + output as i64 }
            }
            Destination::Rings { first, .. } => Stream::Ring { number: first + result, offset },
        });
        if !mode.watch && this.values[made[step]].origin == (Origin::Row { stream, points: 0 }) {
            continue;
        }
        // A plain copy must be loaded before another output overwrites its source.
        let copied = matches!(this.values[made[step]].origin, Origin::Row { .. });
        let value = if copied { this.compute(Vmovups, [made[step]]) } else { made[step] };
        let masks = this.stream(Stream::TailMask(size));
        let mask = this.push(Origin::Row { stream: masks, points: 0 }, [], size);
        let alarm = (mode.watch && ty.is_float()).then(|| {
            let zero_if_finite = this.apply(Op::Sub, ty, &[value, value]);
            [zero_if_finite, this.compute(Vandps, [zero_if_finite, mask])]
        });
        this.outputs.push(Output { value, stream, mask, alarm });
    }
    this
}

/// The size of the widest value in a stage.
fn lane_bytes(stage: &Stage, layouts: &[Layout]) -> usize {
    let width = |step: &Step| match step.instruction {
        Instruction::Uniform(_) => None,
        Instruction::Gather(buffer) if is_long(&layouts[buffer]) => Some(Type::U64),
        _ => Some(step.ty),
    };
    stage.code.iter().filter_map(width).chain(stage.output_types()).map(Type::bytes).max().unwrap_or(8)
}

/// The row that `access` reaches at `offset`. Where it moves along x, the offset along x is left to the instruction.
fn row_of(buffer: usize, layout: &Layout, access: &Access, offset: Index, size: usize) -> Stream {
    let start =
        (layout.element([0; 3]) as i64 + layout.distance(access.index([0, offset[1], offset[2]]))) * size as i64;
    Stream::Field { buffer, start, strides: access.axes().keep(layout.strides()).map(|stride| (stride * size) as i64) }
}

/// Whether the elements of a field are too many for an index of 32 bits.
fn is_long(layout: &Layout) -> bool {
    i32::try_from(layout.allocation()).is_err()
}

impl Selection {
    /// The size of a vector of `value`.
    pub fn bytes(&self, value: usize) -> usize {
        self.values[value].size * self.lanes
    }

    fn push(&mut self, origin: Origin, operands: impl AsRef<[usize]>, size: usize) -> usize {
        let value = Value { origin, operands: operands.as_ref().to_vec(), size };
        *self.known.entry(value).or_insert_with_key(|value| {
            self.values.push(value.clone());
            self.values.len() - 1
        })
    }

    fn stream(&mut self, stream: Stream) -> usize {
        self.streams.insert_full(stream).0
    }

    fn splat(&mut self, splat: Splat, size: usize) -> usize {
        let number = self.splats.insert_full(splat).0;
        self.push(Origin::Splat(number), [], size)
    }

    fn constant(&mut self, bits: u64, size: usize) -> usize {
        self.splat(Splat::Constant(bits & (u64::MAX >> (64 - 8 * size)), size), size)
    }

    fn gather(&mut self, buffer: usize, layout: &Layout, indices: impl Iterator<Item = usize>, size: usize) -> usize {
        let (ty, mut element) = (if is_long(layout) { Type::U64 } else { Type::U32 }, None);
        for (axis, mut distance) in layout.axes().iter().zip(indices) {
            if ty == Type::U64 {
                distance = self.push(Origin::Compute(Vpmovsxdq, None), [distance], 8);
            }
            if layout.strides()[axis] > 1 {
                let stride = self.constant(layout.strides()[axis] as u64, ty.bytes());
                distance = self.apply(Op::Mul, ty, &[distance, stride]);
            }
            element = Some(element.map_or(distance, |nearer| self.apply(Op::Add, ty, &[nearer, distance])));
        }
        let (element, start) = (element.expect("a scalar is not gathered"), (layout.element([0; 3]) * size) as i64);
        let (stream, lanes) = (
            self.stream(Stream::Field { buffer, start, strides: [0; 3] }),
            self.splat(Splat::Lanes(ty.bytes()), ty.bytes()),
        );
        let first = self.compute(if ty == Type::U32 { Vpbroadcastd } else { Vpbroadcastq }, [element]);
        let run = self.apply(Op::Add, ty, &[first, lanes]);
        let gaps = self.compute(Vxorps, [run, element]);
        self.push(Origin::Gather { stream }, [element, gaps], size)
    }
}
