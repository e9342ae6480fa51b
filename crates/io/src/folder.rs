//! Which folder a run gets, and what happens to earlier results.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::OutputError;
use crate::error::Context;
use crate::names::is_result_file;

/// Where results go.
///
/// | `out` | `overwrite` | Folder |
/// |---|---|---|
/// | none | no | The first of `out/NAME`, `out/NAME-2`, ... that does not exist |
/// | none | yes | `out/NAME`, less its earlier results |
/// | given | no | That folder, unless it holds earlier results |
/// | given | yes | That folder, less its earlier results |
#[derive(Clone, Copy, Debug)]
pub struct Destination<'a> {
    /// The case's name.
    pub name: &'a str,
    /// The folder that the user chose, if any.
    pub out: Option<&'a Path>,
    /// Whether to remove earlier results. Files of other names always stay.
    pub overwrite: bool,
}

impl Destination<'_> {
    /// Makes the folder, with no results in it.
    pub(crate) fn prepare(self) -> Result<PathBuf, OutputError> {
        match self.out {
            Some(folder) => exact(folder, self.overwrite),
            None => self.under(Path::new("out")),
        }
    }

    fn under(self, parent: &Path) -> Result<PathBuf, OutputError> {
        if Path::new(self.name).file_name() != Some(self.name.as_ref()) {
            let reason = "it is not a plain file name, so choose a folder with --out";
            return Err(OutputError::Name { name: self.name.into(), what: "a folder for results", reason });
        }
        if self.overwrite { exact(&parent.join(self.name), true) } else { numbered(parent, self.name) }
    }
}

fn numbered(parent: &Path, name: &str) -> Result<PathBuf, OutputError> {
    create_all(parent)?;
    let mut folder = parent.join(name);
    let mut number = 1u64;
    loop {
        // Creating is the test for existence, so runs that start together get different folders.
        match fs::create_dir(&folder) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
            outcome => return outcome.trying_to("create", &folder).map(|()| folder),
        }
        folder = parent.join(format!("{name}-{number}"));
    }
}

fn exact(folder: &Path, overwrite: bool) -> Result<PathBuf, OutputError> {
    create_all(folder)?;
    for entry in fs::read_dir(folder).trying_to("list", folder)? {
        let entry = entry.trying_to("list", folder)?;
        if entry.file_name().to_str().is_some_and(is_result_file) {
            if !overwrite {
                return Err(OutputError::Occupied(folder.into()));
            }
            fs::remove_file(entry.path()).trying_to("remove", &entry.path())?;
        }
    }
    Ok(folder.into())
}

fn create_all(folder: &Path) -> Result<(), OutputError> {
    match fs::create_dir_all(folder) {
        Err(error) if matches!(error.kind(), ErrorKind::AlreadyExists | ErrorKind::NotADirectory) => {
            Err(OutputError::NotAFolder(folder.into()))
        }
        outcome => outcome.trying_to("create", folder),
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    const HEAT: Destination = Destination { name: "heat", out: None, overwrite: false };

    #[test]
    fn runs_that_start_together_get_consecutive_folders() {
        let root = tempfile::tempdir().unwrap();
        let out = root.path().join("out");
        let mut folders = thread::scope(|scope| {
            [(); 5].map(|()| scope.spawn(|| HEAT.under(&out).unwrap())).map(|run| run.join().unwrap())
        });
        folders.sort();
        assert_eq!(folders, ["heat", "heat-2", "heat-3", "heat-4", "heat-5"].map(|name| out.join(name)));
    }

    #[test]
    fn overwriting_takes_the_unnumbered_folder() {
        let out = tempfile::tempdir().unwrap();
        let earlier = [(); 2].map(|()| HEAT.under(out.path()).unwrap().join("summary.json"));
        earlier.iter().for_each(|summary| fs::write(summary, "{}").unwrap());
        let folder = Destination { overwrite: true, ..HEAT }.under(out.path()).unwrap();
        assert_eq!(folder, out.path().join("heat"));
        assert_eq!(earlier.map(|summary| summary.exists()), [false, true]);
    }

    #[test]
    fn a_name_that_is_a_path_is_refused() {
        let root = tempfile::tempdir().unwrap();
        for name in ["", ".", "..", "a/b"] {
            let destination = Destination { name, overwrite: true, ..HEAT };
            assert!(destination.under(&root.path().join("out")).unwrap_err().is_bad_input(), "{name}");
        }
    }
}
