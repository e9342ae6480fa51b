//! x and another axis, changing places.

use crate::{Axes, Axis, Region};

/// Has x and this axis change places. Doing that twice changes nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Transposition(pub Axis);

impl Transposition {
    /// Leaves every axis where it is.
    pub const NONE: Transposition = Transposition(Axis::X);

    /// Something for each axis, in the new order.
    pub fn each<T>(self, mut values: [T; 3]) -> [T; 3] {
        values.swap(Axis::X as usize, self.0 as usize);
        values
    }

    /// Where `axis` goes.
    pub fn axis(self, axis: Axis) -> Axis {
        self.each(Axis::ALL)[axis]
    }

    /// Where a set of them goes.
    pub fn axes(self, axes: Axes) -> Axes {
        axes.iter().map(|axis| self.axis(axis)).collect()
    }

    /// Where a box goes.
    pub fn region(self, Region { start, end }: Region) -> Region {
        Region { start: self.each(start), end: self.each(end) }
    }
}
