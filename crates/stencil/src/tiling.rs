//! The choices that change a kernel's speed and never its results.

use std::fmt;

use serde::{Deserialize, Serialize};

/// How a kernel goes through the grid. Every strategy gives the same bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Strategy {
    /// A simulation takes the one that a cost model, or a timing, finds fastest. For a lone program it is `Rolling`.
    #[default]
    Auto,
    /// Point by point, sharing nothing between points.
    Direct,
    /// Tile by tile. Each tile takes in a halo, and computes its shared stages there again.
    Overlapped,
    /// A strip at a time, keeping the few rows or planes that the stencil spans as it moves along.
    Rolling,
    /// `Rolling`, with several steps or Runge-Kutta stages for each pass through memory, where the equations allow it.
    Temporal,
}

impl Strategy {
    /// Every strategy but `Auto`.
    pub const ALL: [Strategy; 4] = [Strategy::Direct, Strategy::Overlapped, Strategy::Rolling, Strategy::Temporal];

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Strategy::Auto => "auto",
            Strategy::Direct => "direct",
            Strategy::Overlapped => "overlapped",
            Strategy::Rolling => "rolling",
            Strategy::Temporal => "temporal",
        }
    }
}

impl fmt::Display for Strategy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// What makes the ghosts at walls under [`Strategy::Rolling`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Ghosts {
    /// Whichever a simulation finds fastest. For a lone program, kernels of their own, except that in three dimensions
    /// an update fills the ends of its rows.
    #[default]
    Auto,
    /// Kernels of their own.
    Kernels,
    /// Branches in the kernel that updates the interior, where the equations allow it.
    Branches,
}

/// A strategy, and any of its sizes that are not left to the backend. A size that cannot be had is rounded or passed over.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Tiling {
    /// The strategy.
    pub strategy: Strategy,
    /// The points along x, y and z that one CPU task or one block of GPU threads takes.
    pub tile: Option<[usize; 3]>,
    /// The points along x and y that one GPU thread holds when it rolls.
    pub patch: Option<[usize; 2]>,
    /// The most updates, steps or stages, that one pass does under `Temporal`.
    pub depth: Option<usize>,
    /// Which of its guesses the backend takes for the sizes that are left to it. The first, 0, is its best.
    pub guess: usize,
    /// What makes the ghosts.
    pub ghosts: Ghosts,
    /// Leaves out the padding that aligns each row, to show what that gains.
    pub unpadded: bool,
}

impl Tiling {
    /// The most updates in a pass, if there are to be passes. A pass makes the ghosts at walls for itself.
    pub(crate) fn pass_depth(self) -> Option<usize> {
        match (self.strategy, self.ghosts) {
            (Strategy::Temporal, _) => Some(self.depth.unwrap_or(usize::MAX)).filter(|&depth| depth > 1),
            (Strategy::Rolling, Ghosts::Branches) => Some(1),
            _ => None,
        }
    }
}

impl From<Strategy> for Tiling {
    fn from(strategy: Strategy) -> Tiling {
        Tiling { strategy, ..Tiling::default() }
    }
}
