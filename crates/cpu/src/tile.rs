//! The shape of the tiles that each strategy cuts a region into.
//!
//! ```text
//!     direct          overlapped         rolling
//!  +-----------+    +---+---+---+    +-----+-----+
//!  |---------->|    |   |   |   |    |  ^  |  ^  |
//!  +-----------+    +---+---+---+    |=====|  |  |   only a few rows or planes
//!  |---------->|    |   |   |   |    |  |  |=====|   of a strip are in the cache
//!  +-----------+    +---+---+---+    +-----+-----+
//! ```

use std::fmt;

use rollwave_expr::Precision;
use rollwave_grid::{ALIGNMENT, Axis};
use rollwave_stencil::plan::Kernel;
use rollwave_stencil::{Strategy, Tiling};

/// What a tile keeps at hand should fit in this much cache.
const CACHE: usize = 768 << 10;
/// Tiles are no wider than this. Narrow ones would cut short the streams that the processor fetches ahead.
const WIDEST: usize = 16384;
/// A task of fewer operations than this costs more to hand to another thread than to do.
const SMALLEST_TASK: usize = 200_000;
/// Tasks for each thread, so that one that is held up does not hold up the rest.
const TASKS_PER_THREAD: usize = 4;

/// How a kernel goes through its region.
#[derive(Clone, Copy, Debug)]
pub struct Walk {
    pub strategy: Strategy,
    pub tile: [usize; 3],
    /// The axis that a strip rolls along.
    pub along: Axis,
    /// Whether there is enough work to share among threads.
    pub parallel: bool,
    /// The bytes of all the fields' points that it touches.
    pub footprint: usize,
}

impl Walk {
    pub fn new(kernel: &Kernel, tiling: Tiling, precision: Precision) -> Walk {
        let (size, reach) = (kernel.region.size(), kernel.reach().size());
        let along = if kernel.axes().contains(Axis::Z) { Axis::Z } else { Axis::Y };
        let strategy = if kernel.is_stencil() { tiling.strategy } else { Strategy::Direct };
        let fields = kernel.fields.iter().filter(|field| field.axes() == kernel.axes());
        let field_bytes: usize = fields.map(|field| field.value_type().resolve(precision).bytes()).sum();
        let bytes = field_bytes + kernel.shared().map(|(_, ty)| ty.bytes()).sum::<usize>();

        let mut tile = size;
        tile[Axis::X] = tile[Axis::X].min(WIDEST);
        let held = |tile: [usize; 3]| {
            let kept = |axis: Axis| if strategy == Strategy::Rolling && axis == along { 1 } else { tile[axis] };
            Axis::ALL.iter().fold(bytes, |bytes, &axis| bytes.saturating_mul(kept(axis) + reach[axis] - 1))
        };
        while strategy != Strategy::Direct && held(tile) > CACHE {
            let cut = Axis::ALL.into_iter().filter(|&axis| strategy == Strategy::Overlapped || axis != along);
            let Some(axis) = cheapest_cut(cut, tile, reach) else { break };
            tile[axis] = halved(tile[axis], axis);
        }

        // Each row of a ghost fill across x is a cache miss of its own.
        let per_point =
            kernel.stages.iter().map(|stage| stage.code.len()).sum::<usize>() * if size[0] == 1 { 16 } else { 1 };
        let worthwhile = kernel.region.len().saturating_mul(per_point) / SMALLEST_TASK;
        let threads = rayon::current_num_threads();
        let tasks = if threads == 1 || worthwhile < 2 { 1 } else { worthwhile.min(threads * TASKS_PER_THREAD) };
        while kernel.region.tile_count(tile) < tasks {
            let Some(axis) = cheapest_cut(Axis::ALL.into_iter(), tile, reach) else { break };
            tile[axis] = halved(tile[axis], axis);
        }

        let footprint = kernel.region.len().saturating_mul(field_bytes);
        match tiling.tile.filter(|_| kernel.is_stencil()) {
            Some(given) => {
                let tile = Axis::ALL.map(|axis| given[axis].clamp(1, size[axis]));
                Walk { strategy, tile, along, parallel: true, footprint }
            }
            None => Walk { strategy, tile, along, parallel: tasks > 1, footprint },
        }
    }
}

/// The axis across which a cut adds the least halo. A cut across x also costs a restart of every row.
fn cheapest_cut(axes: impl Iterator<Item = Axis>, tile: [usize; 3], reach: [usize; 3]) -> Option<Axis> {
    let halo = |axis: Axis| reach[axis] + if axis == Axis::X { 256 } else { 0 };
    axes.filter(|&axis| halved(tile[axis], axis) < tile[axis] && tile[axis] >= 2 * (reach[axis] - 1))
        .max_by_key(|&axis| (tile[axis] << 10) / halo(axis))
}

fn halved(length: usize, axis: Axis) -> usize {
    length.div_ceil(2).next_multiple_of(if axis == Axis::X { ALIGNMENT } else { 1 })
}

impl fmt::Display for Walk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, z] = self.tile;
        write!(f, "{} in tiles of {x} x {y} x {z}", self.strategy)
    }
}
