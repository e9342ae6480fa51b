//! Giving values their registers, as a stage's body is written out.
//!
//! When none is free, the value whose next use is furthest away leaves: for straight-line code that is close to the
//! best there is. A value that came from memory is simply loaded again, and any other goes to the frame.

use iced_x86::Mnemonic::{self, *};
use iced_x86::{Code, Instruction, MemoryOperand, Register};
use rollwave_stencil::plan::Branch;

use super::anchors::Anchors;
use super::encode::{Assembler, Operand};
use super::loops::{self, SCRATCH, SPLATS, X, in_frame};
use super::select::{Origin, Output, Selection};
use super::{Frame, Vectors, lines};
use crate::rows::{Mode, Vector};

/// Which lanes of a body's results are stored.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Whole,
    Tail,
    Single,
}

struct Allocator<'a> {
    selection: &'a Selection,
    anchors: &'a Anchors,
    part: Part,
    frame: &'a mut Frame,
    code: &'a mut Assembler,
    /// The moments at which each value is still to be used, the next one last.
    uses: Vec<Vec<usize>>,
    /// The value in each register.
    holders: Vec<Option<usize>>,
    /// The spill slot of each value that has one.
    slots: Vec<Option<usize>>,
    free_slots: Vec<usize>,
    slots_made: usize,
}

/// Writes the body once.
pub fn emit(
    (selection, anchors): (&Selection, &Anchors),
    part: Part,
    mode: Mode,
    frame: &mut Frame,
    code: &mut Assembler,
) {
    let count = selection.values.len();
    let taken_by = |output: &Output| {
        let alarm = output.alarm.map(|alarm| alarm[usize::from(part != Part::Whole)]);
        [Some(output.value), (part == Part::Tail).then_some(output.mask), alarm]
    };
    let mut uses = vec![Vec::new(); count];
    for (number, output) in selection.outputs.iter().enumerate().rev() {
        taken_by(output).into_iter().flatten().for_each(|value| uses[value].push(count + number));
    }
    for value in (0..count).rev() {
        if !uses[value].is_empty() {
            selection.values[value].operands.iter().for_each(|&operand| uses[operand].push(value));
        }
    }

    let holders = vec![None; loops::alarm(code.vectors).1];
    let (slots, free_slots) = (vec![None; count], Vec::new());
    let mut this = Allocator { selection, anchors, part, frame, code, uses, holders, slots, free_slots, slots_made: 0 };
    let mut next = 0;
    for branch in &selection.branches {
        (next..branch.steps.start).for_each(|value| this.define(value));
        this.branch(branch);
        next = branch.steps.end;
    }
    (next..count).for_each(|value| this.define(value));
    if this.holds_outputs() {
        lines::aim(selection, this.code);
    }
    for (number, output) in selection.outputs.iter().enumerate() {
        let [value, mask, alarm] = taken_by(output);
        this.store(number, mask, alarm, mode);
        this.release(&[value, mask, alarm].into_iter().flatten().collect::<Vec<_>>());
    }
    this.frame.spills = this.frame.spills.max(this.slots_made);
}

impl Allocator<'_> {
    /// Values that are skipped if no lane needs them. Their results end in the frame, and the registers as they were.
    fn branch(&mut self, Branch { condition, steps }: &Branch) {
        self.test(*condition, &[]);
        let (jump, holders, slots) = (self.code.leave(Code::Je_rel32_64), self.holders.clone(), self.slots.clone());
        steps.clone().for_each(|value| self.define(value));

        let changed = (0..holders.len()).filter(|&number| self.holders[number] != holders[number]).collect::<Vec<_>>();
        changed.iter().for_each(|&number| self.evict(number));
        for number in changed {
            if let Some(value) = holders[number].filter(|&value| !self.uses[value].is_empty()) {
                self.load(number, value);
            }
        }
        // What was spilled on the way is not in its slot after a jump.
        for value in holders.into_iter().flatten().filter(|&value| slots[value].is_none()) {
            self.free_slots.extend(self.slots[value].take());
        }
        self.code.land(jump);
    }

    /// Sets the zero flag if all the bits of `value` are clear.
    fn test(&mut self, value: usize, kept: &[usize]) {
        let bits = self.in_register(value, kept);
        if self.code.vectors == Vectors::Avx2 {
            self.code.vector(Vptest, &[bits, bits]);
        } else {
            self.code.vector(Vptestmd, &[Operand::Mask, bits, bits]);
            self.code.emit(Instruction::with2(Code::VEX_Kortestw_kr_kr, Register::K1, Register::K1));
        }
    }

    fn define(&mut self, value: usize) {
        let (size, operands) = (self.selection.values[value].size, &self.selection.values[value].operands[..]);
        let by_size = |narrow: Mnemonic, broad: Mnemonic| if size == 4 { narrow } else { broad };
        match self.selection.values[value].origin {
            _ if self.uses[value].is_empty() => {}
            Origin::Row { .. } | Origin::Splat(_) => {}
            Origin::Broadcast { stream } => {
                let result = self.claim(value, &[]);
                let element = Operand::Memory { address: self.anchors.start(self.code, stream), bytes: size };
                let mnemonic = if self.part == Part::Single {
                    by_size(Vmovss, Vmovsd)
                } else {
                    by_size(Vbroadcastss, Vbroadcastsd)
                };
                self.code.vector(mnemonic, &[result, element]);
            }
            Origin::Gather { stream } => self.gather(value, stream),
            // A move to a smaller size reads the low part of its operand's register.
            Origin::Compute(Vmovups, _) if self.selection.bytes(value) < self.selection.bytes(operands[0]) => {
                let from = self.register_of(operands[0], &[]);
                self.release(operands);
                let result = self.claim(value, &[]);
                self.code
                    .vector(Vmovups, &[result, Operand::Vector { number: from, bytes: self.selection.bytes(value) }]);
            }
            Origin::Compute(mnemonic @ (Vpbroadcastd | Vpbroadcastq), _) => {
                let from = self.register_of(operands[0], &[]);
                self.release(operands);
                let result = self.claim(value, &[]);
                self.code.vector(mnemonic, &[result, Operand::Vector { number: from, bytes: 16 }]);
            }
            Origin::Compare(mnemonic, immediate) if self.code.vectors == Vectors::Avx512 => {
                let sources = self.sources(mnemonic, Operand::Mask, operands, operands, immediate);
                self.code.vector(mnemonic, &[&[Operand::Mask], &sources[..]].concat());
                self.release(operands);
                let result = self.claim(value, &[]);
                self.code.vector(by_size(Vpmovm2d, Vpmovm2q), &[result, Operand::Mask]);
            }
            Origin::Compute(mnemonic, immediate) | Origin::Compare(mnemonic, immediate) => {
                let sources = self.sources(mnemonic, self.vector(0, value), operands, operands, immediate);
                // The result may take a dying operand's register, but a spill must not take its slot just yet.
                let dying = operands.iter().filter(|&&operand| self.uses[operand][0] == value);
                let number =
                    dying.filter_map(|&operand| self.held_in(operand)).next().unwrap_or_else(|| self.vacancy(operands));
                self.release(operands);
                self.holders[number] = Some(value);
                let result = self.vector(number, value);
                self.code.vector(mnemonic, &[&[result], &sources[..]].concat());
            }
            Origin::Overwrite(mnemonic, immediate) => self.overwrite(value, mnemonic, operands, immediate),
            Origin::Fused([form_132, form_213, form_231]) => {
                let [a, b, c] = [operands[0], operands[1], operands[2]];
                let forms = [(form_231, [c, a, b]), (form_231, [c, b, a]), (form_213, [a, b, c])];
                let forms =
                    forms.into_iter().chain([(form_213, [b, a, c]), (form_132, [a, c, b]), (form_132, [b, c, a])]);
                let extra_moves = |&(_, [first, second, _]): &(Mnemonic, [usize; 3])| {
                    let reusable = self.held_in(first).is_some() && self.uses[first][0] == value;
                    usize::from(!reusable) + usize::from(self.held_in(second).is_none())
                };
                let (mnemonic, order) = forms.min_by_key(extra_moves).expect("there are six");
                self.overwrite(value, mnemonic, &order, None);
            }
        }
    }

    /// An instruction whose first operand becomes its result.
    fn overwrite(&mut self, value: usize, mnemonic: Mnemonic, operands: &[usize], immediate: Option<u8>) {
        let first = operands[0];
        let result = if self.uses[first][0] == value {
            self.register_of(first, operands)
        } else {
            let number = self.vacancy(operands);
            let from = self.anywhere(first);
            self.code.vector(Vmovups, &[self.vector(number, first), from]);
            self.holders[number] = Some(value);
            number
        };
        let kept = [operands, &[value]].concat();
        let sources = self.sources(mnemonic, self.vector(result, value), &operands[1..], &kept, immediate);
        self.code.vector(mnemonic, &[&[self.vector(result, value)], &sources[..]].concat());
        self.release(operands);
        self.holders[result] = Some(value);
    }

    /// Operands for `values`. The last stays in memory if it is there, is not needed again, and may.
    fn sources(
        &mut self,
        mnemonic: Mnemonic,
        result: Operand,
        values: &[usize],
        kept: &[usize],
        immediate: Option<u8>,
    ) -> Vec<Operand> {
        let (&last, others) = values.split_last().expect("an instruction has operands");
        let mut sources: Vec<Operand> = others.iter().map(|&value| self.in_register(value, kept)).collect();
        let in_memory = Operand::Memory { address: in_frame(0), bytes: self.selection.bytes(last) };
        let trial: Vec<Operand> = [result]
            .into_iter()
            .chain(sources.clone())
            .chain([in_memory])
            .chain(immediate.map(Operand::Immediate))
            .collect();
        let folds = self.uses[last].len() == 1 && self.code.accepts(mnemonic, &trial);
        sources.push(if folds { self.anywhere(last) } else { self.in_register(last, kept) });
        sources.extend(immediate.map(Operand::Immediate));
        sources
    }

    /// The vector units' own gathers are no faster than this, and differ between the families. Neighbours on a lattice are a run, which is one load.
    fn gather(&mut self, value: usize, stream: usize) {
        let (size, operands) = (self.selection.values[value].size, &self.selection.values[value].operands[..]);
        assert!(!self.is_from_memory(operands[0]), "a branch may leave the slot of such an index unset");
        let (indices, index_size) = (self.spilled(operands[0]), self.selection.values[operands[0]].size);
        self.holders.iter_mut().filter(|holder| **holder == Some(operands[0])).for_each(|holder| *holder = None);
        self.test(operands[1], &[]);
        let whole = self.claim(value, &operands[1..]);

        // Loads go straight into the lanes. A vector that is loaded from narrower stores would have to wait for the cache.
        let (result, spare) =
            (self.held_in(value).expect("it has just been claimed"), self.vacancy(&[value, operands[1]]));
        let address = self.anchors.address(self.code, stream, (SCRATCH, size), 0);
        let element = Operand::Memory { address, bytes: size };
        let load_index = |code: &mut Assembler, lane: usize| {
            let load = if index_size == 4 { Code::Movsxd_r64_rm32 } else { Code::Mov_r64_rm64 };
            code.emit(Instruction::with2(load, SCRATCH, in_frame(indices + index_size * lane)));
        };
        let is_a_run = self.code.leave(Code::Je_rel32_64);
        for lane in 0..self.selection.lanes {
            let (quarter, place) = (lane * size / 16, lane % (16 / size));
            let part = Operand::Vector { number: if quarter == 0 { result } else { spare }, bytes: 16 };
            load_index(self.code, lane);
            match (place, size) {
                (0, _) => self.code.vector(if size == 4 { Vmovss } else { Vmovsd }, &[part, element]),
                (_, 4) => self.code.vector(Vinsertps, &[part, part, element, Operand::Immediate(16 * place as u8)]),
                _ => self.code.vector(Vmovhps, &[part, part, element]),
            }
            if quarter > 0 && place + 1 == 16 / size {
                let insert = if self.code.vectors == Vectors::Avx2 { Vinsertf128 } else { Vinsertf32x4 };
                self.code.vector(insert, &[whole, whole, part, Operand::Immediate(quarter as u8)]);
            }
        }
        let done = self.code.leave(Code::Jmp_rel32_64);
        self.code.land(is_a_run);
        load_index(self.code, 0);
        let run = Operand::Memory { address, bytes: self.selection.bytes(value) };
        self.code.vector(Vmovups, &[whole, run]);
        self.code.land(done);
        self.release(operands);
    }

    fn holds_outputs(&self) -> bool {
        self.part == Part::Whole && self.frame.holds_outputs()
    }

    fn store(&mut self, number: usize, mask: Option<usize>, alarm: Option<usize>, mode: Mode) {
        let output = &self.selection.outputs[number];
        if let (Some(alarm), (gathered @ Operand::Vector { bytes, .. }, _)) = (alarm, loops::alarm(self.code.vectors)) {
            let number = self.register_of(alarm, &[]);
            self.code.vector(Vorps, &[gathered, gathered, Operand::Vector { number, bytes }]);
        }
        let size = self.selection.values[output.value].size;
        let by_size = |narrow: Mnemonic, broad: Mnemonic| if size == 4 { narrow } else { broad };
        let value = self.in_register(output.value, &[]);
        let mask = mask.map(|mask| self.in_register(mask, &[output.value]));
        if self.holds_outputs() {
            let address = lines::place(*self.frame, number, size);
            return self
                .code
                .vector(Vmovups, &[Operand::Memory { address, bytes: self.selection.bytes(output.value) }, value]);
        }
        let place = self.row(output.stream, 0, output.value);
        match (mask, self.code.vectors) {
            (None, _) if self.part == Part::Single => self.code.vector(by_size(Vmovss, Vmovsd), &[place, value]),
            (None, _) => self.code.vector(if mode.bypass_cache { Vmovntps } else { Vmovups }, &[place, value]),
            (Some(mask), Vectors::Avx2) => self.code.vector(Vmaskmovps, &[place, mask, value]),
            (Some(mask), Vectors::Avx512) => {
                self.code.vector(Vpmovd2m, &[Operand::Mask, mask]);
                self.code.masked(Vmovups, &[place, value]);
            }
        }
    }

    fn vector(&self, number: usize, value: usize) -> Operand {
        Operand::Vector { number, bytes: self.selection.bytes(value) }
    }

    fn row(&mut self, stream: usize, points: i64, value: usize) -> Operand {
        let size = self.selection.values[value].size;
        let address = self.anchors.address(self.code, stream, (X, size), points * size as i64);
        Operand::Memory { address, bytes: self.selection.bytes(value) }
    }

    fn held_in(&self, value: usize) -> Option<usize> {
        self.holders.iter().position(|&holder| holder == Some(value))
    }

    /// `value` where it is. An address is good until the next one is made.
    fn anywhere(&mut self, value: usize) -> Operand {
        let address = match (self.held_in(value), self.selection.values[value].origin) {
            (Some(number), _) => return self.vector(number, value),
            (_, Origin::Row { stream, points }) => return self.row(stream, points, value),
            (_, Origin::Splat(number)) => MemoryOperand::with_base_displ(SPLATS, (number * size_of::<Vector>()) as i64),
            _ => in_frame(self.frame.spill(self.slots[value].expect("a value that left its register has a slot"))),
        };
        Operand::Memory { address, bytes: self.selection.bytes(value) }
    }

    fn in_register(&mut self, value: usize, kept: &[usize]) -> Operand {
        let number = self.register_of(value, kept);
        self.vector(number, value)
    }

    /// Loads `value` if need be, without moving any of the `kept` values.
    fn register_of(&mut self, value: usize, kept: &[usize]) -> usize {
        self.held_in(value).unwrap_or_else(|| {
            let number = self.vacancy(kept);
            self.load(number, value);
            number
        })
    }

    fn load(&mut self, number: usize, value: usize) {
        let from = self.anywhere(value);
        self.code.vector(Vmovups, &[self.vector(number, value), from]);
        self.holders[number] = Some(value);
    }

    fn claim(&mut self, value: usize, kept: &[usize]) -> Operand {
        let number = self.vacancy(kept);
        self.holders[number] = Some(value);
        self.vector(number, value)
    }

    fn vacancy(&mut self, kept: &[usize]) -> usize {
        if let Some(free) = self.holders.iter().position(Option::is_none) {
            return free;
        }
        let held = self.holders.iter().flatten().copied().enumerate().filter(|(_, value)| !kept.contains(value));
        let (number, _) = held.max_by_key(|&(_, value)| self.uses[value].last()).expect("there are more than four");
        self.evict(number);
        number
    }

    fn evict(&mut self, number: usize) {
        let Some(value) = self.holders[number] else { return };
        if !self.is_from_memory(value) {
            self.spilled(value);
        }
        self.holders[number] = None;
    }

    fn is_from_memory(&self, value: usize) -> bool {
        matches!(self.selection.values[value].origin, Origin::Row { .. } | Origin::Splat(_))
    }

    /// Sees to it that `value` is in the frame, and says where.
    fn spilled(&mut self, value: usize) -> usize {
        let slot = self.slots[value].unwrap_or_else(|| {
            let (from, slot) = (self.in_register(value, &[]), self.free_slots.pop().unwrap_or(self.slots_made));
            self.slots_made = self.slots_made.max(slot + 1);
            let place =
                Operand::Memory { address: in_frame(self.frame.spill(slot)), bytes: self.selection.bytes(value) };
            self.code.vector(Vmovups, &[place, from]);
            slot
        });
        self.slots[value] = Some(slot);
        self.frame.spill(slot)
    }

    /// Ticks off a use of each of `values`, and frees what those that are done with held.
    fn release(&mut self, values: &[usize]) {
        for &value in values {
            self.uses[value].pop();
            if self.uses[value].is_empty() {
                self.holders.iter_mut().filter(|holder| **holder == Some(value)).for_each(|holder| *holder = None);
                self.free_slots.extend(self.slots[value].take());
            }
        }
    }
}
