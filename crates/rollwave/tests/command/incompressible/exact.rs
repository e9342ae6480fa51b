//! Flows with exact solutions.

use crate::support::{Results, assert_below, largest, run};

/// The order at which each of `columns` falls, from a grid of so many `cells` to one of twice as many.
fn orders<const N: usize>(cells: usize, columns: [&str; N], solve: impl Fn(usize) -> Results) -> [f64; N] {
    let [coarse, fine] = [cells, 2 * cells].map(solve);
    columns.map(|column| (coarse.last(column) / fine.last(column)).log2())
}

#[test]
fn the_taylor_green_vortex_converges_at_second_order() {
    let case = r#"
        grid = { cells = [1, 1], x = [0, "2 * pi"], y = [0, "2 * pi"], periodic = ["x", "y"] }
        incompressible = { kinematic_viscosity = 0.05 }
        initial = { u = "0.5 + sin(x) * cos(y)", v = "-cos(x) * sin(y)" }
        derived = { decay = "exp(-0.1 * t)", along = "x - 0.5 * t" }
        time = { end = 1 }

        [monitor]
        velocity = "maximum(abs(u - 0.5 - decay * sin(along) * cos(y)))"
        pressure = "maximum(abs(p - decay^2 * (cos(2 * along) + cos(2 * y)) / 4))"
    "#;
    let between_walls = ["grid.periodic=[x]", "boundary.others=slip", "grid.y={ range = [0, 'pi'], stretch = 0.8 }"];
    for settings in [&[][..], &between_walls] {
        let solve = |n| run(case, &[settings, &[&format!("grid.cells=[{n},{}]", n * 5 / 4)]].concat());
        orders(32, ["velocity", "pressure"], solve).into_iter().for_each(|order| assert_below(order - 2.0, 0.15));
    }
}

#[test]
fn poiseuille_flow_converges_at_second_order() {
    let case = r#"
        grid = { cells = [1, 1], x = [0, 2], y = { range = [0, 1], stretch = 0.7 } }
        incompressible = { kinematic_viscosity = 0.1 }
        boundary = { x_min = { type = "inflow", u = "4 * y * (1 - y)" }, x_max = "outflow", others = "wall" }
        time = { end = 15 }

        [monitor]
        velocity = "maximum(abs(u - 4 * y * (1 - y)))"
        pressure = "sqrt(mean((p - 0.8 * (2 - x))^2))"
        friction = "force_x(y_min)"
    "#;
    let solve = |n| run(case, &[&format!("grid.cells=[{},{n}]", n * 3 / 2)]);
    assert!(orders(12, ["velocity", "pressure"], solve).iter().all(|&order| order > 1.8));
    assert_below(solve(24).last("friction") - 0.8, 0.005);
}

#[test]
fn a_held_bulk_velocity_finds_the_force_that_it_needs() {
    let case = r#"
        grid = { cells = [3, 31, 2], x = [0, 1], y = { range = [-1, 1], stretch = 1 }, z = [0, 1], periodic = ["x", "z"] }
        incompressible = { kinematic_viscosity = 0.2, bulk_velocity = { z = 2 } }
        boundary = { others = "wall" }
        time = { end = 6 }
        monitor = { bulk = "mean(w)", force = "bulk_force_z" }
    "#;
    let results = run(case, &[]);
    assert_below(largest(results.column("bulk").iter().map(|bulk| bulk - 2.0)), 1e-13);
    assert_below(results.last("force") / (3.0 * 0.2 * 2.0) - 1.0, 3e-3);
}

#[test]
fn a_wall_that_shakes_makes_stokess_layer() {
    let case = r#"
        grid = { cells = [2, 60], x = [0, 1], y = { range = [0, 10], stretch = 1.5, cluster = "min" }, periodic = ["x"] }
        incompressible = { kinematic_viscosity = 0.5 }
        derived = { exact = "exp(-y) * sin(t - y)" }
        initial = { u = "exact" }
        boundary = { y_min = { type = "wall", u = "sin(t)" }, y_max = "slip" }
        time = { end = 4 }
        monitor = { error = "maximum(abs(u - exact))" }
    "#;
    assert_below(largest(run(case, &[]).column("error")), 1e-3);
}

#[test]
fn a_pump_that_speeds_up_needs_a_pressure_to_match() {
    let case = r#"
        grid = { cells = [15, 4], x = [0, 3], y = [0, 1] }
        incompressible = { kinematic_viscosity = 0.01 }
        boundary = { x_min = { type = "inflow", u = "sin(t)" }, x_max = "outflow", others = "slip" }
        time = { end = 2, dt = 0.02 }
        monitor = { error = "maximum(abs(p - cos(t) * (3 - x)))" }
    "#;
    // The first pressure comes from a single stage, and is rougher.
    assert_below(largest(run(case, &[]).column("error").split_off(1)), 1e-3);
}

#[test]
fn a_vortex_leaves_through_the_outflow() {
    let case = r#"
        grid = { cells = [90, 61], x = [-3, 3], y = [-2, 2] }
        incompressible = { kinematic_viscosity = 1e-3 }
        derived = { swirl = "2 * exp(-4 * (x^2 + y^2))" }
        initial = { u = "1 - y * swirl", v = "x * swirl" }
        boundary = { x_min = { type = "inflow", u = 1 }, x_max = "outflow", others = "slip" }
        time = { end = 6 }
        monitor = { energy = "mean((u - 1)^2 + v^2)" }
    "#;
    let results = run(case, &[]);
    assert_below(results.last("energy") / results.column("energy")[0], 1e-3);
}

/// Between rigid walls, a wave of number 3.117 starts to grow at Ra = 1707.76 (Chandrasekhar 1961).
#[test]
fn convection_sets_in_at_the_critical_rayleigh_number() {
    let case = r#"
        constants = { Ra = 1 }
        grid = { cells = [30, 25], x = [0, "2 * pi / 3.117"], y = [0, 1], periodic = ["x"] }
        incompressible = { kinematic_viscosity = 1, acceleration = { y = "Ra * T" }, scalars = { T = { diffusivity = 1 } } }
        initial = { T = "1 - y + 1e-5 * sin(3.117 * x) * sin(pi * y)" }
        boundary = { y_min = { type = "wall", T = 1 }, y_max = { type = "wall", T = 0 } }
        time = { end = 0.8 }
        monitor = { growth = "mean(v * ddt(v))" }
    "#;
    let [below, above] = [1690, 1725].map(|rayleigh| run(case, &[&format!("constants.Ra={rayleigh}")]).last("growth"));
    assert!(below < 0.0 && above > 0.0, "{below}, {above}");
}

#[test]
fn a_fluid_at_rest_does_not_step_over_what_sets_it_going() {
    let room = r#"
        grid = { cells = [23, 21], x = [0, 3], y = [0, 3] }
        incompressible = { kinematic_viscosity = 1.5e-5, acceleration = { y = "T / 30" }, scalars = { T = { diffusivity = 1e-4 } } }
        boundary = { x_min = { type = "wall", T = 20 }, others = "wall" }
        time = { end = 25 }
        monitor = { speed = "maximum(v)" }
    "#;
    let others: [&[&str]; 4] = [
        &[],
        &["boundary.x_min=wall", "incompressible.scalars.T.source=exp(-9 * (x - 1)^2 - 9 * (y - 1)^2) / 10"],
        &["boundary.x_min={ type = 'wall', T = '100 * (9 < t < 11)' }"],
        &[
            "boundary={ x_min = { type = 'inflow', u = '(9 < t < 11) * y / 30', T = 5 }, x_max = 'outflow', others = 'wall' }",
        ],
    ];
    for settings in others {
        let [own, short] =
            ["time.end=25", "time.dt=0.02"].map(|step| run(room, &[settings, &[step]].concat()).last("speed"));
        assert_below(own / short - 1.0, 0.04);
    }
}

/// Creeping flow takes each way in inverse proportion to its length.
#[test]
fn two_outflows_share_the_flow_by_their_resistance() {
    let case = r#"
        grid = { cells = [60, 8], x = [0, 15], y = [0, 1] }
        incompressible = { kinematic_viscosity = 1 }
        time = { end = 5 }
        monitor = { short = "integral(-u, x_min)" }

        [boundary]
        y_max = [{ where = "4.5 < x < 5.5", type = "inflow", v = -1 }, { type = "wall" }]
        y_min = "wall"
        others = "outflow"
    "#;
    assert_below(run(case, &[]).last("short") - 2.0 / 3.0, 0.015);
}
