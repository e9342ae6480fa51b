//! Times every bundled case on a grid at sizes that nothing was tuned to, and prints a Markdown table with the worst gap first.
//!
//! An argument keeps only the cases whose names have it.

mod floor;

use std::time::Instant;

use itertools::Itertools;
use rollwave::expr::Precision;
use rollwave::prelude::*;

use crate::floor::Peak;

/// The cells of the small grid, and of the large one on a CPU and on a GPU.
const SMALL: f64 = 11e3;
const LARGE: [f64; 2] = [4.3e6, 43e6];
/// The least that each timing takes.
const SECONDS: f64 = 0.25;

/// One run, for a cell.
struct Cost {
    nanoseconds: f64,
    floor: f64,
    bytes: f64,
    /// Up to the end of the first step, for all cells.
    seconds_to_start: f64,
}

/// The case with about so many `cells`, in its own proportions.
fn resized(name: &str, cells: f64, precision: Precision) -> rollwave::Result<Case> {
    let grid = Case::load(name, &[])?.grid().clone();
    let counts = Vec::from_iter(grid.axes().map(|axis| grid.line(axis).cells() as f64));
    let factor = (cells / grid.cell_count() as f64).powf(1.0 / counts.iter().filter(|&&it| it > 1.0).count() as f64);
    let counts = counts.iter().map(|&it| if it > 1.0 { (it * factor).round() } else { it }).join(",");
    let precision = if precision == Precision::F32 { "f32" } else { "f64" };
    Ok(Case::load(name, &[&format!("grid.cells=[{counts}]"), &format!("numerics.precision={precision}")])?)
}

fn cost<T: Real>(name: &str, cells: f64, peak: &Peak) -> rollwave::Result<Cost> {
    let (started, case) = (Instant::now(), resized(name, cells, T::PRECISION)?);
    let (mut run, dt) = (case.simulation::<T>(Backend::auto()?)?, case.time_step());
    case.initialise(&mut run)?;
    run.stop_when(false)?;
    run.advance(1, dt)?;
    let (seconds_to_start, mut steps) = (started.elapsed().as_secs_f64(), 1);
    let seconds = loop {
        let (started, tuning, count) = (Instant::now(), run.time_spent_tuning(), run.round_up(steps, dt));
        run.advance(count, dt)?;
        let seconds = (started.elapsed() - (run.time_spent_tuning() - tuning)).as_secs_f64();
        if seconds > SECONDS {
            break seconds / count as f64;
        }
        steps = (count as f64 * (1.3 * SECONDS / seconds).min(30.0)).ceil() as u64;
    };
    let (step, cells) = (run.plan(dt)?, case.grid().cell_count() as f64);
    let floor = peak.floor(&run.machine().routine(step)?, T::PRECISION);
    let bytes = run.machine().memory_needed() as f64 / cells;
    Ok(Cost { nanoseconds: 1e9 * seconds / cells, floor: 1e9 * floor / cells, bytes, seconds_to_start })
}

/// The larger of its two gaps, and its row.
fn row(name: &str, large: f64, peak: &Peak) -> rollwave::Result<(f64, String)> {
    let [small, tenth, whole] = [SMALL, 0.1 * large, large].map(|cells| cost::<f64>(name, cells, peak));
    let (small, tenth, whole, single) = (small?, tenth?, whole?, cost::<f32>(name, large, peak)?);
    let gaps = [&whole, &single].map(|it| it.nanoseconds / it.floor);
    let growth = [whole.nanoseconds / tenth.nanoseconds, whole.bytes / tenth.bytes].map(|it| 10.0 * it);
    let figures = [small.nanoseconds, whole.nanoseconds, gaps[0], single.nanoseconds, gaps[1]];
    let figures = figures.into_iter().chain(growth).chain([whole.seconds_to_start]);
    let rounded = figures.map(|it| format!("{it:.*}", (2.0 - it.log10().floor()).max(0.0) as usize));
    Ok((gaps[0].max(gaps[1]), format!("| `{name}` | {} |", rounded.format(" | "))))
}

fn main() -> rollwave::Result<()> {
    let words = Vec::from_iter(std::env::args().skip(1).filter(|word| !word.starts_with('-')));
    let (backend, peak) = (Backend::auto()?, Peak::measure()?);
    println!(
        "{backend} copies {:.0} GB/s, and does {:.0}e9 operations/s.\n",
        1e-9 * peak.bytes,
        1e-9 * peak.operations
    );
    let large = LARGE[usize::from(backend.to_string().starts_with("cuda"))];
    let mut rows = Vec::new();
    for (name, _) in Case::bundled().filter(|(name, _)| words.is_empty() || words.iter().any(|it| name.contains(it))) {
        if Case::load(name, &[])?.particles().is_none() {
            rows.push(row(name, large, &peak).unwrap_or_else(|error| (f64::MAX, format!("| `{name}` | {error} |"))));
            eprintln!("{}", rows[rows.len() - 1].1);
        }
    }
    println!("| Case | Small | Large | Gap | In `f32` | Gap | Time at 10× | Memory at 10× | Start, s |");
    println!("|---|{}", "--:|".repeat(8));
    rows.iter().sorted_by(|one, other| other.0.total_cmp(&one.0)).for_each(|(_, row)| println!("{row}"));
    Ok(())
}
