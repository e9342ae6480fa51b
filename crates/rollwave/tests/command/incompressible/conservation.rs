//! Mass, energy and scalars.

use itertools::iproduct;

use crate::support::{assert_below, drift, largest, run};

const NOISE: &str = r#"
    grid = { cells = [13, 10, 7], x = [0, 1.3], y = [0, 1], z = [0, 0.8] }
    incompressible = { kinematic_viscosity = 0.01 }
    initial = { u = "random() - 0.5", v = "random() - 0.5" }
    time = { steps = 5 }
    monitor = { worst = "maximum(abs(divergence))", speed = "maximum(abs(u))" }
"#;

/// What may be at the two ends of an axis, where `N` is the velocity along it.
const ENDS: [Option<[&str; 2]>; 6] = [
    None,
    Some(["'wall'", "'wall'"]),
    Some(["'slip'", "'wall'"]),
    Some(["{ type = 'inflow', N = '1 + sin(9 * t) * x * y' }", "'outflow'"]),
    Some(["'outflow'", "{ type = 'inflow', N = -1 }"]),
    Some([
        "[{ where = 'x + y < 0.4', type = 'inflow', N = 2 }, { type = 'slip' }]",
        "[{ where = 'x + y > 1.4', type = 'outflow' }, { type = 'wall' }]",
    ]),
];

fn assert_no_divergence(ends: &[usize], stretched: usize) {
    let (mut periodic, mut sides) = (Vec::new(), Vec::new());
    for ((&end, axis), velocity) in ends.iter().zip(["x", "y", "z"]).zip(["u", "v", "w"]) {
        match ENDS[end] {
            Some([min, max]) => sides.push(format!("{axis}_min = {min}, {axis}_max = {max}").replace('N', velocity)),
            None => periodic.push(axis),
        }
    }
    let mut settings = vec![format!("grid.periodic={periodic:?}"), format!("boundary={{ {} }}", sides.join(", "))];
    if ends.len() == 2 {
        settings.insert(0, "grid={ cells = [13, 10], x = [0, 1.3], y = [0, 1] }".into());
    }
    settings.extend(["x", "y", "z"][..ends.len()].get(stretched).map(|axis| format!("grid.{axis}.stretch=0.9")));
    let results = run(NOISE, &Vec::from_iter(settings.iter().map(String::as_str)));
    assert!(largest(results.column("worst")) < 1e-12 && results.last("speed") > 0.01, "{settings:?}");
}

#[test]
fn no_mix_of_sides_leaves_a_divergence() {
    for (number, (x, y)) in iproduct!(0..ENDS.len(), 0..ENDS.len()).enumerate() {
        assert_no_divergence(&[x, y], (x + y) % 3);
        assert_no_divergence(&[x, y, (x + 2 * y + 1) % ENDS.len()], number % 4);
    }
}

#[test]
fn with_no_viscosity_only_the_step_changes_the_energy() {
    let lost = |dt: f64| {
        let step = format!("time={{ end = 0.5, dt = {dt} }}");
        let settings = [
            "incompressible.kinematic_viscosity=0",
            "grid.periodic=[x]",
            "grid.y.stretch=1.1",
            "boundary.others=slip",
            "monitor.energy=mean(u^2) + mean(v^2) + mean(w^2)",
            &step,
        ];
        let energy = run(NOISE, &settings).column("energy");
        drift(&energy) / energy[0]
    };
    let [long, short] = [0.01, 0.005].map(lost);
    assert_below(long, 1e-4);
    assert_below((long / short).log2() - 3.0, 0.1);
}

#[test]
fn a_closed_box_keeps_its_scalar() {
    for scheme in ["weno5z", "central", "upwind"] {
        let settings = [
            "incompressible.scalars={ dye = { diffusivity = '0.01 + 0.01 * dye^2' } }",
            "incompressible.acceleration={ y = 'dye' }",
            "initial.dye=x < 0.6",
            "grid.z.stretch=1",
            "boundary={ y_max = { type = 'wall', u = 1 }, others = 'wall' }",
            "time.steps=50",
            "monitor={ total = 'integral(dye)', spread = 'integral(dye^2)' }",
            &format!("numerics.convection={scheme}"),
        ];
        let results = run(NOISE, &settings);
        assert_below(drift(&results.column("total")), 1e-14);
        assert_below(results.last("spread") / results.column("spread")[0], 0.9);
    }
}
