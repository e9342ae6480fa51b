//! The planner: from a routine to kernels that compute the same bits with less work.
//!
//! | Pass | What it saves |
//! |---|---|
//! | `scalars` | Launches, by folding updates of scalars into the kernels that read them |
//! | `tables` | Arithmetic, by computing once what depends on the grid alone |
//! | `buffers` | Copies, by trading buffers |
//! | `stages` | Arithmetic, by computing once per point what several points read |

mod buffers;
mod code;
mod kernel;
mod scalars;
mod stages;
mod tables;

pub use code::{Code, Instruction, Step};
pub use kernel::{Draft, Kernel, Sink, Stage, Target};
use rollwave_expr::graph::Graph;

use crate::{Action, Operation, Plan, Result, Routine, Storage};

/// Plans `routine`. The backend finishes each kernel from its draft, keeps it, and returns its number.
pub fn plan(mut routine: Routine, storage: &mut Storage, mut keep: impl FnMut(&Draft) -> usize) -> Result<Plan> {
    scalars::defer(&mut routine);
    let tables = if routine.repeated { tables::extract(&mut routine, storage)? } else { Vec::new() };

    let Routine { mut graph, operations, running, .. } = routine;
    let mut schedule = |operations: Vec<Operation>, graph: &mut Graph| {
        let mut actions = Vec::new();
        for operation in operations {
            let conditional = operation.guard != running;
            let split = buffers::split(operation, conditional, graph, storage)?;
            for operation in &split.kernels {
                let draft = Draft::new(graph, operation, storage)?;
                actions.push(Action::Launch { kernel: keep(&draft), fields: draft.fields().to_vec() });
            }
            actions.extend(split.swaps.into_iter().map(|(one, other)| Action::Swap(one, other)));
        }
        Result::Ok(actions)
    };
    Ok(Plan { setup: schedule(tables, &mut graph)?, actions: schedule(operations, &mut graph)? })
}
