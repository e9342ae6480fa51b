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
    /// It was asked to stop, and can be resumed.
    Stopped,
    /// It goes on. Only the report says so.
    Running,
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
    /// How many processes shared the grid.
    pub ranks: usize,
    /// How many particles there are, if they are the model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub particles: Option<usize>,
    /// The tile strategy's name.
    pub strategy: String,
    /// The wall time before the first step.
    pub seconds_setup: f64,
    /// The wall time of the steps, with ghost fills and step control, and without compiling, tuning or output.
    pub seconds_stepping: f64,
    /// Why it failed, if it did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Serialize)]
struct Record<'a> {
    format_version: u32,
    #[serde(flatten)]
    summary: &'a Summary,
    cells: usize,
    ns_per_cell_step: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ns_per_particle_step: Option<f64>,
}

impl Summary {
    /// The stepping time for one of so many `cells` and one step, if any step was taken.
    pub fn ns_per_cell_step(&self, cells: usize) -> Option<f64> {
        (self.steps > 0).then(|| 1e9 * self.seconds_stepping / (cells as f64 * self.steps as f64))
    }

    pub(crate) fn write(&self, path: &Path, cells: usize) -> io::Result<()> {
        let ns_per_cell_step = self.ns_per_cell_step(cells);
        let ns_per_particle_step = self.particles.and_then(|particles| self.ns_per_cell_step(particles));
        let record =
            Record { format_version: FORMAT_VERSION, summary: self, cells, ns_per_cell_step, ns_per_particle_step };
        write_whole(path, serde_json::to_string_pretty(&record)? + "\n")
    }
}

/// The steps of the run that wrote the summary at `path`, if one did and it was sound.
pub(crate) fn steps_unless_failed(path: &Path) -> Option<u64> {
    let summary: serde_json::Value = serde_json::from_slice(&std::fs::read(path).ok()?).ok()?;
    summary["steps"].as_u64().filter(|_| summary["status"] != "failed")
}
