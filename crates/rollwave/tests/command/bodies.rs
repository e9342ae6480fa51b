//! `[bodies]`, in both models of flow.

use std::f64::consts::PI;

use crate::support::{assert_below, assert_refuses, run, run_bundled};

/// A hot drum of radius 0.4 spins in a cold one of radius 1.
const DRUMS: &str = r#"
    grid = { cells = [1, 1], x = [-1.08, 1.05], y = [-1.06, 1.09] }
    incompressible = { kinematic_viscosity = 0.5, scalars = { T = { diffusivity = 0.5 } } }
    derived = { r = "hypot(x, y)", spin = "(1 / r^2 - 1) / (1 / 0.16 - 1)" }
    boundary = { others = "wall" }
    time = { end = 1.2 }

    [bodies]
    inner = { distance = "r - 0.4", u = "-y", v = "x", T = 1 }
    outer = { distance = "1 - r", T = 0 }

    [monitor]
    velocity = "mean(abs(u + y * spin))"
    temperature = "maximum(abs(T - log(r) / log(0.4)) * (0.4 < r < 1))"
    torque = "torque_z(inner, 0, 0)"
    reaction = "torque_z(outer, 0, 0)"
    heat = "integral(-0.5 * (ddx(T) * normal_x + ddy(T) * normal_y), inner)"
"#;
/// The torque on the inner drum.
const TORQUE: f64 = -4.0 * PI * 0.5 * 0.16 / (1.0 - 0.16);

#[test]
fn a_wall_that_spins_and_heats_is_of_second_order() {
    let [coarse, fine] = ["grid.cells=[31,33]", "grid.cells=[62,66]"].map(|cells| run(DRUMS, &[cells]));
    for error in ["velocity", "temperature"] {
        assert!(coarse.last(error) > 3.0 * fine.last(error), "{error}: {}, {}", coarse.last(error), fine.last(error));
    }
    assert_below(fine.last("torque") / TORQUE - 1.0, 0.005);
    assert_below(fine.last("reaction") / TORQUE + 1.0, 0.005);
    assert_below(fine.last("heat") * 0.4_f64.ln() / PI + 1.0, 0.02);
}

#[test]
fn a_gas_feels_the_same_wall() {
    let gas = "compressible = { gas_constant = 50, dynamic_viscosity = 0.5 }\ninitial = { rho = 1, T = 1 }\n#";
    let case = DRUMS.replace("incompressible =", gas).replace("T = 0", "T = 1");
    assert_below(run(&case, &["grid.cells=[49,51]", "time.end=0.5"]).last("torque") / TORQUE - 1.0, 0.03);
}

#[test]
fn the_flow_through_a_wall_falls_under_refinement() {
    let leak = |cells: usize| {
        let grid = format!("grid.cells=[{},{cells}]", cells * 5 / 2);
        let monitor = "monitor.leak=mean(abs(u * normal_x + v * normal_y), cylinder) / U";
        run_bundled("cylinder", &[&grid, monitor, "time.end=1"]).last("leak")
    };
    let [coarse, fine] = [40, 80].map(leak);
    assert!(0.0 < fine && fine < 0.03 && coarse > 2.0 * fine, "{coarse}, {fine}");
}

const TANK: &str = r#"
    grid = { cells = [23, 25, 21], x = [0, 1], y = [0, 1], z = [0, 1] }
    incompressible = { kinematic_viscosity = 0.1, acceleration = { z = -10 } }
    boundary = { others = "wall" }
    bodies = { ball = { distance = "hypot(x - 0.5, y - 0.45, z - 0.52) - 0.3" } }
    time = { end = 0.5 }
    monitor = { lift = "force_z(ball)", area = "integral(1, ball)", fluid = "integral(1)", stir = "maximum(abs(w))" }
"#;

#[test]
fn a_ball_at_rest_has_its_size_and_its_buoyancy() {
    let (results, volume) = (run(TANK, &[]), 4.0 / 3.0 * PI * 0.027);
    assert_below(results.last("lift") / (10.0 * volume) - 1.0, 0.02);
    assert_below(results.last("area") / (4.0 * PI * 0.09) - 1.0, 0.02);
    assert_below((1.0 - results.last("fluid")) / volume - 1.0, 0.02);
    assert_below(results.last("stir"), 1e-6);
}

/// A count of the points in this box would be out by 6% or more, either way.
#[test]
fn a_box_has_its_buoyancy_wherever_its_walls_lie_among_the_cells() {
    let case = r#"
        grid = { cells = [40, 36], x = [-1.25, 1.25], y = [-1.125, 1.125] }
        constants = { half = 0.5 }
        boundary = { others = "slip" }
        bodies = { box = { distance = "max(abs(x), abs(y)) - half" } }
        time = { steps = 40 }
        monitor = { lift = "force_y(box)" }
    "#;
    let liquid = ["incompressible={ kinematic_viscosity = 0.1, acceleration = { y = -1 } }", "initial={}"];
    let gas = ["compressible={ acceleration = { y = -1 } }", "initial={ rho = 1, p = '50 - y' }"];
    // The cells that are wholly in the box hold a temperature that is no part of the flow.
    let warm = [
        "incompressible={ kinematic_viscosity = 0.1, scalars = { T = { diffusivity = 0 } }, acceleration = { y = '-T' } }",
        "initial={ T = 'if(max(abs(x), abs(y)) < 0.4375, -10, 1)' }",
    ];
    for (fluid, half) in itertools::iproduct!([liquid, gas, warm], [0.499, 0.525]) {
        let lift = run(case, &[fluid[0], fluid[1], &format!("constants.half={half}")]).last("lift");
        assert_below(lift / (4.0 * half * half) - 1.0, 0.005);
    }
}

#[test]
fn a_given_gradient_brings_in_its_heat() {
    let settings = [
        "incompressible={ kinematic_viscosity = 0.1, scalars = { T = { diffusivity = 0.1 } } }",
        "bodies.ball.T={ normal_gradient = 2 }",
        "monitor.heat=integral(T * (distance > 0))",
        "grid.cells=[37,39,35]",
    ];
    assert_below(run(TANK, &settings).last("heat") / (0.5 * 0.1 * 2.0 * 4.0 * PI * 0.09) - 1.0, 0.1);
}

/// Armaly, Durst, Pereira and Schoenung (1983) measured about 8 heights of the step at this Reynolds number.
#[test]
fn the_flow_over_a_step_comes_back_to_the_floor() {
    let results = run_bundled("backward-step", &["grid.cells=[161,24]", "time.end=60"]);
    assert_below(results.last("bubble") / 0.5 - 8.2, 0.6);
}

#[test]
fn a_wedge_turns_a_gas_through_the_oblique_shock() {
    let results = run_bundled("wedge", &["grid.cells=[131,97]"]);
    assert_below(results.last("shock_angle") - 32.24, 1.0);
    assert_below(results.last("wall_pressure") / 2.822 - 1.0, 0.02);
}

/// Gas at Mach 3 stops behind a shock at 17.22 times its pressure, wherever in its cell the wall is.
#[test]
fn a_supersonic_gas_does_not_pass_into_a_body() {
    let case = r#"
        grid = { cells = [100], x = [0, 1] }
        compressible = {}
        initial = { rho = 1.4, u = 3, p = 1 }
        boundary = { x_min = "fixed", x_max = "slip" }
        time = { end = 0.3 }
        monitor = { force = "force_x(b)", mass = "integral(rho)" }
    "#;
    for wall in [0.7955, 0.8, 0.8045] {
        let results = run(case, &[&format!("bodies.b.distance={wall} - x")]);
        assert_below(results.last("force") / 17.22 - 1.0, 0.005);
        assert_below(results.last("mass") / (1.4 * (wall + 0.9)) - 1.0, 0.025);
    }
}

const STREAM: &str = r#"
    grid = { cells = [61, 39], x = [-4, 8], y = [-4, 4] }
    incompressible = { kinematic_viscosity = 0.05, scalars = { T = { diffusivity = 1e-9 } } }
    boundary = { x_min = { type = "inflow", u = 1 }, x_max = "outflow", others = "slip" }
    bodies = { up = { distance = "hypot(x, y - 1) - 0.6", T = 1 }, down = { distance = "100 * (hypot(x, y + 1) - 0.6)" } }
    time = { end = 3 }
    monitor = { up = "force_x(up)", down = "force_x(down)", heat = "integral(T * (distance > 0))", flow = "integral(u, x_max)" }
"#;

#[test]
fn neither_a_steep_formula_nor_a_hot_wall_reaches_beyond_its_body() {
    let results = run(STREAM, &[]);
    assert_below(results.last("up") / results.last("down") - 1.0, 1e-9);
    assert_below(results.last("heat"), 1e-5);
}

#[test]
fn an_inflow_that_a_body_cuts_has_its_true_area() {
    for cells in [37, 38, 39] {
        let settings = ["bodies.down.distance=max(x, y + 2.5)", &format!("grid.cells=[61,{cells}]")];
        assert_below(run(STREAM, &settings).last("flow") - 6.5, 1e-3);
    }
}

#[test]
fn a_body_that_makes_no_sense_is_refused() {
    let refusals: [(&str, &[&str]); 9] = [
        ("bodies.ball.distance=x < 0.5", &["not a condition"]),
        ("bodies.ball.distance=hypot(x - 3, y, z) - 1", &["`ball` covers no cell", "move it into the grid"]),
        ("bodies.ball.distance=hypot(x - 0.48, y - 0.48, z) - 0.001", &["`ball` covers no cell"]),
        ("bodies.ball.distance=-1 - x", &["cover every cell", "negative inside"]),
        ("bodies.ball.distance=x - t", &["`t`"]),
        ("bodies.ball.distance=sqrt(x - 0.5) - 0.2", &["finite"]),
        ("bodies.ball.scale=2", &["`scale` cannot be used together with `distance`"]),
        ("bodies.ball={ u = 1 }", &["needs a `distance` or an `stl`"]),
        ("monitor.lift=force_z(bal)", &["ball"]),
    ];
    refusals.into_iter().for_each(|(setting, parts)| assert_refuses(TANK, &[setting], parts));
}
