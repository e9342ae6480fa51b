//! Which folder a run gets, and what happens to earlier results.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::error::Context;
use crate::inventory::{Kind, names_in, results_in};
use crate::names::{CHECKPOINT, DAMAGED_CHECKPOINT, MONITOR, SUMMARY};
use crate::{Checkpoint, OutputError, summary};

/// Where results go.
#[derive(Clone, Copy, Debug)]
pub struct Destination<'a> {
    /// The case's name.
    pub name: &'a str,
    /// The folder that the user chose, if any.
    pub out: Option<&'a Path>,
    /// What becomes of earlier results. Other files always stay.
    pub earlier: Earlier,
}

/// What becomes of earlier results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Earlier {
    /// They stay. A folder that holds any is refused; with none chosen, it is the next of `out/NAME`, `out/NAME-2`, ...
    #[default]
    Keep,
    /// They are removed, by default from `out/NAME`.
    Overwrite,
    /// Their run goes on, by default the last of those numbered. With no checkpoint, they stay.
    Resume,
}

/// A folder that this run has to itself.
pub(crate) struct Claim {
    pub folder: PathBuf,
    /// It holds the lock. A network file system honours that only on a file that is open for writing.
    pub monitor: File,
    pub checkpoint: Option<Checkpoint>,
}

impl Destination<'_> {
    pub(crate) fn claim(self) -> Result<Claim, OutputError> {
        match self.out {
            Some(folder) => claim(folder, self.earlier),
            None => self.under(Path::new("out")),
        }
    }

    fn under(self, parent: &Path) -> Result<Claim, OutputError> {
        if Path::new(self.name).file_name() != Some(self.name.as_ref()) {
            let reason = "it is not a plain file name, so choose a folder with --out";
            return Err(OutputError::Name { name: self.name.into(), what: "a folder for results", reason });
        }
        create_all(parent)?;
        let folder =
            |number: u64| parent.join(if number == 1 { self.name.into() } else { format!("{}-{number}", self.name) });
        let number = |name: String| name.strip_prefix(self.name)?.strip_prefix('-')?.parse().ok();
        let last =
            names_in(parent)?.into_iter().filter_map(number).filter(|&it| folder(it).is_dir()).max().unwrap_or(1);
        match self.earlier {
            Earlier::Overwrite => return claim(&folder(1), self.earlier),
            Earlier::Resume => match claim(&folder(last), self.earlier) {
                Err(OutputError::Occupied { .. } | OutputError::NotAFolder(_)) => {}
                outcome => return outcome,
            },
            Earlier::Keep => {}
        }
        // Creating is the test for existence, so runs that start together get different folders.
        let create = |folder: PathBuf| match fs::create_dir(&folder) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => None,
            outcome => Some(outcome.trying_to("create", &folder).and_then(|()| claim(&folder, Earlier::Keep))),
        };
        (last..=u64::MAX).chain(1..).map(folder).find_map(create).expect("some number is free")
    }
}

fn claim(folder: &Path, earlier: Earlier) -> Result<Claim, OutputError> {
    create_all(folder)?;
    let path = folder.join(MONITOR);
    let check_free = || {
        let has_rows = path.metadata().is_ok_and(|file| file.len() > 0);
        let kinds = Vec::from_iter(results_in(folder)?.into_iter().map(|(kind, _)| kind));
        let can_resume = kinds.contains(&Kind::Checkpoint);
        let is_free = !has_rows && kinds.iter().all(|kind| *kind == Kind::Draft);
        if is_free { Ok(()) } else { Err(OutputError::Occupied { folder: folder.into(), can_resume }) }
    };
    if earlier == Earlier::Keep && !path.exists() {
        check_free()?;
    }
    let monitor = File::options().read(true).append(true).create(true).open(&path).trying_to("create", &path)?;
    // A file system that has no locks is no reason not to run.
    if let Err(TryLockError::WouldBlock) = monitor.try_lock() {
        return Err(OutputError::InUse(folder.into()));
    }
    let checkpoint = if earlier == Earlier::Resume { Checkpoint::find(folder)? } else { None };
    if earlier != Earlier::Overwrite && checkpoint.is_none() {
        check_free()?;
    }
    Ok(Claim { folder: folder.into(), monitor, checkpoint })
}

impl Claim {
    /// Removes what was written after the checkpoint; with none, all the results. It refuses to remove any of `inputs`.
    pub fn clear(&self, inputs: &[PathBuf]) -> Result<(), OutputError> {
        let (Claim { folder, checkpoint, .. }, mut later) = (self, results_in(&self.folder)?);
        later.retain(|(kind, path)| checkpoint.as_ref().is_none_or(|checkpoint| kind.is_after(checkpoint, path)));
        let inputs = Vec::from_iter(inputs.iter().filter_map(|input| input.canonicalize().ok()));
        let is_input = |path: &PathBuf| !inputs.is_empty() && path.canonicalize().is_ok_and(|it| inputs.contains(&it));
        if let Some((_, input)) = later.iter().find(|(_, path)| is_input(path)) {
            return Err(OutputError::OwnInput(input.clone()));
        }
        match checkpoint {
            Some(Checkpoint { damage: Some(_), .. }) => {
                fs::rename(folder.join(CHECKPOINT), folder.join(DAMAGED_CHECKPOINT)).trying_to("write to", folder)?;
            }
            Some(checkpoint) if summary::steps_unless_failed(&folder.join(SUMMARY)) > Some(checkpoint.step) => {
                return Err(OutputError::Outdated(checkpoint.path().into()));
            }
            _ => {}
        }
        later.iter().try_for_each(|(_, path)| fs::remove_file(path).trying_to("remove", path))
    }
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

    const HEAT: Destination = Destination { name: "heat", out: None, earlier: Earlier::Keep };

    #[test]
    fn runs_that_start_together_get_consecutive_folders() {
        let root = tempfile::tempdir().unwrap();
        let out = root.path().join("out");
        let mut folders = thread::scope(|scope| {
            [(); 5].map(|()| scope.spawn(|| HEAT.under(&out).unwrap().folder)).map(|run| run.join().unwrap())
        });
        folders.sort();
        assert_eq!(folders, ["heat", "heat-2", "heat-3", "heat-4", "heat-5"].map(|name| out.join(name)));
    }

    #[test]
    fn overwriting_takes_the_unnumbered_folder() {
        let out = tempfile::tempdir().unwrap();
        let earlier = [(); 2].map(|()| HEAT.under(out.path()).unwrap().folder.join("summary.json"));
        earlier.iter().for_each(|summary| fs::write(summary, "{}").unwrap());
        let claim = Destination { earlier: Earlier::Overwrite, ..HEAT }.under(out.path()).unwrap();
        claim.clear(&[]).unwrap();
        assert_eq!(claim.folder, out.path().join("heat"));
        assert_eq!(earlier.map(|summary| summary.exists()), [false, true]);
    }

    #[test]
    fn a_name_that_is_a_path_is_refused() {
        let root = tempfile::tempdir().unwrap();
        for name in ["", ".", "..", "a/b"] {
            let destination = Destination { name, earlier: Earlier::Overwrite, ..HEAT };
            assert!(destination.under(&root.path().join("out")).is_err_and(|error| error.is_bad_input()), "{name}");
        }
    }
}
