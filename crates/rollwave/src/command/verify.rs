//! `rollwave verify`.

use rollwave::ndarray::{Array1, ArrayD};
use rollwave::prelude::*;

use super::inspect::introduce;
use super::{Failure, Outcome, count_of_steps};

pub fn verify(case: &Case, steps: u64) -> Outcome {
    introduce(case, &Backend::reference());
    in_precision!(verify_in(case, steps))
}

fn verify_in<T: Real>(case: &Case, steps: u64) -> Outcome {
    let (expected, _) = after::<T>(case, Backend::reference(), steps)?;
    let mut differing = 0;
    for (name, open) in [("cpu", Backend::cpu as fn() -> _), ("cuda", Backend::cuda)] {
        match open() {
            Ok(backend) => say!("\n{backend}"),
            Err(error) => {
                say!("\n{name} is not at hand: {error}");
                continue;
            }
        }
        for strategy in Strategy::ALL {
            let (got, taken) = after::<T>(case, open()?.with_strategy(strategy), steps)?;
            let difference =
                expected.iter().zip(&got).find_map(|((what, expected), (_, got))| difference(what, expected, got));
            differing += usize::from(difference.is_some());
            let remark = if taken == strategy { String::new() } else { format!(", but this case runs as {taken}") };
            say!("  {strategy:12}{}{remark}", difference.unwrap_or_else(|| "identical".into()));
        }
    }
    if differing > 0 {
        return Err(Failure {
            message: format!("{differing} of them differ from the reference, which is a bug in Rollwave"),
            status: 1,
        });
    }
    say!("\nAll give the reference's bits after {}.", count_of_steps(steps));
    Ok(())
}

/// Each field, and the clock with the monitors.
type State = Vec<(String, ArrayD<f64>)>;

/// The state after some steps, and the strategy that took them.
fn after<T: Real>(case: &Case, backend: Backend, steps: u64) -> Outcome<(State, Strategy)> {
    let mut run = case.simulation::<T>(backend)?;
    case.initialise(&mut run)?;
    case.first_time_step(&mut run)?;
    run.advance(steps, case.time_step())?;
    run.record()?;
    let records =
        run.take_records()?.into_iter().flat_map(|record| [vec![record.time, record.dt], record.values].concat());
    let mut state = vec![("the clock and the monitors".to_owned(), Array1::from_iter(records).into_dyn())];
    for field in case.fields() {
        state.push((format!("`{field}`"), run.read(field)?.mapv(Into::into)));
    }
    Ok((state, run.tiling().strategy))
}

fn difference(what: &str, expected: &ArrayD<f64>, got: &ArrayD<f64>) -> Option<String> {
    let same = |(a, b): &(&f64, &f64)| a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan());
    let errors: Vec<f64> = expected.iter().zip(got).filter(|pair| !same(pair)).map(|(a, b)| (a - b).abs()).collect();
    let largest = errors.iter().copied().fold(0.0, f64::max);
    (!errors.is_empty() || expected.len() != got.len())
        .then(|| format!("DIFFERS in {} values of {what}, by up to {largest:e}", errors.len()))
}
