//! A run's folder and the files in it.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use rollwave_grid::{Axes, Grid};
use rollwave_ranks::Ranks;
use rollwave_solvers::Record;
use serde::{Deserialize, Serialize};

use crate::archive::{Archive, write_attribute};
use crate::checkpoint::Notes;
use crate::draft::sync_folder;
use crate::error::Context;
use crate::folder::Claim;
use crate::monitor::Monitor;
use crate::names::{MONITOR, STATISTICS, SUMMARY, numbered};
use crate::report::Report;
use crate::xdmf::Index;
use crate::{
    Checkpoint, Destination, Frame, NewCheckpoint, OutputError, Picture, Sample, Series, Settings, Snapshot, Summary,
    Values, check_column_name,
};

/// What the results are of.
#[derive(Clone, Debug)]
pub struct Subject {
    /// The grid.
    pub grid: Grid,
    /// The heading of the report.
    pub title: String,
    /// The text that each HDF5 file records.
    pub case: String,
    /// What must be the same for a run to be resumed.
    pub settings: Settings,
    /// Further settings, which a resumed run may add but not change.
    pub additions: Settings,
    /// The names of the monitors.
    pub columns: Vec<String>,
    /// The files that it reads, which must not be removed.
    pub inputs: Vec<PathBuf>,
    /// Whether to begin with a checkpoint that holds no state, so that a run that is killed early can be resumed too.
    pub has_checkpoints: bool,
}

impl Subject {
    /// A run on `grid`, of which nothing else is said.
    pub fn new(grid: &Grid) -> Subject {
        let (title, case, settings, additions, columns, inputs, has_checkpoints) = Default::default();
        Subject { grid: grid.clone(), title, case, settings, additions, columns, inputs, has_checkpoints }
    }

    pub(crate) fn all_settings(&self) -> Settings {
        self.settings.clone().into_iter().chain(self.additions.clone()).collect()
    }
}

/// How far a numbered series of files has come.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub files: u64,
    last_step: Option<u64>,
}

impl Tally {
    pub fn count(&mut self, step: u64) {
        *self = Tally { files: self.files + 1, last_step: Some(step) };
    }
}

/// By the stem of the files' paths.
pub(crate) type Tallies = BTreeMap<String, Tally>;

/// The results of one run, which no other run can touch while this lives. Whatever a call has written stays readable if
/// the run then fails. Of several ranks, the first alone writes, and on the others the calls do nothing.
pub struct Results {
    folder: PathBuf,
    subject: Subject,
    /// Only the first rank has one.
    monitor: Option<Monitor>,
    tallies: Tallies,
    indices: HashMap<String, Index>,
    report: Report,
    resumed: Option<Checkpoint>,
}

impl Results {
    /// Prepares the folder and starts `monitor.csv`. This may remove earlier results, so check the case first.
    ///
    /// If it resumes a run, the files go back to how they were at its [checkpoint](Self::take_checkpoint).
    pub fn create(destination: Destination<'_>, subject: Subject) -> Result<Results, OutputError> {
        subject.columns.iter().try_for_each(|column| check_column_name(column))?;
        let ranks = Ranks::current()?;
        let own = ranks.is_first().then(|| Results::claim(destination, subject.clone()));
        let paths = |it: &Results| {
            (it.folder.as_os_str().to_owned(), it.resumed.as_ref().map(|it| it.path().as_os_str().to_owned()))
        };
        let found = ranks.first(own.iter().flatten().map(paths).next());
        own.unwrap_or_else(|| {
            let (folder, checkpoint) = found.ok_or(OutputError::Elsewhere)?;
            let resumed = checkpoint.map(|path| Checkpoint::open(path.into())).transpose()?;
            let tallies = resumed.as_ref().map(|it| it.notes.tallies.clone()).unwrap_or_default();
            Ok(Results {
                folder: folder.into(),
                subject,
                monitor: None,
                tallies,
                indices: HashMap::new(),
                report: Report::new(),
                resumed,
            })
        })
    }

    fn claim(destination: Destination<'_>, subject: Subject) -> Result<Results, OutputError> {
        let claim = destination.claim()?;
        claim.checkpoint.iter().try_for_each(|checkpoint| checkpoint.check(&subject))?;
        claim.clear(&subject.inputs)?;
        let Claim { folder, monitor, checkpoint: resumed } = claim;
        if subject.has_checkpoints && resumed.is_none() {
            let notes = Notes { settings: subject.settings.clone(), tallies: Tallies::new(), last_row: None };
            NewCheckpoint::begin(&folder, &subject.case, (0, 0.0), &notes)?.finish()?;
        }

        let (tallies, last_row) = resumed.as_ref().map(|it| (it.notes.tallies.clone(), it.notes.last_row)).unzip();
        let (tallies, mut report) = (tallies.unwrap_or_default(), Report::new());
        let monitor = Monitor::open(monitor, &subject.columns, last_row.flatten(), |row| report.add(row));
        let monitor = Some(monitor.trying_to("write", &folder.join(MONITOR))?);
        let reopen = |(stem, tally): (&String, &Tally)| Ok((stem.clone(), Index::open(&folder, stem, tally.files)?));
        let indices = tallies.iter().map(reopen).collect::<Result<_, OutputError>>()?;
        Ok(Results { folder, subject, monitor, tallies, indices, report, resumed })
    }

    fn writes(&self) -> bool {
        self.monitor.is_some()
    }

    /// The folder that the run got.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The checkpoint to go on from, if a run was resumed.
    pub fn take_checkpoint(&mut self) -> Option<Checkpoint> {
        self.resumed.take()
    }

    /// The step of the last file whose path starts with `stem`.
    pub fn last_step(&self, stem: &str) -> Option<u64> {
        self.tallies.get(stem)?.last_step
    }

    /// Begins the next snapshot of a `series`, of the state after `step` steps.
    pub fn snapshot(&mut self, series: &Series, step: u64, time: f64) -> Result<Snapshot<'_>, OutputError> {
        let (stem, path, writes) = (series.stem(), self.next_file(&series.stem(), "h5")?, self.writes());
        let index = self.indices.entry(stem.clone()).or_insert_with(|| Index::new(&self.folder, &stem));
        let listing = (index, self.tallies.entry(stem).or_default());
        Snapshot::begin(path, series, (writes.then_some(&self.subject.case[..]), (step, time)), Some(listing))
    }

    /// Draws the next `picture`, from `values` on its frame.
    pub fn picture<T: Sample>(
        &mut self,
        picture: &Picture,
        (step, time): (u64, f64),
        values: impl Values<T>,
    ) -> Result<(), OutputError> {
        let path = self.next_file(&picture.stem(), "png")?;
        if self.writes() {
            picture.draw(&path, time, values).trying_to("write", &path)?;
        }
        self.tallies.entry(picture.stem()).or_default().count(step);
        Ok(())
    }

    fn next_file(&self, stem: &str, extension: &str) -> Result<PathBuf, OutputError> {
        let path = self.folder.join(numbered(stem, self.tallies.get(stem).map_or(0, |tally| tally.files), extension));
        path.parent()
            .filter(|parent| self.writes() && !parent.is_dir() && **parent != self.folder)
            .map_or(Ok(()), fs::create_dir)
            .trying_to("create", &path)
            .map(|()| path)
    }

    /// Begins `statistics.h5`, or its replacement: means that vary along `axes`, over a `duration` up to a step and a time.
    pub fn statistics(&mut self, axes: Axes, now: (u64, f64), duration: f64) -> Result<Snapshot<'_>, OutputError> {
        let Subject { grid, case, .. } = &self.subject;
        let series = Series { frame: Frame::new(grid).along(axes), ..Series::new(grid) };
        let mut means =
            Snapshot::begin(self.folder.join(STATISTICS), &series, (self.writes().then_some(&case[..]), now), None)?;
        let noted =
            |archive: &mut Archive| archive.attempt(|archive| write_attribute(&archive.file, "duration", &duration));
        means.archive.iter_mut().try_for_each(noted).map(|()| means)
    }

    /// Begins a checkpoint, once all that has been written is on the disk.
    pub fn checkpoint(&mut self, step: u64, time: f64) -> Result<NewCheckpoint, OutputError> {
        let Some(monitor) = &self.monitor else { return Ok(NewCheckpoint(None)) };
        let files = self.indices.values().map(Index::sync).chain([monitor.file.sync_all()]);
        let folders = self.tallies.keys().filter_map(|stem| self.folder.join(stem).parent().map(sync_folder));
        files.chain(folders).collect::<Result<(), _>>().trying_to("write to", &self.folder)?;
        let notes =
            Notes { settings: self.subject.all_settings(), tallies: self.tallies.clone(), last_row: monitor.last_row };
        NewCheckpoint::begin(&self.folder, &self.subject.case, (step, time), &notes)
    }

    /// Adds a batch of rows to `monitor.csv`, where other programs can read them at once.
    pub fn monitor(&mut self, rows: &[Record]) -> Result<(), OutputError> {
        let columns = self.subject.columns.len();
        if let Some(row) = rows.iter().find(|row| row.values.len() != columns) {
            return Err(OutputError::Columns { values: row.values.len(), columns });
        }
        let Some(monitor) = &mut self.monitor else { return Ok(()) };
        rows.iter().for_each(|row| self.report.add(row));
        monitor.append(rows).trying_to("write", &self.folder.join(MONITOR))
    }

    /// Brings `report.html` and the animations up to date with a run that goes on, unless that was done a moment ago.
    pub fn refresh(&mut self, so_far: &Summary) -> Result<(), OutputError> {
        if self.writes() && self.report.is_due() {
            self.report.write(&self.folder, &self.subject, &self.tallies, so_far)
        } else {
            Ok(())
        }
    }

    /// Writes `summary.json` and the final report, or replaces them.
    pub fn summarise(&mut self, summary: &Summary) -> Result<(), OutputError> {
        let Some(path) = self.writes().then(|| self.folder.join(SUMMARY)) else { return Ok(()) };
        summary.write(&path, self.subject.grid.cell_count()).trying_to("write", &path)?;
        self.report.write(&self.folder, &self.subject, &self.tallies, summary)
    }
}
