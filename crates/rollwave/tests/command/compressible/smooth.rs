//! Smooth flows: orders of accuracy, viscosity, body forces and scalars.

use crate::support::{assert_below, drift, largest, run, run_bundled};

fn vortex_order(cells: [usize; 2], settings: &[&str]) -> f64 {
    let [coarse, fine] = cells.map(|cells| {
        let grid = format!("grid.cells=[{cells},{}]", cells * 9 / 8);
        run_bundled("isentropic-vortex", &[&[&grid, "time.end=0.25", "time.cfl=0.1"], settings].concat()).last("error")
    });
    (coarse / fine).ln() / (cells[1] as f64 / cells[0] as f64).ln()
}

#[test]
fn the_vortex_converges_at_fifth_order() {
    for scheme in ["numerics={}", "numerics.reconstruct=primitive", "numerics.convection=teno5"] {
        let order = vortex_order([120, 200], &[scheme]);
        assert!(order > 4.5, "{scheme}: {order}");
    }
}

#[test]
fn the_split_form_has_its_stated_order() {
    for stated in [2, 4, 6, 8] {
        let order = vortex_order([120, 200], &["numerics.convection=central", &format!("numerics.order={stated}")]);
        assert!(order > stated as f64 - 0.5, "{order} and not {stated}");
    }
}

#[test]
fn a_stretched_grid_keeps_the_order() {
    let maps = ["grid.x.map=s + 0.05 * sin(2 * pi * s)", "grid.y.map=s + 0.08 * sin(2 * pi * s)"];
    let order = vortex_order([80, 120], &maps);
    assert!(order > 4.0, "{order}");
}

#[test]
fn friction_heats_the_gap_as_it_should() {
    let runs = [12, 24].map(|cells| run_bundled("couette", &[&format!("grid.cells=[1,{cells}]")]));
    // The middle is 42.6 K warmer than the walls.
    assert!(runs[1].last("error") < 0.1 && runs[1].last("error") < runs[0].last("error") / 3.5);
    assert_below(runs[1].last("shear") / (1.85e-5 * 694.0 / 1e-4) - 1.0, 1e-3);
}

/// Whatever the viscosity's law, the temperature is a parabola in the velocity.
#[test]
fn an_insulated_wall_reaches_the_recovery_temperature() {
    let settings = [
        "grid.cells=[1,21]",
        "grid.y={ range = [0, 'gap'], stretch = 0.8 }",
        "compressible.dynamic_viscosity=1.458e-6 * T^1.5 / (T + 110.4)",
        "boundary.y_min=wall",
        "derived.T_exact=T_wall + prandtl * (U^2 - u^2) / (2 * cp)",
        "time.end=3e-5",
    ];
    assert_below(run_bundled("couette", &settings).last("error"), 0.3);
}

/// A sound wave loses energy at the rate k² (4/3 + (γ - 1) / Pr) μ / ρ, whichever way it runs.
#[test]
fn a_slanting_sound_wave_decays_at_kirchhoffs_rate() {
    let case = r#"
        grid = { cells = [17, 19, 21], x = [0, 1], y = [0, 1], z = [0, 1], periodic = ["x", "y", "z"] }
        compressible = { dynamic_viscosity = 1e-3, prandtl = 0.5 }
        derived = { wave = "1e-5 * sin(2 * pi * (x + y + z))", along = "wave / sqrt(3)" }
        initial = { rho = "1 + wave", p = "1 / gamma + wave", u = "along", v = "along", w = "along" }
        numerics = { convection = "central", order = 6 }
        time = { end = 1, cfl = 0.8 }
        monitor = { energy = "mean(u^2 + v^2 + w^2 + (p - 1 / gamma)^2)" }
    "#;
    let energy = run(case, &[]).column("energy");
    let rate = 12.0 * std::f64::consts::PI.powi(2) * (4.0 / 3.0 + 0.4 / 0.5) * 1e-3;
    assert_below((energy[0] / energy[energy.len() - 1]).ln() / rate - 1.0, 0.01);
}

#[test]
fn a_scalar_is_carried_and_spreads_and_decays_in_a_falling_gas() {
    let case = r#"
        grid = { cells = [61], x = [0, "2 * pi"], periodic = ["x"] }
        compressible = { acceleration = { x = 0.5 }, scalars = { dye = { diffusivity = 0.1, source = "-0.2 * dye" } } }
        initial = { rho = 3, p = 2, u = 1, dye = "sin(x)" }
        numerics = { order = 4 }
        time = { end = 2 }

        [monitor]
        dye_error = "maximum(abs(dye - exp(-0.3 * t) * sin(x - t - t^2 / 4)))"
        flow_error = "maximum(abs(u - 1 - t / 2) + abs(p - 2))"
    "#;
    let results = run(case, &[]);
    assert_below(largest(results.column("dye_error")), 1e-4);
    assert_below(largest(results.column("flow_error")), 1e-10);
}

#[test]
fn the_shear_layers_roll_up_and_keep_their_dye() {
    let results = run_bundled("kelvin-helmholtz", &["grid.cells=[63,65]"]);
    assert!(results.last("cross_energy") > 100.0 * results.column("cross_energy")[0]);
    assert_below(drift(&results.column("dye_mass")), 1e-13);
}

/// The spectral values are those of van Rees, Leonard, Pullin and Koumoutsakos (2011).
#[test]
fn the_taylor_green_vortex_starts_as_the_spectral_one() {
    let results = run_bundled("taylor-green", &["grid.cells=[33,35,37]", "time.end=2"]);
    assert_below(results.last("kinetic_energy") / 0.123917 - 1.0, 1e-3);
    assert_below(results.last("enstrophy") / 0.56605 - 1.0, 0.02);
}

#[test]
fn with_no_viscosity_it_keeps_its_energy_and_stays_stable() {
    let settings = ["grid.cells=[15,17,19]", "compressible.dynamic_viscosity=0", "time.end=30"];
    let results = run_bundled("taylor-green", &settings);
    assert_below(drift(&results.column("kinetic_energy")) / 0.125, 1e-3);
    assert!(results.last("enstrophy") > 8.0 * results.column("enstrophy")[0]);
}
