//! Where in a cell a value sits.

use std::fmt;

use crate::Axis;

/// A value's place along one axis.
///
/// Places count in half cells: face `i` is at `2i`, and the centre of cell `i`, just above it, at `2i + 1`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Stagger {
    /// In the middle of the cell.
    #[default]
    Centre,
    /// On the cell's lower face.
    Face,
}

impl Stagger {
    /// The place of point `index`, in half cells.
    pub fn place(self, index: i64) -> i64 {
        2 * index + i64::from(self == Stagger::Centre)
    }

    /// The kind and index of the point at `place`.
    pub fn at(place: i64) -> (Stagger, i64) {
        (if place % 2 == 0 { Stagger::Face } else { Stagger::Centre }, place.div_euclid(2))
    }

    /// The kind of point that lies `half_cells` away.
    pub fn moved(self, half_cells: i64) -> Stagger {
        Stagger::at(self.place(0) + half_cells).0
    }
}

impl fmt::Display for Stagger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Stagger::Centre => "cell centres",
            Stagger::Face => "faces",
        })
    }
}

/// A value's place along each axis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Location(pub [Stagger; 3]);

impl Location {
    /// The middle of the cell.
    pub const CENTRE: Location = Location([Stagger::Centre; 3]);

    /// The middle of the faces that `axis` crosses.
    pub fn face(axis: Axis) -> Location {
        Location::CENTRE.with(axis, Stagger::Face)
    }

    /// The place along `axis`.
    pub fn along(self, axis: Axis) -> Stagger {
        self.0[axis]
    }

    /// The same, but for its place along `axis`.
    pub fn with(mut self, axis: Axis, stagger: Stagger) -> Location {
        self.0[axis] = stagger;
        self
    }
}
