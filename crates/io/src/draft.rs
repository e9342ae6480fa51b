//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::names::DRAFT_SUFFIX;

/// A file under a temporary name, which is removed unless it is published.
pub(crate) struct Draft {
    temporary: TempPath,
    destination: PathBuf,
}

impl Draft {
    pub fn new(destination: &Path) -> io::Result<Draft> {
        // The name is fixed, so that overwriting can recognise what a killed run left.
        let mut temporary = destination.as_os_str().to_owned();
        temporary.push(DRAFT_SUFFIX);
        Ok(Draft { temporary: TempPath::try_from_path(temporary)?, destination: destination.into() })
    }

    /// Where to write the contents.
    pub fn path(&self) -> &Path {
        &self.temporary
    }

    /// Gives the file its final name, once its contents are on the disk.
    pub fn publish(self) -> io::Result<()> {
        File::options().write(true).open(&self.temporary)?.sync_all()?;
        Ok(self.temporary.persist(self.destination)?)
    }
}

pub(crate) fn write_whole(path: &Path, contents: &str) -> io::Result<()> {
    let draft = Draft::new(path)?;
    fs::write(draft.path(), contents)?;
    draft.publish()
}
