//! `fields_000000.h5`, ...: the fields at one moment. `statistics.h5` is laid out alike.

use std::io;
use std::path::{Path, PathBuf};

use hdf5::types::VarLenUnicode;
use hdf5::{Dataset, H5Type};
use ndarray::ArrayViewD;
use rollwave_grid::{Axes, Grid};

use crate::draft::Draft;
use crate::error::Context;
use crate::names::FACES;
use crate::xdmf::{Entry, Field, Index};
use crate::{FORMAT_VERSION, OutputError, check_field_name, scales};

/// A type that a snapshot can store: `f32` or `f64`.
pub trait Sample: H5Type + Copy {}

impl Sample for f32 {}
impl Sample for f64 {}

/// A snapshot that is being written. Dropping it before [`finish`](Self::finish) leaves no file.
#[must_use = "a snapshot is discarded unless it is finished"]
pub struct Snapshot<'a> {
    // The file comes before its draft, so that it is closed before it is removed.
    file: SnapshotFile,
    draft: Draft,
    path: PathBuf,
    entry: Entry<'a>,
    index: Option<&'a mut Index>,
}

impl<'a> Snapshot<'a> {
    pub(crate) fn begin(
        folder: &Path,
        entry: Entry<'a>,
        axes: Axes,
        case: &str,
        step: u64,
        index: Option<&'a mut Index>,
    ) -> Result<Snapshot<'a>, OutputError> {
        let path = folder.join(&entry.file);
        let draft = Draft::new(&path).trying_to("create", &path)?;
        let file = SnapshotFile::create(draft.path(), (entry.grid, axes), case, step, entry.time);
        Ok(Snapshot { file: file.map_err(cause).trying_to("write", &path)?, draft, path, entry, index })
    }

    pub(crate) fn with_attribute(self, name: &str, value: f64) -> Result<Snapshot<'a>, OutputError> {
        write_attribute(&self.file.file, name, &value).map_err(cause).trying_to("write", &self.path).map(|()| self)
    }

    /// Stores a field's values at the cell centres, of shape (nz, ny, nx) less the axes that the grid lacks.
    ///
    /// The values are not needed afterwards. They are copied first only if they are not contiguous.
    pub fn write<T: Sample>(&mut self, name: &str, values: ArrayViewD<'_, T>) -> Result<(), OutputError> {
        check_field_name(name)?;
        if self.entry.fields.iter().any(|field| field.name == name) {
            let reason = "the snapshot already has a field of that name";
            return Err(OutputError::Name { name: name.into(), what: "an output field", reason });
        }
        self.file.write(name, values).map_err(cause).trying_to("write", &self.path)?;
        self.entry.fields.push(Field { name: name.into(), bytes: size_of::<T>() });
        Ok(())
    }

    /// Puts the snapshot on the disk under its final name, which it returns, and lists it in `fields.xdmf`.
    pub fn finish(self) -> Result<PathBuf, OutputError> {
        self.file.close().map_err(cause).trying_to("write", &self.path)?;
        self.draft.publish().trying_to("write", &self.path)?;
        self.index.map_or(Ok(()), |index| index.add(&self.entry))?;
        Ok(self.path)
    }
}

/// An open HDF5 file with all of its datasets.
///
/// Dropping a dataset writes out its buffer and discards any error, so a full disk would pass unnoticed. Every
/// dataset therefore lives until a flush of the file has been checked.
struct SnapshotFile {
    /// Slowest axis first.
    centres: Vec<Dataset>,
    faces: Vec<Dataset>,
    fields: Vec<Dataset>,
    file: hdf5::File,
}

impl SnapshotFile {
    fn create(
        path: &Path,
        (grid, axes): (&Grid, Axes),
        case: &str,
        step: u64,
        time: f64,
    ) -> hdf5::Result<SnapshotFile> {
        let file = hdf5::File::create(path)?;
        let case: VarLenUnicode = case.parse().map_err(|error| format!("the case's text: {error}"))?;
        write_attribute(&file, "time", &time)?;
        write_attribute(&file, "step", &step)?;
        write_attribute(&file, "format_version", &FORMAT_VERSION)?;
        write_attribute(&file, "case", &case)?;

        let face_group = file.create_group(FACES)?;
        let (mut centres, mut faces) = (Vec::new(), Vec::new());
        for axis in axes.iter().rev() {
            centres.push(scales::create(&file, axis.name(), &grid.line(axis).centres())?);
            faces.push(scales::create(&face_group, axis.name(), &grid.line(axis).faces())?);
        }
        Ok(SnapshotFile { centres, faces, fields: Vec::new(), file })
    }

    fn write<T: Sample>(&mut self, name: &str, values: ArrayViewD<'_, T>) -> hdf5::Result<()> {
        let shape: Vec<usize> = self.centres.iter().map(|scale| scale.size()).collect();
        if values.shape() != shape {
            return Err(format!("{name} has the shape {:?}, but the grid has {shape:?}", values.shape()).into());
        }
        self.fields.push(self.file.new_dataset_builder().with_data(&values.as_standard_layout()).create(name)?);
        Ok(())
    }

    fn close(self) -> hdf5::Result<()> {
        scales::attach(&self.centres, &self.fields)?;
        self.file.flush()?;
        // HDF5 puts off closing a file, and so reporting on it, while any dataset is open.
        drop((self.centres, self.faces, self.fields));
        self.file.close()
    }
}

fn write_attribute<T: H5Type>(file: &hdf5::File, name: &str, value: &T) -> hdf5::Result<()> {
    file.new_attr::<T>().create(name)?.write_scalar(value)
}

/// HDF5 gives the system's error only as text, among several lines of addresses and offsets.
fn cause(error: hdf5::Error) -> io::Error {
    let text = error.to_string();
    let number = text.rsplit_once(", errno = ").and_then(|(_, rest)| rest.split(',').next()?.parse().ok());
    number.map_or_else(|| error.into(), io::Error::from_raw_os_error)
}
