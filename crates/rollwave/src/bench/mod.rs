//! Comparing tile strategies: what `rollwave bench` and `cargo bench` time, and the yardstick that they hold it to.
//!
//! ```
//! use rollwave::bench::Entry;
//! use rollwave::prelude::*;
//!
//! let case = Case::load("burgers", &["grid.cells=[100]"])?;
//! let timing = case.bench(Backend::auto()?.with_strategy(Entry::Unpadded))?;
//! println!("{:.1e} s a step, by {:?}", timing.seconds_per_step, timing.kernels);
//! # Ok::<(), rollwave::Error>(())
//! ```

mod ceiling;

pub use ceiling::copy_bandwidth;

use crate::expr::{Precision, Real};
use crate::solvers::{Simulation, Timing};
use crate::stencil::{Backend, Ghosts, Strategy, Tiling};
use crate::{Case, Result};

/// The case that is timed if no other is named: the heat equation, on a grid that is far larger than any cache.
pub const HEAT: &str = include_str!("heat.toml");

/// One way of running a case, in a comparison.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Entry {
    /// A strategy, with all else left to the tuner.
    Strategy(Strategy),
    /// `Rolling`, on rows without padding.
    Unpadded,
    /// `Rolling`, with ghosts made by kernels of their own.
    GhostKernels,
    /// `Rolling`, with ghosts made by branches in the interior's kernel.
    GhostBranches,
}

impl Entry {
    /// All of them.
    pub fn all() -> impl Iterator<Item = Entry> {
        let strategies = Strategy::ALL.into_iter().chain([Strategy::Auto]).map(Entry::Strategy);
        strategies.chain([Entry::Unpadded, Entry::GhostKernels, Entry::GhostBranches])
    }

    /// The name in a table.
    pub fn name(self) -> &'static str {
        match self {
            Entry::Strategy(strategy) => strategy.name(),
            Entry::Unpadded => "unpadded rows",
            Entry::GhostKernels => "ghost kernels",
            Entry::GhostBranches => "ghost branches",
        }
    }

    /// Whether a simulation that took `tiling` did as this entry asks. One that has no such kernel rolls as usual.
    pub fn is_met_by(self, tiling: Tiling) -> bool {
        match self {
            Entry::Strategy(Strategy::Temporal) => tiling.strategy == Strategy::Temporal,
            Entry::GhostBranches => tiling.ghosts == Ghosts::Branches,
            _ => true,
        }
    }
}

impl From<Entry> for Tiling {
    fn from(entry: Entry) -> Tiling {
        let rolling = Tiling::from(Strategy::Rolling);
        match entry {
            Entry::Strategy(strategy) => strategy.into(),
            Entry::Unpadded => Tiling { unpadded: true, ..rolling },
            Entry::GhostKernels => Tiling { ghosts: Ghosts::Kernels, ..rolling },
            Entry::GhostBranches => Tiling { ghosts: Ghosts::Branches, ..rolling },
        }
    }
}

impl Case {
    /// Tunes this case in full, keeps the result for later runs, and times its steps, monitors included.
    pub fn bench(&self, backend: impl Into<Box<dyn Backend>>) -> Result<Timing> {
        fn time<T: Real>(case: &Case, backend: Box<dyn Backend>) -> Result<Timing> {
            Ok(case.tuned::<T>(backend)?.timing(case.time_step(), |run| case.restart(run))?)
        }
        match self.precision() {
            Precision::F32 => time::<f32>(self, backend.into()),
            Precision::F64 => time::<f64>(self, backend.into()),
        }
    }

    /// A simulation of this case that is tuned in full, and has taken some steps for that.
    pub fn tuned<T: Real>(&self, backend: impl Into<Box<dyn Backend>>) -> Result<Simulation<T>> {
        let mut run = self.simulation(backend)?;
        self.initialise(&mut run)?;
        self.first_time_step(&mut run)?;
        run.tune(self.time_step(), |run| self.restart(run))?;
        Ok(run)
    }
}
