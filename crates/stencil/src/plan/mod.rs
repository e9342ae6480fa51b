//! The planner: from a routine to kernels that compute the same bits with less work.
//!
//! | Pass | What it saves |
//! |---|---|
//! | `scalars` | Launches, by folding updates of scalars into the kernels that read them |
//! | `tables` | Arithmetic, by computing once what depends on the grid alone |
//! | `buffers` | Copies, by trading buffers |
//! | `ghosts` | Memory traffic, by letting an update fill the ends of the rows that it reads |
//! | `stages` | Arithmetic, by computing once per point what several points read |

mod buffers;
mod code;
mod draft;
mod ghosts;
mod kernel;
mod scalars;
mod stages;
mod tables;

pub use code::{Code, Instruction, Step};
pub use draft::Draft;
pub use kernel::{Fill, Kernel, Sink, Stage, Target};
use rollwave_expr::Field;
use rollwave_expr::graph::{Graph, Value};

use crate::{Action, Operation, Plan, Result, Routine, Storage};

/// Plans `routine`. The backend finishes each kernel from its draft, keeps it, and returns its number. It may decline
/// only a draft that [has a fill](Draft::has_fill).
pub fn plan(mut routine: Routine, storage: &mut Storage, keep: impl FnMut(&Draft) -> Option<usize>) -> Result<Plan> {
    scalars::defer(&mut routine);
    let tables = if routine.repeated { tables::extract(&mut routine, storage)? } else { Vec::new() };
    let mut planner = Planner { graph: routine.graph, running: routine.running, storage, keep };
    Ok(Plan { setup: planner.actions(&tables)?, actions: planner.actions(&routine.operations)? })
}

struct Planner<'a, Keep> {
    graph: Graph,
    running: Value,
    storage: &'a mut Storage,
    keep: Keep,
}

impl<Keep: FnMut(&Draft) -> Option<usize>> Planner<'_, Keep> {
    fn actions(&mut self, operations: &[Operation]) -> Result<Vec<Action>> {
        let (mut actions, mut waiting) = (Vec::new(), None);
        for (place, operation) in operations.iter().enumerate() {
            if waiting.is_none()
                && let Some(distance) = ghosts::sole_reader(&operations[place..], &self.graph)?
            {
                waiting = Some((operation, place + distance));
                continue;
            }
            let split =
                buffers::split(operation.clone(), operation.guard != self.running, &mut self.graph, self.storage)?;
            let mut kernels = &split.kernels[..];
            if let Some((fill, _)) = waiting.take_if(|(_, reader)| *reader == place) {
                match self.launch(&kernels[0], Some(fill), &split.swaps)? {
                    Some(both) => {
                        actions.push(both);
                        kernels = &kernels[1..];
                    }
                    None => actions.extend(self.launch(fill, None, &[])?),
                }
            }
            for kernel in kernels {
                actions.extend(self.launch(kernel, None, &split.swaps)?);
            }
            actions.extend(split.swaps.into_iter().map(|(one, other)| Action::Swap(one, other)));
        }
        Ok(actions)
    }

    fn launch(
        &mut self,
        operation: &Operation,
        fill: Option<&Operation>,
        swaps: &[(Field, Field)],
    ) -> Result<Option<Action>> {
        let draft = Draft::new(&self.graph, operation, fill, swaps, self.storage)?;
        let kernel = (self.keep)(&draft);
        assert!(kernel.is_some() || draft.has_fill(), "a backend keeps every draft that has no fill");
        Ok(kernel.map(|kernel| Action::Launch { kernel, fields: draft.fields().to_vec() }))
    }
}
