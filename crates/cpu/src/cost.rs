//! How long a kernel takes, closely enough to rank the ways of running it.
//!
//! A core waits for memory and computes largely in turn, so the two times add. The constants are fitted to a Zen 5.

use rollwave_grid::{Axis, Region};
use rollwave_stencil::Strategy;
use rollwave_stencil::plan::{Kernel, Stage};

use crate::Vectors;
use crate::tile::Walk;

/// Seconds for one step of code on a vector: with its operands close at hand, and when they pass through a ring.
const STEP: (f64, f64) = (0.10e-9, 0.15e-9);
/// Seconds to set up a stage for a row or a plane.
const CALL: f64 = 40e-9;
/// Seconds for a launch on one thread, and on several.
const LAUNCH: (f64, f64) = (0.3e-6, 4e-6);
/// The bytes a second that one core moves through memory, and that all of them together do.
const BANDWIDTH: (f64, f64) = (50e9, 150e9);
/// How much faster the last cache is.
const CACHED: f64 = 1.5;
/// How much longer memory takes for a kernel that does not roll, and so has fewer trips under way.
const NOT_ROLLING: f64 = 1.6;

pub fn seconds(kernel: &Kernel, walk: &Walk, vectors: Vectors) -> f64 {
    let (tiles, [loaded, stored]) = (kernel.region.tile_count(walk.tile), kernel.traffic());
    let threads = if walk.parallel { rayon::current_num_threads().min(tiles) } else { 1 };
    let around = |extent: &Region| Axis::ALL.map(|axis| (walk.tile[axis] + extent.size()[axis] - 1) as f64);

    let step = if kernel.levels > 1 { STEP.1 } else { STEP.0 };
    let computing = |stage: &Stage| {
        let [width, height, depth] = around(&stage.extent);
        let lanes = vectors.bytes() / stage.output_types().map(|ty| ty.bytes()).max().unwrap_or(8);
        let in_turns = walk.strategy == Strategy::Rolling && kernel.stages.len() > 1;
        let calls = if in_turns && walk.along == Axis::Y { height } else { depth } / walk.jam as f64;
        (width / lanes as f64).ceil()
            * height
            * depth
            * (stage.usual_steps().count() + stage.outputs.len()) as f64
            * step
            + calls * CALL
    };
    // A wall beside the roll takes a call for each row or plane, in the tiles that touch it.
    let at_walls = kernel.walls.iter().filter(|wall| wall.side.axis() != walk.along).map(|wall| {
        let across = kernel.region.size()[wall.side.axis()].div_ceil(walk.tile[wall.side.axis()]);
        walk.tile[walk.along] as f64 * CALL / across as f64
    });
    let computing = kernel.stages.iter().map(computing).chain(at_walls).sum::<f64>() * tiles.div_ceil(threads) as f64;

    // A fill across x takes a whole cache line for each point.
    let line = |width: f64, bytes: usize| (width * bytes as f64).max(if bytes > 0 { 64.0 } else { 0.0 });
    let moved = |[width, height, depth]: [f64; 3], bytes: usize| line(width, bytes) * height * depth * tiles as f64;
    let bytes = moved(around(&kernel.reach()), loaded) + moved(around(&Region::ORIGIN), stored);
    let slowness = if walk.strategy == Strategy::Rolling || !kernel.is_stencil() { 1.0 } else { NOT_ROLLING };
    let bandwidth = (BANDWIDTH.0 * threads as f64).min(BANDWIDTH.1) * if walk.is_far { 1.0 } else { CACHED };
    let waiting = if walk.is_streamed { slowness * bytes / bandwidth } else { 0.0 };
    computing + waiting + if walk.parallel { LAUNCH.1 } else { LAUNCH.0 }
}

pub fn compiling(kernel: &Kernel) -> f64 {
    1e-3 + 2e-5 * kernel.steps() as f64
}
