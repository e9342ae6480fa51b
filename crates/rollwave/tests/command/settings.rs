//! Other ways of writing the same case give the same result.

use std::fs;

use crate::support::{Desk, PLATE, run};

#[test]
fn a_setting_equals_an_edit_and_is_recorded_in_the_snapshots() {
    let gradient = "{ normal_gradient = 0 }";
    for (settings, old, new) in [
        (&["grid.cells=[9,5]"][..], "[17, 9]", "[9, 5]"),
        (&["constants.kappa=1", " constants . kappa = 2e-2 "], "0.01", "0.02"),
        (&["constants.half=0.005", "constants.kappa=4 * half"], "0.01", "0.02"),
        (&["initial.T=x == 1 or y < 0.5"], "sin(x) + y", "x == 1 or y < 0.5"),
        (&["initial.T='x'"], "sin(x) + y", "x"),
        (&["grid.x=[0,2*pi]"], "[0, 2]", "[0, 6.283185307179586]"),
        (&["grid.y.stretch=0.5"], "y = [0, 1]", "y = { range = [0, 1], stretch = 0.5 }"),
        (&["grid.y.map=s", "grid.y.stretch=0.5"], "y = [0, 1]", "y = { range = [0, 1], stretch = 0.5 }"),
        (&["grid.periodic=[y, ]"], "[grid]", "[grid]\nperiodic = ['y']"),
        (&["time.steps=3"], "end = 1", "steps = 3"),
        (&["time={ end = 2, dt = 0.125 }"], "end = 1", "end = 2"),
        (&["numerics.order=4", "numerics.precision=f32"], "[time]", "[numerics]\norder = 4\nprecision = 'f32'\n[time]"),
        (&["boundary.others.T.value=2"], gradient, "2"),
        (&["boundary.y_max.T.robin=[1,1,0]"], "others", "y_max = { T = { robin = [1, 1, 0] } }\nothers"),
        (&["boundary.x_min=[{where='y<0.5',T=0},{T=1}]"], "{ T = 1 }", "[{ where = 'y < 0.5', T = 0 }, { T = 1 }]"),
        (&["monitor.\"top, °C\"=maximum(T)"], "integral(T)\"", "integral(T)\"\n'top, °C' = 'maximum(T)'"),
    ] {
        let (set, edited) = (run(PLATE, settings), run(&PLATE.replace(old, new), &[]));
        let again = run(&set.last_snapshot().case(), &[]);
        for other in [edited, again] {
            assert_eq!(set.text("monitor.csv"), other.text("monitor.csv"), "{settings:?}");
            assert_eq!(set.last_snapshot().values("T"), other.last_snapshot().values("T"), "{settings:?}");
        }
    }
}

#[test]
fn files_as_people_save_them_give_the_clean_result() {
    let clean = run(PLATE, &["time.end=0.5"]).text("monitor.csv");
    for variant in [
        format!("\u{feff}{PLATE}"),
        PLATE.replace('\n', "\r\n"),
        PLATE.replace("kappa =", "'κ' =").replace("kappa", "κ").replace("A plate", "Wärme 熱"),
        PLATE.replace("[17, 9]", "[1.7e1, '0.9 / 0.1']"),
        PLATE.replace("[time]", "[time]\nintegrator = 'RK3'"),
        PLATE.replace("x_min = { T = 1 }\n", "").replace("[time]", "[[boundary.x_min]]\nT = 1\n[time]"),
        format!("{PLATE}[output]\npictures = []\ncheckpoint_every = 'never'"),
    ] {
        let results = run(&variant, &["time.end=0.5"]);
        assert_eq!(results.text("monitor.csv"), clean, "{variant}");
        assert_eq!(run(&results.last_snapshot().case(), &[]).text("monitor.csv"), clean, "{variant}");
    }
}

#[test]
fn a_path_may_be_in_any_alphabet() {
    let desk = Desk::with("");
    fs::write(desk.path("Wärme.toml"), PLATE).unwrap();
    desk.call("run Wärme.toml", &[]).expect(0, &[]);
    assert_eq!(desk.results("out/Wärme").snapshots().len(), 2);
}
