//! What outlasts a run of some programs.

use indexmap::IndexSet;
use rollwave_expr::Field;

use super::Machine;
use crate::routine::{Purpose, control};
use crate::{Program, Result, Work};

impl Machine {
    /// The fields and scalars that `programs` both change, and read as an earlier run left them.
    pub fn carried(&self, programs: &[Program]) -> Result<Vec<Field>> {
        let (mut inherited, mut changed) = (IndexSet::new(), IndexSet::new());
        for program in programs {
            let routine = self.spell_out(program, false)?;
            let own = [control::halted(), control::halting(), control::completed()];
            let mut fresh: IndexSet<&Field> = routine.defined.iter().chain(&routine.discarded).chain(&own).collect();
            for operation in &routine.operations {
                let read = routine.graph.fields(operation.values().into_iter().chain([operation.guard]));
                inherited.extend(read.into_iter().filter(|field| !fresh.contains(field)).cloned());
                if let Work::Loop(turns) = &operation.work {
                    inherited.extend(operation.targets().into_iter().filter(|field| !fresh.contains(field)).cloned());
                    inherited.retain(|field| !turns.variables.contains(field));
                }
                if !matches!(operation.purpose, Purpose::Ghosts(_)) {
                    changed.extend(operation.targets().into_iter().cloned());
                }
                match operation.purpose {
                    // A reduction is read only under the condition that it is made under.
                    Purpose::Reduction => fresh.extend(operation.targets()),
                    Purpose::Update if operation.guard == routine.running => {
                        let stores = operation.stores().iter().map(|store| (&store.target.field, store.region));
                        let free = |field| self.constraints.boundaries.free_points(field);
                        let whole = stores.filter(|(field, region)| region.contains(&free(field)));
                        fresh.extend(whole.map(|(field, _)| field));
                    }
                    _ => {}
                }
            }
        }
        Ok(inherited.intersection(&changed).cloned().collect())
    }
}
