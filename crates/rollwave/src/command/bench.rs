//! `rollwave bench`.

use std::path::{Path, PathBuf};

use rollwave::bench::{Entry, copy_bandwidth};
use rollwave::prelude::*;
use rollwave::solvers::Timing;
use rollwave::stencil::{Backend as Engine, Ghosts};
use serde::Serialize;

use super::inspect::introduce;
use super::{Failure, Outcome, chart};

/// All that was measured. `--json` prints this.
#[derive(Serialize)]
pub struct Report {
    format_version: u32,
    pub backend: &'static str,
    pub device: String,
    pub case: String,
    cells: usize,
    pub copy_gb_per_s: f64,
    pub rows: Vec<Row>,
    chart: PathBuf,
}

#[derive(Serialize)]
pub struct Row {
    pub name: &'static str,
    ns_per_cell_step: f64,
    pub gcell_per_s: f64,
    effective_gb_per_s: f64,
    pub share_of_copy: f64,
    /// The strategy that ran, which for `auto` is its choice.
    pub strategy: &'static str,
    depth: usize,
    kernels: Vec<String>,
}

pub fn bench(case: &Case, open: impl Fn() -> Outcome<Backend>, is_json: bool, chart: Option<PathBuf>) -> Outcome {
    let (backend, tell) = (open()?, |line: String| (!is_json).then(|| say!("{line}")));
    if !is_json {
        introduce(case, &backend);
    }
    // While this one stays open, a GPU's driver does not start afresh for each entry.
    let backend: Box<dyn Engine> = backend.into();
    if backend.name() == "reference" {
        return Err(Failure { message: "the reference backend has no tile strategies to compare".into(), status: 2 });
    }
    in_precision!(check_memory(case, open()?))?;
    let mut report = Report {
        format_version: rollwave::io::FORMAT_VERSION,
        backend: backend.name(),
        device: backend.device(),
        case: case.title().replace(char::is_control, " "),
        cells: case.grid().cell_count(),
        chart: chart.unwrap_or_else(|| Path::new("out").join(format!("{}-{}.svg", case.name(), backend.name()))),
        copy_gb_per_s: copy_bandwidth(open()?)? / 1e9,
        rows: Vec::new(),
    };
    tell(format!("ceiling  {} GB/s, read plus written, for a copy", figure(report.copy_gb_per_s)));

    tell(format!("\n{:16}{:>9}{:>9}{:>9}  Tuned to", "", "Gcell/s", "GB/s", "Share"));
    for entry in Entry::all() {
        let (name, timing) = (entry.name(), case.bench(open()?.with_strategy(entry))?);
        if entry == Entry::Unpadded {
            tell("\nRolling, with".into());
        }
        if !entry.is_met_by(timing.tiling) {
            tell(format!("{name:16}{:>9}{:>9}{:>9}  This case does not allow it", "-", "-", "-"));
            continue;
        }
        let (choice, row) = (in_words(&timing), report.row(name, timing));
        let [rate, bandwidth] = [row.gcell_per_s, row.effective_gb_per_s].map(figure);
        tell(format!("{name:16}{rate:>9}{bandwidth:>9}{:>8.0}%  {choice}", 100.0 * row.share_of_copy));
        report.rows.push(row);
    }

    tell(String::new());
    for (one, other, verdict) in [
        (Entry::Strategy(Strategy::Rolling), Entry::Unpadded, ["Padded rows", "unpadded ones"]),
        (Entry::GhostKernels, Entry::GhostBranches, ["Separate ghost kernels", "branches in the interior's kernel"]),
    ] {
        if let (Some(one), Some(other)) = (report.rate(one), report.rate(other)) {
            tell(format!("{} are {:.2} times as fast as {}.", verdict[0], one / other, verdict[1]));
        }
    }
    if is_json {
        say!("{}", serde_json::to_string_pretty(&report).map_err(|error| cannot("print the report", error))?);
    }
    if super::is_first() {
        chart::write(&report, &report.chart)
            .map_err(|error| cannot(&format!("write {}", report.chart.display()), error))?;
    }
    tell(format!("The chart is {}.", report.chart.display()));
    Ok(())
}

fn check_memory<T: Real>(case: &Case, backend: Backend) -> Outcome {
    Ok(case.check_memory(&mut case.simulation::<T>(backend)?)?)
}

fn cannot(action: &str, cause: impl std::fmt::Display) -> Failure {
    Failure { message: format!("cannot {action}: {cause}"), status: 1 }
}

impl Report {
    fn row(
        &self,
        name: &'static str,
        Timing { seconds_per_step, bytes_per_step, tiling, depth, kernels }: Timing,
    ) -> Row {
        let (nanoseconds, cells) = (1e9 * seconds_per_step, self.cells as f64);
        Row {
            name,
            ns_per_cell_step: nanoseconds / cells,
            gcell_per_s: cells / nanoseconds,
            effective_gb_per_s: bytes_per_step / nanoseconds,
            share_of_copy: bytes_per_step / nanoseconds / self.copy_gb_per_s,
            strategy: tiling.strategy.name(),
            depth,
            kernels,
        }
    }

    fn rate(&self, entry: Entry) -> Option<f64> {
        self.rows.iter().find(|row| row.name == entry.name()).map(|row| row.gcell_per_s)
    }
}

fn in_words(&Timing { tiling, depth, .. }: &Timing) -> String {
    match tiling {
        _ if depth > 1 => format!("{}, {depth} updates a pass", tiling.strategy),
        Tiling { ghosts: Ghosts::Branches, .. } => format!("{}, with ghost branches", tiling.strategy),
        _ => tiling.strategy.to_string(),
    }
}

/// A number to at least three digits.
pub fn figure(number: f64) -> String {
    format!("{number:.*}", (2.0 - number.log10().floor()).clamp(0.0, 6.0) as usize)
}
