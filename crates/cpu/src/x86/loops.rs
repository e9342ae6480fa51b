//! The loops around a stage's body, and the general registers that they use.
//!
//! ```text
//! for each row:
//!     for x in 0, lanes, 2 lanes, ... up to the row's tail:  body
//!     and on through that:                                   body, storing under a mask
//!     move each cursor to the next row
//! ```
//!
//! The turn of a loop has one row, and takes each x from a list.

use iced_x86::Register::{self, *};
use iced_x86::{Code, Instruction, MemoryOperand, Mnemonic};

use super::anchors::{Anchors, RESIDENTS};
use super::encode::{Assembler, Operand};
use super::prefetch::Prefetch;
use super::registers::{self, Part};
use super::select::Selection;
use super::{Frame, Vectors, lines};
use crate::rows::Mode;

pub const FRAME: Register = RDI;
pub const SPLATS: Register = RSI;
/// The end of the whole vectors, or the next place in their list.
const END: Register = RDX;
pub const X: Register = RCX;
pub const SCRATCH: Register = R8;
/// The caller expects these back.
const SAVED: [Register; 6] = [RBX, RBP, R12, R13, R14, R15];

pub fn in_frame(offset: usize) -> MemoryOperand {
    MemoryOperand::with_base_displ(FRAME, offset as i64)
}

/// The register in which the bits of results that are not finite gather, and the first that values may not use.
pub fn alarm(vectors: Vectors) -> (Operand, usize) {
    let (number, bytes) = (if vectors == Vectors::Avx2 { 15 } else { 31 }, vectors.bytes());
    (Operand::Vector { number, bytes }, number)
}

pub fn assemble(selection: &Selection, anchors: &Anchors, mode: Mode, vectors: Vectors) -> (Vec<u8>, Frame) {
    let held = if mode.bypass_cache && selection.needs_holding() { selection.outputs.len() } else { 0 };
    let mut frame = Frame { streams: anchors.streams.len(), held, spills: 0 };
    let (mut code, (alarm, _)) = (Assembler::new(vectors), alarm(vectors));
    let cursor = |stream: usize| in_frame(Frame::cursor(stream));
    let step = |stream: usize| in_frame(Frame::cursor(stream) + size_of::<usize>());

    SAVED.iter().for_each(|&register| code.emit(Instruction::with1(Code::Push_r64, register)));
    for (stream, register) in (0..frame.streams).zip(RESIDENTS) {
        code.emit(Instruction::with2(Code::Mov_r64_rm64, register, cursor(stream)));
    }
    code.vector(Mnemonic::Vxorps, &[alarm; 3]);

    let body = |code: &mut Assembler, frame: &mut Frame, part: Part| {
        for &Prefetch { stream, size, hint, bytes } in selection.prefetches.iter().filter(|_| part == Part::Whole) {
            let ahead = anchors.address(code, stream, (X, size), bytes);
            code.emit(Instruction::with1(hint, ahead));
        }
        registers::emit((selection, anchors), part, mode, frame, code);
    };
    let row = code.bytes.len();
    code.emit(Instruction::with2(Code::Xor_r64_rm64, X, X));
    if mode.single {
        body(&mut code, &mut frame, Part::Single);
    } else if mode.listed {
        let vector = code.bytes.len();
        code.emit(Instruction::with2(Code::Movsxd_r64_rm32, X, MemoryOperand::with_base(END)));
        body(&mut code, &mut frame, Part::Whole);
        code.emit(Instruction::with2(Code::Add_rm64_imm8, END, size_of::<u32>() as i32));
        code.emit(Instruction::with1(Code::Dec_rm64, in_frame(Frame::LENGTH)));
        code.jump_back(Code::Jne_rel32_64, vector);
    } else {
        // The tail is stored through the cache, and the stores after it would wait for its line.
        for output in selection.outputs.iter().filter(|_| mode.bypass_cache) {
            code.emit(Instruction::with2(Code::Cmp_r64_rm64, END, in_frame(Frame::LENGTH)));
            code.jump_over(Code::Je_rel32_64, |code| {
                let tail = anchors.address(code, output.stream, (END, selection.values[output.value].size), 0);
                code.emit(Instruction::with1(Code::Prefetcht0_m8, tail));
            });
        }
        code.emit(Instruction::with2(Code::Test_rm64_r64, END, END));
        code.jump_over(Code::Je_rel32_64, |code| {
            let vector = code.bytes.len();
            body(code, &mut frame, Part::Whole);
            code.emit(Instruction::with2(Code::Add_rm64_imm8, X, selection.lanes as i32));
            if frame.holds_outputs() {
                lines::flush((selection, anchors), frame, vector, code);
            }
            code.emit(Instruction::with2(Code::Cmp_r64_rm64, X, END));
            code.jump_back(Code::Jb_rel32_64, vector);
        });
        let tail = code.bytes.len();
        code.emit(Instruction::with2(Code::Cmp_r64_rm64, X, in_frame(Frame::LENGTH)));
        code.jump_over(Code::Jae_rel32_64, |code| {
            body(code, &mut frame, Part::Tail);
            code.emit(Instruction::with2(Code::Add_rm64_imm8, X, selection.lanes as i32));
            code.jump_back(Code::Jmp_rel32_64, tail);
        });
    }
    for stream in (0..frame.streams).filter(|_| !mode.listed) {
        if let Some(&register) = RESIDENTS.get(stream) {
            code.emit(Instruction::with2(Code::Add_r64_rm64, register, step(stream)));
        } else {
            code.emit(Instruction::with2(Code::Mov_r64_rm64, SCRATCH, step(stream)));
            code.emit(Instruction::with2(Code::Add_rm64_r64, cursor(stream), SCRATCH));
        }
    }
    code.emit(Instruction::with1(Code::Dec_rm64, in_frame(Frame::ROWS)));
    code.jump_back(Code::Jne_rel32_64, row);

    if let Operand::Vector { bytes, .. } = alarm {
        code.vector(Mnemonic::Vmovups, &[Operand::Memory { address: in_frame(Frame::ALARM), bytes }, alarm]);
    }
    code.emit(Ok(Instruction::with(Code::VEX_Vzeroupper)));
    SAVED.iter().rev().for_each(|&register| code.emit(Instruction::with1(Code::Pop_r64, register)));
    code.emit(Ok(Instruction::with(Code::Retnq)));
    (code.bytes, frame)
}
