//! What `[compressible]` and `[incompressible]` read alike.
//!
//! The names of a flow have three meanings in turn. In `[initial]` they are that table's own formulas. In coefficients
//! and boundary data they are the state. In monitors and output they are the same, but meet the walls' conditions.

pub mod bodies;
mod checks;
pub mod initial;
mod names;
pub mod sides;

pub use checks::{Applies, Checks, EVERYWHERE, components};
pub use names::{Names, VELOCITY, kinematics};
