//! From a mnemonic and its operands to bytes.

use std::collections::HashMap;
use std::sync::LazyLock;

use iced_x86::OpCodeOperandKind as Kind;
use iced_x86::{Code, Encoder, EncodingKind, IcedError, Instruction, MemoryOperand, Mnemonic, OpKind, Register};

use super::Vectors;

/// The encodings of each vector instruction.
static FORMS: LazyLock<HashMap<(Mnemonic, EncodingKind), Vec<Code>>> = LazyLock::new(|| {
    let mut forms: HashMap<_, Vec<Code>> = HashMap::new();
    for code in
        Code::values().filter(|code| matches!(code.op_code().encoding(), EncodingKind::VEX | EncodingKind::EVEX))
    {
        forms.entry((code.mnemonic(), code.op_code().encoding())).or_default().push(code);
    }
    forms
});

/// An operand of a vector instruction. The numbers of bytes choose between xmm, ymm and zmm.
#[derive(Clone, Copy, Debug)]
pub enum Operand {
    Vector {
        number: usize,
        bytes: usize,
    },
    Memory {
        address: MemoryOperand,
        bytes: usize,
    },
    /// The one mask register in use.
    Mask,
    Immediate(u8),
}

impl Operand {
    fn fits(self, kind: Kind) -> bool {
        let by_width = |bytes: usize| match bytes {
            ..=16 => (Kind::xmm_or_mem, [Kind::xmm_reg, Kind::xmm_rm, Kind::xmm_vvvv, Kind::xmm_is4]),
            32 => (Kind::ymm_or_mem, [Kind::ymm_reg, Kind::ymm_rm, Kind::ymm_vvvv, Kind::ymm_is4]),
            _ => (Kind::zmm_or_mem, [Kind::zmm_reg, Kind::zmm_rm, Kind::zmm_vvvv, Kind::zmm_reg]),
        };
        match self {
            Operand::Vector { bytes, .. } => kind == by_width(bytes).0 || by_width(bytes).1.contains(&kind),
            Operand::Memory { bytes, .. } => kind == by_width(bytes).0 || kind == Kind::mem,
            Operand::Mask => matches!(kind, Kind::k_reg | Kind::k_rm),
            Operand::Immediate(_) => kind == Kind::imm8,
        }
    }
}

pub struct Assembler {
    pub bytes: Vec<u8>,
    pub vectors: Vectors,
    encoder: Encoder,
}

impl Assembler {
    pub fn new(vectors: Vectors) -> Assembler {
        Assembler { bytes: Vec::new(), vectors, encoder: Encoder::new(64) }
    }

    /// Adds an instruction that iced has built.
    pub fn emit(&mut self, instruction: Result<Instruction, IcedError>) {
        let encoded = instruction.and_then(|instruction| self.encoder.encode(&instruction, self.bytes.len() as u64));
        encoded.expect("only instructions that exist are emitted");
        self.bytes.append(&mut self.encoder.take_buffer());
    }

    fn form(&self, mnemonic: Mnemonic, operands: &[Operand]) -> Option<Code> {
        let encoding = if self.vectors == Vectors::Avx2 { EncodingKind::VEX } else { EncodingKind::EVEX };
        FORMS[&(mnemonic, encoding)].iter().copied().find(|code| {
            let kinds = code.op_code().op_kinds();
            kinds.len() == operands.len() && operands.iter().zip(kinds).all(|(operand, &kind)| operand.fits(kind))
        })
    }

    /// Whether the instruction has a form for these operands.
    pub fn accepts(&self, mnemonic: Mnemonic, operands: &[Operand]) -> bool {
        self.form(mnemonic, operands).is_some()
    }

    pub fn vector(&mut self, mnemonic: Mnemonic, operands: &[Operand]) {
        self.emit(Ok(self.build(mnemonic, operands)));
    }

    /// A vector instruction that touches only the lanes in the mask register.
    pub fn masked(&mut self, mnemonic: Mnemonic, operands: &[Operand]) {
        let mut instruction = self.build(mnemonic, operands);
        instruction.set_op_mask(Register::K1);
        self.emit(Ok(instruction));
    }

    fn build(&self, mnemonic: Mnemonic, operands: &[Operand]) -> Instruction {
        let code =
            self.form(mnemonic, operands).unwrap_or_else(|| unreachable!("{mnemonic:?} does not take {operands:?}"));
        let mut instruction = Instruction::new();
        instruction.set_code(code);
        for (place, &operand) in (0..).zip(operands) {
            match operand {
                Operand::Mask => instruction.set_op_register(place, Register::K1),
                Operand::Vector { number, bytes } => {
                    let first = [Register::XMM0, Register::YMM0, Register::ZMM0][bytes / 32];
                    instruction.set_op_register(place, first + number as u32);
                }
                Operand::Immediate(value) => {
                    instruction.set_op_kind(place, OpKind::Immediate8);
                    instruction.set_immediate8(value);
                }
                Operand::Memory { address, .. } => {
                    instruction.set_op_kind(place, OpKind::Memory);
                    instruction.set_memory_base(address.base);
                    instruction.set_memory_index(address.index);
                    instruction.set_memory_index_scale(address.scale);
                    instruction.set_memory_displacement64(address.displacement as u64);
                    instruction.set_memory_displ_size(address.displ_size);
                }
            }
        }
        instruction
    }

    /// Jumps to an earlier place.
    pub fn jump_back(&mut self, jump: Code, to: usize) {
        self.emit(Instruction::with_branch(jump, to as u64));
    }

    /// Jumps over the code that `skipped` adds. The jump must have a 32-bit distance.
    pub fn jump_over(&mut self, jump: Code, skipped: impl FnOnce(&mut Assembler)) {
        let from = self.leave(jump);
        skipped(self);
        self.land(from);
    }

    /// Starts such a jump.
    pub fn leave(&mut self, jump: Code) -> usize {
        self.emit(Instruction::with_branch(jump, 0));
        self.bytes.len()
    }

    /// Ends here the jump that left `from` there.
    pub fn land(&mut self, from: usize) {
        let distance = (self.bytes.len() - from) as u32;
        self.bytes[from - 4..from].copy_from_slice(&distance.to_le_bytes());
    }
}
