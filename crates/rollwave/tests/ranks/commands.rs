//! Cases on several ranks leave the results of one.

use rollwave::Case;

use crate::support::{Desk, PLATE, contents, files_in, largest};

/// Checks that two folders hold the same files. Numbers in HDF5 are within a `tolerance` of the largest of their file, and
/// those of monitors and statistics, which are sums, within rounding too.
#[track_caller]
fn assert_alike(desk: &Desk, folders: [&str; 2], tolerance: f64) {
    let [one, other] = folders.map(|folder| contents(&desk.path(folder)));
    assert!(one.keys().eq(other.keys()), "{:?} and {:?}", one.keys(), other.keys());
    for (name, own) in &one {
        let numbers = |bytes: &[u8]| match name.ends_with(".csv") {
            true => Vec::from_iter(str::from_utf8(bytes).unwrap().split([',', '\n']).filter_map(|it| it.parse().ok())),
            false => Vec::from_iter(bytes.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes))),
        };
        let tolerance = tolerance.max(if ["monitor.csv", "statistics.h5"].contains(&&name[..]) { 1e-13 } else { 0.0 });
        if tolerance == 0.0 {
            assert!(*own == other[name], "{name} differs in {folders:?}");
        } else if name.ends_with(".csv") || name.ends_with(".h5") {
            let [own, other] = [own, &other[name]].map(|bytes| numbers(bytes));
            let gap = largest(own.iter().zip(&other).map(|(a, b)| a - b)) / largest(own.iter().copied());
            assert!(own.len() == other.len() && gap < tolerance, "{name} differs by {gap:e} in {folders:?}");
        }
    }
}

/// Runs `case` alone, and then on each of some `splits`.
#[track_caller]
fn compare(desk: &Desk, case: &str, settings: &[&str], splits: &[&str], tolerance: f64) {
    desk.call(&format!("run {case} --out alone --overwrite"), settings).expect(0, &[]);
    for split in splits {
        let out = format!("{case}-on-{split}");
        let reply = desk.launch(split, &format!("run {case} --out {out}"), settings).expect(0, &["ranks  "]);
        assert_eq!(reply.out.matches("Open ").count(), 1, "{}", reply.out);
        assert_alike(desk, ["alone", &out], tolerance);
    }
}

fn rounding(case: &str) -> f64 {
    if case.contains("[incompressible]") { 1e-10 } else { 0.0 }
}

#[test]
fn every_bundled_case_runs_unchanged() {
    let (desk, mut counts) = (Desk::with(""), ["2", "3", "4", "8"].into_iter().cycle());
    for (name, text) in Case::bundled() {
        let case = Case::load(name, &[]).unwrap();
        if case.particles().is_some() {
            desk.launch("2", &format!("run {name}"), &[]).expect(2, &["runs on one rank"]);
            continue;
        }
        let cells = ["[301]", "[131,67]", "[37,29,31]"][case.grid().dimensions() - 1];
        let settings = [&format!("grid.cells={cells}")[..], "time.steps=12"];
        compare(&desk, name, &settings, &[counts.next().unwrap()], rounding(text));
    }
}

/// They cross several shares in a step, go round the periodic axis, bounce, and leave.
const DRIFT: &str = r#"
grid = { cells = [23, 9], x = [0, 2], y = { range = [0, 1], stretch = 1 }, periodic = ["x"] }
equations = { T = 1 }
boundary = { others = { T = "even" } }
time = { steps = 30, dt = 0.1, stop_when = "mean(tracers_inside) < 0.05" }
monitor = { spread = "maximum(tracers_x * tracers_v)" }
output = { every = 1.0, pictures = [] }
tracers = { count = 500, flow = { x = "15 * y + T", y = "sin(pi * x) * y" } }
"#;

#[test]
fn tracers_pass_from_rank_to_rank() {
    let inertia = ["tracers.response_time=0.1 + random()", "tracers.acceleration={ x = 'mean(x) - x', y = -3 }"];
    for settings in [&["tracers.integrator=rk4"][..], &["numerics.precision=f32"], &inertia] {
        let desk = Desk::with(DRIFT);
        compare(&desk, "case.toml", settings, &["4x1", "2x3"], 0.0);
        desk.launch("3", "run case.toml --out resumed", &[settings, &["time.steps=10"]].concat()).expect(0, &[]);
        desk.launch("2", "run case.toml --out resumed --resume", settings).expect(0, &[]);
        assert_alike(&desk, ["alone", "resumed"], 0.0);
        let plan = desk.launch("2", "explain case.toml", settings).expect(0, &["hand points"]);
        assert!(!plan.out.contains("trade points of"), "{}", plan.out);
    }
}

const DUCT: &str = r#"
[grid]
cells = [27, 19, 13]
x = [0, 2]
y = { range = [0, 1], stretch = 0.8 }
z = [0, 0.8]
periodic = ["z"]

[initial]
u = "0.3 + 0.1 * random()"

[boundary]
x_min = { type = "inflow", u = "0.3 + 0.1 * t * y" }
x_max = "outflow"
y_min = [{ where = "x < 0.5", type = "slip" }, { type = "wall" }]
y_max = { type = "wall", u = 0.3 }

[bodies]
ball = { distance = "hypot(x - 1, y - 0.5, z - 0.1) - 0.25", u = "y - 0.5" }

[time]
steps = 8

[monitor]
drag = "force_x(ball)"
probe = "at(u, 1.33, 0.5, 0.79)"
leaving = "mean(u, x_max)"

[statistics]
over = ["x", "z"]
means = { U = "u", uv = "u * v" }

[output]
pictures = { u = {}, p = { x = 1 } }
slices = { floor = { at = "y_min", fields = ["p"] }, middle = { z = 0.4 } }
"#;

const GAS: [&str; 4] = ["compressible.dynamic_viscosity=0.01", "initial.rho=1", "initial.p=1", "boundary.x_min.rho=1"];
const LIQUID: [&str; 1] = ["incompressible.kinematic_viscosity=0.01"];
const SPLITS: [&str; 6] = ["2x1x1", "1x3x1", "1x1x4", "2x2x2", "3x1x2", "1x1x8"];

#[test]
fn a_gas_is_the_same_to_the_bit_however_it_is_cut() {
    compare(&Desk::with(DUCT), "case.toml", &GAS, &SPLITS, 0.0);
}

#[test]
fn a_liquid_is_the_same_to_rounding() {
    compare(&Desk::with(DUCT), "case.toml", &LIQUID, &SPLITS, 1e-10);
}

#[test]
fn shares_may_be_thinner_than_their_halos() {
    let settings = [
        "numerics.order=8",
        "grid.cells=[9,8]",
        "time.dt=0.01",
        "time.end=0.1",
        "equations.T=kappa * lap(T) - mean(T)",
    ];
    compare(&Desk::with(PLATE), "case.toml", &settings, &["8x1", "1x8", "3x2"], 0.0);
}

#[test]
fn files_are_read_in_shares_and_written_in_slabs() {
    let desk = Desk::with(PLATE);
    desk.call("run case.toml --out coarse", &[]).expect(0, &[]);
    let settings = [
        "initial={ file = 'coarse/fields_000001.h5' }",
        "grid={ cells = [41, 29], x = [0, 2], y = [0, 1], periodic = ['y'] }",
        "time={ steps = 3, dt = 0.001 }",
        "output={ stride = 3, compression = 'gzip' }",
    ];
    compare(&desk, "case.toml", &settings, &["2x2", "1x3"], 0.0);
}

#[test]
fn a_run_resumes_on_any_number_of_ranks() {
    for (model, tolerance) in [(&GAS[..], 0.0), (&LIQUID, 1e-10)] {
        let desk = Desk::with(DUCT);
        let steps = |steps: &'static str| [model, &[steps, "output={ fields = [], monitor_every = 1e-9 }"]].concat();
        desk.call("run case.toml --out whole", &steps("time.steps=9")).expect(0, &[]);
        desk.launch("4", "run case.toml --out parts", &steps("time.steps=3")).expect(0, &[]);
        desk.launch("3", "run case.toml --out parts --resume", &steps("time.steps=7")).expect(0, &["at step 3"]);
        desk.call("run case.toml --out parts --resume", &steps("time.steps=9")).expect(0, &["at step 7"]);

        let state = |folder: &str| {
            let file = hdf5::File::open(desk.path(folder).join("checkpoint.h5")).unwrap();
            let fields = file.group("state").unwrap().datasets().unwrap().into_iter().filter(|it| it.ndim() == 3);
            Vec::from_iter(fields.flat_map(|field| field.read_raw::<f64>().unwrap()))
        };
        let [whole, parts] = ["whole", "parts"].map(state);
        assert!(whole.len() == parts.len() && largest(whole.iter().zip(&parts).map(|(a, b)| a - b)) <= tolerance);
        assert_alike(&desk, ["whole", "parts"], tolerance);
    }
}

#[test]
fn the_other_commands_speak_once() {
    let desk = Desk::with(PLATE);
    for (line, words) in
        [("check case.toml", "a rank"), ("explain case.toml", "trade the halos"), ("verify case.toml", "All ")]
    {
        let reply = desk.launch("3", line, &[]).expect(0, &[words]);
        assert_eq!(reply.out.matches("backend ").count(), 1, "{}", reply.out);
    }
    desk.launch("3", "new sod", &[]).expect(0, &[]);
    assert!(files_in(&desk.path("")).contains(&"sod.toml".to_owned()));
}
