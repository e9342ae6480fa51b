//! The patches and windows of `rolling.cu`.

use std::ops::Range;

use itertools::Itertools;
use rollwave_grid::{Axis, Index};
use rollwave_stencil::Tiling;
use rollwave_stencil::plan::Kernel;

use super::ends::{self, Ends};
use super::{Held, Origin, Shape, Skeleton, UNROLLED_STEPS, held, steps};
use crate::Limits;

/// A multiprocessor's registers, and the most that one thread can have.
const REGISTERS: (usize, usize) = (65536, 255);
/// Registers for addresses and for a body's own values, beside the windows: for a light body and for a heavy one.
const WORKING_REGISTERS: (usize, usize) = (40, 64);
/// With fewer threads than this on a multiprocessor, too few loads are under way.
const ENOUGH_THREADS: usize = 384;
/// A kernel of fewer steps than this waits on memory more than on arithmetic.
const LIGHT: usize = 100;

pub struct Rolling {
    /// Whether it rolls along z, with its warps stacked along y.
    pub deep: bool,
    /// A thread's patch.
    pub wide: usize,
    pub tall: usize,
    pub warps: usize,
    /// The blocks that should fit on a multiprocessor at once; 0 if even one would spill its registers.
    pub blocks: usize,
    /// The planes of a field whose loads are under way.
    pub ahead: usize,
    /// Whether it waits on memory more than on arithmetic.
    pub is_light: bool,
    /// The points before the tile that the threads cover, along x and y.
    pub halo: [usize; 2],
    /// The steps before the first result.
    pub warm_up: i64,
    /// How far ahead of the result each stage works.
    pub leads: Vec<i64>,
    /// One for each held value.
    pub windows: Vec<Window>,
}

/// How a held value passes through a thread. The names are those of the skeleton.
pub struct Window {
    pub lead: i64,
    pub depth: i64,
    pub left: i64,
    pub right: i64,
    pub below: i64,
    pub above: i64,
    pub shuffle_age: i64,
    pub publish_age: i64,
    pub slots: i64,
    pub ends: Ends,
}

/// The points of a thread's patch along x and y, and the warps of a block.
type Patch = [usize; 3];

pub fn fit(kernel: &Kernel, tiling: Tiling, limits: Limits) -> Option<Shape> {
    let deep = kernel.axes().contains(Axis::Z);
    let pack = 16 / held::candidates(kernel).iter().map(|held| held.ty.bytes()).max()?;
    let patches: &[Patch] = match deep {
        true => &[
            [pack, 4, 8],
            [pack, 5, 12],
            [pack, 2, 16],
            [pack / 2, 4, 8],
            [pack / 2, 2, 16],
            [1, 2, 8],
            [1, 1, 16],
            [1, 2, 16],
        ],
        false => &[[pack, 1, 4], [pack / 2, 1, 4], [1, 1, 4]],
    };
    let asked = tiling.patch.and_then(|[wide, tall]| {
        let tall = if deep { tall.clamp(1, 8) } else { 1 };
        with_patch(kernel, tiling, limits, [wide.clamp(1, 8).next_power_of_two(), tall, patches[0][2]])
    });
    let is_short = |&&[wide, tall, _]: &&Patch| wide == 1 || steps(kernel) * wide * tall <= UNROLLED_STEPS;
    let with_threads = |wanted: usize| {
        let mut shapes = patches.iter().filter(is_short).filter_map(|&patch| with_patch(kernel, tiling, limits, patch));
        shapes.find(
            |shape| matches!(&shape.skeleton, Skeleton::Rolling(rolling) if rolling.blocks * shape.threads >= wanted),
        )
    };
    asked.or_else(|| with_threads(ENOUGH_THREADS)).or_else(|| with_threads(1))
}

fn with_patch(kernel: &Kernel, tiling: Tiling, limits: Limits, [wide, tall, warps]: Patch) -> Option<Shape> {
    let (deep, reach) = (kernel.axes().contains(Axis::Z), kernel.reach());
    let along = if deep { Axis::Z } else { Axis::Y };
    let margins = |axis: Axis, unit: usize| {
        [-reach.start[axis], reach.end[axis] - 1].map(|cells| (cells as usize).next_multiple_of(unit))
    };
    let ([left, right], [below, above]) = (margins(Axis::X, wide), if deep { margins(Axis::Y, 1) } else { [0, 0] });
    // At least half of what the threads cover should be the tile.
    let inner = |covered: usize, halo: usize| (2 * halo <= covered).then(|| covered - halo);
    let width = inner(32 * wide, left + right)?;
    let mut tile = if deep { [width, inner(warps * tall, below + above)?, 1] } else { [width * warps, 1, 1] };

    let is_light = steps(kernel) < LIGHT;
    let ahead = if is_light && !deep { 4 } else { 1 };
    let (mut held, mut registers) =
        (held::candidates(kernel), if is_light { WORKING_REGISTERS.0 } else { WORKING_REGISTERS.1 });
    let (leads, mut windows) = schedule(kernel, &held, along);
    for (held, window) in held.iter_mut().zip(&mut windows) {
        let packs = (window.left as usize).div_ceil(wide) + 32 + (window.right as usize).div_ceil(wide);
        let rows = (window.below + window.above) as usize + warps * tall;
        held.shared_bytes = window.slots as usize * rows * packs * wide * held.ty.bytes();
        let mut planes = window.depth as usize;
        if let Origin::Buffer(buffer) = held.origin {
            window.ends = ends::of(kernel, buffer, wide, &end_strips(kernel, wide, width, left))?;
            planes += ahead;
        }
        registers += planes * wide * tall * held.ty.bytes() / 4;
    }
    let threads = 32 * warps;
    let blocks = if registers > REGISTERS.1 { 0 } else { REGISTERS.0 / (threads * registers) };

    let warm_up = held.iter().zip(&windows).map(|(held, window)| window.lead - held.extent.start[along]).max()?.max(0);
    let run = tiling.tile.map_or_else(
        || run(kernel, tile, along, warm_up as usize, blocks.max(1) * limits.multiprocessors),
        |tile| tile[along].clamp(1, 1 << 20),
    );
    tile[along] = (run + warm_up as usize).next_multiple_of(ahead) - warm_up as usize;

    let rolling =
        Rolling { deep, wide, tall, warps, blocks, ahead, is_light, halo: [left, below], warm_up, leads, windows };
    let shape = Shape { skeleton: Skeleton::Rolling(rolling), tile, threads, unroll: ahead, held };
    (shape.shared_bytes() <= limits.shared_bytes).then_some(shape)
}

/// The points along x that the first strip's lanes hold, and the last strip's.
fn end_strips(kernel: &Kernel, wide: usize, width: usize, left: usize) -> [Range<i64>; 2] {
    let row = kernel.region.along(Axis::X);
    let first = row.start - row.start.rem_euclid(wide as i64);
    let last = row.end - 1 - (row.end - 1 - first) % width as i64;
    [first, last].map(|corner| corner - left as i64..corner + (32 * wide - left) as i64)
}

/// The planes that a block rolls through, if the device runs `at_once` blocks.
fn run(kernel: &Kernel, tile: [usize; 3], along: Axis, warm_up: usize, at_once: usize) -> usize {
    // Each run warms up anew, and at the end the device idles for half a run. This makes the sum of the two least.
    let balanced = (2 * kernel.region.tile_count(tile) / at_once).saturating_mul(warm_up.max(1)).isqrt();
    // Memory is fastest when all the blocks are near one another in it.
    let longest = if steps(kernel) >= LIGHT { usize::MAX } else { warm_up * if along == Axis::Y { 2 } else { 12 } };
    balanced.min(longest).max(2 * warm_up).max(4)
}

/// The lead of each stage, and the window of each held value.
fn schedule(kernel: &Kernel, held: &[Held], along: Axis) -> (Vec<i64>, Vec<Window>) {
    let across = |offset: &Index| if along == Axis::Z { offset[Axis::Y] } else { 0 };
    // A row that another warp reads must have come in at an earlier step, before the barrier.
    let lead_of = |held: &Held, leads: &[i64]| {
        held.reads.iter().map(|(reader, offset)| leads[*reader] + offset[along] + i64::from(across(offset) != 0)).max()
    };
    let mut leads = vec![0; kernel.stages.len()];
    for stage in (0..leads.len()).rev() {
        let outputs = held.iter().filter(|held| held.origin == Origin::Stage(stage));
        leads[stage] = outputs.filter_map(|held| lead_of(held, &leads)).max().unwrap_or(0);
    }

    let window = |held: &Held| {
        let lead =
            if let Origin::Stage(stage) = held.origin { leads[stage] } else { lead_of(held, &leads).unwrap_or(0) };
        let ages = |read: &dyn Fn(&Index) -> bool| {
            let reads = held.reads.iter().filter(|(_, offset)| read(offset));
            reads.map(|(reader, offset)| lead - leads[*reader] - offset[along]).minmax().into_option()
        };
        let farthest =
            |distance: &dyn Fn(&Index) -> i64| held.reads.iter().map(|(_, offset)| distance(offset)).fold(0, i64::max);
        let published = ages(&|offset| across(offset) != 0);
        Window {
            lead,
            depth: 1 + ages(&|_| true).map_or(0, |(_, oldest)| oldest),
            left: farthest(&|offset| -offset[Axis::X]),
            right: farthest(&|offset| offset[Axis::X]),
            below: farthest(&|offset| -across(offset)),
            above: farthest(&across),
            shuffle_age: ages(&|offset| offset[Axis::X] != 0).map_or(0, |(youngest, _)| youngest),
            publish_age: published.map_or(0, |(youngest, _)| youngest),
            // One more than are read, so that the next step's can be written before all warps are done with this one.
            ends: Ends::default(),
            slots: published.map_or(0, |(youngest, oldest)| oldest - youngest + 2),
        }
    };
    let windows = held.iter().map(window).collect();
    (leads, windows)
}
