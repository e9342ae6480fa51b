//! Structured grids in one, two or three dimensions, and how their fields lie in memory.
//!
//! ```
//! use rollwave_grid::{Axis, Grid, Line};
//!
//! let channel = Grid::new([Line::uniform(64, 0.0..6.0)?.periodic(), Line::stretched(33, -1.0..1.0, 1.5)?])?;
//! let across = channel.line(Axis::Y);
//! assert!(across.width(0) < across.width(16));
//! # Ok::<(), rollwave_grid::GridError>(())
//! ```

mod axis;
mod grid;
mod layout;
mod line;
mod location;
mod polynomial;
mod region;
mod transposition;

pub use axis::{Axes, Axis, Side};
pub use grid::Grid;
pub use layout::{ALIGNMENT, Layout};
pub use line::Line;
pub use location::{Location, Stagger};
pub use polynomial::Polynomial;
pub use region::{Index, Region};
pub use transposition::Transposition;

/// Why a grid cannot be made.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum GridError {
    /// There are no axes, or more than three.
    #[error("a grid has one, two or three axes, not {0}")]
    Dimensions(usize),
    /// An axis has no cells, or more than the limit for its kind.
    #[error("this axis takes from 1 to {limit} cells, not {cells}")]
    Cells {
        /// The count that was asked for.
        cells: usize,
        /// The largest count allowed.
        limit: usize,
    },
    /// The ends of an axis are not finite and increasing, or too close to tell its cells apart.
    #[error("the range from {0:?} to {1:?} must be finite, increasing, and wide enough to tell its cells apart")]
    Range(f64, f64),
    /// A stretching factor is negative or not finite.
    #[error("the stretching factor must be zero or positive, not {0}")]
    Stretch(f64),
    /// A map does not start at 0 and end at 1.
    #[error("the map must give 0 at s = 0 and 1 at s = 1, but gives {0} and {1}")]
    MapEnds(f64, f64),
    /// A map does not increase.
    #[error("the stretching leaves cell {0} with no width: its faces must increase with s")]
    Folded(usize),
}
