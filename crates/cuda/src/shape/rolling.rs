//! The patches and windows of `rolling.cu`.

use itertools::Itertools;
use rollwave_grid::{Axis, Index};
use rollwave_stencil::Tiling;
use rollwave_stencil::plan::Kernel;

use super::{Held, Origin, Shape, Skeleton, UNROLLED_STEPS, held, steps};
use crate::Limits;

/// A multiprocessor's registers, and the most that one thread can have.
const REGISTERS: (usize, usize) = (65536, 255);
/// Registers for addresses and for a body's own values, beside the windows.
const WORKING_REGISTERS: usize = 40;

pub struct Rolling {
    /// Whether it rolls along z, with its warps stacked along y.
    pub deep: bool,
    /// A thread's patch.
    pub wide: usize,
    pub tall: usize,
    pub warps: usize,
    /// The blocks that should fit on a multiprocessor at once.
    pub blocks: usize,
    /// The planes of a field whose loads are under way.
    pub ahead: usize,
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
}

fn knob(name: &str) -> Option<usize> {
    std::env::var(name).ok()?.parse().ok()
}

pub fn fit(kernel: &Kernel, tiling: Tiling, limits: Limits) -> Option<Shape> {
    let deep = kernel.axes().contains(Axis::Z);
    let widest = held::candidates(kernel).iter().map(|held| held.ty.bytes()).max()?;
    let pack = 16 / widest;
    let patches: &[[usize; 3]] = match deep {
        true => &[[pack, 4, 8], [pack, 2, 16], [pack / 2, 2, 16], [pack / 2, 4, 8], [1, 2, 16], [1, 1, 16], [1, 2, 8]],
        false => &[[pack, 1, 4], [pack / 2, 1, 4], [1, 1, 4]],
    };
    let asked = tiling.patch.map(|[wide, tall]| {
        let tall = if deep { tall.clamp(1, 8) } else { 1 };
        [wide.clamp(1, 8).next_power_of_two(), tall, knob("RW_WARPS").unwrap_or(patches[0][2])]
    });
    let mut choices = asked.map(|patch| (patch, false)).into_iter().chain(patches.iter().map(|&patch| (patch, true)));
    choices.find_map(|(patch, frugal)| with_patch(kernel, tiling, limits, patch, frugal))
}

fn with_patch(
    kernel: &Kernel,
    tiling: Tiling,
    limits: Limits,
    [wide, tall, warps]: [usize; 3],
    frugal: bool,
) -> Option<Shape> {
    let (deep, reach, size) = (kernel.axes().contains(Axis::Z), kernel.reach(), kernel.region.size());
    let along = if deep { Axis::Z } else { Axis::Y };
    let margins = |axis: Axis, unit: usize| {
        [-reach.start[axis], reach.end[axis] - 1].map(|cells| (cells as usize).next_multiple_of(unit))
    };
    let ([left, right], [below, above]) = (margins(Axis::X, wide), if deep { margins(Axis::Y, 1) } else { [0, 0] });
    // At least half of what the threads cover should be the tile.
    let inner = |covered: usize, halo: usize| (2 * halo <= covered).then(|| covered - halo);
    let width = inner(32 * wide, left + right)?;
    let height = if deep { inner(warps * tall, below + above)? } else { 1 };

    let mut held = held::candidates(kernel);
    let (leads, windows) = schedule(kernel, &held, along);
    for (held, window) in held.iter_mut().zip(&windows) {
        let packs = (window.left as usize).div_ceil(wide) + 32 + (window.right as usize).div_ceil(wide);
        let rows = (window.below + window.above) as usize + warps * tall;
        held.shared_bytes = window.slots as usize * rows * packs * wide * held.ty.bytes();
    }
    let warm_up = held.iter().zip(&windows).map(|(held, window)| window.lead - held.extent.start[along]).max()?.max(0);

    let (work, threads) = (steps(kernel) * wide * tall, 32 * warps);
    let ahead = knob("RW_AHEAD").unwrap_or(if deep || 2 * work > UNROLLED_STEPS { 1 } else { 2 });
    let planes = |held: &Held, window: &Window| {
        window.depth as usize + if let Origin::Buffer(_) = held.origin { ahead } else { 0 }
    };
    let registers: usize =
        held.iter().zip(&windows).map(|(held, window)| planes(held, window) * wide * tall * held.ty.bytes() / 4).sum();
    let crowded = registers + WORKING_REGISTERS > (REGISTERS.0 / threads).min(REGISTERS.1);
    if frugal && (crowded || (work > UNROLLED_STEPS && wide > 1)) {
        return None;
    }
    let unroll = knob("RW_UNROLL").unwrap_or(ahead);

    let mut tile = if deep { [width, height, 1] } else { [width * warps, 1, 1] };
    tile[along] = size[along];
    // Short runs start up more often, and long ones leave multiprocessors idle.
    let columns = kernel.region.tile_count(tile);
    let run = (columns * size[along] / (8 * limits.multiprocessors))
        .clamp(2 * warm_up as usize + 4, 64.max(16 * warm_up as usize));
    let run = tiling.tile.map_or(run, |tile| tile[along].clamp(1, 1 << 20));
    tile[along] = (run + warm_up as usize).next_multiple_of(unroll) - warm_up as usize;

    let blocks = knob("RW_BLOCKS").unwrap_or(1);
    let rolling = Rolling { deep, wide, tall, warps, blocks, ahead, halo: [left, below], warm_up, leads, windows };
    let shape = Shape { skeleton: Skeleton::Rolling(rolling), tile, threads, unroll, held };
    (shape.shared_bytes() <= limits.shared_bytes).then_some(shape)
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
            slots: published.map_or(0, |(youngest, oldest)| oldest - youngest + 2),
        }
    };
    let windows = held.iter().map(window).collect();
    (leads, windows)
}
