//! `rollwave verify`.

use rollwave::ndarray::{Array1, ArrayD};
use rollwave::prelude::*;

use super::inspect::introduce;
use super::{Failure, Outcome, count_of_steps};

/// How far the Poisson solvers may take two backends apart, in double and in single precision.
const TOLERANCE: [f64; 2] = [1e-9, 1e-3];

pub fn verify(case: &Case, steps: u64) -> Outcome {
    introduce(case, &Backend::reference());
    in_precision!(verify_in(case, steps))
}

fn verify_in<T: Real>(case: &Case, steps: u64) -> Outcome {
    let (expected, _) = after::<T>(case, Backend::reference(), steps)?;
    let (mut differing, mut rounded) = (0, 0);
    let tolerance = if case.solves_poisson() { TOLERANCE[usize::from(size_of::<T>() == 4)] } else { 0.0 };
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
            let verdict = match largest_difference(&expected, &got, Ranks::current()?) {
                None => "identical".into(),
                Some((_, size)) if size < tolerance => {
                    rounded += 1;
                    format!("the same to rounding, within {size:.0e}")
                }
                Some((what, size)) => {
                    differing += 1;
                    format!("DIFFERS in {what}, by up to {size:e} of its size")
                }
            };
            let remark = if taken == strategy { String::new() } else { format!(", but this case runs as {taken}") };
            say!("  {strategy:12}{verdict}{remark}");
        }
    }
    if differing > 0 {
        return Err(Failure {
            message: format!("{differing} of them differ from the reference, which is a bug in Rollwave"),
            status: 1,
        });
    }
    let agreement = if rounded > 0 { "agree with the reference to rounding" } else { "give the reference's bits" };
    say!("\nAll {agreement} after {}.", count_of_steps(steps));
    Ok(())
}

/// A field, or the clock with the monitors.
type Part = (String, ArrayD<f64>);
type State = Vec<Part>;

/// This rank's share of the state after some steps, and the strategy that took them.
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
        state.push((format!("`{field}`"), run.machine().read_share::<T>(field)?.mapv(Into::into)));
    }
    Ok((state, run.tiling().strategy))
}

/// The part of the state that differs most, unless every bit is the same, and by how much of its size. A part that is
/// nothing but rounding, such as a divergence, takes the size of the largest field.
fn largest_difference<'a>(expected: &'a State, got: &State, ranks: Ranks) -> Option<(&'a str, f64)> {
    let size = |values: &ArrayD<f64>| ranks.largest(values.iter().fold(0.0, |size: f64, value| size.max(value.abs())));
    let least_size = expected[1..].iter().map(|(_, values)| size(values)).fold(f64::MIN_POSITIVE, f64::max);
    let difference = |((what, expected), (_, got)): (&'a Part, &Part)| {
        let same = |(a, b): &(&f64, &f64)| a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan());
        let errors = expected.iter().zip(got).filter(|pair| !same(pair)).map(|(a, b)| (a - b).abs());
        let own = errors
            .chain((expected.len() != got.len()).then_some(f64::INFINITY))
            .fold(-1.0, |most: f64, it| most.max(it.min(f64::INFINITY)));
        let (largest, size) = (ranks.largest(own), size(expected).max(least_size));
        (largest >= 0.0).then_some((&what[..], largest / size))
    };
    expected.iter().zip(got).filter_map(difference).max_by(|one, other| one.1.total_cmp(&other.1))
}
