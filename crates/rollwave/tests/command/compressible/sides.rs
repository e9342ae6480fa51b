//! Open sides.

use crate::support::{assert_below, largest, run};

/// Air in SI units, with a pulse of sound that runs `towards` the side at 1 or -1.
const DUCT: &str = r#"
[constants]
towards = 1
speed = 0
amplitude = 10

[grid]
cells = [201]
x = [0, 1]

[compressible]
gas_constant = 287

[derived]
pulse = "amplitude * exp(-((x - 0.5) / 0.06)^2)"

[initial]
rho = "1.4 + pulse / 316.228^2"
u = "speed + towards * pulse / (1.4 * 316.228)"
p = "1e5 + pulse"

[boundary]
others = "outflow"

[time]
end = "1 / 316.228"

[monitor]
left = "maximum(abs(p - 1e5))"
"#;

#[test]
fn a_pulse_of_sound_leaves_through_an_outflow() {
    for settings in [
        &["constants.towards=1"][..],
        &[
            "constants.towards=-1",
            "numerics.precision=f32",
            "constants.amplitude=100",
            "monitor.left=maximum(abs(p - 1e5)) / 10",
        ],
        &["constants.speed=100", "boundary.x_min=fixed"],
        &["numerics={ convection = 'central', order = 6 }"],
    ] {
        assert_below(run(DUCT, settings).last("left"), 0.1);
    }
}

#[test]
fn a_subsonic_inflow_and_an_outflow_set_the_state_between_them() {
    for (inflow, density) in [("rho = 1.1", 1.1), ("T = 400", 1.05e5 / (287.0 * 400.0))] {
        let sides = format!(
            "boundary={{ x_min = {{ type = 'inflow', u = 80, {inflow} }}, x_max = {{ type = 'outflow', p = 1.05e5 }} }}"
        );
        let results = run(DUCT, &[&sides, "grid.cells=[31]", "time.end=0.5"]);
        for (name, expected) in [("rho", density), ("u", 80.0), ("p", 1.05e5)] {
            assert_below(largest(results.last_snapshot().values(name) / expected - 1.0), 1e-3);
        }
    }
}

#[test]
fn a_supersonic_inflow_sweeps_all_before_it() {
    let inflow = "boundary.x_min={ type = 'inflow', u = 2000, rho = 0.5, p = 2e4 }";
    let results = run(DUCT, &[inflow, "grid.cells=[61]", "time.end=0.01"]);
    for (name, expected) in [("rho", 0.5), ("u", 2000.0), ("p", 2e4)] {
        assert_below(largest(results.last_snapshot().values(name) / expected - 1.0), 1e-6);
    }
}

#[test]
fn a_wall_sends_a_pulse_back_whole() {
    let results = run(DUCT, &["boundary.others=wall", "monitor.back=at(u, 0.5)"]);
    assert_below(results.last("left") - 10.0, 0.05);
    assert_below(results.last("back") * 1.4 * 316.228 + 10.0, 0.05);
}
