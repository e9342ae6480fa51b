//! What can go wrong in writing results.

use std::io;
use std::path::{Path, PathBuf};

/// Why results cannot be written. Each message is complete, with the path and the cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OutputError {
    /// The folder holds earlier results, and replacing them was not asked for.
    #[error("{} holds earlier results: replace them with --overwrite, or choose another --out", .0.display())]
    Occupied(PathBuf),
    /// The path, or one of its parents, is a file.
    #[error("{} cannot be a folder for results, because a file is in the way", .0.display())]
    NotAFolder(PathBuf),
    /// A name cannot be used in the results.
    #[error("{name:?} cannot name {what}: {reason}")]
    Name {
        /// The name that was given.
        name: String,
        /// What it was meant for, such as "a monitor".
        what: &'static str,
        /// Why it is refused.
        reason: &'static str,
    },
    /// The file system or a format's library refused.
    #[error("cannot {action} {}: {cause}", path.display())]
    File {
        /// What was tried, such as "write".
        action: &'static str,
        /// The file or folder.
        path: PathBuf,
        /// What the system or the library said.
        cause: io::Error,
    },
}

impl OutputError {
    /// Whether the fault lies in the case or the command line, and not in the system.
    pub fn is_bad_input(&self) -> bool {
        !matches!(self, OutputError::File { .. })
    }
}

/// Adds the path, which the errors of the standard library leave out.
pub(crate) trait Context<T> {
    fn trying_to(self, action: &'static str, path: &Path) -> Result<T, OutputError>;
}

impl<T, E: Into<io::Error>> Context<T> for Result<T, E> {
    fn trying_to(self, action: &'static str, path: &Path) -> Result<T, OutputError> {
        self.map_err(|cause| OutputError::File { action, path: path.into(), cause: cause.into() })
    }
}
