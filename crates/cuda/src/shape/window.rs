//! How each held value passes through a thread of `rolling.cu`.

use itertools::Itertools;
use rollwave_grid::{Axis, Index};
use rollwave_stencil::plan::Kernel;

use super::walls::Ghosts;
use super::{Held, Origin};

/// The names are those of the skeleton.
pub struct Window {
    pub lead: i64,
    pub depth: i64,
    pub left: i64,
    pub right: i64,
    pub below: i64,
    pub above: i64,
    pub shuffle_age: i64,
    pub publish_age: i64,
    pub fill_age: i64,
    pub slots: i64,
    pub arriving_at: usize,
    pub ghosts: Ghosts,
}

/// A sweep holds nothing across, so only a deep kernel has such an offset.
fn across(along: Axis, offset: Index) -> i64 {
    if along == Axis::Z { offset[Axis::Y] } else { 0 }
}

/// A row that another warp reads must have come in at an earlier step, before the barrier.
fn delay(along: Axis, offset: Index) -> i64 {
    i64::from(across(along, offset) != 0)
}

/// How far ahead of the result each stage works.
pub fn leads(kernel: &Kernel, along: Axis) -> Vec<i64> {
    kernel.leads(along, |offset| delay(along, offset))
}

impl Window {
    pub fn new(kernel: &Kernel, held: &Held, ghosts: Ghosts, leads: &[i64], along: Axis) -> Window {
        let needed = held.reads.iter().map(|&(reader, offset)| leads[reader] + offset[along] + delay(along, offset));
        let lead = if let Origin::Stage(stage) = held.origin { leads[stage] } else { needed.max().unwrap_or(0) };
        let ages = |is_counted: &dyn Fn(Index) -> bool| {
            let reads = held.reads.iter().filter(|(_, offset)| is_counted(*offset));
            reads.map(|(reader, offset)| lead - leads[*reader] - offset[along]).minmax().into_option()
        };
        let farthest =
            |distance: &dyn Fn(Index) -> i64| held.reads.iter().map(|(_, offset)| distance(*offset)).fold(0, i64::max);
        let published = ages(&|offset| across(along, offset) != 0);
        let shuffle_age = ages(&|offset| offset[Axis::X] != 0).map_or(0, |(youngest, _)| youngest);
        // The ghosts across x can wait a step, unless something reads them in the newest plane.
        let row = kernel.region.along(Axis::X);
        let can_wait = matches!(held.origin, Origin::Stage(_))
            && shuffle_age > 0
            && held.reads.iter().all(|&(reader, offset)| {
                lead > leads[reader] + offset[along] || kernel.stages[reader].domain.along(Axis::X) == row
            });
        Window {
            lead,
            depth: 1 + ages(&|_| true).map_or(0, |(_, oldest)| oldest),
            left: farthest(&|offset| -offset[Axis::X]),
            right: farthest(&|offset| offset[Axis::X]),
            below: farthest(&|offset| -across(along, offset)),
            above: farthest(&|offset| across(along, offset)),
            shuffle_age,
            fill_age: i64::from(can_wait),
            arriving_at: 0,
            publish_age: published.map_or(0, |(youngest, _)| youngest),
            // One more than are read, so that the next step's can be written before all warps are done with this one.
            slots: published.map_or(0, |(youngest, oldest)| oldest - youngest + 2),
            ghosts,
        }
    }
}

/// Lays out shared memory for the rows that are published and the planes that arrive, and returns its bytes.
pub fn place(held: &mut [Held], windows: &mut [Window], [wide, tall, warps]: [usize; 3], ahead: usize) -> usize {
    held.iter_mut().zip(windows).fold(0, |start, (held, window)| {
        let packs = (window.left as usize).div_ceil(wide) + 32 + (window.right as usize).div_ceil(wide);
        let beyond = (window.below + window.above) as usize;
        let published = window.slots as usize * (warps * beyond.min(tall) + beyond) * packs;
        let arriving = if let Origin::Buffer(_) = held.origin { ahead * tall * warps * 32 } else { 0 };
        let bytes = |packs: usize| (packs * wide * held.ty.bytes()).next_multiple_of(128);
        window.arriving_at = start + bytes(published);
        held.shared = start..window.arriving_at + bytes(arriving);
        held.shared.end
    })
}
