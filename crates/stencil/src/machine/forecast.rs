//! What a program would take, found without planning it for good.

use super::Machine;
use super::allocate::needed;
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

    /// Whether the fields of each of those programs would fit in memory. On a backend that only plans, they do.
    pub fn which_fit<'a>(&mut self, forecasts: impl IntoIterator<Item = &'a Forecast>) -> Vec<bool> {
        let (bound, available, ranks) = (self.bound(), self.available().unwrap_or(u64::MAX), self.ranks());
        let memory = self.backend.memory();
        forecasts.into_iter().map(|forecast| ranks.all(needed(&forecast.storage, bound, memory) <= available)).collect()
    }

    /// Makes the ghosts deep enough for that program, so that loading it later does not move the fields. Once the
    /// fields are allocated, it does nothing.
    pub fn reserve_ghosts(&mut self, forecast: &Forecast) {
        if self.allocated.is_none() {
            self.storage.deepen_to(&forecast.storage);
        }
    }
}
