//! Whatever goes wrong on one rank stops them all, with one message.

use std::process::{Child, Command};
use std::time::Duration;
use std::{fs, thread};

use crate::launcher;
use crate::support::{Desk, PLATE, Reply};

#[track_caller]
fn assert_fails_once(reply: Reply, status: i32, words: &str) {
    let reply = reply.expect(status, &[words]);
    assert_eq!(reply.err.matches("error: ").count(), 1, "{}", reply.err);
}

#[test]
fn bad_input_is_refused_once() {
    let desk = Desk::with(PLATE);
    assert_fails_once(desk.launch("3", "run case.toml", &["time.dt=-1"]), 2, "dt");
    assert_fails_once(desk.launch("3", "run case.toml --no-such-option", &[]), 2, "--no-such-option");
    assert_fails_once(desk.launch("5", "run case.toml", &["grid.cells=[4,3]"]), 2, "cannot be cut into 5 boxes");
    assert_fails_once(desk.launch("1x1x2", "run case.toml", &[]), 2, "ROLLWAVE_SPLIT=1x1x2");
    desk.call("run case.toml --out taken", &[]).expect(0, &[]);
    assert_fails_once(desk.launch("3", "run case.toml --out taken", &[]), 2, "holds earlier results");
}

#[test]
fn a_blow_up_on_one_rank_is_reported_as_it_is_alone() {
    let (desk, settings) = (Desk::with(PLATE), ["equations.T=if(x > 1.8 and y > 0.7, sqrt(0.4 - t), 0)"]);
    let alone = desk.call("run case.toml --out alone", &settings).expect(3, &["in cell (15, 6)"]);
    assert_fails_once(desk.launch("2x2", "run case.toml", &settings), 3, alone.err.lines().next().unwrap());
    assert_eq!(desk.results("out/case").summary()["status"], "failed");
}

#[test]
fn an_error_that_one_rank_has_alone_ends_the_job() {
    let desk = Desk::with(PLATE);
    let only = |rank: usize, command: &str| {
        let each = format!("set -- sh -c '[ $OMPI_COMM_WORLD_RANK != {rank} ] || {command}; exec \"$@\"' sh \"$@\"");
        format!("{each}\n{}", launcher("3"))
    };
    let lost = desk.command(&only(2, "cd /"), "run case.toml", &[]).output().unwrap();
    assert_fails_once(lost.into(), 2, "on rank 2: ");
    let most = desk
        .command(&only(0, "true").replace("!= 0 ] || true", "= 0 ] || cd /"), "run case.toml", &[])
        .output()
        .unwrap();
    assert_fails_once(most.into(), 2, "on rank 1: ");
    let mistyped = desk.command(&only(1, "set -- \"$@\" --bogus"), "run case.toml", &[]).output().unwrap();
    assert_fails_once(mistyped.into(), 2, "--bogus");
    let stale = desk.command(&only(1, "set -- \"$@\" --set constants.kappa=0"), "run case.toml", &[]).output().unwrap();
    assert_fails_once(stale.into(), 2, "different cases");
    // MPI's shared memory is in files too, so the limit has to leave room for those.
    let large = ["grid.cells=[1500,1500]", "time={ steps = 9, dt = 1e-6 }"];
    let full = desk.command(&only(0, "ulimit -f 20000"), "run case.toml", &large).output().unwrap();
    assert_fails_once(full.into(), 1, "cannot write");
}

/// The processes below `job` that are ranks.
fn ranks_of(job: u32) -> Vec<String> {
    let children = Command::new("pgrep").args(["-P", &job.to_string()]).output().unwrap().stdout;
    let below = |child: &str| match fs::read_to_string(format!("/proc/{child}/comm")).unwrap().trim() {
        "rollwave" => vec![child.to_owned()],
        _ => ranks_of(child.parse().unwrap()),
    };
    String::from_utf8(children).unwrap().lines().flat_map(below).collect()
}

/// Sends one rank of a job a `signal`, once it has written a checkpoint with some state.
fn interrupt(desk: &Desk, mut job: Child, signal: &str) -> Reply {
    while !desk.path("broken/checkpoint-previous.h5").exists() {
        assert!(job.try_wait().unwrap().is_none(), "it ended too soon");
        thread::sleep(Duration::from_millis(2));
    }
    assert!(Command::new("kill").args(["-s", signal, &ranks_of(job.id())[2]]).status().unwrap().success());
    job.wait_with_output().unwrap().into()
}

#[test]
fn a_job_that_loses_a_rank_or_is_told_to_stop_resumes_to_the_unbroken_result() {
    let desk = Desk::with(PLATE);
    let settings =
        ["monitor={ peak = 'maximum(T)' }", "time={ steps = 40000, dt = 1e-4 }", "output.checkpoint_every=1ms"];
    desk.call("run case.toml --out whole", &settings).expect(0, &[]);
    for (signal, status) in [("KILL", 137), ("USR1", 138)] {
        let job = desk.command(&launcher("4"), "run case.toml --out broken", &settings).spawn().unwrap();
        interrupt(&desk, job, signal).expect(status, &[]);
        desk.launch("3", "run case.toml --out broken --resume", &settings).expect(0, &["resumed"]);
        desk.assert_same(["whole", "broken"]);
        fs::remove_dir_all(desk.path("broken")).unwrap();
    }
}
