//! The files of a run, and the folder that they go to.

use std::fs;

use crate::support::{Desk, PLATE, Results, files_in, largest, run};

fn times(results: &Results) -> Vec<f64> {
    results.snapshots().iter().map(|snapshot| snapshot.number("time")).collect()
}

#[test]
fn a_snapshot_holds_the_chosen_fields_and_its_attributes() {
    let results = run(PLATE, &["equations.T=1", "output.fields=[double,T]"]);
    let files = "checkpoint-previous.h5 checkpoint.h5 fields.xdmf fields_000000.h5 fields_000001.h5 monitor.csv pictures report.html summary.json";
    assert_eq!(files_in(&results.folder).join(" "), files);

    let last = results.last_snapshot();
    assert_eq!(last.0.member_names().unwrap(), ["T", "double", "faces", "x", "y"]);
    assert_eq!(["time", "step", "format_version"].map(|name| last.number(name)), [1.0, 8.0, 1.0]);
    assert_eq!(last.values("T").shape(), [9, 17]);
    assert!(last.error("double", |x, y| 2.0 * (x.sin() + y + 1.0)) < 1e-14);
}

#[test]
fn the_precision_is_that_of_the_datasets() {
    for (precision, bytes) in [("f32", 4), ("f64", 8)] {
        let results = run(PLATE, &[&format!("numerics.precision={precision}")]);
        assert_eq!(results.last_snapshot().0.dataset("T").unwrap().dtype().unwrap().size(), bytes);
    }
}

#[test]
fn faces_follow_the_stretching() {
    let faces = |settings: &[&str], expected: fn(f64) -> f64| {
        let faces = run(PLATE, &[settings, &["time.end=0"]].concat()).last_snapshot().values("faces/x");
        assert!(largest(faces.iter().zip(0..).map(|(x, i)| x - 2.0 * expected(f64::from(i) / 17.0))) < 1e-14);
    };
    faces(&["grid.x.stretch=1.5"], |s| (1.0 + (1.5 * (2.0 * s - 1.0)).tanh() / 1.5f64.tanh()) / 2.0);
    faces(&["grid.x.stretch=1.5", "grid.x.cluster=min"], |s| 1.0 + (1.5 * (s - 1.0)).tanh() / 1.5f64.tanh());
    faces(&["grid.x.stretch=1.5", "grid.x.cluster=max"], |s| (1.5 * s).tanh() / 1.5f64.tanh());
    faces(&["grid.x.map=s^2"], |s| s * s);
}

#[test]
fn snapshots_land_on_each_multiple_of_the_interval_and_on_the_end() {
    for (settings, expected) in [
        (&["output.every=0.375"][..], &[0.0, 0.375, 0.75, 1.0][..]),
        (&["output.every=0.3", "time.end=0.9"], &[0.0, 0.3, 0.6, 0.9]),
        (&["output.every=0.05", "time.end=0.1"], &[0.0, 0.05, 0.1]),
        (&["output.every=7"], &[0.0, 1.0]),
        (&["output.every=0.25", "time.steps=5"], &[0.0, 0.25, 0.5, 0.625]),
        (&["output.every=0.25", "time.steps=4"], &[0.0, 0.25, 0.5]),
        (&["output.fields=[]"], &[]),
    ] {
        assert_eq!(times(&run(PLATE, settings)), expected, "{settings:?}");
    }
}

#[test]
fn a_run_of_no_length_writes_its_initial_state_once() {
    for settings in [&["time.end=0"][..], &["time.steps=0"], &["time.end=0", "time.dt=mean(T)"]] {
        let results = run(PLATE, settings);
        assert_eq!((times(&results), results.column("step")), (vec![0.0], vec![0.0]));
        assert!(results.summary()["ns_per_cell_step"].is_null());
    }
}

#[test]
fn monitors_are_columns_in_order_and_to_full_precision() {
    let settings = ["monitor.third=t / 3", "monitor.again=3 * third", "output.monitor_every=0.375"];
    let results = run(PLATE, &settings);
    assert!(results.text("monitor.csv").starts_with("step,time,dt,heat,third,again\n"));
    assert_eq!(results.column("step"), [0.0, 3.0, 6.0, 8.0]);
    assert_eq!(results.column("dt"), [0.125; 4]);
    assert_eq!((results.last("third"), results.last("again")), (1.0 / 3.0, 1.0));
}

#[test]
fn a_probe_brings_more_rows() {
    for length in ["time.steps=3000", "time.end=375"] {
        assert_eq!(run(PLATE, &[length]).column("step").len(), 201);
        let probed = run(PLATE, &[length, "monitor.probe=at(T, 1, 0.5)"]);
        assert_eq!(probed.column("step"), (0..=3000).map(f64::from).collect::<Vec<_>>());
    }
}

#[test]
fn the_summary_tells_how_the_run_went() {
    let desk = Desk::with(PLATE);
    desk.call("run case.toml --backend cpu --strategy direct", &[]).expect(0, &[]);
    let summary = desk.results("out/case").summary();
    assert_eq!(["status", "backend", "strategy"].map(|key| &summary[key]), [&"finished", &"cpu", &"direct"]);
    let number = |key: &str| summary[key].as_f64().unwrap();
    assert_eq!(["steps", "time", "cells"].map(number), [8.0, 1.0, 153.0]);
    approx::assert_relative_eq!(
        number("ns_per_cell_step") * 153.0 * 8.0,
        1e9 * number("seconds_stepping"),
        max_relative = 1e-9
    );
}

#[test]
fn stop_when_ends_a_run_at_the_first_step_where_it_holds() {
    // Euler's steps halve T, so its rate is 4 / 2^n.
    let decay = ["equations.T=-4 * T", "initial.T=1", "time.integrator=euler", "time.end=1e9", "output.every=0.5"];
    let results = run(PLATE, &[&decay[..], &["time.stop_when=maximum(abs(ddt(T))) < 0.1"]].concat());
    assert_eq!(results.summary()["status"], "converged");
    assert_eq!((results.last("step"), times(&results)), (6.0, vec![0.0, 0.5, 0.75]));
}

#[test]
fn each_run_gets_a_new_folder() {
    let desk = Desk::with(PLATE);
    for folder in ["out/case\n", "out/case-2\n", "out/case-3\n"] {
        desk.call("run case.toml", &[]).expect(0, &[folder]);
    }
    assert_eq!(files_in(&desk.path("out")), ["case", "case-2", "case-3"]);
}

#[test]
fn only_overwrite_replaces_results_and_it_leaves_other_files() {
    let desk = Desk::with(PLATE);
    desk.call("run case.toml --out a/b", &["output.every=0.25"]).expect(0, &[]);
    fs::write(desk.path("a/b/fields_mine.h5"), "").unwrap();
    let before = files_in(&desk.path("a/b"));
    desk.call("run case.toml --out a/b", &[]).expect(2, &["a/b holds earlier results", "--overwrite"]);
    assert_eq!(files_in(&desk.path("a/b")), before);

    desk.call("run case.toml --out a/b --overwrite", &["output.fields=[]"]).expect(0, &[]);
    assert_eq!(
        files_in(&desk.path("a/b")),
        [
            "checkpoint-previous.h5",
            "checkpoint.h5",
            "fields_mine.h5",
            "monitor.csv",
            "pictures",
            "report.html",
            "summary.json"
        ]
    );
    desk.call("run case.toml --out case.toml", &[]).expect(2, &["a file is in the way"]);
}
