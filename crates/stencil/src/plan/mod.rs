//! The planner: from a routine to kernels that compute the same bits with less work.
//!
//! | Pass | What it saves |
//! |---|---|
//! | `scalars` | Launches, by folding updates of scalars into the kernels that read them |
//! | `temporal` | Memory traffic, by doing several updates in one pass |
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
mod temporal;

pub use code::{Code, Instruction, Step};
pub use draft::Draft;
pub use kernel::{Fill, Kernel, Sink, Stage, Target, Wall};
use rollwave_expr::graph::{Graph, Value};

use self::draft::Parts;
use self::temporal::Pass;
use crate::{Action, Backend, Operation, Plan, Result, Routine, Storage};

/// What a backend makes of a draft.
pub trait Finisher: Backend {
    /// Whether it would keep an [optional](Draft::is_optional) draft.
    fn accepts(&self, draft: &Draft) -> bool;

    /// Finishes the kernel, keeps it, and returns its number.
    fn keep(&mut self, draft: &Draft) -> usize;
}

/// Plans `routine`.
pub fn plan(mut routine: Routine, storage: &mut Storage, backend: &mut dyn Finisher) -> Result<Plan> {
    scalars::defer(&mut routine);
    let Some(Blocked { pass, tables, storage: deeper }) = block(&routine, storage, backend)? else {
        let tables = if routine.repeated { tables::extract(&mut routine, storage)? } else { Vec::new() };
        let mut planner = Planner { graph: routine.graph, running: routine.running, storage, backend };
        return Ok(Plan { setup: planner.actions(&tables)?, actions: planner.actions(&routine.operations)? });
    };

    *storage = deeper;
    let mut planner = Planner { graph: pass.routine.graph.clone(), running: routine.running, storage, backend };
    let mut actions = planner.actions(&pass.routine.operations[..pass.fills])?;
    actions.extend(planner.launch(pass.parts())?);
    actions.extend(pass.swaps.iter().cloned().map(|(one, other)| Action::Swap(one, other)));
    actions.extend(planner.actions(pass.rest())?);
    Ok(Plan { setup: planner.actions(&tables)?, actions })
}

/// Whether [`plan`] would do all the updates of `routine` in one pass.
pub fn is_one_pass(mut routine: Routine, storage: &Storage, backend: &dyn Finisher) -> Result<bool> {
    scalars::defer(&mut routine);
    let stores_fields = |operation: &Operation| operation.stores().iter().any(|store| !store.target.field.is_scalar());
    Ok(block(&routine, storage, backend)?.is_some_and(|Blocked { pass, .. }| !pass.rest().iter().any(stores_fields)))
}

/// A pass that the backend accepts, with its tables, and the storage that has room for it.
struct Blocked {
    pass: Pass,
    tables: Vec<Operation>,
    storage: Storage,
}

fn block(routine: &Routine, storage: &Storage, backend: &dyn Finisher) -> Result<Option<Blocked>> {
    if !(routine.repeated && backend.blocks_in_time()) {
        return Ok(None);
    }
    let mut storage = storage.clone();
    let Some(mut pass) = temporal::fuse(routine, &mut storage)? else { return Ok(None) };
    let tables = tables::extract(&mut pass.routine, &mut storage)?;
    let accepted = backend.accepts(&Draft::new(&pass.routine.graph, pass.parts(), &mut storage)?);
    Ok(accepted.then_some(Blocked { pass, tables, storage }))
}

struct Planner<'a> {
    graph: Graph,
    running: Value,
    storage: &'a mut Storage,
    backend: &'a mut dyn Finisher,
}

impl Planner<'_> {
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
                match self.launch(Parts { fill: Some(fill), ..Parts::of(&kernels[0], &split.swaps) })? {
                    Some(both) => {
                        actions.push(both);
                        kernels = &kernels[1..];
                    }
                    None => actions.extend(self.launch(Parts::of(fill, &[]))?),
                }
            }
            for kernel in kernels {
                actions.extend(self.launch(Parts::of(kernel, &split.swaps))?);
            }
            actions.extend(split.swaps.into_iter().map(|(one, other)| Action::Swap(one, other)));
        }
        Ok(actions)
    }

    /// There is none if the backend declines.
    fn launch(&mut self, parts: Parts) -> Result<Option<Action>> {
        let draft = Draft::new(&self.graph, parts, self.storage)?;
        let kernel = (!draft.is_optional() || self.backend.accepts(&draft)).then(|| self.backend.keep(&draft));
        Ok(kernel.map(|kernel| Action::Launch { kernel, fields: draft.fields().to_vec() }))
    }
}
