//! Signals, kills, full disks and rivals.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command};
use std::time::Duration;
use std::{fs, thread};

use crate::resume::{MODELS, OUTPUT};
use crate::support::{Desk, PLATE, Reply, contents, files_in};

const ENDLESS: [&str; 2] = ["time.end=1e9", "output.monitor_every=1e3"];

/// Starts a run, and waits until it has its folder.
fn start(desk: &Desk, line: &str, settings: &[&str]) -> Child {
    let mut child = desk.command("", line, settings).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines();
    assert!(
        lines.any(|line| line.unwrap().starts_with("results")),
        "{}",
        Reply::from(child.wait_with_output().unwrap()).err
    );
    child
}

#[test]
fn a_signal_or_the_wall_time_stops_a_run_with_a_checkpoint_and_no_rival_gets_in() {
    let desk = Desk::with(PLATE);
    desk.call("run case.toml --resume --wall-time 0-00:00:01", &ENDLESS).expect(0, &["Stopped", "--resume"]);
    for (signal, status) in [("-INT", 130), ("-TERM", 143), ("-USR1", 138)] {
        let child = start(&desk, "run case.toml --resume", &ENDLESS);
        for rival in ["--resume", "--overwrite", "--out out/case"] {
            desk.call(&format!("run case.toml {rival}"), &ENDLESS).expect(2, &["in use by another run"]);
        }
        Command::new("sh").args(["-c", &format!("kill {signal} {}", child.id())]).status().unwrap();
        Reply::from(child.wait_with_output().unwrap()).expect(status, &["stopped by signal"]);
    }
    let results = desk.results("out/case");
    assert_eq!(results.summary()["status"], "stopped");
    assert_eq!(results.summary()["steps"].as_f64(), Some(results.open("checkpoint.h5").number("step")));
    assert!(results.column("step").is_sorted_by(|one, next| one < next));
}

/// Every file under its final name can be read to its end.
fn assert_whole(desk: &Desk) {
    for (name, bytes) in contents(&desk.path("killed")) {
        let endings: [(&str, &[u8]); 4] =
            [(".csv", b"\n"), (".xdmf", b"</Xdmf>"), (".png", b"IEND\xaeB`\x82"), (".gif", b";")];
        let ending = endings.iter().find(|(kind, _)| name.ends_with(kind)).map_or(&b""[..], |(_, ending)| ending);
        assert!(bytes.ends_with(ending) || bytes.trim_ascii_end().ends_with(ending), "{name}");
    }
}

#[test]
fn two_hundred_kills_end_in_the_unbroken_result() {
    let desk = Desk::with(format!("{}{OUTPUT}", MODELS[0]));
    let settings = ["output.checkpoint_every=0s", "time.end=2"];
    desk.call("run case.toml --out unbroken", &settings).expect(0, &[]);
    let mut kills = 0;
    for attempt in 0_u64.. {
        let mut child = start(&desk, "run case.toml --out killed --resume", &settings);
        thread::sleep(Duration::from_micros(attempt * 24_709 % 40_000 * (1 + attempt % 5)));
        child.kill().unwrap();
        let reply = Reply::from(child.wait_with_output().unwrap());
        assert_eq!(reply.err, "");
        assert_whole(&desk);
        kills += usize::from(reply.status.is_none());
        if reply.status.is_some() || kills == 200 {
            desk.call("run case.toml --out killed --resume", &settings).expect(0, &[]);
            desk.assert_same(["unbroken", "killed"]);
            fs::remove_dir_all(desk.path("killed")).unwrap();
        }
        if kills == 200 {
            break;
        }
    }
}

#[test]
fn a_full_disk_is_an_error_that_leaves_the_last_checkpoint_good() {
    for fields in ["output.fields=[T]", "output.fields=[]"] {
        let desk = Desk::with(PLATE);
        let settings = |end: &'static str| {
            ["grid.cells=[171,91]", "time.dt=0.002", "output={ every = 0.1, monitor_every = 0.01 }", fields, end]
        };
        desk.call("run case.toml --out unbroken", &settings("time.end=0.2")).expect(0, &[]);
        desk.call("run case.toml --out full", &settings("time.end=0.1")).expect(0, &[]);
        for blocks in [4, 20, 200, 242] {
            let mut limited = desk.command(
                &format!("ulimit -f {blocks}"),
                "run case.toml --out full --resume",
                &settings("time.end=0.2"),
            );
            Reply::from(limited.output().unwrap()).expect(1, &["cannot write", "File too large"]);
            assert!(!files_in(&desk.path("full")).iter().any(|file| file.ends_with(".part")));
        }
        desk.call("run case.toml --out full --resume", &settings("time.end=0.2")).expect(0, &["at step 50"]);
        desk.assert_same(["unbroken", "full"]);
    }
}

#[test]
#[ignore = "needs 16 GiB of memory and 9 GiB of disk"]
fn a_field_of_more_than_four_gib_comes_back_from_a_checkpoint() {
    let case = r#"
        grid = { cells = [24001, 23003], x = [0, 1], y = [0, 1], periodic = ["x", "y"] }
        equations = { q = "x + 3 * y" }
        time = { steps = 1, dt = 1, integrator = "euler" }
        monitor = { error = "maximum(abs(q - t * (x + 3 * y)))" }
        output = { fields = [] }
    "#;
    let desk = Desk::with(case);
    desk.call("run case.toml", &[]).expect(0, &[]);
    assert!(fs::metadata(desk.path("out/case/checkpoint.h5")).unwrap().len() > 4 << 30);
    desk.call("run case.toml --resume", &["time.steps=2"]).expect(0, &["at step 1"]);
    assert_eq!(desk.results("out/case").column("error"), [0.0; 3]);
}
