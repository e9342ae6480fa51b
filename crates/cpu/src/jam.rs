//! Computing several rows or planes in one loop.
//!
//! They share most of what they load, and they keep more trips to memory under way at once.

use indexmap::IndexSet;
use rollwave_grid::Axis;
use rollwave_stencil::plan::{Instruction, Stage, Step};

/// The stage for `count` points along `axis`. Its outputs are those of the first point, then of the next, and so on.
pub fn jammed(stage: &Stage, axis: Axis, count: usize) -> Stage {
    let (mut code, mut outputs) = (IndexSet::new(), Vec::new());
    for further in 0..count as i64 {
        let mut numbers: Vec<usize> = Vec::new();
        for step in &stage.code {
            let mut instruction = step.instruction.clone();
            match &mut instruction {
                Instruction::Load { access, offset, .. } if access.axes().contains(axis) => offset[axis] += further,
                Instruction::Shared { offset, .. } => offset[axis] += further,
                _ => {}
            }
            let operands = step.operands.iter().map(|&operand| numbers[operand]).collect();
            numbers.push(code.insert_full(Step { instruction, ty: step.ty, operands }).0);
        }
        outputs.extend(stage.outputs.iter().map(|&output| numbers[output]));
    }
    Stage { code: code.into_iter().collect(), outputs, branches: Vec::new(), ..*stage }
}
