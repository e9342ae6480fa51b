//! Storing around the cache, a whole line at a time.
//!
//! Part of a line waits for the rest in one of a core's few buffers. Other stores may push it out, and so may a load from the same
//! place in another page. Memory then has to merge it, which makes a light kernel several times slower. So vectors that are
//! shorter than a line are held in the frame first.

use iced_x86::Mnemonic::{Vmovntps, Vmovups};
use iced_x86::{Code, Instruction, MemoryOperand};

use super::Frame;
use super::anchors::Anchors;
use super::encode::{Assembler, Operand};
use super::loops::{FRAME, SCRATCH, X, in_frame};
use super::select::Selection;

/// The bytes of a cache line.
pub const LINE: usize = 64;
/// So few outputs seldom lose their buffers, and holding them would only cost them time.
const FEW: usize = 2;

impl Selection {
    /// The fewest points that fill lines of every output.
    pub fn points_in_lines(&self) -> usize {
        self.outputs.iter().map(|output| LINE / self.values[output.value].size).fold(self.lanes, usize::max)
    }

    /// Whether its outputs should be held until they fill lines, if they go around the cache.
    pub fn needs_holding(&self) -> bool {
        self.points_in_lines() > self.lanes && self.outputs.len() > FEW
    }
}

/// Readies [`place`] for the vector at hand.
pub fn aim(selection: &Selection, code: &mut Assembler) {
    code.emit(Instruction::with2(Code::Mov_r64_rm64, SCRATCH, X));
    code.emit(Instruction::with2(Code::And_rm64_imm8, SCRATCH, selection.points_in_lines() as i32 - 1));
}

/// Where the vector of the output with this `number` waits, if its elements have that `size`.
pub fn place(frame: Frame, number: usize, size: usize) -> MemoryOperand {
    MemoryOperand::with_base_index_scale_displ_size(FRAME, SCRATCH, size as u32, frame.lines(number) as i64, 1)
}

/// Goes back for another `vector` until the lines are full, and then stores them.
pub fn flush((selection, anchors): (&Selection, &Anchors), frame: Frame, vector: usize, code: &mut Assembler) {
    let points = selection.points_in_lines();
    code.emit(Instruction::with2(Code::Test_rm64_imm32, X, points as i32 - 1));
    code.jump_back(Code::Jne_rel32_64, vector);
    for (number, output) in selection.outputs.iter().enumerate() {
        let size = selection.values[output.value].size;
        let (all, bytes) = (points * size, selection.bytes(output.value));
        for start in (0..all).step_by(bytes) {
            let carrier = Operand::Vector { number: 0, bytes };
            code.vector(Vmovups, &[carrier, Operand::Memory { address: in_frame(frame.lines(number) + start), bytes }]);
            let address = anchors.address(code, output.stream, (X, size), start as i64 - all as i64);
            code.vector(Vmovntps, &[Operand::Memory { address, bytes }, carrier]);
        }
    }
}
