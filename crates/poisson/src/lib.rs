//! A direct solver of Poisson's equation, in second-order differences at cell centres.
//!
//! Transforms along two axes turn the equation into a tridiagonal system along the third for each pair of modes. A
//! [`Problem`] says which transforms and which systems, for any backend. A [`Solver`] does the work on the host.
//!
//! ```
//! use rollwave_grid::{Grid, Layout};
//! use rollwave_poisson::{Problem, solver};
//!
//! // Three cells of unit width, between sides that hold the value at zero.
//! let problem = Problem::new(&Grid::uniform([3], [0.0..3.0])?, |_| Problem::ODD)?;
//! let layout = Layout::new(problem.grid.span(), [3, 1, 1], [0; 3]);
//! let mut memory = vec![-1.0_f64; layout.allocation()];
//! solver::<f64>(&problem, layout, [3, 1, 1], None).solve(bytemuck::cast_slice_mut(&mut memory), &mut []);
//! assert!((memory[layout.element([1, 0, 0])] - 1.25).abs() < 1e-15);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod host;
mod ladder;
mod problem;
pub mod seam;
mod strips;
mod transform;

pub use host::{Solver, solver};
pub use ladder::Ladder;
pub use problem::{Inseparable, Phase, Problem};
pub use transform::{Modes, Transform};
