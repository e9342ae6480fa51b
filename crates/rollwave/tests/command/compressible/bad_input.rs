//! What a flow refuses, and how it fails.

use crate::support::{Desk, assert_refuses, run};

const CHANNEL: &str = r#"[grid]
cells = [20, 10]
x = [0, 2]
y = [0, 1]

[compressible]
gas_constant = 287
dynamic_viscosity = 1e-3

[initial]
rho = 1.2
p = 1e5

[boundary]
x_min = { type = "inflow", u = 10 }
x_max = "outflow"
others = "wall"

[time]
steps = 3
"#;

#[track_caller]
fn assert_refused(setting: &str, parts: &[&str]) {
    assert_refuses(CHANNEL, &[setting], parts);
}

#[test]
fn a_state_that_is_not_positive_is_refused_with_its_place() {
    assert_refused("initial.rho=0", &["`rho` must be above zero"]);
    assert_refused("initial.p=if(x > 1.9 and y < 0.1, -1, 1e5)", &["`p` must be above zero", "1.95", "0.05"]);
    assert_refused("initial={ p = 1e5, T = 'sqrt(x - 0.1)' }", &["`T` must be above zero", "0.05"]);
    assert_refused("boundary.x_min.rho=y - 0.1", &["`rho` must be above zero", "0.05"]);
    assert_refused("boundary.others={ type = 'wall', T = -3 }", &["`T` must be above zero"]);
    assert_refused("compressible.dynamic_viscosity=1 - x", &["`dynamic_viscosity` must be zero or more"]);
    Desk::with(CHANNEL.replace("1.2", "-1.2")).call("check case.toml", &[]).expect(2, &["case.toml:11"]);
}

#[test]
fn a_state_takes_two_of_density_pressure_and_temperature() {
    assert_refused("initial.T=300", &["two of `rho`, `p` and `T`"]);
    assert_refused("initial={ p = 1e5 }", &["two of `rho`, `p` and `T`"]);
    assert_refused("boundary.x_min={ type = 'fixed', rho = 1, p = 1, T = 1 }", &["two of `rho`, `p` and `T`"]);
    let desk = Desk::with(CHANNEL.replace("gas_constant = 287", ""));
    desk.call("check case.toml", &["initial={ p = 1, T = 1 }"]).expect(2, &["gas_constant"]);
}

#[test]
fn a_boundary_that_contradicts_itself_is_refused() {
    assert_refused("boundary.y_min={ type = 'wall', v = 1 }", &["y_min", "across itself"]);
    assert_refused("boundary.y_min={ type = 'slip', u = 1 }", &["`slip` takes no `u`"]);
    assert_refused("boundary.x_min.u=-10", &["x_min", "points out"]);
    assert_refused("boundary.x_max={ type = 'outflow', u = 1 }", &["`outflow` takes no `u`"]);
    assert_refused("boundary.x_max=periodic", &["grid.periodic"]);
    assert_refused("boundary.x_max=outlet", &["outflow"]);
    assert_refused("boundary.others=[{ where = 'x < 1', type = 'slip' }]", &["the rest of `y_min`"]);
    assert_refused("boundary.x_min={ type = 'inflow', p = 2e5, T = 300 }", &["needs a velocity", "`fixed`"]);
    assert_refused("boundary.x_max=nonreflecting", &["`outflow`"]);
    assert_refused("boundary.y_min=noslip", &["no slip is `wall`"]);
    assert_refused("grid.periodic=[x]", &["x_min", "periodic"]);
}

#[test]
fn other_mistakes_are_named() {
    assert_refused("compressible.gamma=1", &["gamma", "above 1"]);
    assert_refused("compressible.viscosity=1", &["dynamic_viscosity"]);
    assert_refused("compressible.acceleration=[0, -9.8]", &["{ y = -9.81 }"]);
    assert_refused("initial.w=1", &["no `w`"]);
    assert_refused("compressible.scalars={ p = {} }", &["`p` has a meaning"]);
    assert_refused("numerics.convection=upwind", &["muscl"]);
    assert_refused("time.cfl=0", &["cfl"]);
    assert_refused("equations.f=0", &["[equations]", "[compressible]"]);
    let desk = Desk::with(format!("constants.gamma = '5 / 3'\n{CHANNEL}"));
    desk.call("check case.toml", &[]).expect(2, &["differs from that of the gas, which is 1.4"]);
    desk.call("check case.toml", &["compressible.gamma=gamma"]).expect(0, &["valid"]);
}

#[test]
fn data_with_no_value_is_refused_or_stops_the_run() {
    assert_refused("boundary.others={ type = 'wall', u = 'log(x - 0.5)' }", &["`u` must be finite", "x = 0.05"]);
    assert_refused(
        "boundary.others={ type = 'wall', T = { normal_gradient = 'log(-1 - t)' } }",
        &["`T` must be finite"],
    );
    assert_refused("compressible.acceleration.x=log(x - 0.5)", &["`x` must be finite"]);
    for later in ["T = '300 + sqrt(1e-4 - t)'", "T = '300 - 3e6 * t'", "u = 'sqrt(1e-4 - t)'"] {
        let wall = format!("boundary.others={{ type = 'wall', {later} }}");
        Desk::with(CHANNEL).call("run case.toml", &[&wall]).expect(3, &["NaN", "step 2"]);
    }
}

#[test]
fn a_step_that_shrinks_without_end_stops_the_run_and_is_placed() {
    let runaway = "compressible.acceleration.x=if(x > 1.9 and y > 0.9, 1e3 * (1 + u^2), 0)";
    Desk::with(CHANNEL).call("run case.toml", &[runaway, "time.end=1"]).expect(3, &["collapsed", "x = 1.95, y = 0.95"]);
}

#[test]
fn steps_land_on_each_snapshot_with_no_sliver() {
    let results = run(CHANNEL, &["time.end=3e-3", "output.every=7.1e-4", "output.monitor_every=1e-9"]);
    let times: Vec<f64> = results.snapshots().iter().map(|snapshot| snapshot.number("time")).collect();
    assert_eq!(times, [0.0, 7.1e-4, 2.0 * 7.1e-4, 3.0 * 7.1e-4, 4.0 * 7.1e-4, 3e-3]);
    let steps = &results.column("dt")[1..];
    assert!(steps.iter().all(|&dt| dt > 0.45 * steps[0]), "{steps:?}");
}
