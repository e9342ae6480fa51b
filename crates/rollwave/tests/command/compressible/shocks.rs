//! Riemann problems, and the bundled cases with shocks.

use super::SHOCK_SCHEMES;
use super::exact::{Star, State, star};
use crate::support::{Results, assert_below, drift, largest, run, run_bundled};

/// Two states, and the time to reach.
type Problem = (State, State, f64);

const TORO: [Problem; 3] = [
    ([1.0, 0.0, 1.0], [0.125, 0.0, 0.1], 0.25),
    ([1.0, -2.0, 0.4], [1.0, 2.0, 0.4], 0.15),
    ([1.0, 0.0, 1000.0], [1.0, 0.0, 0.01], 0.012),
];

/// The density, velocity and pressure along a tube of so many `cells` that lies along axis 0, 1 or 2.
fn tube((left, right, end): Problem, cells: usize, axis: usize, settings: &[&str]) -> [Vec<f64>; 3] {
    let (along, names) = (["x", "y", "z"][axis], ["rho", ["u", "v", "w"][axis], "p"]);
    let (counts, across) = ([&[3, 2][..axis], &[cells]].concat(), &["x", "y"][..axis]);
    let ranges: String = across.iter().chain([&along]).map(|name| format!("{name} = [0, 1]\n")).collect();
    let initial = [0, 1, 2].map(|n| format!("{} = 'if({along} < 0.5, {:e}, {:e})'\n", names[n], left[n], right[n]));
    let case = format!(
        "[compressible]\n[grid]\ncells = {counts:?}\nperiodic = {across:?}\n{ranges}[initial]\n{}\
         [boundary]\nothers = 'extrapolate'\n[time]\nend = {end:e}\n",
        initial.concat()
    );
    let results = run(&case, settings);
    let last = results.last_snapshot();
    names.map(|name| last.values(name).into_iter().step_by(counts[..axis].iter().product()).collect())
}

/// The largest relative errors in pressure and velocity over the middle half of the star region.
fn star_error(problem @ (left, right, end): Problem, axis: usize, settings: &[&str]) -> f64 {
    let ([_, u, p], Star { pressure, velocity, ends }) = (tube(problem, 400, axis, settings), star(left, right));
    let cell = |share: f64| (400.0 * (0.5 + end * (ends[0] + share * (ends[1] - ends[0])))) as usize;
    largest((cell(0.25)..=cell(0.75)).flat_map(|cell| [p[cell] / pressure - 1.0, u[cell] / velocity - 1.0]))
}

#[test]
fn toros_shocks_are_right_along_each_axis() {
    for (problem, axis) in itertools::iproduct!([TORO[0], TORO[2]], 0..3) {
        assert_below(star_error(problem, axis, &[]), 0.01);
    }
}

#[test]
fn the_axes_are_alike() {
    for problem in TORO {
        let [along_x, along_y, along_z] = [0, 1, 2].map(|axis| tube(problem, 101, axis, &["time.dt=5e-5"]));
        for (x, other) in along_x.iter().zip(&along_y).chain(along_x.iter().zip(&along_z)) {
            assert_below(largest(x.iter().zip(other).map(|(x, other)| x - other)) / largest(x.clone()), 1e-5);
        }
    }
}

#[test]
fn near_a_vacuum_the_flow_is_positive_and_symmetric_and_converges() {
    let errors = [100, 400, 1600].map(|cells| {
        let [rho, u, p] = tube(TORO[1], cells, 0, &[]);
        assert!(rho.iter().chain(&p).all(|&value| value > 0.0));
        assert_below(largest((0..cells).flat_map(|i| [p[i] - p[cells - 1 - i], u[i] + u[cells - 1 - i]])), 1e-10);
        let middle = &p[cells * 19 / 40..cells * 21 / 40];
        largest(middle.iter().map(|p| p - star(TORO[1].0, TORO[1].1).pressure))
    });
    assert!(errors[1] < errors[0] / 1.5 && errors[2] < errors[1] / 1.5, "{errors:?}");
}

#[test]
fn other_riemann_problems_are_right() {
    let problems = [
        ([0.445, 0.698, 3.528], [0.5, 0.0, 0.571], 0.14),
        ([1.0, 0.75, 1.0], [0.125, 0.0, 0.1], 0.2),
        ([1.0, 0.0, 0.01], [1.0, 0.0, 100.0], 0.035),
        ([5.99924, 19.5975, 460.894], [5.99242, -6.19633, 46.095], 0.035),
        ([1.0, 30.0, 1.0], [2.0, -10.0, 1.0], 0.04),
        ([1000.0, 0.0, 1000.0], [1.0, 0.0, 1.0], 0.12),
    ];
    let errors = problems.map(|problem| star_error(problem, 0, &[]));
    // The last two ring behind a slow shock of Mach 24, and at the tail of a deep rarefaction.
    assert!(errors.iter().zip([0.01, 0.01, 0.01, 0.01, 0.03, 0.03]).all(|(&error, most)| error < most), "{errors:?}");
}

#[test]
fn every_scheme_captures_a_shock() {
    let errors = SHOCK_SCHEMES.map(|scheme| [TORO[0], TORO[2]].map(|problem| star_error(problem, 0, &[scheme])));
    assert!(errors.as_flattened().iter().all(|&error| error < 0.02), "{errors:?}");
}

#[test]
fn every_scheme_stays_positive_in_the_worst_cases() {
    let leblanc = ([1.0, 0.0, 2.0 / 30.0], [1e-3, 0.0, 2e-10 / 3.0], 0.5);
    let (vacuum, blast) = (([1.0, -20.0, 0.4], [1.0, 20.0, 0.4], 0.02), ([1.0, 0.0, 1e12], [1.0, 0.0, 1e-6], 3e-7));
    for (scheme, problem) in itertools::iproduct!(SHOCK_SCHEMES, [leblanc, vacuum, blast]) {
        let [rho, _, p] = tube(problem, 201, 0, &[scheme]);
        assert!(rho.iter().chain(&p).all(|&value| value > 0.0), "{scheme}, {problem:?}");
    }
}

#[test]
fn every_scheme_carries_a_jump_in_a_scalar_with_little_overshoot() {
    let case = r#"
        grid = { cells = [101], x = [0, 1], periodic = ["x"] }
        compressible = { scalars = { dye = {} } }
        initial = { rho = 1, u = 1, p = 1, dye = "0.3 < x < 0.6" }
        time = { end = 1 }
        monitor = { swing = "maximum(abs(dye - 0.5))" }
    "#;
    let swings = SHOCK_SCHEMES.map(|scheme| largest(run(case, &[scheme]).column("swing")));
    assert!(swings.iter().all(|&swing| swing < 0.51), "{swings:?}");
}

#[test]
fn the_units_make_no_difference_in_f32() {
    let (left, right, end) = TORO[0];
    let [.., expected] = tube(TORO[0], 201, 0, &[]);
    for (density, pressure) in [(1.2_f64, 1e5_f64), (1e-6, 1e-2), (1e3, 1e10), (1e-9, 1e-9)] {
        let scaled = |[rho, u, p]: State| [rho * density, u, p * pressure];
        let problem = (scaled(left), scaled(right), end * (density / pressure).sqrt());
        let [.., p] = tube(problem, 201, 0, &["numerics.precision=f32"]);
        assert_below(largest(p.iter().zip(&expected).map(|(p, expected)| p / pressure - expected)), 1e-4);
    }
}

#[test]
fn the_blast_wave_grows_as_sedov_found() {
    let results = run_bundled("sedov", &["grid.cells=[25,25,25]"]);
    assert_below(results.last("radius") - 1.0, 0.06);
    assert_below(drift(&results.column("energy")), 1e-12);
}

#[test]
fn the_shock_on_the_wedge_keeps_its_place() {
    let results =
        run_bundled("double-mach", &["grid.cells=[161,41]", "monitor.front=maximum(if(rho > 4.7 and y > 0.7, x, 0))"]);
    assert!(results.column("least_pressure").iter().all(|&least| least > 0.5));
    assert_below(results.last("front") - (1.0 / 6.0 + 5.0 / 3.0_f64.sqrt()), 0.03);
    assert!((14.0..24.0).contains(&results.last("densest")));
}

#[test]
fn the_shock_crosses_the_density_wave_at_its_own_speed() {
    let results = run_bundled("shu-osher", &["monitor.front=maximum(if(p > 5, x, -5))"]);
    assert_below(results.last("front") - (-4.0 + 1.8 * 3.0 * 1.4_f64.sqrt()), 0.05);
    assert!((4.4..4.8).contains(&results.last("densest")));
}

/// The largest difference between the density and its mirror image.
fn asymmetry(results: &Results, mirror: impl Fn(&mut ndarray::ArrayD<f64>)) -> f64 {
    let mut image = results.last_snapshot().values("rho");
    mirror(&mut image);
    largest(image - results.last_snapshot().values("rho"))
}

#[test]
fn symmetric_flows_stay_symmetric() {
    let results = run_bundled("riemann-2d", &["grid.cells=[61,61]"]);
    assert_below(asymmetry(&results, |rho| rho.swap_axes(0, 1)), 1e-7);
    let results = run_bundled("rayleigh-taylor", &["grid.cells=[21,63]"]);
    assert_below(asymmetry(&results, |rho| rho.invert_axis(ndarray::Axis(1))), 1e-7);
    assert!(results.last("spike") < -0.15 && results.last("bubble") > 0.1);
}
