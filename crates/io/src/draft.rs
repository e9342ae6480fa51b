//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::error::unless_absent;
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

    /// Waits until its contents are on the disk.
    pub fn sync(&self) -> io::Result<()> {
        File::options().write(true).open(&self.temporary)?.sync_all()
    }

    /// Gives the file its final name, once they are.
    pub fn publish(self) -> io::Result<()> {
        self.sync()?;
        Ok(self.temporary.persist(self.destination)?)
    }
}

/// Waits until the names in `folder` are on the disk.
pub(crate) fn sync_folder(folder: &Path) -> io::Result<()> {
    unless_absent(File::open(folder))?.map_or(Ok(()), |folder| folder.sync_all())
}

pub(crate) fn write_whole(path: &Path, contents: impl AsRef<[u8]>) -> io::Result<()> {
    let draft = Draft::new(path)?;
    fs::write(draft.path(), contents)?;
    draft.publish()
}
