//! Anything that can go wrong.

use std::fmt;

use crate::{CaseError, io, solvers, stencil};

/// The result of anything in Rollwave.
pub type Result<T> = std::result::Result<T, Error>;

/// Any of Rollwave's errors. It shows its message under `Debug` too, so that `main` can return it.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A case has a mistake in it.
    #[error(transparent)]
    Case(#[from] CaseError),
    /// An entry of a case's `[initial]` gives a value that is not finite.
    #[error(transparent)]
    Initial(CaseError),
    /// A simulation cannot be set up, or cannot go on.
    #[error(transparent)]
    Simulation(#[from] solvers::Error),
    /// Results cannot be written.
    #[error(transparent)]
    Output(#[from] io::OutputError),
}

impl Error {
    /// The command's exit status: 2 for bad input, 3 if the solution blew up, and 1 for anything else.
    pub fn exit_status(&self) -> u8 {
        match self {
            Error::Initial(_) => 3,
            Error::Simulation(error) if error.is_breakdown() => 3,
            Error::Simulation(solvers::Error::Stencil(stencil::Error::Backend(_))) => 1,
            Error::Output(error) if !error.is_bad_input() => 1,
            _ => 2,
        }
    }
}

impl From<crate::grid::GridError> for Error {
    fn from(error: crate::grid::GridError) -> Error {
        Error::Simulation(error.into())
    }
}

impl From<crate::LaunchError> for Error {
    fn from(error: crate::LaunchError) -> Error {
        stencil::Error::from(error).into()
    }
}

impl From<stencil::Error> for Error {
    fn from(error: stencil::Error) -> Error {
        Error::Simulation(error.into())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
