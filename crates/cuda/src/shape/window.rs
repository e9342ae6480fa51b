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
    pub slots: i64,
    pub ghosts: Ghosts,
}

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
    pub fn new(held: &Held, ghosts: Ghosts, leads: &[i64], along: Axis) -> Window {
        let needed = held.reads.iter().map(|&(reader, offset)| leads[reader] + offset[along] + delay(along, offset));
        let lead = if let Origin::Stage(stage) = held.origin { leads[stage] } else { needed.max().unwrap_or(0) };
        let ages = |is_counted: &dyn Fn(Index) -> bool| {
            let reads = held.reads.iter().filter(|(_, offset)| is_counted(*offset));
            reads.map(|(reader, offset)| lead - leads[*reader] - offset[along]).minmax().into_option()
        };
        let farthest =
            |distance: &dyn Fn(Index) -> i64| held.reads.iter().map(|(_, offset)| distance(*offset)).fold(0, i64::max);
        let published = ages(&|offset| across(along, offset) != 0);
        // At either end of the roll, the ghosts and the planes that they are made from are all there at once.
        let ends = ghosts
            .walls
            .iter()
            .filter(|wall| wall.side.axis() == along)
            .map(|wall| wall.inside().count() + wall.ghosts.clone().count());
        Window {
            lead,
            depth: ends.map(|planes| planes as i64).fold(1 + ages(&|_| true).map_or(0, |(_, oldest)| oldest), i64::max),
            left: farthest(&|offset| -offset[Axis::X]),
            right: farthest(&|offset| offset[Axis::X]),
            below: farthest(&|offset| -across(along, offset)),
            above: farthest(&|offset| across(along, offset)),
            shuffle_age: ages(&|offset| offset[Axis::X] != 0).map_or(0, |(youngest, _)| youngest),
            publish_age: published.map_or(0, |(youngest, _)| youngest),
            // One more than are read, so that the next step's can be written before all warps are done with this one.
            slots: published.map_or(0, |(youngest, oldest)| oldest - youngest + 2),
            ghosts,
        }
    }

    /// The shared memory for its published rows, in a block of `rows` rows.
    pub fn shared_points(&self, wide: usize, rows: usize) -> usize {
        let packs = (self.left as usize).div_ceil(wide) + 32 + (self.right as usize).div_ceil(wide);
        self.slots as usize * (rows + (self.below + self.above) as usize) * packs * wide
    }
}
