//! Each mistake is refused with status 2, its cause, and a caret under it.

use itertools::Itertools;

use crate::support::{Desk, PLATE, Reply};

#[track_caller]
fn refusal(case: impl AsRef<[u8]>, settings: &[&str], parts: &[&str]) -> Reply {
    let desk = Desk::with(case);
    let reply = desk.call("run case.toml", settings).expect(2, parts);
    assert!(!desk.path("out").exists(), "results were begun for {parts:?}");
    reply
}

/// The text above the carets.
fn marked(reply: &Reply) -> String {
    let is_carets = |line: &str| line.contains('^') && line.chars().all(|c| " |^".contains(c));
    let (text, carets) = reply.err.lines().tuple_windows().find(|(_, line)| is_carets(line)).expect(&reply.err);
    text.chars().zip(carets.chars()).filter(|(_, caret)| *caret == '^').map(|(character, _)| character).collect()
}

#[test]
fn a_typo_shows_its_file_line_caret_and_remedy() {
    let expected = r#"error: unknown name `kapa`
  --> case.toml:12:6
   |
12 | T = "kapa * lap(T)"
   |      ^^^^
   |
   = help: did you mean `kappa`?
"#;
    assert_eq!(refusal(PLATE.replace("kappa *", "kapa *"), &[], &[]).err, expected);
}

#[test]
fn the_start_has_no_step_unless_the_case_defines_dt() {
    let through_derived = ["derived.half=dt / 2", "derived.more=half + 1", "initial.T=more"];
    assert_eq!(marked(&refusal(PLATE, &through_derived, &["cannot use `dt`"])), "\"more\"");
    let through_poisson = ["poisson.phi=dt", "derived.slope=ddx(phi)", "initial.T=slope"];
    assert_eq!(marked(&refusal(PLATE, &through_poisson, &["cannot use `dt`"])), "\"slope\"");
    Desk::with(PLATE).call("check case.toml", &[&through_derived[..], &["constants.dt=0.1"]].concat()).expect(0, &[]);
}

#[test]
fn mistakes_in_a_file() {
    for (old, new, mark, message) in [
        ("[time]", "[tme]", "tme", "did you mean `time`?"),
        ("dt = 0.125", "", "time", "`time` has no `dt`"),
        ("dt = 0.125", "dt = 0.125\nsteps = 3", "steps", "`end` or `steps`, not both"),
        ("dt = 0.125", "dt = dx / 2", "dx / 2", "straight double quotes"),
        ("dt = 0.125", "dt = 1\ndt = 2", "dt", "duplicate key"),
        ("T = \"kappa * lap(T)\"", "", "equations", "has no equation"),
        ("\"kappa * lap(T)\"", "\"\"\"\r\n  kappa *\r\n  lapp(T)\"\"\"", "lapp", "did you mean `lap`?"),
        ("\"kappa * lap(T)\"", "'pi * κ'", "κ", "unknown name `κ`"),
        ("others =", "y_min =", "boundary", "the side `x_max` has no boundary condition"),
        ("[grid]", "[grid]\nperiodic = ['x']", "x_min", "`x` is periodic, so `x_min` takes no condition"),
        ("y = [0, 1]", "", "grid", "`grid` has no `y`"),
        ("[grid]", "[grid]\nperiodic = true", "true", "a list of axes"),
        ("{ T = 1 }", "'periodic'", "'periodic'", "list the axis in grid.periodic"),
        ("lap(T)", "d4dx(T)", "d4dx", "derivatives nest"),
        ("[17, 9]", "[17]", "y", "there is no `y` on a grid in 1D"),
        ("[derived]", "S = 'lap(S)'\n[derived]", "{ T = 1 }", "`S` on x_min: it needs a boundary condition"),
        ("kappa = 0.01", "kappa = 'a'\na = '2 * kappa'", "'a'", "`kappa` depends on itself: kappa -> a -> kappa"),
        ("heat =", "twice = '2 * heat'\nheat =", "'2 * heat'", "only those above it, and `heat` is not"),
        ("double =", "kappa =", "kappa", "`kappa` is defined twice"),
        ("double =", "κ =", "κ", "goes in quotes"),
        ("double =", "dx =", "dx", "has a meaning already"),
        ("double =", "a-b =", "a-b", "cannot be a name"),
    ] {
        let reply = refusal(PLATE.replace(old, new), &[], &[message, "--> case.toml:"]);
        assert_eq!(marked(&reply), mark, "{}", reply.err);
    }
}

#[test]
fn mistakes_in_a_setting() {
    for (setting, mark, message) in [
        ("kappa=1", "kappa", "did you mean `constants.kappa`?"),
        ("constants.kapa=1", "kapa", "did you mean `kappa`?"),
        ("constants.kappa=x", "x", "must be a constant"),
        ("constants.kappa=nan", "nan", "must be finite"),
        ("constants.kappa=1/0", "\"1/0\"", "must be finite, and it is inf"),
        ("title=3", "3", "must be text"),
        ("grid.cells=[-1,9]", "-1", "a whole number from 1 to 1073741824, and it is -1\n"),
        ("grid.cells=[1e300,9]", "1e300", "and it is 1e300\n"),
        ("grid.cells=[8.5,9]", "8.5", "a whole number"),
        ("grid.cells=64,64", ",", "a comma"),
        ("grid.cells=[]", "[]", "one, two or three counts"),
        ("grid.cells=[1,9]", "[1,9]", "needs at least 2 cells"),
        ("grid.x=[1,0]", "[1,0]", "increasing"),
        ("grid.y.stretch=500", "500", "no width"),
        ("grid.y.map=2*s", "\"2*s\"", "1 at s = 1"),
        ("grid.y.cluster=min", "cluster", "needs a `stretch`"),
        ("grid.periodic=[z]", "\"z\"", "valid here: `x`, `y`"),
        ("equations.T=lap(lap(T))", "\"lap(lap(T))\"", "needs a second condition"),
        ("equations.T=ddt(T)", "T", "is for [monitor] and [time]"),
        ("equations.faces=1", "faces", "cannot name an output field"),
        ("initial.t=1", "t", "did you mean `T`?"),
        ("initial.T=2*dt", "\"2*dt\"", "cannot use `dt`"),
        ("initial.T=double", "\"double\"", "depends on itself"),
        ("boundary.xmin.T=1", "xmin", "did you mean `x_min`?"),
        ("boundary.z_min.T=1", "z_min", "no `z_min` on a grid in 2D"),
        ("boundary.x_min=even", "\"even\"", "a table of conditions"),
        ("boundary.x_min={}", "{}", "a table of conditions"),
        ("boundary.x_min.T=evn", "\"evn\"", "did you mean `even`?"),
        ("boundary.x_min.T=periodic", "\"periodic\"", "grid.periodic"),
        ("boundary.x_min.T.gradient=1", "gradient", "did you mean `normal_gradient`?"),
        ("boundary.x_min.T={robin=[1,2]}", "[1,2]", "[a, b, c]"),
        ("boundary.x_min.T={robin=[0,0,1]}", "{robin=[0,0,1]}", "determines nothing"),
        ("boundary.x_min.T=ddx(T)", "\"ddx(T)\"", "has to give itself"),
        ("boundary.x_min=[{T=0},{T=1}]", "{T=1}", "never reached"),
        ("boundary.x_min=[{where='y',T=0},{T=1}]", "'y'", "must be a condition"),
        ("boundary.others=[{where='y<1',T=0}]", "[{where='y<1',T=0}]", "no condition on the rest of `x_max`"),
        ("numerics.order=3", "3", "2, 4, 6 or 8"),
        ("numerics.convection=weno", "\"weno\"", "did you mean `weno5`?"),
        ("time.end=-1", "-1", "zero or more"),
        ("time.dt=0", "0", "above zero"),
        ("time.dt=1e-300", "1e-300", "long enough to move the clock"),
        ("time.dt=x", "\"x\"", "varies over the grid"),
        ("time.dt=dt/2", "\"dt/2\"", "depends on itself"),
        ("time.stop_when=mean(T)", "\"mean(T)\"", "must be a condition"),
        ("monitor.time=1", "time", "cannot name a monitor"),
        ("monitor.hot=T", "\"T\"", "varies over the grid"),
        ("output.every=1e-9", "1e-9", "1.0e9 snapshots"),
        ("output.fields=[T,doubel]", "\"doubel\"", "did you mean `double`?"),
        ("output.fields=[T,T]", "\"T\"", "listed twice"),
        ("output.checkpoint_every=soon", "\"soon\"", "a wall time with its unit"),
    ] {
        let reply = refusal(PLATE, &[setting], &[message, "--> --set:1:"]);
        assert_eq!(marked(&reply), mark, "{}", reply.err);
    }
    for setting in ["grid", "=1", "a..b=1", "time.end=[1]\n[x]"] {
        refusal(PLATE, &[setting], &["--set"]);
    }
}

#[test]
fn files_that_are_no_case() {
    refusal("", &[], &["the case has no `[grid]`"]);
    refusal(PLATE.replace("end = ", "end =\u{a0}"), &[], &["case.toml:25:", "no-break"]);
    refusal(b"title = '\xe9'", &[], &["cannot read case.toml", "UTF-8"]);
    refusal("#".repeat((1 << 20) + 1), &[], &["larger than the 1 MiB"]);
    Desk::with("").call("run heat2d", &[]).expect(2, &["did you mean `heat-2d`?"]);
    Desk::with("").call("run wave.toml", &[]).expect(2, &["no file or bundled case", "did you mean `wave`?"]);
}

#[test]
fn a_grid_past_memory_is_refused_with_its_size() {
    for (cells, size) in [
        ("[4000, 4000, 4000]", "TiB of memory"),
        ("[4, 1073741824, 24]", "need 6.1 TiB of memory"),
        ("[128, 1073741824, 24]", "more than 24.0 TiB of memory"),
        ("[1e6, 1e6, 1e3]", "more than 7.1 PiB of memory"),
        ("[1073741824, 1073741824, 1073741824]", "more than 9.9e27 bytes of memory"),
    ] {
        let reply = refusal(PLATE, &[&format!("grid.cells={cells}"), "grid.z=[0,1]"], &[size, "is available"]);
        assert_eq!(marked(&reply), cells);
    }
    let huge = ["grid.cells=[1e9,1e9,1e9]"];
    Desk::with("").call("check heat-3d", &huge).expect(2, &["more than 8.0e27 bytes of memory"]);
    Desk::with("").call("explain heat-3d --source", &huge).expect(2, &["--> --set"]);
}
