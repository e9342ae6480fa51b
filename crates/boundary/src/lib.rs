//! Boundary conditions, and the expression that each one gives for a ghost point.
//!
//! Interior kernels know nothing of boundaries. Before one runs, separate kernels set the ghost points that it will
//! read, and those kernels are expressions like any other.
//!
//! ```
//! use rollwave_boundary::{Boundaries, Condition};
//! use rollwave_expr::{OnGrid, sin, time};
//! use rollwave_grid::{Grid, Side};
//!
//! let grid = Grid::uniform([40, 30], [0.0..2.0, 0.0..1.0])?;
//! let (temperature, [x]) = (grid.field("T"), grid.coordinates());
//! let heater = Condition::value(1.0 + 0.1 * sin(time()));
//!
//! let mut boundaries = Boundaries::default();
//! boundaries.set(&temperature, Side::YMin, heater.within(x.lt(0.5), Condition::gradient(0.0)))?;
//! let first_ghost_row = boundaries.ghost(&temperature, Side::YMin, -1)?;
//! assert!(first_ghost_row.fields().contains(&time()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod boundaries;
mod closure;
mod condition;
mod ghost;

pub use boundaries::Boundaries;
pub use condition::Condition;
pub use ghost::Ghost;
use rollwave_expr::ExprError;
use rollwave_grid::Side;

/// A boundary condition that is missing or cannot be applied.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("`{field}` on {side}: {problem}")]
pub struct BoundaryError {
    /// The name of the field.
    pub field: String,
    /// The side.
    pub side: Side,
    /// What is wrong.
    pub problem: Problem,
}

/// What is wrong with a boundary condition.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    /// There is none, and the field is read beyond the side.
    #[error("it needs a boundary condition, because a stencil reads it beyond this side")]
    Missing,
    /// The axis is periodic.
    #[error("this axis is periodic, so it takes no boundary condition")]
    Periodic,
    /// The field does not span the axis.
    #[error("the field does not extend along this axis")]
    NoSuchSide,
    /// The condition reads more cells than the axis has.
    #[error("the boundary condition needs at least {needed} cells along this axis, and the grid has {cells}")]
    TooShort {
        /// The fewest cells that would do.
        needed: usize,
        /// The cells that there are.
        cells: usize,
    },
    /// A Robin condition does not determine the ghost points.
    #[error("the Robin condition a f + b df/dn = c determines nothing with this a and b")]
    Singular,
    /// Some patches set the point on the wall and others leave it to the equation.
    #[error("on a face field, `even` and `extrapolate` cannot share a side with conditions that set the wall's value")]
    MixedPatches,
    /// The direct Poisson solver cannot take it.
    #[error(
        "the Poisson solver needs one kind of condition on the whole side: a value, a gradient, or a Robin condition with constant a and b"
    )]
    Inseparable,
    /// The conditions need each other's ghost points.
    #[error("the boundary condition depends on its own ghost points; keep such values in a side field")]
    Circular,
    /// The condition's data is not a valid expression.
    #[error(transparent)]
    Data(#[from] ExprError),
}

impl Problem {
    /// This problem, with the field and side that have it.
    pub fn on(self, field: &rollwave_expr::Field, side: Side) -> BoundaryError {
        BoundaryError { field: field.name().to_owned(), side, problem: self }
    }
}
