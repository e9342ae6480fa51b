//! The patches and windows of `rolling.cu`.

use rollwave_grid::{Axis, Region};
use rollwave_stencil::Tiling;
use rollwave_stencil::plan::Kernel;

use super::window::{self, Window};
use super::{Held, Origin, Shape, Skeleton, UNROLLED_STEPS, held, steps, walls};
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
    /// What a block's threads cover is moved to lie within this, where it can.
    pub covered: Region,
    /// A block that needs nothing outside this, at a step whose result is within it, has no ghosts to make.
    pub clear: Region,
}

impl Rolling {
    /// The blocks that the compiler must leave room for. Unchecked, it spends registers that a light kernel needs for threads.
    pub fn promised_blocks(&self, levels: usize) -> usize {
        let blocks = match (self.is_light, levels) {
            (false, _) => 1,
            (true, 1) => self.blocks.min(16 / self.warps),
            (true, _) => self.blocks * 3 / 4,
        };
        blocks.max(1)
    }
}

/// The points of a thread's patch along x and y, and the warps of a block.
type Patch = [usize; 3];

pub fn fit(kernel: &Kernel, tiling: Tiling, limits: Limits) -> Option<Shape> {
    let deep = kernel.axes().contains(Axis::Z);
    let pack = 16 / held::candidates(kernel).iter().map(|held| held.ty.bytes()).max()?;
    // A pass of several levels has wide halos, so its patches are as large as the registers allow.
    let patches: &[Patch] = match (deep, kernel.levels > 1) {
        (true, false) => &[
            [pack, 4, 8],
            [pack, 5, 12],
            [pack, 2, 16],
            [pack / 2, 4, 8],
            [pack / 2, 2, 16],
            [1, 2, 8],
            [1, 1, 16],
            [1, 2, 16],
        ],
        (false, false) => &[[pack, 1, 4], [pack / 2, 1, 4], [1, 1, 4]],
        (true, true) => &[[pack, 4, 8], [pack, 4, 4]],
        (false, true) => &[[4, 1, 1]],
    };
    let asked = tiling.patch.and_then(|[wide, tall]| {
        let tall = if deep { tall.clamp(1, 8) } else { 1 };
        with_patch(kernel, tiling, limits, [wide.clamp(1, 8).next_power_of_two(), tall, patches[0][2]])
    });
    let is_short =
        |&&[wide, tall, _]: &&Patch| wide == 1 || steps(kernel) * wide * tall <= UNROLLED_STEPS * kernel.levels.min(2);
    let with_threads = |wanted: usize| {
        let mut shapes = patches.iter().filter(is_short).filter_map(|&patch| with_patch(kernel, tiling, limits, patch));
        shapes.find(
            |shape| matches!(&shape.skeleton, Skeleton::Rolling(rolling) if rolling.blocks * shape.threads >= wanted),
        )
    };
    asked.or_else(|| with_threads(if kernel.levels > 1 { 1 } else { ENOUGH_THREADS })).or_else(|| with_threads(1))
}

/// Whether each update of the kernel waits on memory more than on arithmetic.
fn is_light(kernel: &Kernel) -> bool {
    steps(kernel) < LIGHT * kernel.levels
}

fn with_patch(kernel: &Kernel, tiling: Tiling, limits: Limits, [wide, tall, warps]: Patch) -> Option<Shape> {
    let (deep, reach, is_light) = (kernel.axes().contains(Axis::Z), kernel.reach(), is_light(kernel));
    let (along, threads, rows) = (if deep { Axis::Z } else { Axis::Y }, 32 * warps, warps * tall);
    let margins = |axis: Axis, unit: usize| {
        [-reach.start[axis], reach.end[axis] - 1].map(|cells| (cells as usize).next_multiple_of(unit))
    };
    let ([left, right], [below, above]) = (margins(Axis::X, wide), if deep { margins(Axis::Y, 1) } else { [0, 0] });
    // At least half of what the threads cover should be the tile.
    let inner = |covered: usize, halo: usize| (2 * halo <= covered).then(|| covered - halo);
    let width = inner(32 * wide, left + right)?;
    let mut tile = if deep { [width, inner(rows, below + above)?, 1] } else { [width * warps, 1, 1] };

    let (mut held, leads, mut windows) = (held::candidates(kernel), window::leads(kernel, along), Vec::new());
    for (number, held) in held.iter_mut().enumerate() {
        let ghosts = walls::of(kernel, number, held, wide)?;
        ghosts.walls.iter().all(|wall| walls::fits(kernel, wall, held, along, [tall, rows])).then_some(())?;
        windows.push(Window::new(held, ghosts, &leads, along));
        held.shared_bytes = windows[number].shared_points(wide, rows) * held.ty.bytes();
    }

    let deepest = windows.iter().map(|window| window.depth as usize).max()?;
    let (ahead, unroll) = match (kernel.levels > 1 && is_light && deepest <= 6, deep) {
        // Unrolling saves moving the windows along, but with deep ones the code of a 3D patch outgrows its cache.
        (true, true) if deepest <= 3 => (1, deepest),
        (true, false) => ([3, 2, 1].into_iter().find(|&ahead| deepest.is_multiple_of(ahead))?, deepest),
        (false, false) if is_light => (4, 4),
        _ => (1, 1),
    };
    // Of several levels, each is done with its oldest plane before the next has its newest.
    let planes = |(held, window): (&Held, &Window)| {
        let loading = if let Origin::Buffer(_) = held.origin { ahead } else { 0 };
        (window.depth as usize - usize::from(kernel.levels > 1) + loading) * held.ty.bytes()
    };
    let working = if is_light { WORKING_REGISTERS.0 } else { WORKING_REGISTERS.1 };
    let registers = held.iter().zip(&windows).map(planes).sum::<usize>() * wide * tall / 4 + working;
    let blocks = if registers > REGISTERS.1 { 0 } else { REGISTERS.0 / (threads * registers) };

    let warm_up =
        held.iter().zip(&windows).map(|(held, window)| window.lead - held.extent.start[along]).max()?.max(0) as usize;
    let at_once = blocks.max(1) * limits.multiprocessors;
    let run =
        tiling.tile.map_or_else(|| run(kernel, tile, along, warm_up, at_once), |tile| tile[along].clamp(1, 1 << 20));
    tile[along] = kernel.thick_enough(along, (run + warm_up).next_multiple_of(unroll) - warm_up, unroll);

    let (covered, clear) = bounds(kernel, &held, &windows, wide, along);
    let (halo, warm_up) = ([left, below], warm_up as i64);
    let rolling =
        Rolling { deep, wide, tall, warps, blocks, ahead, is_light, halo, warm_up, leads, windows, covered, clear };
    let shape = Shape { skeleton: Skeleton::Rolling(Box::new(rolling)), tile, threads, unroll, held };
    (shape.shared_bytes() <= limits.shared_bytes).then_some(shape)
}

/// A rolling kernel's `covered` and `clear`.
fn bounds(kernel: &Kernel, held: &[Held], windows: &[Window], wide: usize, along: Axis) -> (Region, Region) {
    const FAR: i64 = 3 << 29;
    let (mut covered, mut clear) =
        (Region { start: [-FAR; 3], end: [FAR; 3] }, Region { start: [-FAR; 3], end: [FAR; 3] });
    let read = held
        .iter()
        .map(|held| held.domain)
        .chain(kernel.stages.iter().map(|stage| stage.domain))
        .fold(kernel.region, |all, own| all.hull(&own));
    for (lead, wall) in windows.iter().flat_map(|window| window.ghosts.walls.iter().map(|wall| (window.lead, wall))) {
        let (axis, wide) = (wall.side.axis(), wide as i64);
        let (first, lead) = if axis == along { (wall.inside().end, lead) } else { (wall.ghosts.end, 0) };
        match wall.side.is_min() {
            true => clear.start[axis] = clear.start[axis].max(first - lead),
            false => clear.end[axis] = clear.end[axis].min(wall.ghosts.start - lead),
        }
        if axis == Axis::X {
            covered = covered
                .with(axis, read.start[axis].div_euclid(wide) * wide..-(-read.end[axis]).div_euclid(wide) * wide);
        } else if axis != along {
            covered = covered.with(axis, kernel.region.along(axis));
        }
    }
    (covered, clear)
}

/// The planes that a block rolls through, if the device runs `at_once` blocks.
fn run(kernel: &Kernel, tile: [usize; 3], along: Axis, warm_up: usize, at_once: usize) -> usize {
    // Each run warms up anew, and at the end the device idles for half a run. This makes the sum of the two least.
    let balanced = (2 * kernel.region.tile_count(tile) / at_once).saturating_mul(warm_up.max(1)).isqrt();
    // Memory is fastest when all the blocks are near one another in it.
    let is_streaming = is_light(kernel) && kernel.levels == 1;
    let longest = if is_streaming { warm_up * if along == Axis::Y { 2 } else { 12 } } else { usize::MAX };
    balanced.min(longest).max(2 * warm_up).max(4)
}
