//! A box for each rank. Every rank can work out all of them, so none has to ask another what it needs.

use std::ops::Range;

use rollwave_expr::graph::Access;
use rollwave_grid::{Axes, Axis, Region};

use super::Share;

/// For each axis, the indices at each position along it. A rank has a box only if none of its three is empty.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Cover {
    pub ranges: [Vec<Range<i64>>; 3],
    /// The axes along which each rank has only its part.
    pub cuts: Axes,
}

impl Cover {
    /// Along the `cuts`, each rank's own points of `region`, and any within `extent` of those. Along another axis all have
    /// the same, unless one of the `pins` is on it, whose owner then has the only box.
    pub fn new(share: &Share, region: &Region, cuts: Axes, pins: [Option<i64>; 3], extent: &Region) -> Cover {
        let at = |axis: Axis, position: usize| match pins[axis] {
            _ if cuts.contains(axis) => {
                region.intersection(&region.with(axis, share.owned(axis, position)).grown(extent)).along(axis)
            }
            Some(pin) if share.owner(axis, pin).0 != position => 0..0,
            _ => region.along(axis),
        };
        Cover { ranges: Axis::ALL.map(|axis| (0..share.counts()[axis]).map(|it| at(axis, it)).collect()), cuts }
    }

    /// The box of the rank at `position`.
    pub fn at(&self, position: [usize; 3]) -> Option<Region> {
        let with = |region: Region, axis: Axis| region.with(axis, self.ranges[axis][position[axis]].clone());
        Some(Axis::ALL.into_iter().fold(Region::ORIGIN, with)).filter(|region| !region.is_empty())
    }

    /// This rank's box, in its own indices.
    pub fn own(&self, share: &Share) -> Option<Region> {
        Some(self.at(share.position())?.shifted(self.cuts.keep(share.start()).map(|start| -start)))
    }

    /// The positions along `axis` that have a box.
    pub fn positions(&self, axis: Axis) -> impl Iterator<Item = (usize, &Range<i64>)> {
        self.ranges[axis].iter().enumerate().filter(|(_, range)| !range.is_empty())
    }

    /// Other indices for the same ranks.
    pub fn map(&self, mut change: impl FnMut(Axis, Range<i64>) -> Range<i64>) -> Cover {
        let mut changed = self.clone();
        for axis in Axis::ALL {
            let ranges = changed.ranges[axis].iter_mut().filter(|range| !range.is_empty());
            ranges.for_each(|range| *range = change(axis, range.clone()));
        }
        changed
    }

    /// The points that `access` reaches from these, at some `offsets`.
    pub fn through(&self, access: &Access, offsets: &Region) -> Cover {
        self.map(|axis, range| access.region(&Region::ORIGIN.with(axis, range).grown(offsets)).along(axis))
    }

    pub fn contains(&self, other: &Cover) -> bool {
        Axis::ALL.into_iter().all(|axis| {
            other.positions(axis).all(|(position, range)| {
                let own = &self.ranges[axis][position];
                !own.is_empty() && own.start <= range.start && range.end <= own.end
            })
        })
    }
}
