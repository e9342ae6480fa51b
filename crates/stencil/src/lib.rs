//! Difference operators, and the way from a program to the kernels that a backend runs.
//!
//! | Step | Type | What it adds |
//! |---|---|---|
//! | An author writes | [`Program`] | Assignments of expressions to fields |
//! | Elaboration | [`Routine`] | The ghost fills and reductions that those need |
//! | On several ranks, the [`Divider`] | [`Trade`] | Halos, and the rest that ranks hand to each other |
//! | The [planner](plan) | [`plan::Kernel`] | Spare buffers, tables, and stages that are shared between cells |
//! | A [`Backend`] | | Tiles, threads and machine code |
//!
//! A [`Machine`] takes a program through all four, and owns the fields.
//!
//! ```
//! use rollwave_expr::OnGrid;
//! use rollwave_grid::Grid;
//! use rollwave_stencil::{Program, operators::laplacian};
//!
//! let temperature = Grid::uniform([65, 33], [0.0..2.0, 0.0..1.0])?.field("T");
//! let mut step = Program::default();
//! step.set(&temperature, &temperature + 1e-4 * laplacian(&temperature, 4));
//! # Ok::<(), rollwave_grid::GridError>(())
//! ```

mod backend;
pub mod cache;
mod demand;
mod herd;
mod host;
mod looping;
mod machine;
pub mod operators;
pub mod plan;
mod program;
mod queue;
mod round;
mod routine;
mod split;
mod storage;
mod tiling;

pub use backend::{Action, Backend, Batch, Block, Buffer, Estimate, HostBuffer, Launch, Memory, Part, Plan, Spot};
use bytesize::ByteSize;
pub use demand::Demand;
pub use herd::Herd;
pub use host::HostMemory;
pub use looping::{Change, Effect, Loop};
pub use machine::{Download, Forecast, Machine, ProgramId};
pub use program::{Assignment, Constraints, Program};
use rollwave_boundary::BoundaryError;
use rollwave_expr::ExprError;
pub use routine::{Operation, Purpose, Routine, Store, Term, Turns, Work};
pub use split::{Divider, Share, Trade};
pub use storage::Storage;
pub use tiling::{Ghosts, Strategy, Tiling};

/// Why a program cannot be run.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An expression has no meaning.
    #[error("in {place}: {error}")]
    Expr {
        /// What the expression was for.
        place: String,
        /// What is wrong with it.
        error: ExprError,
    },
    /// A boundary condition is missing or cannot be applied.
    #[error(transparent)]
    Boundary(#[from] BoundaryError),
    /// The program asks for something impossible, or is past a limit.
    #[error("{0}")]
    Program(String),
    /// The fields do not fit. Nothing was allocated.
    #[error("the fields need {} of memory, and {} is available", ByteSize(*needed), ByteSize(*available))]
    Memory {
        /// In bytes.
        needed: u64,
        /// In bytes.
        available: u64,
    },
    /// The processes that were launched together cannot work together.
    #[error(transparent)]
    Launch(#[from] rollwave_ranks::LaunchError),
    /// The device, its driver or its compiler failed.
    #[error("{0}")]
    Backend(String),
}

/// The result of anything that runs a program.
pub type Result<T> = std::result::Result<T, Error>;
