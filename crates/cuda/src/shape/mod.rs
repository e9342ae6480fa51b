//! Fitting a kernel to a skeleton: its tile, its threads, and where its values are held.

mod held;
mod overlapped;
mod rolling;
mod walls;
mod window;

use std::fmt;

pub use held::{Held, Origin};
pub use rolling::Rolling;
use rollwave_grid::Axis;
use rollwave_stencil::plan::{Draft, Kernel, Sink};
use rollwave_stencil::{Strategy, Tiling};
pub use window::Window;

use crate::Limits;

/// A loop is unrolled until it has about this many steps, which keeps compiling quick and the code in its cache.
const UNROLLED_STEPS: usize = 1600;

/// The most levels of a pass and the widest halo, in two dimensions and in three.
const DEEPEST: [(usize, usize); 2] = [(8, 8), (4, 4)];

pub struct Shape {
    pub skeleton: Skeleton,
    /// The points that a block computes.
    pub tile: [usize; 3],
    pub threads: usize,
    /// How many turns of the skeleton's main loop are unrolled.
    pub unroll: usize,
    pub held: Vec<Held>,
}

pub enum Skeleton {
    Scalars,
    Reduce,
    Direct,
    Overlapped,
    Rolling(Box<Rolling>),
}

/// The kernel that shares the most values for which the strategy has room. If there is none, the kernel is direct.
pub fn choose(draft: &Draft, tiling: Tiling, limits: Limits) -> (Kernel, Shape) {
    let plain = draft.sharing(0);
    let fit = match tiling.strategy {
        _ if !plain.is_stencil() => None,
        Strategy::Direct => None,
        Strategy::Overlapped => Some(overlapped::fit as fn(&Kernel, Tiling, Limits) -> Option<Shape>),
        Strategy::Auto | Strategy::Rolling | Strategy::Temporal => Some(rolling::fit as _),
    };
    let counts = std::iter::successors(Some(draft.worth_sharing()), |&count| (count > 0).then_some(count * 3 / 4));
    let fitted = fit.and_then(|fit| {
        counts
            .map(|count| draft.sharing(count))
            .find_map(|kernel| fit(&kernel, tiling, limits).map(|shape| (kernel, shape)))
    });
    fitted.unwrap_or_else(|| {
        let shape = untiled(&plain);
        (plain, shape)
    })
}

/// Whether a kernel with a fill or several levels is better than its parts.
pub fn is_worth_joining(kernel: &Kernel, shape: &Shape, tiling: Tiling) -> bool {
    let Skeleton::Rolling(rolling) = &shape.skeleton else { return false };
    kernel.levels == 1 || tiling.allows_pass(kernel, DEEPEST[usize::from(rolling.deep)])
}

fn untiled(kernel: &Kernel) -> Shape {
    let shape = |skeleton, tile, threads| Shape {
        skeleton,
        tile,
        threads,
        unroll: unrolled(steps(kernel), 8),
        held: Vec::new(),
    };
    match kernel.sink {
        Sink::Scalars(_) => shape(Skeleton::Scalars, [1; 3], 1),
        Sink::Folds { .. } => shape(Skeleton::Reduce, [1; 3], 128),
        Sink::Fields { .. } => {
            // Wide first, for whole cache lines, and then over a few rows, for the reads that they have in common.
            let size = kernel.region.size().map(usize::next_power_of_two);
            let x = size[Axis::X].min(if size[Axis::Y] * size[Axis::Z] > 1 { 64 } else { 256 });
            let y = size[Axis::Y].min(256 / x);
            let tile = [x, y, size[Axis::Z].min(256 / (x * y))];
            shape(Skeleton::Direct, tile, tile.iter().product())
        }
    }
}

/// The steps of all stages for one point.
fn steps(kernel: &Kernel) -> usize {
    kernel.stages.iter().map(|stage| stage.code.len()).sum()
}

fn unrolled(steps: usize, at_most: usize) -> usize {
    (UNROLLED_STEPS / steps.max(1)).clamp(1, at_most)
}

impl Shape {
    pub fn shared_bytes(&self) -> usize {
        self.shared_at(self.held.len())
    }

    /// Where a held value's part of shared memory starts.
    pub fn shared_at(&self, number: usize) -> usize {
        self.held[..number].iter().map(|held| held.shared_bytes.next_multiple_of(16)).sum()
    }

    /// The number of the held value that is this buffer's field.
    pub fn holding(&self, buffer: usize) -> Option<usize> {
        self.held.iter().position(|held| held.origin == Origin::Buffer(buffer))
    }

    /// Tiles start at multiples of this along x.
    pub fn alignment(&self) -> usize {
        if let Skeleton::Rolling(rolling) = &self.skeleton { rolling.wide } else { 1 }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let strategy = match self.skeleton {
            Skeleton::Overlapped => Strategy::Overlapped,
            Skeleton::Rolling(_) => Strategy::Rolling,
            Skeleton::Scalars | Skeleton::Reduce | Skeleton::Direct => Strategy::Direct,
        };
        let [x, y, z] = self.tile;
        write!(f, "{strategy} in tiles of {x} x {y} x {z}, with {} threads", self.threads)?;
        match self.shared_bytes() {
            0 => Ok(()),
            bytes => write!(f, " and {} KiB of shared memory", bytes.div_ceil(1024)),
        }
    }
}
