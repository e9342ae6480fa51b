//! `[statistics]`.

use std::f64::consts::PI;

use crate::support::{PLATE, assert_below, assert_refuses, largest, run};

#[test]
fn means_are_weighted_by_time_and_by_width() {
    let settings = [
        "grid.x.stretch=1.3",
        "time={ end = 1, dt = '0.01 + 0.05 * t' }",
        "statistics={ start = 0.3, over = ['x'], means = { ramp = 't * y', half = 'x > 1' } }",
        "grid.cells=[16,9]",
    ];
    let statistics = run(PLATE, &settings).statistics();
    assert_eq!(statistics.values("ramp").shape(), [9]);
    assert_below(largest(statistics.values("ramp") - 0.65 * statistics.values("y")), 1e-3);
    assert_below(largest(statistics.values("half") - 0.5), 1e-14);
    assert_below(statistics.number("duration") - 0.7, 1e-14);
}

#[test]
fn a_mean_may_be_over_no_axis_or_over_all() {
    let means = |over: &str| {
        run(PLATE, &[&format!("statistics={{ over = {over}, means = {{ m = 'x * y * t' }} }}")]).statistics()
    };
    assert_below(means("[]").error("m", |x, y| x * y / 2.0), 1e-14);
    assert_below(means("['y', 'x']").values("m").sum() - 0.25, 1e-14);
}

#[test]
fn the_square_of_a_velocity_loses_no_variance() {
    let case = r#"
        grid = { cells = [6, 6], x = [0, "2 * pi"], y = [0, "2 * pi"], periodic = ["x", "y"] }
        incompressible = { kinematic_viscosity = 0 }
        initial = { u = "sin(x) * cos(y)", v = "-cos(x) * sin(y)" }
        statistics = { over = "x", means = { uu = "u * u" } }
        time = { steps = 3 }
    "#;
    let variance = run(case, &[]).statistics().values("uu");
    assert_below(variance[0] - 0.5 * (PI / 6.0).cos().powi(2), 1e-12);
}

#[test]
fn statistics_that_could_not_be_gathered_are_refused() {
    assert_refuses(PLATE, &["statistics={ start = 2, means = { m = 'T' } }"], &["before the end"]);
    assert_refuses(PLATE, &["statistics={ over = ['z'], means = { m = 'T' } }"], &["`x`", "`y`"]);
    assert_refuses(PLATE, &["statistics={ over = ['x'] }"], &["means"]);
    assert_refuses(PLATE, &["statistics={ means = { y = 'T' } }"], &["cannot name an output field"]);
}
