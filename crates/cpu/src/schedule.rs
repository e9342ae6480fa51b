//! Putting a stage's steps in an order that keeps the vector units busy.
//!
//! The planner finishes one chain of operations before it starts the next. A core looks only a few dozen instructions
//! ahead, so in a long chain it waits for each result. This takes first the step that frees the most registers, and among
//! those the one that a core could start soonest.

use std::cmp::Reverse;
use std::ops::Range;

use rollwave_expr::Op;
use rollwave_stencil::plan::{Branch, Instruction, Stage, Step};

/// The steps that are looked at for each place, and those that a core starts in a cycle.
const WINDOW: usize = 300;
const WIDTH: usize = 3;

/// The same steps and branches, with those between the branches in a better order.
pub fn scheduled(stage: &Stage) -> Stage {
    let (mut order, mut next) = (Vec::new(), 0);
    for Branch { steps, .. } in &stage.branches {
        order.extend(interleaved(&stage.code, next..steps.start));
        order.extend(interleaved(&stage.code, steps.clone()));
        next = steps.end;
    }
    order.extend(interleaved(&stage.code, next..stage.code.len()));

    let mut places = vec![0; order.len()];
    order.iter().enumerate().for_each(|(place, &step)| places[step] = place);
    let moved = |steps: &[usize]| steps.iter().map(|&step| places[step]).collect();
    let step = |&number: &usize| Step { operands: moved(&stage.code[number].operands), ..stage.code[number].clone() };
    let branch = |branch: &Branch| Branch { condition: places[branch.condition], ..branch.clone() };
    let (code, branches) = (order.iter().map(step).collect(), stage.branches.iter().map(branch).collect());
    Stage { code, outputs: moved(&stage.outputs), branches, ..*stage }
}

fn interleaved(code: &[Step], steps: Range<usize>) -> Vec<usize> {
    // A step with no operands stays in memory until it is used.
    let (mut order, mut waiting): (Vec<usize>, Vec<usize>) =
        steps.clone().partition(|&step| code[step].operands.is_empty());
    // The cycle in which each result is there, and the uses that it still has.
    let (mut ready, mut uses) = (vec![Some(0); steps.end], vec![0; steps.end]);
    for &step in &waiting {
        ready[step] = None;
        code[step].operands.iter().for_each(|&operand| uses[operand] += 1);
    }
    waiting.reverse();
    for now in (0..waiting.len()).map(|started| started / WIDTH) {
        let rank = |place: usize| {
            let operands = &code[waiting[place]].operands;
            let start = operands.iter().try_fold(now, |start, &operand| Some(start.max(ready[operand]?)))?;
            let freed = operands.iter().filter(|&&it| uses[it] == 1 && !code[it].operands.is_empty()).count();
            Some((Reverse(freed.min(2)), start, Reverse(place)))
        };
        let best = (0..waiting.len()).rev().take(WINDOW).filter_map(rank).min();
        let (_, start, Reverse(place)) = best.expect("the earliest step has its operands");
        let step = waiting.remove(place);
        code[step].operands.iter().for_each(|&operand| uses[operand] -= 1);
        ready[step] = Some(start + latency(&code[step].instruction));
        order.push(step);
    }
    order
}

fn latency(instruction: &Instruction) -> usize {
    match instruction {
        Instruction::Apply(Op::Div | Op::Sqrt) => 16,
        Instruction::Apply(Op::MulAdd) => 4,
        Instruction::Apply(Op::Add | Op::Sub | Op::Mul) => 3,
        Instruction::Apply(op) => op.cost(),
        _ => 1,
    }
}
