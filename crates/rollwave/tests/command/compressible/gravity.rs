//! A gas under its own weight.

use crate::support::{assert_below, drift, largest, run};

/// Ten kilometres of air at rest, which cools with height.
const ATMOSPHERE: &str = r#"
grid = { cells = [51], x = [0, 1e4] }
compressible = { gas_constant = 287, acceleration = { x = -9.81 } }
derived = { T_first = "300 - 0.006 * x" }
initial = { T = "T_first", p = "1e5 * (T / 300)^(9.81 / (287 * 0.006))" }
boundary = { others = "wall" }
time = { end = 1500 }

[monitor]
mass = "integral(rho)"
energy = "integral(p / (gamma - 1) + rho * (u^2 / 2 + 9.81 * x))"
speed = "maximum(abs(u))"
warming = "maximum(abs(T - T_first))"
"#;

#[test]
fn a_closed_atmosphere_stays_at_rest_and_keeps_its_mass_and_energy() {
    for (scheme, leak) in [("weno5z", 1e-12), ("muscl", 1e-12), ("central", 1e-6), ("hybrid", 1e-6)] {
        let results = run(ATMOSPHERE, &[&format!("numerics={{ convection = '{scheme}', order = 4 }}")]);
        assert_below(drift(&results.column("mass")) / results.last("mass"), 1e-12);
        assert_below(drift(&results.column("energy")) / results.last("energy"), leak);
        assert_below(largest(results.column("speed")), 0.1);
        assert_below(results.last("warming"), 0.01);
    }
}

#[test]
fn an_open_top_holds_it_too() {
    let results = run(ATMOSPHERE, &["boundary.x_max=outflow"]);
    assert_below(drift(&results.column("mass")) / results.last("mass"), 3e-3);
    assert_below(results.last("speed"), 0.01);
}

#[test]
fn a_cold_gas_falls_on_the_floor_and_stays_positive() {
    let cold = "initial={ rho = 'if(x > 7e3, 1, 1e-4)', p = 10 }";
    let results = run(ATMOSPHERE, &[cold, "time.end=300", "monitor.least=minimum(min(rho, p))"]);
    assert!(results.column("least").iter().all(|&least| least > 0.0));
    assert_below(drift(&results.column("mass")) / results.last("mass"), 1e-12);
}
