//! Damaged cases and arbitrary formulas either run or are refused at a place in the text. None causes a panic.
//!
//! `PROPTEST_CASES` sets how many are tried.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use rollwave::{Backend, Case, Error};

use crate::support::PLATE;

#[rustfmt::skip]
const SCRAPS: &[&str] = &[
    "", "0", "1", "2", "-1", "1e308", "1e-320", "1073741824", "nan", "inf", "true", "[]", "{}", "\"\"", "[", "]", "(", ")",
    "\"", ",", ".", "=", "\n", "\\", "#", "é", "²", "\u{feff}", "x", "z", "t", "dt", "T", "u", "lap", "mean", "x_min",
    "others", "where", "even", "steps", "map", "not", "random()",
];

#[rustfmt::skip]
const LEAVES: &[&str] = &[
    "T", "T", "double", "x", "y", "t", "dt", "dy", "kappa", "0", "1", "-0.5", "1e308", "1e-320", "random()", "T > 0",
];

/// Each `$` takes a formula.
#[rustfmt::skip]
const FORMS: &[&str] = &[
    "$ + $", "$ * $", "$ / $", "($)^($)", "-$", "($ < $)", "($ and $)", "(not $)", "if($, $, $)", "mod($, $)", "sin($)",
    "sign($)", "min($, $)", "floor($)", "ddx($)", "d2dy($)", "lap($)", "diffuse($, $)", "advect($, $, $)",
    "div_flux($, $, $, $)", "shift($, 20, -1)", "mean($)", "maximum($, x_max)", "integral($, y_min)", "at($, 2, 0.3)",
];

#[rustfmt::skip]
const PLACES: &[&str] = &[
    "equations.T=$", "equations.T=$", "initial.T=$", "monitor.m=mean($)", "time.dt=0.01 + abs(mean($))", "derived.double=$",
    "time.stop_when=mean($) > 1", "boundary.x_min.T=$", "boundary.y_max.T={ robin = ['$', 1, '$'] }", "constants.kappa=$",
    "boundary.y_min=[{ where = '($) > 0', T = 'odd' }, { T = '$' }]", "grid.x.map=s + 0 * ($)",
];

#[rustfmt::skip]
const CHOICES: &[&str] = &[
    "numerics.order=4", "numerics.order=8", "numerics.precision=f32", "numerics.convection=upwind", "grid.y.stretch=1",
    "numerics.boundary_data_every=2", "grid.cells=[3,2]", "boundary.others.double=extrapolate", "output.fields=[double]",
];

fn formula() -> impl Strategy<Value = String> {
    select(LEAVES).prop_map(String::from).prop_recursive(3, 12, 4, |inner| {
        (select(FORMS), prop::array::uniform4(inner))
            .prop_map(|(form, parts)| parts.iter().fold(form.to_owned(), |text, part| text.replacen('$', part, 1)))
    })
}

/// Plans the case, and if it is small takes two steps.
fn try_out(text: &str, settings: &[&str]) -> rollwave::Result<()> {
    let case = Case::parse("case.toml", text, settings)?;
    let mut run = case.simulation::<f64>(Backend::auto()?)?;
    if case.grid().cell_count() < 1000 {
        case.initialise(&mut run)?;
        case.first_time_step(&mut run)?;
        run.advance(2, case.time_step())?;
        run.record()?;
    }
    Ok(())
}

fn assert_runs_or_is_located(text: &str, settings: &[&str]) {
    match try_out(text, settings) {
        Err(error @ Error::Case(_)) => assert!(error.to_string().contains("-->"), "{error}"),
        Err(error) => assert_eq!(error.exit_status(), 3, "{error}"),
        Ok(()) => {}
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_damaged_case(
        text in select(Case::bundled().map(|(_, text)| text).chain([PLATE]).collect::<Vec<_>>()),
        edits in prop::collection::vec((any::<Index>(), select(SCRAPS)), 1..3),
    ) {
        let characters: Vec<char> = text.chars().collect();
        let words = characters.chunk_by(|a, b| [a, b].iter().all(|c| c.is_alphanumeric() || "_.".contains(**c)));
        let mut words: Vec<String> = words.map(String::from_iter).collect();
        for (place, scrap) in edits {
            *place.get_mut(&mut words) = scrap.to_owned();
        }
        assert_runs_or_is_located(&words.concat(), &[]);
    }

    #[test]
    fn any_formula_anywhere(
        formula in formula(),
        place in select(PLACES),
        choices in prop::collection::vec(select(CHOICES), 0..3),
    ) {
        assert_runs_or_is_located(PLATE, &[&choices[..], &[&place.replace('$', &formula)]].concat());
    }
}
