//! Equations, time integrators and simulations, written against the public API of the crates below.
//!
//! ```
//! use rollwave_boundary::Condition;
//! use rollwave_expr::OnGrid;
//! use rollwave_grid::{Grid, Side};
//! use rollwave_solvers::{Equations, Integrator, Simulation};
//! use rollwave_stencil::operators::{laplacian, mean};
//!
//! let grid = Grid::uniform([9], [0.0..1.0])?;
//! let temperature = grid.field("T");
//! let heat = Equations::new(&grid)
//!     .evolve(&temperature, laplacian(&temperature, 2))
//!     .boundary(&temperature, Side::XMin, Condition::value(1.0))
//!     .boundary_elsewhere(&temperature, Condition::value(0.0));
//!
//! let mut run = Simulation::<f64>::new(heat, Integrator::Euler, rollwave_reference::Reference::default())?;
//! run.advance_to(2.0, 0.002)?;
//! assert!((run.evaluate(mean(&temperature))? - 0.5).abs() < 1e-6);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod clock;
pub mod compressible;
mod equations;
mod fault;
pub mod flow;
pub mod incompressible;
mod integrator;
mod monitor;
mod poisson;
mod simulation;
mod statistics;
mod tuner;

pub use clock::Goal;
pub use equations::Equations;
pub use fault::Fault;
pub use integrator::{Integrator, Stage, alarm, step_start};
pub use monitor::{Interval, Record};
pub use poisson::Poisson;
pub use simulation::{Simulation, Stop, Timing};
pub use statistics::Statistics;

/// Why a simulation cannot be set up, or cannot go on.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The grid is not valid.
    #[error(transparent)]
    Grid(#[from] rollwave_grid::GridError),
    /// The equations cannot be run as they are, or the backend failed.
    #[error(transparent)]
    Stencil(#[from] rollwave_stencil::Error),
    /// A value became infinite or NaN.
    #[error("`{field}` is {value}{place} at step {step} (t = {time:?})")]
    NotFinite {
        /// The name of the field.
        field: String,
        /// The value.
        value: f64,
        /// The first point that has such a value.
        place: Place,
        /// The step that made it; 0 for the initial state.
        step: u64,
        /// The time after that step.
        time: f64,
    },
    /// The time step is not positive and finite, or too short to move the clock.
    #[error("the time step is {dt:e} at step {step} (t = {time:?}), and the clock cannot advance by that")]
    TimeStep {
        /// The step size.
        dt: f64,
        /// The steps that are complete.
        step: u64,
        /// The time.
        time: f64,
    },
    /// The time step of equations with a [pace](Equations::paced_by) shrinks without end, or has no value.
    #[error("{}{place} at step {step} (t = {time:?})", collapse(*dt))]
    Collapse {
        /// The step size.
        dt: f64,
        /// Where the pace is greatest, or not finite.
        place: Place,
        /// The steps that are complete.
        step: u64,
        /// The time.
        time: f64,
    },
    /// A solver raised a [`Fault`].
    #[error("{}{message}", if *step == 0 { String::new() } else { format!("at step {step}, ") })]
    Fault {
        /// Its words.
        message: String,
        /// The step that raised it; 0 for the initial state.
        step: u64,
    },
}

impl Error {
    /// Whether the solution blew up or stalled, as against a mistake in setting it up.
    pub fn is_breakdown(&self) -> bool {
        matches!(
            self,
            Error::NotFinite { .. } | Error::TimeStep { .. } | Error::Collapse { .. } | Error::Fault { step: 1.., .. }
        )
    }
}

fn collapse(dt: f64) -> String {
    match dt.is_nan() {
        true => "the time step has no value, because the state is not a physical one".into(),
        false => format!("the time step has collapsed to {dt:.2e}: its limit arises"),
    }
}

/// A point of a field: its index and position along each axis that the field spans.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Place(pub Vec<(rollwave_grid::Axis, usize, f64)>);

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let indices: Vec<String> = self.0.iter().map(|(_, index, _)| index.to_string()).collect();
        let positions: Vec<String> =
            self.0.iter().map(|(axis, _, position)| format!("{axis} = {}", *position as f32)).collect();
        if self.0.is_empty() {
            Ok(())
        } else {
            write!(f, " in cell ({}), where {},", indices.join(", "), positions.join(", "))
        }
    }
}

/// The result of setting up or running a simulation.
pub type Result<T> = std::result::Result<T, Error>;

fn refuse<T>(message: String) -> Result<T> {
    Err(rollwave_stencil::Error::Program(message).into())
}
