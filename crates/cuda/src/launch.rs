//! The calls that run a kernel over its region.

use std::iter::successors;
use std::ops::Range;

use rollwave_expr::Fold;
use rollwave_grid::{Axis, Region};
use rollwave_poisson::Phase;
use rollwave_stencil::plan::{Kernel, Sink};
use rollwave_stencil::{Part, Storage};

use crate::poisson::Spectrum;
use crate::shape::{Shape, Skeleton};
use crate::{Call, Task};

/// CUDA's limit on the blocks of a launch along x, y and z.
const MAX_BLOCKS: [usize; 3] = [i32::MAX as usize, 65535, 65535];

/// The shape's parts are the modules from `first` on. `addresses` are those of the scalars and then of the kernel's buffers.
pub fn tasks(
    first: usize,
    (kernel, shape, wanted): (&Kernel, &Shape, Part),
    addresses: &[u64],
    storage: &Storage,
) -> Vec<Task> {
    if let Sink::Solve(problem) = &kernel.sink {
        let (field, call) = (&kernel.fields[0], caller(kernel.region, first, shape, addresses));
        let (solved, buffers) = ((storage.layout(field), storage.element(field).bytes()), &addresses[1..]);
        if problem.phase == Phase::Join {
            return vec![Task::Call(call(
                "run",
                [kernel.region.size()[Axis::X].div_ceil(shape.threads), 1, 1],
                [0; 3],
                0,
            ))];
        }
        return Spectrum(problem)
            .tasks(solved, buffers, |entry, blocks, pass| call(entry, [blocks, 1, 1], [0; 3], pass));
    }
    let mut calls = Vec::new();
    for (part, module) in shape.parts().zip(first..) {
        let own = part.regions.iter().flat_map(|&region| over((region, wanted), module, kernel, part, addresses));
        calls.extend(own);
    }
    let are_apart = shape.frame.is_some() || matches!(wanted, Part::Beyond(_));
    if let Some((_, earlier)) = calls.split_last_mut().filter(|_| are_apart) {
        earlier.iter_mut().for_each(|call| call.is_beside_next = true);
    }
    calls.into_iter().map(Task::Call).collect()
}

/// Makes the call of an entry, from its blocks, the corner of the first one's tile, and its pass.
fn caller(
    region: Region,
    module: usize,
    shape: &Shape,
    addresses: &[u64],
) -> impl Fn(&'static str, [usize; 3], [i64; 3], i64) -> Call {
    move |entry, blocks, first, pass| {
        let words = [&region.start[..], &region.end.map(|end| end - 1), &first, &[pass]].concat();
        let pairs = words.chunks(2).map(|pair| u64::from(pair[0] as u32) | u64::from(pair[1] as u32) << 32);
        let arguments =
            [addresses[0]].into_iter().chain(pairs).chain(addresses[1..].iter().copied()).chain([0]).collect();
        let (threads, shared_bytes) = (shape.threads as u32, shape.shared_bytes() as u32);
        Call {
            module,
            entry,
            blocks: blocks.map(|count| count as u32),
            threads,
            shared_bytes,
            arguments,
            is_beside_next: false,
        }
    }
}

fn over(
    (region, wanted): (Region, Part),
    module: usize,
    kernel: &Kernel,
    shape: &Shape,
    addresses: &[u64],
) -> Vec<Call> {
    let call = caller(region, module, shape, addresses);
    if let Skeleton::Reduce = shape.skeleton {
        let fewer = |&pieces: &usize| (pieces > 1).then(|| pieces.div_ceil(Fold::PIECE));
        let folds = successors(Some(kernel.pieces().div_ceil(Fold::PIECE)), fewer).map(|pieces| ("fold", pieces));
        let passes = [("run", kernel.pieces())].into_iter().chain(folds).zip(0..);
        return passes
            .map(|((entry, pieces), pass)| call(entry, [pieces.div_ceil(shape.threads / 32), 1, 1], [0; 3], pass))
            .collect();
    }

    let aligned = region.start[Axis::X] - region.start[Axis::X].rem_euclid(shape.alignment() as i64);
    let covered: Region = region.with(Axis::X, aligned..region.end[Axis::X]);
    let boxes = match wanted {
        Part::Whole => vec![covered],
        Part::Within(clear) => vec![tiles_within(&clear, (&region, covered), shape.tile)],
        Part::Beyond(clear) => covered.without(tiles_within(&clear, (&region, covered), shape.tile)).collect(),
    };
    let parts = boxes
        .into_iter()
        .flat_map(|it| it.tiles(Axis::ALL.map(|axis| MAX_BLOCKS[axis].saturating_mul(shape.tile[axis]))));
    parts
        .map(|part| call("run", Axis::ALL.map(|axis| part.size()[axis].div_ceil(shape.tile[axis])), part.start, 0))
        .collect()
}

/// The box of those tiles over `covered` whose points of `region` are all `clear`.
fn tiles_within(clear: &Region, (region, covered): (&Region, Region), tile: [usize; 3]) -> Region {
    Axis::ALL.into_iter().fold(covered, |inner, axis| {
        let (Range { start, end }, length) = (covered.along(axis), tile[axis] as i64);
        let edge_before = |index: i64| start + (index - start).div_euclid(length) * length;
        let low =
            if clear.start[axis] > region.start[axis] { edge_before(clear.start[axis] + length - 1) } else { start };
        inner.with(axis, low..if clear.end[axis] < end { edge_before(clear.end[axis]) } else { end })
    })
}
