//! The bundled cases on coarse grids, against the data that `docs/validation.md` credits.

use itertools::Itertools;

use crate::support::{assert_below, largest, run_bundled};

#[test]
fn the_cavity_tends_to_the_spectral_one() {
    let slowest =
        |cells| run_bundled("cavity", &[&format!("grid.cells=[{cells},{cells}]"), "time.end=50"]).last("slowest");
    let [coarse, fine] = [48, 72].map(slowest);
    assert_below(fine + (fine - coarse) / 1.25 + 0.38857, 0.003);
}

#[test]
fn the_heated_cavity_has_its_nusselt_numbers() {
    for (rayleigh, nusselt) in [(1e3, 1.118), (1e4, 2.243), (1e5, 4.519)] {
        let settings = [&format!("constants.Ra={rayleigh}"), "grid.cells=[43,47]", "grid.x.stretch=0.8"];
        assert_below(run_bundled("heated-cavity", &settings).last("nusselt") / nusselt - 1.0, 0.005);
    }
}

#[test]
fn the_cylinder_has_its_drag_in_both_precisions() {
    for precision in ["numerics.precision=f64", "numerics.precision=f32"] {
        let results = run_bundled("cylinder", &["grid.cells=[150,61]", "time.end=8", precision]);
        assert_below(results.last("drag") / 5.57954 - 1.0, 0.01);
        assert_below(results.last("pressure_drop") / 0.11752 - 1.0, 0.03);
    }
}

#[test]
fn faster_it_sheds_vortices_at_their_frequency() {
    let results = run_bundled("cylinder", &["grid.cells=[180,73]", "constants.U=1", "time.end=6"]);
    let rows = results.column("time").into_iter().zip(results.column("lift"));
    let rising = rows.tuple_windows().filter(|((_, before), (_, after))| *before < 0.0 && *after >= 0.0);
    let times = Vec::from_iter(rising.map(|((time, _), _)| time));
    assert_below(0.1 * 3.0 / (times[times.len() - 1] - times[times.len() - 4]) - 0.3, 0.005);
    assert_below(largest(results.column("drag").into_iter().rev().take(100)) / 3.23 - 1.0, 0.02);
}

#[test]
fn the_vortex_starts_as_the_spectral_one() {
    let results = run_bundled("taylor-green-incompressible", &["grid.cells=[51,53,55]", "time.end=2"]);
    assert_below(results.last("kinetic_energy") / 0.123917 - 1.0, 1e-3);
    assert_below(results.last("dissipation") * 800.0 / 0.56605 - 1.0, 0.02);
}
