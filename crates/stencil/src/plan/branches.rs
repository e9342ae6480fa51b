//! Gathering the steps that only a rare choice needs, so that a backend can jump over them.

use std::ops::Range;

use rollwave_expr::Op;

use super::{Code, Instruction, Stage, Step};

/// Steps whose results are only chosen where a condition holds.
#[derive(Clone, Debug)]
pub struct Branch {
    /// The step that is the condition. It comes before them.
    pub condition: usize,
    /// The steps.
    pub steps: Range<usize>,
}

/// Reorders the code of `stage` into few branches.
pub(super) fn gather(stage: &mut Stage) {
    let (code, owners) = (&stage.code, owners(&stage.code, &stage.outputs));
    let (mut places, mut ordered) = (vec![None; code.len()], Code::new());
    let mut turn: Option<usize> = None;
    while ordered.len() < code.len() {
        let start = ordered.len();
        for (number, step) in code.iter().enumerate().filter(|&(number, _)| owners[number] == turn) {
            let operands = step.operands.iter().map(|&operand| places[operand]).collect::<Option<Vec<usize>>>();
            if let (None, Some(operands)) = (places[number], operands) {
                places[number] = Some(ordered.len());
                ordered.push(Step { operands, ..step.clone() });
            }
        }
        stage.branches.extend(
            turn.and_then(|turn| places[turn]).map(|condition| Branch { condition, steps: start..ordered.len() }),
        );

        // All that is always needed takes turns with one branch, the first that can start.
        let is_placed = |number: &usize| places[*number].is_some();
        let mut waiting =
            (0..code.len()).filter(|number| !is_placed(number) && code[*number].operands.iter().all(is_placed));
        turn = waiting.find_map(|number| owners[number].filter(is_placed)).filter(|_| turn.is_none());
    }
    stage.outputs.iter_mut().for_each(|output| *output = places[*output].expect("every step is placed"));
    stage.code = ordered;
}

/// For each step, the rare condition without which it is not needed, if there is one.
fn owners(code: &Code, outputs: &[usize]) -> Vec<Option<usize>> {
    let mut claims: Vec<Option<Option<usize>>> = vec![None; code.len()];
    outputs.iter().for_each(|&output| claims[output] = Some(None));
    for (number, step) in code.iter().enumerate().rev() {
        let is_rare = step.instruction == Instruction::Apply(Op::Select)
            && code[step.operands[0]].instruction == Instruction::Apply(Op::Rarely);
        for (place, &operand) in step.operands.iter().enumerate() {
            let claim = claims[number].flatten().or((is_rare && place == 1).then(|| step.operands[0]));
            claims[operand] = Some(claim.filter(|_| claims[operand].is_none_or(|earlier| earlier == claim)));
        }
    }
    claims.into_iter().map(Option::flatten).collect()
}
