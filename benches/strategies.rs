//! The tile strategies, side by side on each backend. Criterion's "elements" are cell-steps.

use std::time::{Duration, Instant};

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, SamplingMode, Throughput};
use rollwave::expr::Precision;
use rollwave::prelude::*;
use rollwave_benches::Device;

fn main() -> rollwave::Result<()> {
    let quick = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(300));
    let mut criterion = quick.measurement_time(Duration::from_secs(2)).configure_from_args();
    for device in Device::at_hand() {
        let mut cases = device
            .heat()
            .map(|heat| Ok((format!("heat {heat}"), heat.case(1)?)))
            .collect::<rollwave::Result<Vec<_>>>()?;
        // Bound by arithmetic and not by memory, so what counts here is sharing the fluxes.
        cases.push(("WENO advection 2D f64".into(), Case::load("rotating-shape", &["grid.cells=[3001,2003]"])?));

        for (name, case) in cases {
            let mut group = criterion.benchmark_group(format!("{}/{name}", device.name));
            group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(case.grid().cell_count() as u64));
            let time = if case.precision() == Precision::F32 { time_steps::<f32> } else { time_steps::<f64> };
            Strategy::ALL.into_iter().for_each(|strategy| time(&mut group, &case, device, strategy));
            group.finish();
        }
    }
    criterion.final_summary();
    Ok(())
}

fn time_steps<T: Real>(group: &mut BenchmarkGroup<WallTime>, case: &Case, device: Device, strategy: Strategy) {
    let start = || {
        let mut run = case.simulation::<T>((device.open)()?.with_strategy(strategy))?;
        // The case's own monitors would be timed too.
        run.monitor([time()], Interval::Steps(u64::MAX))?;
        case.initialise(&mut run).map(|()| run)
    };
    // Nothing is allocated for a benchmark that the filter leaves out.
    let mut run = None;
    group.bench_function(strategy.name(), |bencher| {
        let run = run.get_or_insert_with(|| start().expect("the case starts"));
        bencher.iter_custom(|steps| {
            let started = Instant::now();
            run.advance(steps, case.time_step()).expect("the case is stable");
            started.elapsed()
        });
    });
}
