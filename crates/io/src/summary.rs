//! `summary.json`: how a run ended and how fast it went.

use std::io;
use std::path::Path;

use serde::Serialize;

use crate::FORMAT_VERSION;
use crate::draft::write_whole;

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It reached its end time or its last step.
    Finished,
    /// Its `stop_when` condition came true.
    Converged,
    /// The solution blew up, or an error ended it.
    Failed,
}

/// What a run reports at its end. The file adds `format_version`, `cells` and `ns_per_cell_step`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Summary {
    /// How the run ended.
    pub status: Status,
    /// The steps taken.
    pub steps: u64,
    /// The simulated time reached.
    pub time: f64,
    /// The backend's name.
    pub backend: String,
    /// The GPU or processor that it ran on.
    pub device: String,
    /// The tile strategy's name.
    pub strategy: String,
    /// The wall time before the first step.
    pub seconds_setup: f64,
    /// The wall time of the steps, with ghost fills and step control, and without compiling, tuning or output.
    pub seconds_stepping: f64,
}

#[derive(Serialize)]
struct Record<'a> {
    format_version: u32,
    #[serde(flatten)]
    summary: &'a Summary,
    cells: usize,
    ns_per_cell_step: Option<f64>,
}

impl Summary {
    pub(crate) fn write(&self, path: &Path, cells: usize) -> io::Result<()> {
        let cell_steps = cells as f64 * self.steps as f64;
        let ns_per_cell_step = (self.steps > 0).then(|| 1e9 * self.seconds_stepping / cell_steps);
        let record = Record { format_version: FORMAT_VERSION, summary: self, cells, ns_per_cell_step };
        write_whole(path, &(serde_json::to_string_pretty(&record)? + "\n"))
    }
}
