//! Directions, sets of them, and the sides of a box.

use std::fmt;
use std::ops::{BitOr, Index, IndexMut};

/// A coordinate direction. It indexes any `[T; 3]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Axis {
    /// The direction that is contiguous in memory.
    X,
    /// The second direction.
    Y,
    /// The third direction.
    Z,
}

impl Axis {
    /// x, y and z, in that order.
    pub const ALL: [Axis; 3] = [Axis::X, Axis::Y, Axis::Z];

    /// `"x"`, `"y"` or `"z"`.
    pub fn name(self) -> &'static str {
        ["x", "y", "z"][self]
    }

    /// The other two, in order.
    pub fn others(self) -> [Axis; 2] {
        [[Axis::Y, Axis::Z], [Axis::X, Axis::Z], [Axis::X, Axis::Y]][self]
    }

    /// The low side, then the high one.
    pub fn sides(self) -> [Side; 2] {
        [[Side::XMin, Side::XMax], [Side::YMin, Side::YMax], [Side::ZMin, Side::ZMax]][self]
    }
}

impl<T> Index<Axis> for [T; 3] {
    type Output = T;

    fn index(&self, axis: Axis) -> &T {
        &self[axis as usize]
    }
}

impl<T> IndexMut<Axis> for [T; 3] {
    fn index_mut(&mut self, axis: Axis) -> &mut T {
        &mut self[axis as usize]
    }
}

impl fmt::Display for Axis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A set of axes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Axes([bool; 3]);

impl Axes {
    /// The empty set.
    pub const NONE: Axes = Axes([false; 3]);
    /// All three.
    pub const ALL: Axes = Axes([true; 3]);

    /// Whether `axis` is in the set.
    pub fn contains(self, axis: Axis) -> bool {
        self.0[axis]
    }

    /// Whether the set has no axis.
    pub fn is_empty(self) -> bool {
        self == Axes::NONE
    }

    /// The set less `axis`.
    pub fn without(mut self, axis: Axis) -> Axes {
        self.0[axis] = false;
        self
    }

    /// The members, from x to z.
    pub fn iter(self) -> impl DoubleEndedIterator<Item = Axis> + Clone {
        Axis::ALL.into_iter().filter(move |&axis| self.contains(axis))
    }

    /// `values` along the members, and the default along the other axes.
    pub fn keep<T: Copy + Default>(self, values: [T; 3]) -> [T; 3] {
        Axis::ALL.map(|axis| if self.contains(axis) { values[axis] } else { T::default() })
    }
}

impl From<Axis> for Axes {
    fn from(axis: Axis) -> Axes {
        Axes(Axis::ALL.map(|other| other == axis))
    }
}

impl FromIterator<Axis> for Axes {
    fn from_iter<I: IntoIterator<Item = Axis>>(axes: I) -> Axes {
        axes.into_iter().map(Axes::from).fold(Axes::NONE, BitOr::bitor)
    }
}

impl BitOr for Axes {
    type Output = Axes;

    fn bitor(self, other: Axes) -> Axes {
        Axes(Axis::ALL.map(|axis| self.contains(axis) || other.contains(axis)))
    }
}

/// One of the six sides of a box.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Side {
    XMin,
    XMax,
    YMin,
    YMax,
    ZMin,
    ZMax,
}

impl Side {
    /// Every side, from `XMin` to `ZMax`.
    pub const ALL: [Side; 6] = [Side::XMin, Side::XMax, Side::YMin, Side::YMax, Side::ZMin, Side::ZMax];

    /// The axis that crosses this side.
    pub fn axis(self) -> Axis {
        Axis::ALL[self as usize / 2]
    }

    /// Whether this is the low end of its axis.
    pub fn is_min(self) -> bool {
        matches!(self, Side::XMin | Side::YMin | Side::ZMin)
    }

    /// The direction out of the domain: -1 or 1.
    pub fn outward(self) -> i64 {
        if self.is_min() { -1 } else { 1 }
    }

    /// The name in case files, such as `"x_min"`.
    pub fn name(self) -> &'static str {
        ["x_min", "x_max", "y_min", "y_max", "z_min", "z_max"][self as usize]
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
