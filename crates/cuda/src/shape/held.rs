//! The values that a tile keeps at hand.

use rollwave_expr::Type;
use rollwave_grid::{Index, Region};
use rollwave_stencil::plan::{Instruction, Kernel};

/// An output of a stage, or a field that spans the kernel's axes.
pub struct Held {
    pub origin: Origin,
    pub ty: Type,
    /// Each stage that reads it, with the offset.
    pub reads: Vec<(usize, Index)>,
    /// The offsets from a point of the tile at which it is needed.
    pub extent: Region,
    pub shared_bytes: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Stage(usize),
    Buffer(usize),
}

/// The stages' outputs, under their own numbers, and then the fields.
pub fn candidates(kernel: &Kernel) -> Vec<Held> {
    let new = |origin, ty, extent| Held { origin, ty, reads: Vec::new(), extent, shared_bytes: 0 };
    let mut held: Vec<Held> =
        kernel.shared().map(|(stage, ty)| new(Origin::Stage(stage), ty, kernel.stages[stage].extent)).collect();
    for (reader, stage) in kernel.stages.iter().enumerate() {
        for step in &stage.code {
            match &step.instruction {
                Instruction::Shared { number, offset } => held[*number].reads.push((reader, *offset)),
                Instruction::Load { buffer, access, offset } if access.axes() == kernel.axes() => {
                    let (origin, needed) = (Origin::Buffer(*buffer), stage.extent.shifted(*offset));
                    let number = held.iter().position(|held| held.origin == origin).unwrap_or_else(|| {
                        held.push(new(origin, step.ty, needed));
                        held.len() - 1
                    });
                    held[number].extent = held[number].extent.hull(&needed);
                    held[number].reads.push((reader, *offset));
                }
                _ => {}
            }
        }
    }
    held
}
