//! Runs that cannot start, or cannot go on.

use crate::support::{Desk, PLATE};

#[test]
fn a_blow_up_names_its_place_and_keeps_what_was_written() {
    // Only the last cell of the first row has x > 1.9 and y < 0.1. The step from t = 0.625 is the sixth.
    let desk = Desk::with(PLATE);
    let settings =
        ["equations.T=if(t > 0.6 and x > 1.9 and y < 0.1, log(-T), 0)", "time.integrator=euler", "output.every=0.25"];
    desk.call("run case.toml", &settings)
        .expect(3, &["`T` is NaN in cell (16, 0)", "at step 6", "are kept in out/case\n"]);

    let results = desk.results("out/case");
    let times: Vec<f64> = results.snapshots().iter().map(|snapshot| snapshot.number("time")).collect();
    assert_eq!(times, [0.0, 0.25, 0.5]);
    assert_eq!(results.text("fields.xdmf").matches("<Time ").count(), 3);
    assert_eq!(results.column("step"), [0.0, 1.0, 2.0, 3.0, 4.0, 5.0]);
    assert_eq!(results.summary()["status"], "failed");
}

#[test]
fn a_time_step_that_collapses_is_a_blow_up() {
    let reply = Desk::with(PLATE).call("run case.toml", &["time.dt=if(t < 0.3, 0.125, -1)"]);
    reply.expect(3, &["the time step is", "at step 3", "are kept in out/case"]);
}

#[test]
fn a_bad_start_is_found_by_every_command_before_anything_is_written() {
    for (setting, status, parts) in [
        ("initial.T=sqrt(1 - x)", 3, ["`T` is NaN in cell (9, 0)", "at step 0", "initial.T = "]),
        ("time.dt=-maximum(T)", 2, ["`dt` must be above zero and finite", "it is -1.9", "time.dt = "]),
        ("time.dt=1 / maximum(T < -5)", 2, ["it is inf", "ceiling", "time.dt = "]),
        ("time.dt=sqrt(-mean(T))", 2, ["`dt` must be above zero and finite", "it is NaN", "time.dt = "]),
    ] {
        for command in ["run", "check", "verify"] {
            let desk = Desk::with(PLATE);
            desk.call(&format!("{command} case.toml"), &[setting]).expect(status, &parts);
            assert!(!desk.path("out").exists());
        }
    }
}

#[test]
fn a_bad_case_does_not_overwrite_good_results() {
    let desk = Desk::with(PLATE);
    desk.call("run case.toml", &[]).expect(0, &[]);
    desk.call("run case.toml --overwrite", &["initial.T=log(-x)"]).expect(3, &[]);
    desk.call("run case.toml --overwrite", &["time.dt=t"]).expect(2, &[]);
    assert_eq!(desk.results("out/case").summary()["status"], "finished");
}

#[test]
fn a_refusal_by_the_system_has_status_1() {
    let desk = Desk::with(PLATE);
    desk.call(&format!("run case.toml --out {}", "n".repeat(300)), &[]).expect(1, &["cannot create nnn"]);
    desk.call("new wave nowhere/wave.toml", &[]).expect(1, &["cannot write nowhere/wave.toml"]);
}

#[test]
#[cfg(not(feature = "cuda"))]
fn asking_for_a_missing_gpu_is_an_error() {
    let desk = Desk::with(PLATE);
    desk.call("run case.toml --backend cuda", &[]).expect(1, &["GPU"]);
    assert!(!desk.path("out").exists());
}
