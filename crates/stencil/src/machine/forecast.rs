//! What a program would take, found without planning it for good.

use super::Machine;
use crate::{Estimate, Program, Result, Storage, Tiling};

/// The time and the memory that a program would take under some tiling.
#[derive(Clone, Debug)]
pub struct Forecast {
    /// What the backend's cost model says.
    pub estimate: Estimate,
    storage: Storage,
}

impl Machine {
    /// There is none if the backend has no cost model.
    pub fn forecast(&self, program: &Program, tiling: Tiling) -> Result<Option<Forecast>> {
        let (routine, mut storage) = self.elaborate(program, true)?;
        Ok(self.backend.estimate(routine, tiling, &mut storage)?.map(|estimate| Forecast { estimate, storage }))
    }

    /// Whether the fields of that program would fit in memory. On a backend that only plans, they do.
    pub fn has_room_for(&mut self, forecast: &Forecast) -> bool {
        let needed = super::allocate::needed(&forecast.storage, self.bound(), self.backend.memory());
        self.backend.memory().available().ok().is_none_or(|available| needed <= available)
    }

    /// Makes the ghosts deep enough for that program, so that loading it later does not move the fields. Once the
    /// fields are allocated, it does nothing.
    pub fn reserve_ghosts(&mut self, forecast: &Forecast) {
        if self.allocated.is_none() {
            self.storage.deepen_to(&forecast.storage);
        }
    }
}
