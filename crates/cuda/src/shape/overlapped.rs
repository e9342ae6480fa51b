//! The tile of `overlapped.cu`.

use rollwave_grid::{Axis, Region};
use rollwave_stencil::Tiling;
use rollwave_stencil::plan::Kernel;

use super::{Origin, Shape, Skeleton, held, steps, unrolled};
use crate::Limits;

const THREADS: usize = 256;
/// With tiles this small, several blocks share a multiprocessor, and one computes while another loads.
const COMFORTABLE: usize = 48 << 10;

pub fn fit(kernel: &Kernel, tiling: Tiling, limits: Limits) -> Option<Shape> {
    let tiles: &[[usize; 3]] = match kernel.axes().iter().count() {
        1 => &[[2048, 1, 1], [256, 1, 1]],
        2 => &[[128, 16, 1], [64, 16, 1], [32, 16, 1], [32, 8, 1]],
        _ => &[[64, 8, 8], [32, 8, 8], [32, 8, 4], [16, 8, 4], [8, 8, 4]],
    };
    let asked = tiling.tile.into_iter().map(|tile| (tile, limits.shared_bytes));
    let budgets = [COMFORTABLE, limits.shared_bytes].into_iter();
    let mut choices = asked.chain(budgets.flat_map(|budget| tiles.iter().map(move |&tile| (tile, budget))));
    choices.find_map(|(tile, budget)| {
        let tile = Axis::ALL.map(|axis| tile[axis].clamp(1, kernel.region.size()[axis].min(4096)));
        let mut held = held::candidates(kernel);
        held.retain(|held| matches!(held.origin, Origin::Stage(_)) || held.reads.len() > 1);
        for held in &mut held {
            let points = Region { start: [0; 3], end: tile.map(|length| length as i64) }.grown(&held.extent);
            held.shared_bytes = points.len() * held.ty.bytes();
        }
        let shape = Shape {
            skeleton: Skeleton::Overlapped,
            tile,
            threads: THREADS,
            unroll: unrolled(4 * steps(kernel), 16),
            held,
        };
        (shape.shared_bytes() <= budget).then_some(shape)
    })
}
