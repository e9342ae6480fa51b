//! `checkpoint.h5`: all that a run needs to go on.
//!
//! HDF5 has checksums for its own metadata. Those that it has for data pass a block of zeros, so each dataset carries an
//! XXH3 digest as well.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use bytemuck::Pod;
use hdf5::{Dataset, H5Type};
use ndarray::{ArrayD, aview1};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use crate::archive::{self, Archive, cause, write_attribute};
use crate::draft::sync_folder;
use crate::error::{Context, unless_absent};
use crate::names::{CHECKPOINT, PREVIOUS_CHECKPOINT};
use crate::results::Tallies;
use crate::values::{selection, slabs_of};
use crate::{OutputError, Subject, Values, Word};

const NOTES: &str = "notes";
pub(crate) const STATE: &str = "state";
const DIGEST: &str = "xxh3";

/// Each setting that a run depends on, by its key.
pub type Settings = BTreeMap<String, String>;

/// What a checkpoint holds beside the state.
#[derive(Serialize, Deserialize)]
pub(crate) struct Notes {
    pub settings: Settings,
    pub tallies: Tallies,
    pub last_row: Option<u64>,
}

/// A checkpoint that is being written. Dropping it before [`finish`](Self::finish) leaves the earlier ones as they are.
#[must_use = "a checkpoint is discarded unless it is finished"]
pub struct NewCheckpoint(pub(crate) Option<Archive>);

impl NewCheckpoint {
    pub(crate) fn begin(folder: &Path, case: &str, now: (u64, f64), notes: &Notes) -> Result<Self, OutputError> {
        let path = folder.join(CHECKPOINT);
        let notes = serde_json::to_vec(notes).trying_to("write", &path)?;
        let mut archive = Archive::begin(path, case, now, true)?;
        archive.attempt(|archive| archive.file.create_group(STATE).map(drop))?;
        let mut checkpoint = NewCheckpoint(Some(archive));
        checkpoint.store(NOTES, aview1(&notes).into_dyn()).map(|()| checkpoint)
    }

    /// Stores a part of the state, in any shape.
    pub fn write<T: Word>(&mut self, name: &str, values: impl Values<T>) -> Result<(), OutputError> {
        self.store(&format!("{STATE}/{name}"), values)
    }

    fn store<T: H5Type + Pod>(&mut self, name: &str, values: impl Values<T>) -> Result<(), OutputError> {
        let (Some(archive), mut digest) = (&mut self.0, Xxh3Default::new()) else { return Ok(()) };
        let dataset = archive.store((name, false), values, |it| it, |it| digest.update(bytemuck::cast_slice(it)))?;
        archive.attempt(|_| write_attribute(&dataset, DIGEST, &digest.digest()))
    }

    /// Puts it on the disk, and keeps the one before it.
    pub fn finish(self) -> Result<(), OutputError> {
        let Some(archive) = self.0 else { return Ok(()) };
        let (path, draft) = (archive.path.clone(), archive.close()?);
        let keep = || unless_absent(fs::rename(&path, path.with_file_name(PREVIOUS_CHECKPOINT))).map(drop);
        let published = draft.sync().and_then(|()| keep()).and_then(|()| draft.publish());
        published.and_then(|()| path.parent().map_or(Ok(()), sync_folder)).trying_to("write", &path)
    }
}

/// A checkpoint that has been found whole.
pub struct Checkpoint {
    file: hdf5::File,
    path: PathBuf,
    pub(crate) notes: Notes,
    /// The steps that were complete. At 0 it may hold no state, since a run can make that again.
    pub step: u64,
    /// What is wrong with a later one, if there is that.
    pub damage: Option<OutputError>,
}

impl Checkpoint {
    /// The latest in `folder` that is whole. It is an error if there are some, and none is.
    pub(crate) fn find(folder: &Path) -> Result<Option<Checkpoint>, OutputError> {
        let mut damage = None;
        for path in [CHECKPOINT, PREVIOUS_CHECKPOINT].map(|name| folder.join(name)).into_iter().filter(|it| it.exists())
        {
            let verified =
                |found: Checkpoint| verify(&found.file).map_err(cause).trying_to("read", &path).map(|()| found);
            let cause = match Checkpoint::open(path.clone()).and_then(verified) {
                Ok(found) => return Ok(Some(Checkpoint { damage, ..found })),
                // One that the system will not let us read just now is not damaged.
                Err(OutputError::File { cause, .. }) if cause.raw_os_error().is_none() => cause.to_string(),
                Err(other) => return Err(other),
            };
            damage = damage.or(Some(OutputError::Damaged { path, cause }));
        }
        damage.map_or(Ok(None), |damage| Err(OutputError::NoneWhole(Box::new(damage))))
    }

    /// The one at `path`, with only its notes checked.
    pub(crate) fn open(path: PathBuf) -> Result<Checkpoint, OutputError> {
        let file = archive::open(&path)?;
        let read = || {
            let notes = file.dataset(NOTES)?;
            check_digest::<u8>(&notes)?;
            let notes = serde_json::from_slice(&notes.read_raw()?).map_err(|error| error.to_string())?;
            Ok((notes, file.attr("step")?.read_scalar()?))
        };
        let (notes, step) = read().map_err(cause).trying_to("read", &path)?;
        Ok(Checkpoint { file, path, notes, step, damage: None })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A part of the state, if it has one of that name.
    pub fn read<T: Word>(&self, name: &str) -> Result<Option<ArrayD<T>>, OutputError> {
        self.read_box(name, &[])
    }

    /// The same, but only some `ranges` of its axes, the slowest first.
    pub fn read_box<T: Word>(&self, name: &str, ranges: &[Range<usize>]) -> Result<Option<ArrayD<T>>, OutputError> {
        let name = format!("{STATE}/{name}");
        let read = |dataset: Dataset| {
            if ranges.is_empty() { dataset.read_dyn() } else { dataset.read_slice(selection(ranges.to_vec())) }
        };
        let values = self.file.link_exists(&name).then(|| read(self.file.dataset(&name)?));
        values.transpose().map_err(cause).trying_to("read", &self.path)
    }

    /// Checks that it was made with the settings of `subject`.
    pub(crate) fn check(&self, subject: &Subject) -> Result<(), OutputError> {
        let settings = &subject.all_settings();
        let keys = BTreeSet::from_iter(self.notes.settings.keys().chain(subject.settings.keys()));
        let changes = keys.into_iter().filter_map(|key| {
            let [old, new] = [&self.notes.settings, settings].map(|all| all.get(key).map_or("nothing", String::as_str));
            let is_same = old.split_whitespace().flat_map(str::chars).eq(new.split_whitespace().flat_map(str::chars));
            (!is_same).then(|| format!("{key} was {old}, and is now {new}"))
        });
        let changes = Vec::from_iter(changes);
        if changes.is_empty() { Ok(()) } else { Err(OutputError::Changed { path: self.path.clone(), changes }) }
    }
}

fn verify(file: &hdf5::File) -> hdf5::Result<()> {
    let state = file.group(STATE)?;
    state.member_names()?.iter().try_for_each(|name| {
        let dataset = state.dataset(name)?;
        match dataset.dtype()? {
            own if own.is::<f32>() => check_digest::<f32>(&dataset),
            own if own.is::<u32>() => check_digest::<u32>(&dataset),
            own if own.is::<u64>() => check_digest::<u64>(&dataset),
            _ => check_digest::<f64>(&dataset),
        }
    })
}

fn check_digest<T: H5Type + Pod>(dataset: &Dataset) -> hdf5::Result<()> {
    let mut digest = Xxh3Default::new();
    for slab in slabs_of::<T>(dataset) {
        digest.update(bytemuck::cast_slice(&slab?.into_raw_vec_and_offset().0));
    }
    match digest.digest() == dataset.attr(DIGEST)?.read_scalar::<u64>()? {
        true => Ok(()),
        false => Err(format!("{} does not match its checksum", dataset.name()).into()),
    }
}
