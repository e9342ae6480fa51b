//! Each bundled case against something independent, in both precisions and on grids other than its own.

use std::f64::consts::PI;

use crate::support::{Results, assert_below, drift, largest, run_bundled};

fn in_both_precisions(name: &str, settings: &[&str], check: impl Fn(&Results)) {
    for precision in ["numerics.precision=f64", "numerics.precision=f32"] {
        check(&run_bundled(name, &[settings, &[precision]].concat()));
    }
}

#[test]
fn the_hot_spot_spreads_as_a_gaussian() {
    in_both_precisions("heat-2d", &["grid.cells=[101,57]", "time.end=0.5"], |results| {
        // Its image in the insulated floor is the only other term that counts, away from the heated side.
        let spread = 0.02 + 4.0 * 0.01 * 0.5;
        let spot = |x: f64, y: f64| 2.0 * 0.02 / spread * (-((x - 1.2).powi(2) + (y - 0.4).powi(2)) / spread).exp();
        let last = results.last_snapshot();
        let (x, y, values) = (last.values("x"), last.values("y"), last.values("T"));
        let far =
            values.indexed_iter().map(|(index, value)| (x[index[1]], y[index[0]], value)).filter(|cell| cell.0 > 0.6);
        assert_below(largest(far.map(|(x, y, value)| value - spot(x, y) - spot(x, -y))), 3e-4);

        let (time, heat, inflow) = (results.column("time"), results.column("heat"), results.column("inflow"));
        let entered: f64 = (1..time.len()).map(|n| (time[n] - time[n - 1]) * (inflow[n] + inflow[n - 1]) / 2.0).sum();
        assert_below((results.last("heat") - heat[0]) / entered - 1.0, 0.01);
    });
}

#[test]
fn the_sine_mode_decays_at_its_exact_rate() {
    in_both_precisions("heat-3d", &["grid.cells=[23,17,13]"], |results| {
        let decay = (-0.01 * PI * PI * (1.0 / 4.0 + 1.0 / 2.25 + 1.0) * 4.0).exp();
        assert_below(results.last("heat") / results.column("heat")[0] - decay, 1e-4);
        assert_below(results.last("error"), 1e-4);
    });
}

#[test]
fn the_disc_turns_anticlockwise_and_comes_back() {
    let settings = ["grid.cells=[81,75]", "monitor.centre=integral(x * f) / area", "output.monitor_every=0.25"];
    in_both_precisions("rotating-shape", &settings, |results| {
        for (centre, expected) in results.column("centre").iter().zip([0.5, 0.25, 0.5, 0.75, 0.5]) {
            assert_below(centre - expected, 0.02);
        }
        assert_below(results.last("misplaced"), 0.4);
        assert_below(results.last("area") / results.column("area")[0] - 1.0, 0.02);
    });
}

#[test]
fn the_shock_moves_at_the_mean_of_its_two_speeds() {
    in_both_precisions("burgers", &[], |results| {
        let last = results.last_snapshot();
        let (x, u) = (last.values("x"), last.values("u"));
        let away = x.iter().zip(&u).filter(|(x, _)| (*x - 0.85).abs() > 0.01);
        assert_below(largest(away.map(|(&x, u)| u - if x < 0.85 { 1.0 } else { 0.2 })), 2e-3);
        assert_below(results.last("shock") - 0.85, 1e-4);
    });
}

#[test]
fn the_wave_keeps_its_energy_and_takes_time_to_arrive() {
    in_both_precisions("wave", &["grid.cells=[151,101]"], |results| {
        let (energy, sound) = (results.column("energy"), results.column("microphone"));
        assert_below(drift(&energy) / energy[0], 0.02);
        // A Gaussian of any width starts with the energy π / 2.
        assert_below(energy[0] - PI / 2.0, 0.03);
        // The microphone is 1.7 from the pulse, and nothing moves faster than 1.
        let (before, after) = sound.split_at(results.column("time").partition_point(|&time| time < 1.5));
        assert!(largest(before.to_vec()) < 1e-3 && largest(after.to_vec()) > 0.03);
    });
}

#[test]
fn the_reaction_keeps_its_balance_and_spreads() {
    // Adding the two equations leaves neither diffusion nor reaction in the mean.
    let balance = "monitor.balance=mean(ddt(u) + ddt(v)) - mean(feed * (1 - u) - (feed + kill) * v)";
    in_both_precisions("gray-scott", &["grid.cells=[161,151]", "time.end=2000", balance], |results| {
        assert_below(largest(results.column("balance")), 1e-8);
        assert!(results.last("product") > 2.0 * results.column("product")[0]);
        let last = results.last_snapshot();
        assert!(["u", "v"].iter().all(|name| last.values(name).iter().all(|value| (-1e-6..1.000001).contains(value))));
    });
}

#[test]
fn the_mixture_keeps_its_mass_and_loses_free_energy() {
    in_both_precisions("cahn-hilliard", &["grid.cells=[161,81]", "time.end=100"], |results| {
        assert_below(drift(&results.column("mass")), 0.01);
        let energy = results.column("free_energy");
        assert!(energy.windows(2).all(|pair| pair[1] < pair[0]));
        assert_below(results.last("free_energy") / energy[0], 0.5);
    });
}

#[test]
fn every_case_is_stable_on_coarse_and_lopsided_grids() {
    // On such grids a body may cover no cell.
    for (name, text) in rollwave::Case::bundled().filter(|(_, text)| !text.contains("[bodies")) {
        let case = rollwave::Case::parse(name, text, &[]).unwrap();
        if case.particles().is_some() {
            continue;
        }
        for cells in [[7, 5, 5], [301, 5, 7], [5, 301, 5]] {
            let cells = format!("grid.cells={:?}", &cells[..case.grid().dimensions()]);
            // In a gas, that is the density, which no shock here takes beyond 30. Heat drives air at less than √Ra.
            let most = [("[compressible]", 30.0), ("Ra * Pr * (T", 300.0), ("[incompressible]", 3.0)];
            let most = most.iter().find(|(sign, _)| text.contains(sign)).map_or(2.1, |&(_, most)| most);
            let field = case.fields().next().unwrap();
            let settings = [
                &cells,
                "time.steps=400",
                "output={ fields = [] }",
                &format!("monitor={{ top = 'maximum(abs({field}))' }}"),
            ];
            in_both_precisions(name, &settings, |results| assert_below(largest(results.column("top")), most));
        }
    }
}
