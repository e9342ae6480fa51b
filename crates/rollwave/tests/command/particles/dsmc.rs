use std::f64::consts::PI;

use super::assert_fails;
use crate::support::{assert_below, drift, run_bundled};

#[test]
fn argon_collides_as_often_as_kinetic_theory_says() {
    for (temperature, density) in [(273.0, 7.07e22), (1500.0, 1e19)] {
        let own = [format!("constants.temperature={temperature}"), format!("constants.number_density={density:e}")];
        let results = run_bundled("dsmc-box", &[&own[0], &own[1], "time.steps=40"]);
        let at_273 = 4.0 * f64::powi(4.17e-10, 2) * density * f64::sqrt(PI * 1.380_649e-23 * 273.0 / 66.3e-27);
        assert_below(results.last("collision_frequency") / (at_273 * f64::powf(temperature / 273.0, 0.19)) - 1.0, 0.01);
    }
}

#[test]
fn beams_that_meet_head_on_keep_their_momentum_and_energy() {
    let settings = [
        "grid={ cells = [4], x = [0, 1e-7], periodic = ['x'] }",
        "boundary={}",
        "dsmc.particles_per_cell=300",
        "initial={ T = 1e-3, u = 'if(id < 400, 500, -300)' }",
        "time={ steps = 300, dt = 1e-9 }",
        "monitor={ momentum = 'mean(molecule_u)', energy = 'mean(molecule_u^2 + molecule_v^2 + molecule_w^2)', across = 'mean(molecule_v^2)' }",
    ];
    let results = run_bundled("dsmc-box", &settings);
    assert_below(drift(&results.column("momentum")), 1e-11);
    assert_below(drift(&results.column("energy")) / results.last("energy"), 1e-13);
    assert_below(results.last("across") / results.last("energy") - 0.33, 0.05);
}

#[test]
fn couette_flow_shows_the_viscosity_of_argon() {
    // One such run has a standard error of 2%.
    let ratio = |seed: u32| {
        let results = run_bundled("dsmc-couette", &["time.end=1.2e-4", &format!("numerics.seed={seed}")]);
        results.last("viscosity") / results.last("expected")
    };
    assert_below((0..4).map(ratio).sum::<f64>() / 4.0 - 1.0, 0.03);
}

#[test]
fn what_would_go_wrong_is_reported_with_its_remedy() {
    assert_fails("dsmc-couette", &["grid.cells=[10]"], &["wider than the mean free path", "use more cells"]);
    assert_fails("dsmc-couette", &["time.dt=1e-7"], &["too long for the collisions"]);
    assert_fails("dsmc-couette", &["initial.T=-1"], &["above zero"]);
    assert_fails("dsmc-couette", &["boundary.x_min=wall"], &["specular", "diffuse"]);
}

#[test]
fn a_snapshot_has_each_particle_at_its_own_id() {
    let case = r#"
        grid = { cells = [9], x = [0, 1], periodic = ["x"] }
        dsmc = { gas = "argon", number_density = 1 }
        initial = { T = 300 }
        time = { end = 4e-3, dt = 1e-4 }
        output = { every = 1.0, particles = ["molecule_u"] }
    "#;
    let results = crate::support::run(case, &[]);
    let [first, last] = ["particles_000000.h5", "particles_000001.h5"].map(|name| results.open(name));
    let missed = last.values("x") - first.values("x") - 4e-3 * first.values("molecule_u");
    assert_below(crate::support::largest(missed.iter().map(|it| it - it.round())), 1e-12);
}
