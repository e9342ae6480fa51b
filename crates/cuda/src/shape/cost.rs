//! How long a kernel takes, closely enough to rank the ways of running it. The constants are fitted to an H100.

use itertools::Itertools;
use rollwave_expr::Type;
use rollwave_grid::{Axis, Region};
use rollwave_stencil::plan::{Instruction, Kernel, Stage};

use super::{Rolling, Shape, Skeleton};
use crate::Limits;

/// Cycles a second.
const CLOCK: f64 = 1.8e9;
/// The warps that a multiprocessor issues from at once, and the most threads that it holds.
const SCHEDULERS: f64 = 4.0;
const RESIDENT_THREADS: usize = 2048;
/// Seconds from the end of one kernel to the start of the next, and for a load from memory.
const LAUNCH: f64 = 1.5e-6;
const LOAD: f64 = 0.5e-6;
/// The cycles of a scheduler that a warp's load of four bytes a lane takes, and those that a barrier idles for.
const LOAD_CYCLES: f64 = 4.0;
const BARRIER_CYCLES: f64 = 200.0;
/// The instructions that find a point in its tile.
const INDEXING: f64 = 20.0;
/// The share of a tile's halo that comes from memory, and not from a neighbour's load of it.
const HALO_MISSES: f64 = 0.4;
/// How much longer memory takes for a kernel that does not fetch ahead, and how much faster the cache is.
const NOT_ROLLING: f64 = 1.1;
const CACHED: f64 = 2.0;

pub fn fastest_first(kernel: &Kernel, shapes: Vec<Shape>, limits: Limits) -> Vec<Shape> {
    let timed = shapes.into_iter().map(|shape| (seconds(kernel, &shape, limits), shape));
    timed.sorted_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, shape)| shape).collect()
}

pub fn seconds(kernel: &Kernel, shape: &Shape, limits: Limits) -> f64 {
    let seconds = |part: &Shape| {
        // How well computing hides waiting, as the power of a norm. A rolling kernel fetches ahead.
        let power = if let Skeleton::Rolling(_) = part.skeleton { 3.0 } else { 1.3 };
        let times = [computing(kernel, part, limits), waiting(kernel, part, limits)];
        LAUNCH + LOAD + times.iter().map(|time| time.powf(power)).sum::<f64>().powf(1.0 / power)
    };
    shape.parts().map(seconds).sum()
}

pub fn compiling(kernel: &Kernel, shape: &Shape) -> f64 {
    let points = if let Skeleton::Rolling(rolling) = &shape.skeleton { rolling.wide * rolling.tall } else { 1 };
    0.05 + 1e-3 * (kernel.steps() * points * shape.unroll) as f64
}

fn blocks(shape: &Shape) -> usize {
    shape.regions.iter().map(|region| region.tile_count(shape.tile)).sum()
}

fn around(shape: &Shape, extent: &Region) -> f64 {
    Axis::ALL.map(|axis| (shape.tile[axis] + extent.size()[axis] - 1) as f64).iter().product()
}

/// The time that memory takes.
fn waiting(kernel: &Kernel, shape: &Shape, limits: Limits) -> f64 {
    let (points, [loaded, stored]) = (shape.regions.iter().map(Region::len).sum::<usize>() as f64, kernel.traffic());
    let (halo, slowness) = match shape.skeleton {
        Skeleton::Rolling(_) => (around(shape, &kernel.reach()) / around(shape, &Region::ORIGIN) - 1.0, 1.0),
        _ => (0.0, if kernel.is_stencil() { NOT_ROLLING } else { 1.0 }),
    };
    let bytes = points * (loaded as f64 * (1.0 + HALO_MISSES * halo) + stored as f64);
    let is_cached = kernel.region.len().saturating_mul(loaded + stored) < limits.cache_bytes / 2;
    bytes * slowness / limits.bandwidth / if is_cached { CACHED } else { 1.0 }
}

/// The time that the busiest multiprocessor takes over its instructions.
fn computing(kernel: &Kernel, shape: &Shape, limits: Limits) -> f64 {
    let (blocks, warps) = (blocks(shape).div_ceil(limits.multiprocessors), shape.threads.div_ceil(32) as f64);
    let room = (limits.shared_bytes / shape.shared_bytes().max(1)).min(RESIDENT_THREADS / shape.threads);
    // The cycles that one warp issues for, those that it idles for, and the blocks that are there at once.
    let (busy, idle, at_once) = match &shape.skeleton {
        Skeleton::Scalars
        | Skeleton::Loop { .. }
        | Skeleton::Reduce
        | Skeleton::Sums
        | Skeleton::Poisson
        | Skeleton::Seams => return 0.0,
        Skeleton::Direct => (per_point(&kernel.stages[0], INDEXING, limits), 0.0, room),
        Skeleton::Overlapped => {
            let rounds = |stage: &Stage| (around(shape, &stage.extent) / shape.threads as f64).max(1.0);
            let indexing = |stage: &Stage| INDEXING / rounds(stage).min(shape.unroll as f64);
            let busy =
                kernel.stages.iter().map(|stage| rounds(stage) * per_point(stage, indexing(stage), limits)).sum();
            let barriers = kernel.stages.len() * if kernel.walls.is_empty() { 1 } else { 3 };
            (busy, barriers as f64 * BARRIER_CYCLES + LOAD * CLOCK, room)
        }
        Skeleton::Rolling(rolling) => {
            let steps = (shape.tile[rolling.along] as i64 + rolling.warm_up) as f64;
            let idle = (LOAD * CLOCK / rolling.ahead as f64).max(BARRIER_CYCLES);
            (steps * per_step(kernel, shape, rolling, limits), steps * idle, rolling.blocks.max(1))
        }
    };
    // A warp on its own issues at most every other cycle.
    let (issuing, waves) = (blocks as f64 * warps / SCHEDULERS * busy, blocks.div_ceil(at_once) as f64);
    issuing.hypot(waves * (1.2 * busy).hypot(idle)) / CLOCK
}

fn arithmetic(stage: &Stage, limits: Limits) -> f64 {
    let cycles = stage.usual_steps().map(|step| match step.instruction {
        Instruction::Apply(op) => op.cost() * if step.ty == Type::F64 { limits.double_cycles } else { 1 },
        _ => 0,
    });
    cycles.sum::<usize>() as f64
}

/// The cycles for a point whose operands all come through the cache or shared memory.
fn per_point(stage: &Stage, indexing: f64, limits: Limits) -> f64 {
    let reads = stage
        .usual_steps()
        .filter(|step| matches!(step.instruction, Instruction::Load { .. } | Instruction::Shared { .. }));
    let words = reads.map(|step| step.ty).chain(stage.output_types()).map(Type::bytes).sum::<usize>() as f64 / 4.0;
    (arithmetic(stage, limits) + words + indexing).max(words * LOAD_CYCLES)
}

/// The cycles for one step of a rolling warp.
fn per_step(kernel: &Kernel, shape: &Shape, rolling: &Rolling, limits: Limits) -> f64 {
    let (wide, tall) = (rolling.wide as f64, rolling.tall as f64);
    let (mut exchanged, mut moved) = (0.0, 0.0);
    for (held, window) in shape.held.iter().zip(&rolling.windows) {
        let words = held.ty.bytes() as f64 / 4.0;
        exchanged +=
            words * ((window.left + window.right) as f64 * tall + 2.0 * (window.below + window.above) as f64 * wide);
        if !shape.unroll.is_multiple_of(window.depth as usize) {
            moved += words * wide * tall * (window.depth - 1) as f64 / shape.unroll as f64;
        }
    }
    let traffic = kernel.traffic().iter().sum::<usize>() as f64 / 4.0 * wide * tall;
    let issued = kernel.stages.iter().map(|stage| arithmetic(stage, limits)).sum::<f64>() * wide * tall + 0.5 * moved;
    let spilling = if rolling.blocks == 0 { 2.0 } else { 1.0 };
    spilling * (issued + exchanged + INDEXING).hypot(0.6 * LOAD_CYCLES * (exchanged + traffic))
}
