use super::assert_fails;
use crate::support::{assert_below, run, run_bundled};

#[track_caller]
fn assert_within_four_errors(share: f64, exact: f64, histories: f64) {
    assert_below(share - exact, 4.0 * (exact * (1.0 - exact) / histories).sqrt());
}

#[test]
fn a_half_space_reflects_as_chandrasekhar_says() {
    for (albedo, exact) in [(0.5, 0.115226), (0.9, 0.414947), (0.99, 0.752721)] {
        let results =
            run_bundled("transport-slab", &[&format!("constants.albedo={albedo}"), "transport.histories=4e5"]);
        assert_within_four_errors(results.last("reflected"), exact, 4e5);
    }
}

const LAYERS: &str = r#"
grid = { cells = [6, 3, 2], x = [0, 3], y = [0, 1], z = [0, 1] }

[transport]
histories = 300007
source = { x = 0, u = 2 }
materials = [{ where = "x < 1", absorption = 0.25, density = 2 }, { where = "x < 2" }, { absorption = 1.5 }]

[monitor]
through = "escaped_x_max"
first = "integral(deposited * (x < 1))"
all = "integral(deposited) + escaped_x_min + escaped_x_max + escaped_y_min + escaped_y_max + escaped_z_min + escaped_z_max + cut_off"
launched = "launched"
rejected = "rejected"
"#;

#[test]
fn layers_attenuate_as_beer_and_lambert_say() {
    // The last grid is transposed in memory.
    for setting in ["numerics.precision=f32", "numerics.precision=f64", "grid.cells=[6,3,130]"] {
        let results = run(LAYERS, &[setting]);
        assert_within_four_errors(results.last("through"), f64::exp(-2.0), 3e5);
        assert_within_four_errors(results.last("first"), 1.0 - f64::exp(-0.5), 3e5);
    }
}

#[test]
fn every_history_is_accounted_for() {
    let settings = [
        "transport.source.where=y < 0.25",
        "transport.scattering=3",
        "transport.anisotropy=0.8",
        "transport.longest_path=2",
    ];
    let results = run(LAYERS, &settings);
    assert_eq!(results.last("launched") + results.last("rejected"), 300_007.0);
    assert_within_four_errors(results.last("launched") / 300_007.0, 0.25, 3e5);
    assert_below(results.last("all") - 1.0, 1e-13);
}

#[test]
fn scattering_has_the_mean_cosine_that_is_given() {
    // In an endless medium, the mean depth of absorption is the transport mean free path.
    let settings = [
        "grid={ cells = [800], x = [-20, 20] }",
        "transport={ histories = 2e5, absorption = 1, scattering = 4, anisotropy = 0.75, source = { x = 0, u = 1 } }",
        "monitor={ depth = 'integral(deposited * x)' }",
    ];
    assert_below(run(LAYERS, &settings).last("depth") - 0.5, 0.006);
}

#[test]
fn an_impossible_medium_is_refused() {
    assert_fails("transport-slab", &["transport.absorption=1 - x"], &["not negative"]);
    assert_fails("transport-slab", &["transport.anisotropy=1"], &["between -1 and 1"]);
}

#[test]
fn a_result_that_would_mean_nothing_is_an_error() {
    let few = "transport.histories=1000";
    assert_fails("transport-slab", &[few, "transport.source.x=-0.1"], &["launched no history"]);
    assert_fails("transport-slab", &[few, "transport.most_events=5"], &["more than 5 events"]);
    assert_fails("transport-slab", &[few, "transport.materials=[{ where = 'x < 0.1' }]"], &["material 1 is at no"]);
}
