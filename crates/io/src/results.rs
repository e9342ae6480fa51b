//! A run's folder and the files in it.

use std::path::{Path, PathBuf};

use rollwave_grid::{Axes, Grid};

use crate::error::Context;
use crate::monitor::Monitor;
use crate::names::{INDEX, MONITOR, STATISTICS, SUMMARY, snapshot_file};
use crate::xdmf::{Entry, Index};
use crate::{Destination, OutputError, Row, Snapshot, Summary, check_column_name};

/// The results of one run. Whatever a call has written stays readable if the run then fails.
pub struct Results {
    folder: PathBuf,
    grid: Grid,
    case: String,
    monitor: Monitor,
    index: Index,
}

impl Results {
    /// Prepares the folder and starts `monitor.csv` with these `columns`. Every snapshot records the text `case`.
    ///
    /// This may remove earlier results, so check the case first.
    pub fn create(
        destination: Destination<'_>,
        grid: &Grid,
        case: &str,
        columns: &[impl AsRef<str>],
    ) -> Result<Results, OutputError> {
        columns.iter().try_for_each(|column| check_column_name(column.as_ref()))?;
        let folder = destination.prepare()?;
        let monitor_path = folder.join(MONITOR);
        let monitor = Monitor::create(&monitor_path, columns).trying_to("create", &monitor_path)?;
        let index = Index::new(folder.join(INDEX));
        Ok(Results { folder, grid: grid.clone(), case: case.into(), monitor, index })
    }

    /// The folder that the run got.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Begins the next snapshot, of the state after `step` steps.
    pub fn snapshot(&mut self, step: u64, time: f64) -> Result<Snapshot<'_>, OutputError> {
        let entry = Entry { file: snapshot_file(self.index.entries()), time, grid: &self.grid, fields: Vec::new() };
        Snapshot::begin(&self.folder, entry, self.grid.span(), &self.case, step, Some(&mut self.index))
    }

    /// Begins `statistics.h5`, or its replacement: means that vary along `axes`, over a `duration` up to a step and a time.
    pub fn statistics(
        &mut self,
        axes: Axes,
        (step, time): (u64, f64),
        duration: f64,
    ) -> Result<Snapshot<'_>, OutputError> {
        let entry = Entry { file: STATISTICS.into(), time, grid: &self.grid, fields: Vec::new() };
        Snapshot::begin(&self.folder, entry, axes, &self.case, step, None)?.with_attribute("duration", duration)
    }

    /// Adds a batch of rows to `monitor.csv`, where other programs can read them at once.
    pub fn monitor(&mut self, rows: impl IntoIterator<Item = Row>) -> Result<(), OutputError> {
        self.monitor.append(rows).trying_to("write", &self.folder.join(MONITOR))
    }

    /// Writes `summary.json`, or replaces it.
    pub fn summarise(&self, summary: &Summary) -> Result<(), OutputError> {
        let path = self.folder.join(SUMMARY);
        summary.write(&path, self.grid.cell_count()).trying_to("write", &path)
    }
}
