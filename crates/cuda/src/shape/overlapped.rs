//! The tiles of `overlapped.cu`.

use itertools::{Itertools, iproduct};
use rollwave_grid::{Axis, Region};
use rollwave_stencil::plan::Kernel;

use super::{Fitting, Held, Origin, Shape, Skeleton, held, is_light, unrolled};

const THREADS: usize = 256;
/// With tiles this small, several blocks share a multiprocessor, and one computes while another loads.
const COMFORTABLE: usize = 48 << 10;

/// The shapes for one update, with the best first.
pub fn steps(Fitting { kernel, tiling, limits, .. }: Fitting) -> Vec<Shape> {
    let tiles: &[[usize; 3]] = match kernel.axes().iter().count() {
        1 => &[[2048, 1, 1], [256, 1, 1]],
        2 => &[[128, 16, 1], [64, 16, 1], [32, 16, 1], [32, 8, 1]],
        _ => &[[64, 8, 8], [32, 8, 8], [32, 8, 4], [16, 8, 4], [8, 8, 4]],
    };
    let shape = |&tile: &[usize; 3]| with_tile(kernel, &[kernel.region], tile, THREADS);
    let own = tiles.iter().map(shape).sorted_by_key(|shape| shape.shared_bytes() > COMFORTABLE);
    tiling.tile.iter().map(shape).chain(own).filter(|shape| shape.shared_bytes() <= limits.shared_bytes).collect()
}

/// The shapes for a pass over some `regions` of one size.
pub fn passes(Fitting { kernel, tiling, limits, .. }: Fitting, regions: &[Region]) -> Vec<Shape> {
    let tiles: &[[usize; 3]] = match kernel.axes().iter().count() {
        1 => &[[32, 1, 1], [128, 1, 1], [512, 1, 1], [2048, 1, 1]],
        2 => &[[16, 8, 1], [32, 8, 1], [32, 16, 1], [32, 32, 1], [64, 32, 1], [64, 64, 1], [128, 32, 1]],
        _ => &[[8, 8, 4], [16, 8, 4], [16, 8, 8], [16, 16, 8], [32, 8, 8], [32, 16, 8]],
    };
    let shapes = |tiles: &[[usize; 3]]| {
        let threads: &[usize] = if is_light(kernel) { &[THREADS, 2 * THREADS, 4 * THREADS] } else { &[THREADS] };
        let shapes = iproduct!(tiles, threads).map(|(&tile, &threads)| with_tile(kernel, regions, tile, threads));
        let fitting = shapes.filter(|shape| shape.shared_bytes() <= limits.shared_bytes);
        fitting.unique_by(|shape| (shape.tile, shape.threads)).collect_vec()
    };
    Some(shapes(tiling.tile.as_slice())).filter(|asked| !asked.is_empty()).unwrap_or_else(|| shapes(tiles))
}

fn with_tile(kernel: &Kernel, regions: &[Region], tile: [usize; 3], threads: usize) -> Shape {
    let size = regions[0].size();
    let tile = Axis::ALL.map(|axis| match size[axis] < kernel.region.size()[axis] {
        true => size[axis],
        false => kernel.thick_enough(axis, tile[axis].clamp(1, size[axis].min(4096)), 1),
    });
    let mut held = held::candidates(kernel, false);
    held.retain(|held| matches!(held.origin, Origin::Stage(_)) || held.reads.len() > 1);
    place(&mut held, tile);
    let unroll = unrolled(4 * kernel.steps() / kernel.levels.isqrt(), 16);
    Shape { skeleton: Skeleton::Overlapped, regions: regions.to_vec(), tile, threads, unroll, held, frame: None }
}

/// Gives each value the first place in shared memory that is free from when it is made until it is last read.
fn place(held: &mut [Held], tile: [usize; 3]) {
    let made = |held: &Held| if let Origin::Stage(stage) = held.origin { stage } else { 0 };
    let order = (0..held.len()).sorted_by_key(|&number| made(&held[number])).collect_vec();
    for (turn, &number) in order.iter().enumerate() {
        let points = Region { start: [0; 3], end: tile.map(|length| length as i64) }.grown(&held[number].extent);
        let bytes = (points.len() * held[number].ty.bytes()).next_multiple_of(16);
        let is_live =
            |other: &&Held| other.reads.iter().map(|read| read.0).fold(made(other), usize::max) >= made(&held[number]);
        let taken = order[..turn].iter().map(|&other| &held[other]).filter(is_live).map(|other| &other.shared);
        let start = taken
            .sorted_by_key(|taken| taken.start)
            .fold(0, |start, taken| if start + bytes <= taken.start { start } else { start.max(taken.end) });
        held[number].shared = start..start + bytes;
    }
}
