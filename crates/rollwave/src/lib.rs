//! A finite-difference stencil framework. An equation is written once, and runs as tuned kernels on an NVIDIA GPU or on
//! the CPU's vector units, with the same bits on both.
//!
//! ```
//! use rollwave::prelude::*;
//!
//! let grid = Grid::uniform([96, 64], [0.0..1.5, 0.0..1.0])?;
//! let temperature = grid.field("T");
//! let heat = Equations::new(&grid)
//!     .evolve(&temperature, 0.01 * laplacian(&temperature, 4))
//!     .boundary(&temperature, Side::XMin, Condition::value(1.0))
//!     .boundary_elsewhere(&temperature, Condition::gradient(0.0));
//!
//! let mut run = Simulation::<f64>::new(heat, Integrator::Rk3, Backend::auto()?)?;
//! run.advance(1000, 1e-3)?;
//!
//! let values = run.read(&temperature)?; // an ndarray of shape (64, 96)
//! let exact = run.evaluate(erfc(grid.line(Axis::X).centres()[9] / (2.0 * sqrt(0.01 * time()))))?;
//! assert!((values[[30, 9]] - exact).abs() < 1e-3);
//! # Ok::<(), rollwave::Error>(())
//! ```
//!
//! | To | See |
//! |---|---|
//! | Make a grid | [`grid::Grid`], [`grid::Line`] |
//! | Write a formula | [`expr::Expr`], [`expr::OnGrid`], [`operators`] |
//! | Say what holds on the sides | [`boundary::Condition`] |
//! | Step it, and look at it | [`solvers::Equations`], [`solvers::Simulation`] |
//! | Simulate a gas, with shocks | [`compressible`] |
//! | Simulate a liquid, or a slow gas | [`incompressible`] |
//! | Put bodies in either, and measure their loads | [`flow`], [`surface`] |
//! | Follow particles, or simulate with them | [`particles`] |
//! | Solve Poisson's equation | [`solvers::Poisson`], [`solvers::Equations::poisson`] |
//! | Write a step of your own | [`stencil::Program`], [`solvers::Integrator::program`] |
//! | Choose where it runs | [`Backend`] |
//! | Tell the ranks apart under MPI | [`Ranks`] |
//! | Run a case file | [`Case`] |
//! | Compare tile strategies | [`mod@bench`] |
//! | Write HDF5 | [`io::Results`] |

mod backend;
pub mod bench;
mod case;
mod error;

pub use backend::Backend;
pub use case::{Case, CaseError, Progress, wall_time};
pub use error::{Error, Result};
pub use rollwave_ranks::{LaunchError, Ranks};
pub use rollwave_stencil::operators;
pub use {
    ndarray, rollwave_boundary as boundary, rollwave_expr as expr, rollwave_grid as grid, rollwave_io as io,
    rollwave_particles as particles, rollwave_solvers as solvers, rollwave_solvers::compressible,
    rollwave_solvers::flow, rollwave_solvers::incompressible, rollwave_stencil as stencil, rollwave_surface as surface,
};

/// What most programs need.
pub mod prelude {
    pub use crate::boundary::{Condition, Ghost};
    pub use crate::expr::functions::*;
    pub use crate::expr::{Expr, Field, OnGrid, Real, Type, step, time, time_step};
    pub use crate::grid::{Axis, Grid, Line, Location, Region, Side, Stagger};
    pub use crate::io::{Destination, Earlier, Results, Series, Subject};
    pub use crate::operators::*;
    pub use crate::solvers::{Equations, Goal, Integrator, Interval, Simulation, Stop};
    pub use crate::stencil::{Assignment, Loop, Program, Strategy, Tiling};
    pub use crate::{Backend, Case, Ranks};
}

/// The manual's Rust is compiled and run with the tests.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
#[doc = include_str!("../../../docs/own-solver.md")]
#[doc = include_str!("../../../docs/compressible.md")]
#[doc = include_str!("../../../docs/incompressible.md")]
#[doc = include_str!("../../../docs/bodies.md")]
#[doc = include_str!("../../../docs/clusters.md")]
#[doc = include_str!("../../../docs/particles.md")]
#[doc = include_str!("../../../README.md")]
struct Manual;
