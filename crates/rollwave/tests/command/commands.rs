//! What each command prints.

use std::fs;

use rollwave::Case;

use crate::support::{Desk, PLATE, files_in};

#[test]
fn the_first_line_names_the_backend() {
    for command in ["run", "check", "explain"] {
        for backend in ["cpu", "reference"] {
            let reply = Desk::with(PLATE).call(&format!("{command} case.toml --backend {backend} --threads 3"), &[]);
            assert!(reply.expect(0, &[]).out.starts_with(&format!("backend  {backend} (3 threads")));
        }
    }
}

#[test]
fn run_prints_plain_lines_to_a_pipe() {
    let reply = Desk::with(PLATE).call("run case.toml", &["output.every=0.5"]);
    let reply = reply.expect(0, &["results  out/case\n", " 50%  step 4  t = 0.5  ", "Finished at t = 1 after 8 steps"]);
    assert!(!reply.out.contains(['\r', '\x1b']));
    assert_eq!(reply.err, "");
}

#[test]
fn check_describes_a_case_and_writes_nothing() {
    let desk = Desk::with(PLATE);
    let settings = ["grid.cells=[1000,500]", "numerics.order=4", "time.integrator=euler", "grid.periodic=[y]"];
    let parts =
        ["1000 x 500 cells, f64, euler", "spacing 0.002, periodic", "T 2 x 2", "0.125, which makes about 8 steps"];
    let reply = desk.call("check case.toml --backend cpu", &settings).expect(0, &parts);
    assert_eq!(files_in(&desk.path("")), ["case.toml"]);

    // The field, the buffer that a step writes to, and a copy for the snapshot.
    let memory = reply.out.lines().find_map(|line| line.strip_prefix("memory")?.trim().strip_suffix(" MiB")).unwrap();
    let fields = memory.parse::<f64>().unwrap() * f64::from(1 << 20) / (1000.0 * 500.0 * 8.0);
    assert!((3.0..3.3).contains(&fields), "{fields}");

    desk.call("check case.toml", &["initial.T=4", "time.dt=1 / mean(T)"]).expect(0, &["0.25 at first"]);
}

#[test]
fn verify_compares_every_strategy() {
    let parts = ["direct      identical", "overlapped  identical", "rolling     identical", "after 3 steps"];
    Desk::with(PLATE).call("verify case.toml --steps 3", &["numerics.precision=f32"]).expect(0, &parts);
}

#[test]
fn explain_lists_a_kernel_for_each_stage_and_prints_cuda_without_a_gpu() {
    let desk = Desk::with(PLATE);
    for (integrator, stages) in [("euler", 1), ("rk4", 4)] {
        let reply = desk.call("explain case.toml --strategy overlapped", &[&format!("time.integrator={integrator}")]);
        let out = reply.expect(0, &["ghosts of T"]).out;
        assert_eq!(
            out.lines().filter(|line| line.contains("17 x 9 points") && line.contains("overlapped")).count(),
            stages
        );
        assert!(!out.contains("__global__"));
    }
    desk.call("explain case.toml --source", &[]).expect(0, &["backend  cuda", "__global__"]);
    desk.call("explain case.toml --source --backend cpu", &[]).expect(2, &["--source prints CUDA"]);
}

#[test]
fn cases_lists_every_file_in_the_folder_of_cases() {
    let listed = Desk::with("").call("cases", &[]).expect(0, &[]).out;
    let mut names: Vec<String> =
        listed.lines().map(|line| format!("{}.toml", line.split(' ').next().unwrap())).collect();
    names.sort();
    let mut files = files_in(concat!(env!("CARGO_MANIFEST_DIR"), "/../../cases").as_ref());
    files.retain(|name| name.ends_with(".toml") && name != "Cargo.toml");
    assert_eq!(names, files);
}

#[test]
fn new_writes_a_case_and_never_replaces_a_file() {
    let desk = Desk::with(PLATE);
    desk.call("new burgers", &[]).expect(0, &["rollwave run burgers.toml"]);
    assert_eq!(fs::read_to_string(desk.path("burgers.toml")).unwrap(), Case::load("burgers", &[]).unwrap().text());
    desk.call("new burgers case.toml", &[]).expect(2, &["case.toml is there already"]);
    assert_eq!(fs::read_to_string(desk.path("case.toml")).unwrap(), PLATE);
    desk.call("new burger", &[]).expect(2, &["did you mean `burgers`?"]);
}

#[test]
fn a_file_comes_before_a_bundled_case_and_a_folder_does_not() {
    let desk = Desk::with("");
    fs::write(desk.path("wave"), PLATE).unwrap();
    fs::create_dir(desk.path("burgers")).unwrap();
    desk.call("explain wave", &[]).expect(0, &["A plate"]);
    desk.call("explain burgers", &[]).expect(0, &["Burgers"]);
}

#[test]
fn a_wrong_command_line_is_bad_input() {
    for line in ["", "run", "rn case.toml", "run case.toml --backend gpu", "run case.toml --threads 0"] {
        Desk::with(PLATE).call(line, &[]).expect(2, &[]);
    }
}
