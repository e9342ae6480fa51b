//! The functions that need a grid, on polynomials that their differences get exactly.

use crate::support::{PLATE, largest, run};

/// Each formula's value, as a monitor, for f = x^2 + 3 x y + y z^2 at the start.
fn assert_values(settings: &[&str], table: &[(&str, f64)]) {
    let monitors: String = table.iter().zip(0..).map(|((formula, _), n)| format!("m{n} = '{formula}'\n")).collect();
    let case = format!(
        "grid = {{ cells = [9, 7, 5], x = [0, 2], y = [0, 1], z = [1, 4] }}
        derived.exact = 'x^2 + 3 * x * y + y * z^2'
        equations.f = '2 * x'
        initial.f = 'exact'
        boundary.others.f = 'exact'
        time = {{ steps = 0, dt = 0.25 }}
        [monitor]
        {monitors}"
    );
    let results = run(&case, settings);
    for ((formula, expected), n) in table.iter().zip(0..) {
        let value = results.last(&format!("m{n}"));
        assert!((value - expected).abs() < 1e-9, "{formula} is {value}, not {expected}, with {settings:?}");
    }
}

#[test]
fn derivatives() {
    let table = [
        ("maximum(abs(ddx(f) - 2 * x - 3 * y))", 0.0),
        ("maximum(abs(ddy(f) - 3 * x - z^2))", 0.0),
        ("maximum(abs(ddz(f) - 2 * y * z))", 0.0),
        ("mean(d2dx(f))", 2.0),
        ("mean(d2dy(f + 2 * y^2))", 4.0),
        ("mean(d2dz(f))", 1.0),
        ("mean(ddx(ddy(f)))", 3.0),
        ("mean(lap(f))", 3.0),
        ("maximum(abs(diffuse(f, x) - (4 * x + 3 * y + 2 * x * y)))", 0.0),
        ("mean(shift(x + 10 * y + 100 * z, 1, -1, 2) - (x + 10 * y + 100 * z))", 2.0 / 9.0 - 10.0 / 7.0 + 120.0),
        ("mean(ddt(f))", 2.0),
        ("dt", 0.25),
    ];
    assert_values(&["numerics.order=2"], &table);
    assert_values(&["numerics.order=4"], &table);
}

#[test]
fn transport_in_every_scheme() {
    let table =
        [("mean(advect(x + 2 * y + 4 * z, 1, -10, 100))", 381.0), ("mean(div_flux(1, x, -3 * y, 7 * z, 1))", 5.0)];
    for scheme in ["weno5z", "weno5", "upwind", "central"] {
        assert_values(&[&format!("numerics.convection={scheme}")], &table);
    }
    // The difference from upstream falls short of the derivative by the cell's width.
    assert_values(&["numerics.convection=upwind"], &[("mean(advect(x^2, 1, 0, 0))", 2.0 - 2.0 / 9.0)]);
    assert_values(&[], &[("mean(advect(x^2, 1, 0, 0))", 2.0)]);
}

#[test]
fn reductions_and_probes() {
    let table = [
        ("mean(z)", 2.5),
        ("integral(x * y)", 3.0),
        ("minimum(x)", 1.0 / 9.0),
        ("maximum(z)", 3.7),
        ("mean(x + z, x_max)", 4.5),
        ("integral(x, y_min)", 6.0),
        ("maximum(y + z, z_min)", 1.0 + 13.0 / 14.0),
        ("mean(-ddx(f), x_min)", -1.5),
        ("at(f, 0.3, 0.6, 2)", 3.03),
        ("at(f, 2, 0, 4)", 4.0),
    ];
    assert_values(&["numerics.order=4"], &table);
    assert_values(
        &["grid.x.map=s^2"],
        &[("integral(x < 0.4)", 3.0 * 2.0 * 16.0 / 81.0), ("minimum(dx) / dx_min", 1.0)],
    );
}

#[test]
fn diffuse_lets_nothing_through_an_even_side() {
    let settings =
        ["equations.T=diffuse(T, kappa * (0.1 + x * y / 2))", "boundary={ others.T = 'even' }", "numerics.order=4"];
    let heat = run(PLATE, &settings).column("heat");
    assert!(largest(heat.iter().map(|now| now - heat[0])) < 1e-14);
}

#[test]
fn noise_is_uniform_independent_and_set_by_the_seed() {
    let noise = |seed: &str| {
        let monitors =
            "monitor={ one = 'mean(random())', product = 'mean(random() * random())', same = 'mean(r * r)' }";
        run(PLATE, &["grid.cells=[201,199]", "equations.T=0", "derived.r=random()", monitors, seed])
    };
    let results = noise("numerics.seed=1");
    for (name, expected) in [("one", 1.0 / 2.0), ("product", 1.0 / 4.0), ("same", 1.0 / 3.0)] {
        assert!(largest(results.column(name).iter().map(|mean| mean - expected)) < 0.01, "{name}");
    }
    assert!(results.column("one").windows(2).all(|pair| pair[0] != pair[1]));
    assert_eq!(results.column("one"), noise("numerics.seed=1").column("one"));
    assert_ne!(results.column("one"), noise("numerics.seed=2").column("one"));
}

#[test]
fn initial_values_may_read_each_other_in_any_order() {
    let settings = ["equations.S=0", "equations.U=0", "initial={ S = 'double + 1', T = 'x * y' }", "time.end=0"];
    let results = run(PLATE, &settings);
    let start = results.last_snapshot();
    assert!(start.error("S", |x, y| 2.0 * x * y + 1.0) < 1e-14);
    assert_eq!(start.error("U", |_, _| 0.0), 0.0);
}
