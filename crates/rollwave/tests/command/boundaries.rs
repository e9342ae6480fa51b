//! Each kind of entry in `[boundary]` leads to the exact steady solution, which the differences can represent.

use crate::support::run;

const STEADY: &str = r#"
[grid]
cells = [9, 7]
x = [0, 2]
y = [0, 1]

[equations]
T = "lap(T)"

[time]
end = 30
dt = "0.1 * dy_min^2"
stop_when = "maximum(abs(ddt(T))) < 1e-11"
"#;

#[track_caller]
fn assert_settles(boundary: &str, settings: &[&str], exact: impl Fn(f64, f64) -> f64) {
    let results = run(&format!("{STEADY}[boundary]\n{boundary}"), settings);
    assert_eq!(results.summary()["status"], "converged");
    let error = results.last_snapshot().error("T", exact);
    assert!(error < 1e-9, "{error}");
}

#[test]
fn values_gradients_and_robin_with_the_normal_pointing_out() {
    let boundary = r#"
        x_min = { T = { normal_gradient = "-(1 + 3 * y)" } }
        x_max = { T = { robin = [2, 0.5, "2 * (6 - y^2 + 6 * y) + 0.5 * (5 + 3 * y)"] } }
        y_min = { T = "x + x^2" }
        y_max = { T = { value = "4 * x + x^2 - 1" } }
    "#;
    for order in ["numerics.order=2", "numerics.order=4"] {
        assert_settles(boundary, &[order], |x, y| x + x * x - y * y + 3.0 * x * y);
    }
}

#[test]
fn even_and_odd() {
    let boundary = "x_min.T = 'odd'\ny_min.T = 'even'\nothers.T = 'x * (1 + y^2)'";
    assert_settles(boundary, &["equations.T=lap(T) - 2 * x"], |x, y| x * (1.0 + y * y));
}

#[test]
fn extrapolate_lets_a_flow_out() {
    let settings = ["equations.T=d2dy(T) - ddx(T) + 2 * x", "time.dt=0.005"];
    let boundary = "x_max.T = 'extrapolate'\nothers.T = 'x^2 + y'";
    assert_settles(boundary, &settings, |x, y| x * x + y);
}

#[test]
fn the_first_patch_that_matches_wins_and_others_takes_the_rest() {
    // Each condition is right only on the part where it should be chosen.
    let boundary = r#"
        y_min = [
            { where = "t < 0.5", T = 99 },
            { where = "x < 0.7", T = "min(x, 0.7)" },
            { where = "x < 1.4", T = { normal_gradient = "if(0.7 < x < 1.4, -2, 99)" } },
        ]
        others = { T = "if(y < 1e-9 and 0 < x < 1.4, 99, x + 2 * y)" }
    "#;
    assert_settles(boundary, &[], |x, y| x + 2.0 * y);
}

#[test]
fn data_may_read_the_fields_and_be_held() {
    let boundary = r#"
        x_min = { T = 1 }
        x_max = { T = { normal_gradient = "3 - mean(T)" } }
        others = { T = "even" }
    "#;
    assert_settles(boundary, &[], |x, _| 1.0 + x);
    assert_settles(boundary, &["numerics.boundary_data_every=7"], |x, _| 1.0 + x);
}

#[test]
fn held_data_changes_only_every_so_many_steps() {
    let case = format!("{STEADY}[boundary]\nothers.T = 't'\n[monitor]\nwall = 'mean(T, x_min)'");
    let results = run(&case, &["time={ steps = 7, dt = 0.001 }", "numerics.boundary_data_every=3"]);
    let steps: Vec<f64> = results.column("wall").iter().map(|wall| (wall / 0.001).round()).collect();
    assert_eq!(steps, [0.0, 0.0, 0.0, 3.0, 3.0, 3.0, 6.0, 6.0]);
}

#[test]
fn a_derived_name_gives_a_fourth_order_equation_its_second_condition() {
    let boundary = "others = { T = 'x^2 + x * y + 2 * y^2', curvature = 6 }";
    // Rounding keeps a fourth difference from ever being as small as a second one.
    let time = "time={ end = 1, dt = '0.01 * dy_min^4', stop_when = 'maximum(abs(ddt(T))) < 1e-8' }";
    let settings = ["derived.curvature=lap(T)", "equations.T=-lap(curvature)", time];
    assert_settles(boundary, &settings, |x, y| x * x + x * y + 2.0 * y * y);
}
