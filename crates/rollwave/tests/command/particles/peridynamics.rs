use super::assert_fails;
use crate::support::{Desk, assert_below, drift, run, run_bundled, unlocked};

const BLOCK: &str = r#"
grid = { cells = [13, 12, 11], x = [0, 13], y = [0, 12], z = [0, 11] }
peridynamics = { horizon = 3.015, youngs_modulus = 3, density = 1 }
initial = { displacement_x = "1e-3 * x", displacement_y = "1e-3 * y", displacement_z = "1e-3 * z" }
time = { steps = 1 }
monitor = { stored = "strain_energy / (13 * 12 * 11)", most = "maximum(bonds)" }
"#;

/// 9 K s^2 / 2, where K is 2/3 of Young's modulus.
const STORED: f64 = 9e-6;
/// The precision in which springs are kept.
const SPRINGS: f64 = f32::EPSILON as f64;

#[test]
fn a_uniform_stretch_stores_the_energy_of_the_bulk_modulus() {
    for (horizon, bonds) in [(3.015, 122.0), (4.0, 256.0)] {
        let results = run(BLOCK, &[&format!("peridynamics.horizon={horizon}")]);
        assert_eq!(results.last("most"), bonds);
        assert_below(results.column("stored")[0] / STORED - 1.0, SPRINGS);
    }
}

#[test]
fn f32_keeps_a_small_strain_in_small_units() {
    let stretch = ["x", "y", "z"].map(|axis| format!("initial.displacement_{axis}=1e-7 * {axis}"));
    let mut settings = Vec::from_iter(stretch.iter().map(String::as_str));
    settings.extend(["grid.x=[0,13e-9]", "grid.y=[0,12e-9]", "grid.z=[0,11e-9]", "peridynamics.horizon=3e-9"]);
    settings.extend([
        "numerics.precision=f32",
        "peridynamics.youngs_modulus=3e11",
        "monitor.stored=mean(energy_density)",
    ]);
    assert_below(run(BLOCK, &settings).column("stored")[0] / (1e3 * STORED) - 1.0, 1e-4);
}

#[test]
fn loads_and_monitors_follow_a_solid_as_it_moves() {
    let settings = [
        "grid={ cells = [9], x = [0, 9] }",
        "initial={ u = 1 }",
        "peridynamics.acceleration={ x = '4.5 - mean(x)' }",
        "time={ end = 1, dt = 0.01 }",
        "monitor.centre=mean(x)",
    ];
    assert_below(run(BLOCK, &settings).last("centre") - 4.5 - 1_f64.sin(), 1e-4);
}

#[test]
fn rounding_loses_no_bond_that_is_as_long_as_the_horizon() {
    let settings =
        ["grid={ cells = [41], x = [0.3, 1] }", "peridynamics.horizon=dx", "initial={}", "monitor.all=integral(bonds)"];
    assert_eq!(run(BLOCK, &settings).last("all"), 80.0);
}

#[test]
fn a_cloud_from_a_file_stores_that_energy_too() {
    let (desk, count) = (Desk::with(BLOCK), 1500);
    let file = unlocked().create(desk.path("cloud.h5")).unwrap();
    for (name, length, root) in [("x", 13.0, 2.0), ("y", 12.0, 3.0), ("z", 11.0, 5.0)] {
        let values = Vec::from_iter((0..count).map(|id| length * (f64::from(id) * f64::sqrt(root)).fract()));
        file.new_dataset_builder().with_data(&values).create(name).unwrap();
    }
    file.new_dataset_builder().with_data(&[6.0; 1500]).create("youngs_modulus").unwrap();
    file.close().unwrap();
    let settings =
        ["peridynamics={ points = 'cloud.h5', horizon = 3, density = 1 }", "peridynamics.volume=13 * 12 * 11 / 1500"];
    desk.call("run case.toml", &settings).expect(0, &["1500 particles"]);
    desk.call("check case.toml", &[settings[0], settings[1], "peridynamics.neighbours=20"])
        .expect(2, &["raise `neighbours`"]);
    assert_below(desk.results("out/case").column("stored")[0] / STORED - 2.0, SPRINGS);
}

#[test]
fn a_thin_bar_carries_waves_at_the_speed_of_its_material() {
    let settings = ["grid.cells=[120,9,9]", "constants.youngs_modulus=200e9", "constants.density=8000"];
    let results = run_bundled("peridynamic-bar", &settings);
    assert_below(results.last("wave_speed") / 5000.0 - 1.0, 0.005);
    assert_below(drift(&results.column("energy")) / results.last("energy"), 0.01);
}

#[test]
fn a_notched_plate_cracks_under_a_load_that_a_whole_one_bears() {
    let coarse = [
        "grid.cells=[100,40]",
        "peridynamics.acceleration.y=sign(y) * (abs(y) > 0.019) * 25e6 / 2.44",
        "output.every=1",
    ];
    assert!(run_bundled("notched-plate", &coarse).last("tip") > 0.07);
    assert_eq!(run_bundled("notched-plate", &[&coarse[..], &["peridynamics.notches=[]"]].concat()).last("tip"), 0.05);
}

#[test]
fn what_would_go_wrong_is_reported_with_its_remedy() {
    let small = "grid.cells=[40,16]";
    assert_fails("notched-plate", &[small, "time.dt=1e-5"], &["too long for the bonds", "keep `dt` below"]);
    assert_fails("notched-plate", &[small, "peridynamics.horizon=1e-4"], &["no point has a bond"]);
    assert_fails(
        "notched-plate",
        &[small, "peridynamics.grips={ where = 'x < 0.1 * dx' }"],
        &["grip 1 holds no point"],
    );
    assert_fails("notched-plate", &[small, "peridynamics.attributes.damage=1"], &["choose another name"]);

    let desk = Desk::with(BLOCK);
    let file = unlocked().create(desk.path("twins.h5")).unwrap();
    ["x", "y", "z", "volume"]
        .iter()
        .for_each(|&name| _ = file.new_dataset_builder().with_data(&[1.0, 2.0, 2.0]).create(name));
    file.close().unwrap();
    desk.call("check case.toml", &["peridynamics.points=twins.h5"]).expect(2, &["at one place", "remove one"]);
}
