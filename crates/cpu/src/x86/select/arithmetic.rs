//! The instructions for each operation on values.

use iced_x86::Mnemonic::{self, *};
use rollwave_expr::{Op, Type};

use super::{Origin, Selection, Value};
use crate::Vectors;
use crate::rows::Splat;

/// The forms of a multiply-add on lanes of a `size`.
pub(super) fn fused(negate_product: bool, negate_addend: bool, size: usize) -> [Mnemonic; 3] {
    let forms = match (negate_product, negate_addend) {
        (false, false) => [[Vfmadd132ps, Vfmadd213ps, Vfmadd231ps], [Vfmadd132pd, Vfmadd213pd, Vfmadd231pd]],
        (false, true) => [[Vfmsub132ps, Vfmsub213ps, Vfmsub231ps], [Vfmsub132pd, Vfmsub213pd, Vfmsub231pd]],
        (true, false) => [[Vfnmadd132ps, Vfnmadd213ps, Vfnmadd231ps], [Vfnmadd132pd, Vfnmadd213pd, Vfnmadd231pd]],
        (true, true) => [[Vfnmsub132ps, Vfnmsub213ps, Vfnmsub231ps], [Vfnmsub132pd, Vfnmsub213pd, Vfnmsub231pd]],
    };
    forms[size / 8]
}

impl Selection {
    /// An instruction whose result has the size of its first operand.
    pub(super) fn compute<const N: usize>(&mut self, mnemonic: Mnemonic, operands: [usize; N]) -> usize {
        self.push(Origin::Compute(mnemonic, None), operands, self.values[operands[0]].size)
    }

    fn with_immediate(&mut self, mnemonic: Mnemonic, operand: usize, immediate: u8) -> usize {
        self.push(Origin::Compute(mnemonic, Some(immediate)), [operand], self.values[operand].size)
    }

    fn with_constant(&mut self, mnemonic: Mnemonic, operand: usize, bits: u64) -> usize {
        let constant = self.constant(bits, self.values[operand].size);
        self.compute(mnemonic, [operand, constant])
    }

    /// `op` on operands of which the last has the type `ty`.
    pub(super) fn apply(&mut self, op: Op, ty: Type, operands: &[usize]) -> usize {
        let (a, b) = (operands[0], operands[operands.len().min(2) - 1]);
        let size = self.values[operands[operands.len() - 1]].size;
        let (sign, wide) = (1 << (8 * size - 1), self.vectors == Vectors::Avx512);
        let by_size = |narrow: Mnemonic, broad: Mnemonic| if size == 4 { narrow } else { broad };
        let rounding = if wide { by_size(Vrndscaleps, Vrndscalepd) } else { by_size(Vroundps, Vroundpd) };
        match (op, ty.is_float()) {
            (Op::Add, true) => self.compute(by_size(Vaddps, Vaddpd), [a, b]),
            (Op::Sub, true) => self.compute(by_size(Vsubps, Vsubpd), [a, b]),
            (Op::Mul, true) => self.compute(by_size(Vmulps, Vmulpd), [a, b]),
            (Op::Div, _) => self.compute(by_size(Vdivps, Vdivpd), [a, b]),
            (Op::Min, true) => self.compute(by_size(Vminps, Vminpd), [a, b]),
            (Op::Max, true) => self.compute(by_size(Vmaxps, Vmaxpd), [a, b]),
            (Op::Sqrt, _) => self.compute(by_size(Vsqrtps, Vsqrtpd), [a]),
            (Op::Neg, _) => self.with_constant(Vxorps, a, sign),
            (Op::Abs, _) => self.with_constant(Vandps, a, !sign),
            (Op::Round, _) => self.with_immediate(rounding, a, 0b1000),
            (Op::Floor, _) => self.with_immediate(rounding, a, 0b1001),
            (Op::Equal, true) => self.push(Origin::Compare(by_size(Vcmpps, Vcmppd), Some(0)), [a, b], size),
            (Op::Less, true) => self.push(Origin::Compare(by_size(Vcmpps, Vcmppd), Some(1)), [a, b], size),
            (Op::LessOrEqual, true) => self.push(Origin::Compare(by_size(Vcmpps, Vcmppd), Some(2)), [a, b], size),
            (Op::Convert, true) => self.push(Origin::Compute(by_size(Vcvtps2pd, Vcvtpd2ps), None), [a], 12 - size),

            (Op::Add, false) => self.compute(by_size(Vpaddd, Vpaddq), [a, b]),
            (Op::Sub, false) => self.compute(by_size(Vpsubd, Vpsubq), [a, b]),
            (Op::Mul, false) if size == 4 => self.compute(Vpmulld, [a, b]),
            (Op::Mul, false) => self.multiply_64(a, b),
            (Op::Min, false) => self.compute(Vpminud, [a, b]),
            (Op::Max, false) => self.compute(Vpmaxud, [a, b]),
            (Op::ShiftLeft(bits), _) => self.with_immediate(by_size(Vpslld, Vpsllq), a, bits),
            (Op::ShiftRight(bits), _) => self.with_immediate(by_size(Vpsrld, Vpsrlq), a, bits),
            (Op::Equal, false) => self.push(Origin::Compare(by_size(Vpcmpeqd, Vpcmpeqq), None), [a, b], size),
            (Op::Less, false) => {
                let signed = [b, a].map(|unsigned| self.with_constant(Vxorps, unsigned, sign));
                self.push(Origin::Compare(by_size(Vpcmpgtd, Vpcmpgtq), None), signed, size)
            }
            (Op::LessOrEqual, false) => {
                let greater = self.apply(Op::Less, ty, &[b, a]);
                self.with_constant(Vxorps, greater, u64::MAX)
            }
            (Op::Convert, false) if size == 4 => self.push(Origin::Compute(Vpmovzxdq, None), [a], 8),
            (Op::Convert, false) => {
                let low = self.narrow(a);
                self.wider.insert(low, a);
                low
            }
            (Op::Xor, _) if ty == Type::U32 && self.wider.contains_key(&a) => {
                let (low, other) = (self.compute(Vxorps, [a, b]), self.widened(b));
                let whole = self.compute(Vxorps, [self.wider[&a], other]);
                self.wider.insert(low, whole);
                low
            }

            (Op::Reinterpret | Op::Rarely, _) => a,
            (Op::Not, _) => self.with_constant(Vxorps, a, u64::MAX),
            (Op::And | Op::Or | Op::Xor, _) => {
                let size = if matches!(self.values[b].origin, Origin::Splat(_)) { self.values[a].size } else { size };
                let both = [a, b].map(|operand| self.resize_mask(operand, size));
                let mnemonic = match op {
                    Op::And => Vandps,
                    Op::Or => Vorps,
                    _ => Vxorps,
                };
                self.compute(mnemonic, both)
            }
            (Op::Select, _) => {
                let [mask, yes, no] = [0, 1, 2].map(|operand| self.resize_mask(operands[operand], size));
                match self.vectors {
                    Vectors::Avx2 => self.compute(Vblendvps, [no, yes, mask]),
                    Vectors::Avx512 => self.push(Origin::Overwrite(Vpternlogd, Some(0xca)), [mask, yes, no], size),
                }
            }
            (Op::MulAdd, _) => unreachable!("it is selected together with its negations"),
        }
    }

    fn resize_mask(&mut self, mask: usize, size: usize) -> usize {
        match self.values[mask] {
            Value { size: own, .. } if own == size => mask,
            Value { origin: origin @ Origin::Splat(_), .. } => self.push(origin, [], size),
            _ if size == 8 => self.push(Origin::Compute(Vpmovsxdq, None), [mask], 8),
            _ => self.narrow(mask),
        }
    }

    /// The low half of each 64-bit lane.
    fn narrow(&mut self, value: usize) -> usize {
        if self.vectors == Vectors::Avx512 {
            return self.push(Origin::Compute(Vpmovqd, None), [value], 4);
        }
        let mut packed = self.with_immediate(Vpshufd, value, 0b1000);
        if self.lanes > 2 {
            packed = self.with_immediate(Vpermq, packed, 0b1000);
        }
        self.push(Origin::Compute(Vmovups, None), [packed], 4)
    }

    /// A 64-bit value with `value` as its low half, and anything above.
    fn widened(&mut self, value: usize) -> usize {
        match (self.wider.get(&value), self.values[value].origin) {
            (Some(&wider), _) => wider,
            (_, origin @ Origin::Splat(_)) => self.push(origin, [], 8),
            _ => self.push(Origin::Compute(Vpmovzxdq, None), [value], 8),
        }
    }

    /// From three products of 32-bit halves, or from one where the high halves are known to be zero.
    fn multiply_64(&mut self, a: usize, b: usize) -> usize {
        let is_narrow = |value: usize| match self.values[value].origin {
            Origin::Compute(Vpmovzxdq, _) => true,
            Origin::Splat(number) => matches!(self.splats[number], Splat::Constant(bits, _) if bits >> 32 == 0),
            _ => false,
        };
        if is_narrow(a) && is_narrow(b) {
            let factors = [a, b].map(|factor| match self.values[factor].operands[..] {
                [low] => self.widened(low),
                _ => factor,
            });
            return self.compute(Vpmuludq, factors);
        }
        let crossed = [(a, b), (b, a)].map(|(one, other)| {
            let high = self.with_immediate(Vpsrlq, one, 32);
            self.compute(Vpmuludq, [high, other])
        });
        let crossed = self.compute(Vpaddq, crossed);
        let parts = [self.with_immediate(Vpsllq, crossed, 32), self.compute(Vpmuludq, [a, b])];
        self.compute(Vpaddq, parts)
    }
}
