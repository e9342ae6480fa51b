//! The models of small eddies, and the channel.

use crate::support::{assert_below, largest, run, run_bundled};

const SHEAR: &str = r#"
    grid = { cells = [5, 10, 4], x = [0, 1], y = [0, 1], z = [0, 1.6], periodic = ["x", "z"] }
    incompressible = { kinematic_viscosity = 0.01 }
    initial = { u = "3 * y" }
    boundary = { y_min = "wall", y_max = { type = "wall", u = 3 } }
    time = { steps = 0 }
    monitor = { least = "minimum(eddy_viscosity)", most = "maximum(eddy_viscosity)" }
"#;

#[test]
fn in_plain_shear_smagorinsky_has_a_viscosity_and_wale_has_none() {
    let results = run(SHEAR, &["incompressible.les={ model = 'smagorinsky', constant = 0.17 }"]);
    // The cube root of a cell's volume is 0.2.
    ["least", "most"].iter().for_each(|name| assert_below(results.last(name) - (0.17_f64 * 0.2).powi(2) * 3.0, 1e-14));
    assert_below(run(SHEAR, &["incompressible.les=wale"]).last("most"), 1e-14);
}

/// In solid rotation at the rate ω, it is (C Δ)² (2/3)^(1/4) ω.
#[test]
fn wale_feels_rotation() {
    let spinning = "{ type = 'inflow', u = '2 * (0.5 - y)', v = '2 * (x - 0.5)' }";
    let settings = [
        "incompressible.les=wale",
        "grid.periodic=[z]",
        "initial={ u = '2 * (0.5 - y)', v = '2 * (x - 0.5)' }",
        &format!("boundary={{ others = {spinning} }}"),
    ];
    assert_below(run(SHEAR, &settings).last("least") - 0.01 * (2.0_f64 / 3.0).powf(0.25) * 2.0, 1e-12);
}

#[test]
fn each_model_drains_the_eddies_that_the_grid_cannot_hold() {
    let energy = |model: &[&str]| {
        let settings = ["grid.cells=[21,23,25]", "constants.Re=1e9", "time.end=10", "numerics.precision=f32"];
        run_bundled("taylor-green-incompressible", &[&settings, model].concat()).last("kinetic_energy")
    };
    assert_below(energy(&[]) - 0.125, 2e-3);
    for model in ["incompressible.les=wale", "incompressible.les=smagorinsky"] {
        assert_below(energy(&[model]) - 0.08, 0.03);
    }
}

/// The shear stress falls in a straight line to the middle, and eddies bear most of it.
#[test]
fn the_channel_turns_turbulent_and_balances_its_stresses() {
    let settings = ["grid.cells=[24,33,24]", "grid.x=[0,4]", "grid.z=[0,2]", "time.end=200", "statistics.start=60"];
    let statistics = run_bundled("channel", &settings).statistics();
    let [y, mean, stress, force] = ["y", "U", "uv", "force"].map(|name| statistics.values(name));
    assert_below(2793.0 * force[0].sqrt() / 178.0 - 1.0, 0.1);
    let total = |j: usize| (mean[j + 1] - mean[j - 1]) / (y[j + 1] - y[j - 1]) / 2793.0 - stress[j];
    assert_below(largest((1..32).map(|j| (total(j) - total(32 - j)) / 2.0 / force[0] + y[j])), 0.1);
    assert!(largest(stress) > 0.6 * force[0]);
}
