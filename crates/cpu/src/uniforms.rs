//! The values that are the same at every point, computed once a launch.

use rollwave_grid::Layout;
use rollwave_stencil::plan::{Instruction, Step};
use rollwave_stencil::{Buffer, HostMemory};

/// What uniform code can read.
pub struct Sources<'a> {
    pub memory: &'a HostMemory,
    pub scalars: Buffer,
    pub buffers: &'a [Buffer],
    pub layouts: &'a [Layout],
}

impl Sources<'_> {
    /// Carries on through `code` from where `values` ends.
    pub fn evaluate(&self, code: &[Step], values: &mut Vec<u64>) {
        for step in &code[values.len()..] {
            let operands =
                std::array::from_fn(|number| step.operands.get(number).map_or(0, |&operand| values[operand]));
            let element = |buffer: usize, index| {
                let (bytes, element) = (self.memory.bytes(self.buffers[buffer]), self.layouts[buffer].element(index));
                if step.ty.bytes() == 4 { read::<u32>(bytes, element).into() } else { read(bytes, element) }
            };
            values.push(match &step.instruction {
                Instruction::Constant(bits) => *bits,
                Instruction::Scalar(slot) => read(self.memory.bytes(self.scalars), *slot),
                Instruction::Apply(op) => op.evaluate(code[step.operands[0]].ty, operands),
                Instruction::Load { buffer, access, .. } => element(*buffer, access.index([0; 3])),
                Instruction::Gather(buffer) => {
                    let mut index = [0; 3];
                    self.layouts[*buffer]
                        .axes()
                        .iter()
                        .zip(operands)
                        .for_each(|(axis, along)| index[axis] = i64::from(along as i32));
                    element(*buffer, index)
                }
                Instruction::Uniform(_) | Instruction::Shared { .. } | Instruction::Beside(_) => {
                    unreachable!("only stages have these")
                }
            });
        }
    }
}

fn read<T: bytemuck::Pod>(bytes: &[u8], element: usize) -> T {
    bytemuck::pod_read_unaligned(&bytes[element * size_of::<T>()..][..size_of::<T>()])
}
