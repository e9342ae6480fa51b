//! `[poisson]`.

use crate::support::{assert_below, assert_refuses, largest, run};

const ALONE: &str = r#"
    grid = { cells = [19, 23], x = [0, 1], y = { range = [0, 2], stretch = 1 } }
    poisson = { phi = "-3 * exact" }
    derived = { exact = "sin(2 * x) * exp(y)" }
    monitor = { error = "maximum(abs(phi - exact))" }

    [boundary]
    x_max = { phi = { normal_gradient = "2 * cos(2) * exp(y)" } }
    y_max = { phi = { robin = [1, 1, "2 * exact"] } }
    others = { phi = "exact" }
"#;

#[test]
fn alone_it_is_solved_once_to_second_order() {
    let [coarse, fine] = ["grid.cells=[19,23]", "grid.cells=[38,46]"].map(|cells| run(ALONE, &[cells]));
    assert_below((coarse.last("error") / fine.last("error")).log2() - 2.0, 0.15);
    assert_below(fine.last_snapshot().error("phi", |x, y| (2.0 * x).sin() * y.exp()), 3e-3);
}

#[test]
fn beside_equations_it_is_solved_at_every_stage() {
    let case = r#"
        grid = { cells = [32], x = [0, "2 * pi"], periodic = ["x"] }
        equations = { q = "phi" }
        poisson = { phi = "q" }
        initial = { q = "sin(x)" }
        time = { end = 1, dt = 0.05 }
        monitor = { error = "maximum(abs(q - sin(x) * exp(-t * (dx / 2 / sin(dx / 2))^2)))" }
    "#;
    assert_below(largest(run(case, &[]).column("error")), 5e-6);
}

#[test]
fn a_problem_that_does_not_separate_is_refused() {
    assert_refuses(ALONE, &["grid.x.stretch=1"], &["stretched"]);
    assert_refuses(
        ALONE,
        &["boundary.x_min=[{ where = 'y < 1', phi = 0 }, { phi = { normal_gradient = 0 } }]"],
        &["one kind of condition"],
    );
    assert_refuses(ALONE, &["poisson.phi=phi"], &["needed to compute itself"]);
    assert_refuses(ALONE, &["poisson.phi=log(x - 0.5)"], &["must be finite"]);
    assert_refuses(ALONE, &["initial.phi=1"], &["unknown field"]);
}
