//! When monitors are recorded.

use super::*;

/// The records of 6000 steps that are taken so many `at_once`.
fn records(interval: Interval, dt: &Expr, at_once: u64) -> Result<Vec<Record>> {
    let (mut run, f) = decay(Integrator::Euler)?;
    run.monitor([mean(&f), 2.0 * time()], interval)?;
    while run.steps() < 6000 {
        run.advance(at_once.min(6000 - run.steps()), dt)?;
    }
    Ok(run.take_records()?)
}

/// The same steps, taken on the host.
fn every_step(dt: impl Fn(f64) -> f64) -> Vec<Record> {
    let (mut time, mut f) = (0.0, 1.0);
    let take = |step| {
        let dt = dt(f);
        (time, f) = (time + dt, f - dt * f);
        Record { step, time, dt, values: vec![f, 2.0 * time] }
    };
    (1..=6000).map(take).collect()
}

#[test]
fn rows_come_at_the_right_steps_however_a_run_is_cut_up() -> Result<()> {
    let fixed = (Expr::from(1e-3), every_step(|_| 1e-3));
    let adaptive = (1e-3 / (1.0 + maximum(plate().field("f"))), every_step(|f| 1e-3 / (1.0 + f)));
    let by_time = [0.0004, 0.003, 0.005, 0.0057, 0.1, 0.7371].map(Interval::Time);
    let intervals = [1, 2, 5, 7, 1000].map(Interval::Steps).into_iter().chain(by_time);
    for ((dt, all), interval) in itertools::iproduct!([&fixed, &adaptive], intervals) {
        let is_due = |row: &&Record| match interval {
            Interval::Steps(steps) => row.step.is_multiple_of(steps),
            Interval::Time(period) => {
                ((row.time + 1e-11) / period).floor() > ((row.time - row.dt + 1e-11) / period).floor()
            }
        };
        let (found, expected) = (records(interval, dt, 6000)?, Vec::from_iter(all.iter().filter(is_due)));
        assert!(found.iter().map(|row| row.step).eq(expected.iter().map(|row| row.step)), "{interval:?}, {dt:?}");
        for (found, expected) in found.iter().zip(expected) {
            let numbers = |row: &Record| [row.time, row.dt, row.values[0], row.values[1]];
            assert_abs_diff_eq!(numbers(found)[..], numbers(expected)[..], epsilon = 1e-11);
        }
        for at_once in [1, 37, 1024, 1025] {
            assert!(records(interval, dt, at_once)? == found, "{interval:?}, {dt:?}, {at_once} at once");
        }
    }
    Ok(())
}

/// The host makes those, so that no pass has to end for them.
#[test]
fn rows_with_only_the_clock_are_those_that_the_device_would_make() -> Result<()> {
    let intervals = [0.0004, 0.003, 0.0057, 0.7371].map(Interval::Time).into_iter().chain([1, 7].map(Interval::Steps));
    for interval in intervals {
        let [bare, full] = [0, 1].map(|columns| {
            let (mut run, f) = decay(Integrator::Euler)?;
            run.monitor(vec![mean(&f); columns], interval)?;
            for end in [0.0, 0.2999, 0.3, 2.5555] {
                run.advance_to(end, 1e-3)?;
                run.record()?;
            }
            Result::Ok(Vec::from_iter(run.take_records()?.into_iter().map(|row| (row.step, row.time, row.dt))))
        });
        assert_eq!(bare?, full?, "{interval:?}");
    }
    Ok(())
}

#[test]
fn a_shortened_step_neither_loses_a_row_nor_doubles_one() -> Result<()> {
    let (mut run, f) = decay(Integrator::Rk4)?;
    run.monitor([mean(&f)], Interval::Time(0.1))?;
    for end in [0.0, 0.1, 0.2999, 0.3, 0.555, 1.0] {
        run.advance_to(end, 0.007)?;
        if end == 0.0 || end == 1.0 {
            run.record()?;
        }
    }
    let rows = run.take_records()?;
    assert_eq!(rows.len(), 11);
    for (row, tenths) in rows.iter().zip(0..) {
        assert!((-1e-12..0.007).contains(&(row.time - f64::from(tenths) / 10.0)), "{row:?}");
        assert_abs_diff_eq!(row.values[0], (-row.time).exp(), epsilon = 1e-10);
    }
    assert!(run.take_records()?.is_empty());
    Ok(())
}

#[test]
fn the_step_that_stops_a_run_is_recorded_even_if_it_fills_the_buffer() -> Result<()> {
    for last in [1023, 1024, 1025] {
        let (mut run, f) = decay(Integrator::Euler)?;
        run.monitor([mean(&f)], Interval::Steps(1))?;
        run.stop_when(step().ge(last))?;
        assert_eq!(run.advance(5000, 1e-3)?, Stop::Converged);
        assert!(run.take_records()?.iter().map(|row| row.step).eq(1..=last as u64));
    }
    Ok(())
}
