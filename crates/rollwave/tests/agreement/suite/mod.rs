//! The comparisons with the reference, for any set of contenders.

pub mod flows;
pub mod particles;
pub mod passes;
pub mod programs;
pub mod projections;
pub mod systems;

use std::sync::Arc;

use rayon::prelude::*;
use rollwave::expr::Precision;
use rollwave::prelude::*;
use rollwave::stencil::{Backend as Engine, Ghosts};

/// Defines the tests for some contenders, with this many random systems in each of four, passes of these depths, and
/// each flow on one in so many contenders.
macro_rules! tests {
    ($name:ident, $contenders:expr, $systems:expr, $depths:expr, $one_in:expr $(, #[$attribute:meta])?) => {
        mod $name {
            use super::*;
            suite::tests!(@each $contenders, $(#[$attribute])?;
                bundled_cases = suite::bundled_cases,
                flows = |contenders| suite::flows::check(contenders, $one_in),
                incompressible_flows = |contenders| suite::projections::flows(contenders, $one_in),
                poisson = |contenders| suite::projections::every_mix_of_sides(contenders, $one_in - 1),
                particles = suite::particles::systems,
                layouts_of_particles = suite::particles::layouts,
                sums_along_axes = suite::programs::sums_along_axes,
                random_systems_1 = |contenders| suite::systems::check(contenders, 0, $systems),
                random_systems_2 = |contenders| suite::systems::check(contenders, 1, $systems),
                random_systems_3 = |contenders| suite::systems::check(contenders, 2, $systems),
                random_systems_4 = |contenders| suite::systems::check(contenders, 3, $systems),
                transposed_systems = |contenders| suite::systems::transposed(contenders, $systems),
                every_operation = suite::programs::every_operation,
                divisions = suite::programs::divisions,
                gathers = suite::programs::gathers,
                gathers_nearby = suite::programs::gathers_nearby,
                updates_in_place = suite::programs::updates_in_place,
                halting_mid_batch = suite::programs::halting_mid_batch,
                long_reductions = suite::programs::long_reductions,
                exact_sums = suite::programs::exact_sums,
                alarms = suite::programs::alarms,
                short_periodic_axes = suite::programs::short_periodic_axes,
                row_ends = suite::programs::row_ends,
                passes_of_every_depth = |contenders| suite::passes::every_depth(contenders, $depths),
                passes_of_every_kind = suite::passes::every_kind,
                blow_up_within_a_pass = suite::passes::blow_up,
                crowded_registers = suite::programs::crowded_registers
            );
        }
    };
    (@each $contenders:expr, $(#[$attribute:meta])?; $test:ident = $check:expr $(, $($rest:tt)*)?) => {
        #[test]
        $(#[$attribute])?
        fn $test() {
            let check: fn(&[suite::Contender]) = $check;
            check(&$contenders);
        }
        suite::tests!(@each $contenders, $(#[$attribute])?; $($($rest)*)?);
    };
    (@each $contenders:expr, $(#[$attribute:meta])?;) => {};
}
pub(crate) use tests;

/// A backend with one tiling.
#[derive(Clone)]
pub struct Contender {
    tiling: Tiling,
    open: Arc<dyn Fn() -> Box<dyn Engine> + Send + Sync>,
}

impl Contender {
    pub fn new(tiling: Tiling, open: impl Fn() -> Box<dyn Engine> + Send + Sync + 'static) -> Contender {
        Contender { tiling, open: Arc::new(open) }
    }
}

/// Each strategy as the CUDA backend shapes it, and the tiled ones in awkward shapes.
pub fn cuda(open: impl Fn() -> Box<dyn Engine> + Clone + Send + Sync + 'static) -> Vec<Contender> {
    let awkward = [
        Tiling { strategy: Strategy::Overlapped, tile: Some([13, 5, 3]), ..Tiling::default() },
        Tiling {
            strategy: Strategy::Rolling,
            tile: Some([0, 5, 3]),
            patch: Some([1, 3]),
            unpadded: true,
            ..Tiling::default()
        },
        Tiling { strategy: Strategy::Temporal, tile: Some([0, 7, 6]), patch: Some([2, 4]), ..Tiling::default() },
        Tiling { strategy: Strategy::Temporal, tile: Some([21, 9, 5]), ..Tiling::default() },
        Tiling { strategy: Strategy::Temporal, patch: Some([3, 5]), ..Tiling::default() },
        Tiling { strategy: Strategy::Rolling, ghosts: Ghosts::Branches, ..Tiling::default() },
    ];
    Strategy::ALL
        .map(Tiling::from)
        .into_iter()
        .chain(awkward)
        .map(|tiling| Contender::new(tiling, open.clone()))
        .collect()
}

pub fn is_alone() -> bool {
    Ranks::current().unwrap().count() == 1
}

/// What `check` makes of each of the `cases` and its number. They go side by side, but for ranks, which must keep one order.
pub fn each<T: Sync, R: Send>(cases: &[T], check: impl Fn(usize, &T) -> R + Sync) -> Vec<R> {
    let check = |(number, case)| check(number, case);
    if is_alone() {
        cases.par_iter().enumerate().map(check).collect()
    } else {
        cases.iter().enumerate().map(check).collect()
    }
}

/// Numbers that a run gave, under a name.
pub type Outcome = Vec<(String, Vec<f64>)>;

pub fn values_of<T: Real>(run: &mut Simulation<T>, fields: &[Field]) -> rollwave::Result<Outcome> {
    let mut outcome = vec![("the clock".to_owned(), vec![run.steps() as f64, run.time()])];
    let records =
        run.take_records()?.into_iter().flat_map(|record| [vec![record.time, record.dt], record.values].concat());
    outcome.push(("the monitors".to_owned(), records.collect()));
    for field in fields {
        outcome.push((field.to_string(), run.read(field)?.into_iter().map(Into::into).collect()));
    }
    Ok(outcome)
}

/// Checks that `scenario` comes out the same on every contender as on the reference, and returns how it does there.
pub fn compare(
    contenders: &[Contender],
    what: &str,
    scenario: impl Fn(Box<dyn Engine>) -> rollwave::Result<Outcome>,
) -> Result<Outcome, String> {
    compare_within(contenders, what, 0.0, scenario)
}

/// The same, where numbers may differ by less than `tolerance` times the largest of their kind, or than that itself.
pub fn compare_within(
    contenders: &[Contender],
    what: &str,
    tolerance: f64,
    scenario: impl Fn(Box<dyn Engine>) -> rollwave::Result<Outcome>,
) -> Result<Outcome, String> {
    assert!(!contenders.is_empty(), "this processor has nothing to compare");
    let expected = Ranks::alone(|| scenario(Backend::reference().into())).map_err(|error| error.to_string());
    for Contender { tiling, open } in contenders {
        let mut backend = open();
        backend.set_tiling(*tiling);
        let who = format!("{what}, on {} with {tiling:?}", backend.device());
        match (&expected, scenario(backend).map_err(|error| error.to_string())) {
            (_, Err(error)) if error.contains("cannot be cut into") => {}
            (Ok(expected), Ok(got)) => {
                for ((name, expected), (_, got)) in expected.iter().zip(&got) {
                    assert_eq!(expected.len(), got.len(), "{name} in {who}");
                    // The sign and payload of a NaN are the one thing that processors do not agree on.
                    let differs = |(a, b): (&f64, &f64)| a.to_bits() != b.to_bits() && !(a.is_nan() && b.is_nan());
                    let is_summed_by_ranks = name.starts_with("the monitors") && !is_alone();
                    let tolerance = tolerance.max(if is_summed_by_ranks { 1e-13 } else { 0.0 });
                    let allowed = tolerance * expected.iter().fold(1.0, |size: f64, value| size.max(value.abs()));
                    let is_near = |(a, b): (&f64, &f64)| (a - b).abs() < allowed;
                    if let Some(at) = expected.iter().zip(got).position(|pair| differs(pair) && !is_near(pair)) {
                        panic!("{name}[{at}] is {:e} and not {:e} in {who}", got[at], expected[at]);
                    }
                }
            }
            (expected, got) => assert_eq!(expected.as_ref().err(), got.as_ref().err(), "{who}"),
        }
    }
    expected
}

/// Compares three steps of a case.
pub fn compare_case(contenders: &[Contender], what: &str, case: &Case) {
    compare_case_within(contenders, what, 0.0, case);
}

pub fn compare_case_within(contenders: &[Contender], what: &str, tolerance: f64, case: &Case) {
    fn scenario<T: Real>(case: &Case, backend: Box<dyn Engine>) -> rollwave::Result<Outcome> {
        let mut run = case.simulation::<T>(backend)?;
        case.initialise(&mut run)?;
        run.advance(3, case.time_step())?;
        run.record()?;
        values_of(&mut run, &case.fields().cloned().collect::<Vec<_>>())
    }
    let scenario = if case.precision() == Precision::F32 { scenario::<f32> } else { scenario::<f64> };
    compare_within(contenders, what, tolerance, |backend| scenario(case, backend)).unwrap();
}

/// Those with equations of their own.
pub fn bundled_cases(contenders: &[Contender]) {
    let names = Case::bundled().filter(|(_, text)| text.contains("[equations]")).map(|(name, _)| name);
    each(&Vec::from_iter(itertools::iproduct!(names, ["f32", "f64"])), |_, (name, precision)| {
        let cells = ["[301]", "[67,23]", "[35,13,11]"][Case::load(name, &[]).unwrap().grid().dimensions() - 1];
        let case = Case::load(name, &[&format!("grid.cells={cells}"), &format!("numerics.precision={precision}")]);
        compare_case(contenders, &format!("{name} in {precision}"), &case.unwrap());
    });
}
