//! Boxes of grid points.

use std::ops::Range;

use crate::{Axes, Axis};

/// The indices of a point along x, y and z, or the difference of two. Ghost points are below 0 or past the end.
pub type Index = [i64; 3];

/// The points from `start` up to, but not including, `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Region {
    /// The lowest corner.
    pub start: Index,
    /// One past the highest corner.
    pub end: Index,
}

impl Region {
    /// The point (0, 0, 0) alone.
    pub const ORIGIN: Region = Region { start: [0; 3], end: [1; 3] };

    /// One point alone.
    pub fn point(index: Index) -> Region {
        Region::ORIGIN.shifted(index)
    }

    /// The offsets up to `reach` either way.
    pub fn around(reach: Index) -> Region {
        Region { start: reach.map(|cells| -cells), end: reach.map(|cells| cells + 1) }
    }

    /// The indices along `axis`.
    #[inline]
    pub fn along(&self, axis: Axis) -> Range<i64> {
        self.start[axis]..self.end[axis]
    }

    /// The same box with other indices along `axis`.
    #[inline]
    pub fn with(self, axis: Axis, range: Range<i64>) -> Region {
        // Unlike a store to `corner[axis]`, this lets the box stay in registers.
        let set = |corner: Index, index| Axis::ALL.map(|other| if other == axis { index } else { corner[other] });
        Region { start: set(self.start, range.start), end: set(self.end, range.end) }
    }

    /// The same indices along `axes`, and 0 alone along the others.
    pub fn projected(&self, axes: Axes) -> Region {
        axes.iter().fold(Region::ORIGIN, |projected, axis| projected.with(axis, self.along(axis)))
    }

    /// The number of points along each axis.
    #[inline]
    pub fn size(&self) -> [usize; 3] {
        Axis::ALL.map(|axis| (self.end[axis] - self.start[axis]).max(0) as usize)
    }

    /// The number of points, saturating.
    #[inline]
    pub fn len(&self) -> usize {
        self.size().into_iter().fold(1, usize::saturating_mul)
    }

    /// Whether there is no point.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.size().contains(&0)
    }

    /// The box moved by `offset`.
    #[inline]
    pub fn shifted(&self, offset: Index) -> Region {
        let moved = |corner: Index| Axis::ALL.map(|axis| corner[axis] + offset[axis]);
        Region { start: moved(self.start), end: moved(self.end) }
    }

    /// The points reached from this box by any of the `offsets`.
    #[inline]
    pub fn grown(&self, offsets: &Region) -> Region {
        Region { start: self.shifted(offsets.start).start, end: self.shifted(offsets.end.map(|end| end - 1)).end }
    }

    /// The smallest box that holds both.
    pub fn hull(&self, other: &Region) -> Region {
        Region {
            start: Axis::ALL.map(|axis| self.start[axis].min(other.start[axis])),
            end: Axis::ALL.map(|axis| self.end[axis].max(other.end[axis])),
        }
    }

    /// The points in both.
    #[inline]
    pub fn intersection(&self, other: &Region) -> Region {
        Region {
            start: Axis::ALL.map(|axis| self.start[axis].max(other.start[axis])),
            end: Axis::ALL.map(|axis| self.end[axis].min(other.end[axis])),
        }
    }

    /// Up to six boxes that cover the points which are not in `hole`.
    pub fn without(mut self, hole: Region) -> impl Iterator<Item = Region> {
        let slabs = Axis::ALL.into_iter().rev().flat_map(move |axis| {
            let Range { start, end } = self.along(axis);
            let [low, high] = [hole.start[axis], hole.end[axis]].map(|index| index.max(start).min(end));
            let beside = [self.with(axis, start..low), self.with(axis, high.max(low)..end)];
            self = self.with(axis, low..high);
            beside
        });
        slabs.filter(|slab| !slab.is_empty())
    }

    /// Whether every point of `other` is in this box.
    pub fn contains(&self, other: &Region) -> bool {
        other.is_empty() || self.intersection(other) == *other
    }

    /// Boxes of at most `size` points that cover this one, x fastest.
    pub fn tiles(self, size: [usize; 3]) -> impl Iterator<Item = Region> {
        (0..self.tile_count(size)).map(move |number| self.tile(size, number))
    }

    /// How many boxes [`tiles`](Self::tiles) gives, saturating.
    pub fn tile_count(&self, size: [usize; 3]) -> usize {
        Axis::ALL.iter().map(|&axis| self.size()[axis].div_ceil(size[axis])).fold(1, usize::saturating_mul)
    }

    /// One of the boxes that [`tiles`](Self::tiles) gives.
    pub fn tile(&self, size: [usize; 3], mut number: usize) -> Region {
        Axis::ALL.into_iter().fold(*self, |tile, axis| {
            let length = self.size()[axis];
            let count = length.div_ceil(size[axis]);
            let skipped = number % count * size[axis];
            number /= count;
            let start = self.start[axis] + skipped as i64;
            tile.with(axis, start..start + size[axis].min(length - skipped) as i64)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tiles_cover_a_region_once() {
        let region = Region { start: [-2, 1, 0], end: [9, 8, 3] };
        let tiles: Vec<Region> = region.tiles([4, usize::MAX, 2]).collect();
        assert_eq!(tiles.len(), 6);
        for point in region.tiles([1; 3]) {
            assert_eq!(tiles.iter().filter(|tile| tile.contains(&point)).count(), 1);
        }
        assert_eq!(tiles.iter().map(Region::len).sum::<usize>(), 11 * 7 * 3);
    }

    #[test]
    fn the_boxes_around_a_hole_cover_the_rest_once() {
        let region = Region { start: [-2, 1, 0], end: [9, 8, 3] };
        for hole in [[0, 2, 1], [5, -3, 0], [20, 2, 1]].map(|start| Region::around([2, 3, 0]).shifted(start)) {
            for point in region.tiles([1; 3]) {
                let times = region.without(hole).filter(|slab| slab.contains(&point)).count();
                assert_eq!(times, usize::from(!hole.contains(&point)));
            }
        }
    }
}
