//! The few addresses from which a stage reaches all its rows, and the registers that hold them.

use std::cmp::Reverse;

use iced_x86::Register::{self, *};
use iced_x86::{Code, Instruction, MemoryOperand};
use itertools::Itertools;

use super::Frame;
use super::encode::Assembler;
use super::loops::in_frame;
use super::select::{Origin, Selection};
use crate::rings::Rings;
use crate::rows::Stream;

/// The first anchors stay in these.
pub const RESIDENTS: [Register; 9] = [R9, R10, R11, RBX, RBP, R12, R13, R14, R15];
/// Holds any other for one instruction.
const VISITOR: Register = RAX;

pub struct Anchors {
    /// Those that have a cursor, with the most used first.
    pub streams: Vec<Stream>,
    /// For each of the selection's streams, its anchor and the bytes from that.
    places: Vec<(usize, i64)>,
}

impl Anchors {
    pub fn new(selection: &Selection, rings: &Rings) -> Anchors {
        let anchored = Vec::from_iter(selection.streams.iter().map(|&stream| rings.anchor(stream)));
        let loaded = selection.values.iter().filter_map(|value| match value.origin {
            Origin::Row { stream, .. } | Origin::Broadcast { stream } | Origin::Gather { stream } => Some(stream),
            _ => Option::None,
        });
        let uses = loaded.chain(selection.outputs.iter().map(|output| output.stream)).counts_by(|it| anchored[it].0);
        let streams = anchored.iter().map(|it| it.0).unique().sorted_by_key(|it| Reverse(uses.get(it))).collect_vec();
        let number = |anchor: Stream| streams.iter().position(|&it| it == anchor).expect("each is listed");
        Anchors { places: anchored.iter().map(|&(anchor, bytes)| (number(anchor), bytes)).collect(), streams }
    }

    /// The address of `stream` in the current row, some `bytes` on and at an `index` of elements of a `size`. It is good until the
    /// next is made.
    pub fn address(
        &self,
        code: &mut Assembler,
        stream: usize,
        (index, size): (Register, usize),
        bytes: i64,
    ) -> MemoryOperand {
        let (anchor, distance) = self.places[stream];
        let base = RESIDENTS.get(anchor).copied().unwrap_or_else(|| {
            code.emit(Instruction::with2(Code::Mov_r64_rm64, VISITOR, in_frame(Frame::cursor(anchor))));
            VISITOR
        });
        MemoryOperand::with_base_index_scale_displ_size(base, index, size as u32, distance + bytes, 1)
    }

    /// The address of its first element.
    pub fn start(&self, code: &mut Assembler, stream: usize) -> MemoryOperand {
        self.address(code, stream, (Register::None, 1), 0)
    }
}
