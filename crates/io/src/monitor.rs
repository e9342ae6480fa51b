//! `monitor.csv`: a row of numbers for each sampled step.

use std::fs::File;
use std::io;
use std::path::Path;

use crate::RESERVED_COLUMNS;

/// One row of `monitor.csv`.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// The steps taken so far.
    pub step: u64,
    /// The simulated time.
    pub time: f64,
    /// The step size.
    pub dt: f64,
    /// A value for each monitor, in the order of the columns.
    pub values: Vec<f64>,
}

pub(crate) struct Monitor(csv::Writer<File>);

impl Monitor {
    pub fn create(path: &Path, columns: &[impl AsRef<str>]) -> io::Result<Monitor> {
        let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(File::create_new(path)?);
        writer.write_record(RESERVED_COLUMNS.into_iter().chain(columns.iter().map(AsRef::as_ref)))?;
        writer.flush()?;
        Ok(Monitor(writer))
    }

    pub fn append(&mut self, rows: impl IntoIterator<Item = Row>) -> io::Result<()> {
        for Row { step, time, dt, values } in rows {
            // The writer prints the fewest digits that read back as the same f64.
            self.0.serialize((step, time, dt, values))?;
        }
        self.0.flush()
    }
}
