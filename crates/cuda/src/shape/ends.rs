//! How a rolling kernel makes the ghosts at the ends of a field's rows, in registers.
//!
//! Even a load that hits the cache waits its turn behind those that miss, so a fill that went back to memory for the
//! points beside the wall would stall the edge blocks at every step.

use std::ops::Range;

use rollwave_expr::graph::Access;
use rollwave_grid::{Axis, Index};
use rollwave_stencil::plan::{Instruction, Kernel, Stage};

#[derive(Default)]
pub struct Ends {
    /// The ghosts are the points at the row's other end, and are loaded from there.
    pub wraps: bool,
    /// Otherwise, for the low end and the high: the code, and the index of the ghost that each output is.
    pub rules: [Option<(Stage, Vec<i64>)>; 2],
}

/// The ends of the field in `buffer`, if a warp can make them. The warps at the two ends hold the points in `strips`.
pub fn of(kernel: &Kernel, buffer: usize, wide: usize, strips: &[Range<i64>; 2]) -> Option<Ends> {
    let Some(fill) = &kernel.fill else { return Some(Ends::default()) };
    let points = kernel.fields[buffer].points().end[Axis::X];
    let ghosts = fill.targets.iter().zip(&fill.stage.outputs).filter(|(target, _)| target.buffer == buffer);
    let ghosts: Vec<(i64, usize)> =
        ghosts.filter_map(|(target, &step)| Some((target.access.pins[Axis::X]?, step))).collect();
    let own_point = |instruction: &Instruction| match instruction {
        Instruction::Load { buffer: from, access, offset } if *from == buffer => Some(own_index(access, *offset)),
        _ => None,
    };

    let is_copy = |&(x, step): &(i64, usize)| {
        own_point(&fill.stage.code[step].instruction) == Some(Some(x - x.signum() * points))
    };
    if !ghosts.is_empty() && ghosts.iter().all(is_copy) {
        let is_filled = |x: i64| (0..points).contains(&x) || ghosts.iter().any(|ghost| ghost.0 == x);
        let mut read = kernel.region.grown(&kernel.reach()).along(Axis::X);
        let all_wrap = [read.next(), read.next_back()].into_iter().flatten().all(is_filled);
        return (all_wrap && points % wide as i64 == 0).then(|| Ends { wraps: true, ..Ends::default() });
    }

    let mut ends = Ends::default();
    for ((rule, strip), is_low) in ends.rules.iter_mut().zip(strips).zip([true, false]) {
        let (indices, steps): (Vec<i64>, Vec<usize>) =
            ghosts.iter().filter(|(x, _)| (*x < 0) == is_low).copied().unzip();
        let stage = fill.stage.giving(&steps);
        let at_hand = |x: Option<i64>| x.is_some_and(|x| strip.contains(&x) && (0..points).contains(&x));
        if !stage.code.iter().filter_map(|step| own_point(&step.instruction)).all(at_hand) {
            return None;
        }
        *rule = (!indices.is_empty()).then_some((stage, indices));
    }
    Some(ends)
}

/// The index along x that a load reads, if it stays within the row.
fn own_index(access: &Access, offset: Index) -> Option<i64> {
    access.pins[Axis::X].filter(|_| access.pins[1..] == [None; 2] && offset == [0; 3])
}
