//! `fields_000000.h5`, ...: the fields at one moment. Slices and `statistics.h5` are laid out alike.

use std::path::PathBuf;

use rollwave_grid::Grid;

use crate::archive::Archive;
use crate::error::Context;
use crate::names::{FACES, PARTICLES, SLICES, SNAPSHOTS};
use crate::results::Tally;
use crate::xdmf::{Field, Index};
use crate::{Frame, OutputError, Sample, Values, check_field_name, scales};

/// A numbered series of snapshots, and how they are stored.
#[derive(Clone, Debug)]
pub struct Series {
    /// The name of a slice. The main series has none.
    pub slice: Option<String>,
    /// The cells.
    pub frame: Frame,
    /// Whether values are rounded to `f32`.
    pub is_single: bool,
    /// Whether they are compressed, by gzip.
    pub is_compressed: bool,
}

impl Series {
    /// The main series, with every cell as it is.
    pub fn new(grid: &Grid) -> Series {
        Series { slice: None, frame: Frame::new(grid), is_single: false, is_compressed: false }
    }

    /// The series of the particles on a `list`, stored alike. Its snapshots must have `x`, `y` and `z`.
    pub fn of_particles(&self, list: &Grid) -> Series {
        let mut frame = Frame::new(list);
        frame.is_list = true;
        Series { slice: None, frame, ..*self }
    }

    /// What the paths of its files start with, within the folder of the results.
    pub fn stem(&self) -> String {
        self.slice
            .as_ref()
            .map_or(if self.frame.is_list { PARTICLES } else { SNAPSHOTS }.into(), |name| format!("{SLICES}/{name}"))
    }
}

/// A snapshot that is being written. Dropping it before [`finish`](Self::finish) leaves no file.
#[must_use = "a snapshot is discarded unless it is finished"]
pub struct Snapshot<'a> {
    /// Only the first rank has one.
    pub(crate) archive: Option<Archive>,
    path: PathBuf,
    series: Series,
    now: (u64, f64),
    fields: Vec<Field>,
    listing: Option<(&'a mut Index, &'a mut Tally)>,
}

impl<'a> Snapshot<'a> {
    /// With no `case`, it writes nothing.
    pub(crate) fn begin(
        path: PathBuf,
        series: &Series,
        (case, now): (Option<&str>, (u64, f64)),
        listing: Option<(&'a mut Index, &'a mut Tally)>,
    ) -> Result<Snapshot<'a>, OutputError> {
        let archive = case.map(|case| Archive::begin(path.clone(), case, now, false)).transpose()?;
        Ok(Snapshot { archive, path, series: series.clone(), now, fields: Vec::new(), listing })
    }

    /// Stores a field's values at the cell centres, of shape (nz, ny, nx) less the axes that the frame lacks.
    pub fn write<T: Sample>(&mut self, name: &str, values: impl Values<T>) -> Result<(), OutputError> {
        if !(self.series.frame.is_list && ["x", "y", "z"].contains(&name)) {
            check_field_name(name)?;
        }
        if self.fields.iter().any(|field| field.name == name) {
            let reason = "the snapshot already has a field of that name";
            return Err(OutputError::Name { name: name.into(), what: "an output field", reason });
        }
        let Series { frame, is_single, is_compressed, .. } = &self.series;
        let values = frame.pick(name, values).trying_to("write", &self.path)?;
        match (&mut self.archive, is_single) {
            (Some(archive), true) => {
                drop(archive.store((name, *is_compressed), values, |it| it.into() as f32, |_| {})?)
            }
            (Some(archive), false) => drop(archive.store((name, *is_compressed), values, |it| it, |_| {})?),
            (None, _) => {}
        }
        self.fields.push(Field { name: name.into(), bytes: if *is_single { 4 } else { size_of::<T>() } });
        Ok(())
    }

    /// Puts the snapshot on the disk under its final name, which it returns, and lists it in its XDMF file.
    pub fn finish(self) -> Result<PathBuf, OutputError> {
        let Snapshot { archive, path, series: Series { frame, .. }, now: (step, time), fields, listing } = self;
        let (index, tally) = listing.unzip();
        if let Some(archive) = archive {
            publish(archive, &frame)?;
            index.into_iter().try_for_each(|index| index.add(&path, time, &frame, &fields))?;
        }
        tally.into_iter().for_each(|tally| tally.count(step));
        Ok(path)
    }
}

fn publish(mut archive: Archive, frame: &Frame) -> Result<(), OutputError> {
    let path = archive.path.clone();
    archive.attempt(|Archive { file, datasets, .. }| {
        if frame.is_list {
            return Ok(());
        }
        let (fields, face_group) = (datasets.len(), file.create_group(FACES)?);
        for axis in frame.axes().iter().rev() {
            datasets.push(scales::create(file, axis.name(), &frame.centres(axis))?);
        }
        scales::attach(&datasets[fields..], &datasets[..fields])?;
        for axis in frame.axes().iter() {
            datasets.push(scales::create(&face_group, axis.name(), &frame.faces(axis))?);
        }
        Ok(())
    })?;
    archive.close()?.publish().trying_to("write", &path)
}
