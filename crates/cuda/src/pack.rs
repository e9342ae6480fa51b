//! The calls of `pack.cu`, which fill messages and empty them. It is the first module.

use rollwave_stencil::{Block, Buffer};

use crate::{Call, Task};

/// The boxes of one call, whose parameter may have 4 KiB, and the words that describe each.
const BOXES: usize = 60;
const WORDS: usize = 8;
const THREADS: usize = 256;
/// The elements that a thread copies of the largest box.
const EACH: usize = 4;

pub fn source() -> String {
    let (common, own) = (rollwave_kernels::COMMON, rollwave_kernels::PACK);
    format!("{common}\nconstexpr int BOXES = {BOXES}, THREADS = {THREADS};\n\n{own}")
}

pub fn tasks(copies: &[Block], mut address: impl FnMut(Buffer) -> u64) -> Vec<Task> {
    let call = |boxes: &[Block]| {
        let mut arguments = Vec::with_capacity(BOXES * WORDS);
        for &Block { ends, size: [width, rows, planes], element } in boxes {
            for end in ends {
                arguments.extend([
                    address(end.buffer) + end.start as u64,
                    end.strides[0] as u64,
                    end.strides[1] as u64,
                ]);
            }
            arguments.extend([[width, rows], [planes, element]].map(|[low, high]| low as u64 | (high as u64) << 32));
        }
        arguments.resize(BOXES * WORDS, 0);
        let largest = boxes.iter().map(|block| block.size.iter().product()).fold(1, usize::max);
        let blocks = [largest.div_ceil(THREADS * EACH) as u32, boxes.len() as u32, 1];
        Task::Call(Call {
            module: 0,
            entry: "run",
            blocks,
            threads: THREADS as u32,
            shared_bytes: 0,
            arguments,
            is_beside_next: false,
        })
    };
    copies.chunks(BOXES).map(call).collect()
}
