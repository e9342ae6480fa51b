//! Reading the columns of a loop's tables. Its points take their turns in step, so together they read a piece of one row.

use rollwave_expr::graph::Access;
use rollwave_stencil::plan::{Instruction, Kernel, Stage, Step};

/// The kernel's stages, with loads in place of any variables that hold columns. The row of a turn is that of its number.
pub fn by_rows(kernel: &Kernel) -> Vec<Stage> {
    let mut stages = kernel.stages.clone();
    for &(number, ref table) in kernel.turns.iter().flat_map(|turns| &turns.columns) {
        let (held, ty) = (Instruction::Shared { number, offset: [0; 3] }, stages[0].code[stages[0].outputs[number]].ty);
        let load = Instruction::Load { buffer: kernel.buffer(table), access: Access::here(table), offset: [0; 3] };
        stages[1]
            .code
            .iter_mut()
            .filter(|step| step.instruction == held)
            .for_each(|step| step.instruction = load.clone());
        for Stage { code, outputs, .. } in &mut stages[..2] {
            outputs[number] = code.len();
            code.push(Step { instruction: held.clone(), ty, operands: Vec::new() });
        }
    }
    stages
}
