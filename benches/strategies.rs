//! What `rollwave bench` compares, under criterion, on each backend. Criterion's "elements" are cell-steps.

use std::time::{Duration, Instant};

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, SamplingMode, Throughput};
use itertools::iproduct;
use rollwave::bench::{Entry, HEAT};
use rollwave::expr::Precision;
use rollwave::prelude::*;

type Open = fn() -> rollwave::Result<Backend>;

/// Each with the sides of a square and of a cube that are far larger than its caches.
const DEVICES: [(&str, Open, [usize; 2]); 2] =
    [("cuda", Backend::cuda, [16384, 768]), ("cpu", Backend::cpu, [8192, 384])];
/// The steps of an iteration. Passes of every usual length fill it, or nearly.
const STEPS: u64 = 48;

fn main() -> rollwave::Result<()> {
    let quick = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(300));
    let mut criterion = quick.measurement_time(Duration::from_secs(2)).configure_from_args();
    for (device, open, sides) in DEVICES.into_iter().filter(|(_, open, _)| open().is_ok()) {
        for (name, case) in cases(sides)? {
            let mut group = criterion.benchmark_group(format!("{device}/{name}"));
            let cell_steps = case.grid().cell_count() as u64 * STEPS;
            group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(cell_steps));
            let time = if case.precision() == Precision::F32 { time_steps::<f32> } else { time_steps::<f64> };
            Entry::all().try_for_each(|entry| time(&mut group, &case, open, entry))?;
            group.finish();
        }
    }
    criterion.final_summary();
    Ok(())
}

fn cases([square, cube]: [usize; 2]) -> rollwave::Result<Vec<(String, Case)>> {
    let mut cases = Vec::new();
    for (cells, order, precision) in iproduct!([vec![square; 2], vec![cube; 3]], [2, 4], ["f64", "f32"]) {
        let (grid, numerics) =
            (format!("grid.cells={cells:?}"), format!("numerics={{order={order},precision='{precision}'}}"));
        let settings = [&grid[..], &numerics, "grid.z=[0,1]"];
        let case = Case::parse("heat", HEAT, &settings[..cells.len()])?;
        cases.push((format!("heat {}D order {order} {precision}", cells.len()), case));
    }
    // Bound by arithmetic and not by memory, so what counts here is sharing the fluxes.
    cases.push(("WENO advection 2D f64".into(), Case::load("rotating-shape", &["grid.cells=[3001,2003]"])?));
    Ok(cases)
}

fn time_steps<T: Real>(
    group: &mut BenchmarkGroup<WallTime>,
    case: &Case,
    open: Open,
    entry: Entry,
) -> rollwave::Result<()> {
    if !entry.is_met_by(case.simulation::<T>(open()?.with_strategy(entry))?.tiling()) {
        return Ok(());
    }
    // Nothing is allocated for a benchmark that the filter leaves out.
    let (mut run, start) = (None, || case.tuned::<T>(open()?.with_strategy(entry)));
    group.bench_function(entry.name(), |bencher| {
        let run = run.get_or_insert_with(|| start().expect("the case starts"));
        bencher.iter_custom(|iterations| {
            let started = Instant::now();
            run.advance(iterations * STEPS, case.time_step()).expect("the case is stable");
            started.elapsed()
        });
    });
    Ok(())
}
