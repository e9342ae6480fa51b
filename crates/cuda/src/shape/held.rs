//! The values that a tile keeps at hand.

use std::ops::Range;

use rollwave_expr::Type;
use rollwave_grid::{Index, Region};
use rollwave_stencil::plan::{Instruction, Kernel, Stage};

/// An output of a stage, or a field that spans the kernel's axes.
pub struct Held {
    pub origin: Origin,
    pub ty: Type,
    /// Each stage that reads it, with the offset.
    pub reads: Vec<(usize, Index)>,
    /// The offsets from a point of the tile at which it is needed.
    pub extent: Region,
    /// All the points at which it is read.
    pub domain: Region,
    /// Its bytes in shared memory.
    pub shared: Range<usize>,
}

impl Held {
    fn read(&mut self, reader: usize, offset: Index, stage: &Stage) {
        self.reads.push((reader, offset));
        self.extent = self.extent.hull(&stage.extent.shifted(offset));
        self.domain = self.domain.hull(&stage.domain.shifted(offset));
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Stage(usize),
    Buffer(usize),
}

/// The stages' outputs, under their own numbers, and then the fields. A sweep holds nothing that lies beside it.
///
/// If `is_last_apart`, the last stage gets fields of its own, which saves holding them all the way from the first.
pub fn candidates(kernel: &Kernel, is_last_apart: bool) -> Vec<Held> {
    let is_within = |offset: Index| kernel.sweep.is_none_or(|axes| axes.keep(offset) == offset);
    let new = |origin, ty, extent, domain| Held { origin, ty, reads: Vec::new(), extent, domain, shared: 0..0 };
    let mut held: Vec<Held> = kernel
        .shared()
        .map(|(stage, ty)| new(Origin::Stage(stage), ty, kernel.stages[stage].extent, kernel.stages[stage].domain))
        .collect();
    for (reader, stage) in kernel.stages.iter().enumerate() {
        let first = if is_last_apart && reader + 1 == kernel.stages.len() { held.len() } else { 0 };
        for step in &stage.code {
            match &step.instruction {
                Instruction::Shared { number, offset } => held[*number].read(reader, *offset, stage),
                Instruction::Load { buffer, access, offset }
                    if access.axes() == kernel.axes() && is_within(*offset) =>
                {
                    let origin = Origin::Buffer(*buffer);
                    let number =
                        (first..held.len()).find(|&number| held[number].origin == origin).unwrap_or_else(|| {
                            held.push(new(
                                origin,
                                step.ty,
                                stage.extent.shifted(*offset),
                                stage.domain.shifted(*offset),
                            ));
                            held.len() - 1
                        });
                    held[number].read(reader, *offset, stage);
                }
                _ => {}
            }
        }
    }
    held
}
