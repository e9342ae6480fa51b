//! `rollwave bench`, and the cache that it fills.

use std::fs;

use rollwave::stencil::cache::Cache;
use rollwave::stencil::{Strategy, Tiling};
use serde_json::Value;

use crate::support::{Desk, PLATE, files_in};

fn rows(report: &Value) -> Vec<&Value> {
    report["rows"].as_array().unwrap().iter().collect()
}

#[test]
fn bench_prints_a_table_and_draws_a_chart_in_which_a_title_stays_text() {
    let desk = Desk::with(PLATE);
    let lines =
        ["\ndirect ", "\noverlapped ", "\nrolling ", "\ntemporal ", "\nauto ", "Padded rows are", "Separate ghost"];
    let reply = desk.call("bench case.toml --backend cpu", &["title='<b> & c'", "time.dt=0.01"]).expect(0, &lines);
    assert!(reply.out.starts_with("backend  cpu (1 thread"));
    let chart = fs::read_to_string(desk.path("out/case-cpu.svg")).unwrap();
    assert!(chart.contains("&lt;b&gt; &amp; c") && chart.contains("ghost branches"), "{chart}");
}

/// The case comes to its end again and again, and with no walls and a step that varies it has no passes.
#[test]
fn bench_gives_figures_that_agree_and_leaves_out_what_a_case_cannot_do() {
    let settings = [
        "grid.periodic=[x,y]",
        "boundary={}",
        "time.dt=0.01 + 1e-9 * t",
        "time.stop_when=t > 0.5",
        "time.integrator=euler",
    ];
    let reply = Desk::with(PLATE).call("bench case.toml --backend cpu --json --chart a/b.svg", &settings);
    let report: Value = serde_json::from_str(&reply.expect(0, &[]).out).unwrap();
    let names: Vec<_> = rows(&report).iter().map(|row| row["name"].as_str().unwrap()).collect();
    assert_eq!(names, ["direct", "overlapped", "rolling", "auto", "unpadded rows", "ghost kernels"]);
    for row in rows(&report) {
        let [rate, time, bandwidth, share] = ["gcell_per_s", "ns_per_cell_step", "effective_gb_per_s", "share_of_copy"]
            .map(|key| row[key].as_f64().unwrap());
        // A step reads one double for each cell, and writes one.
        let expected = [1.0 / time, 16.0 * rate, bandwidth / report["copy_gb_per_s"].as_f64().unwrap()];
        approx::assert_relative_eq!([rate, bandwidth, share][..], expected[..], max_relative = 1e-9);
    }
}

#[test]
fn bench_refuses_what_it_cannot_do() {
    let desk = Desk::with(PLATE);
    desk.call("bench case.toml --backend reference", &[]).expect(2, &["no tile strategies"]);
    desk.call("bench case.toml --chart case.toml", &[]).expect(2, &["must end in .svg"]);
    desk.call("bench case.toml --backend cpu", &["equations.T=sqrt(-1 - T^2)"]).expect(3, &["`T`", "step 1"]);
    desk.call("bench", &["grid.cels=[8,8]"]).expect(2, &["did you mean `cells`?"]);
    assert_eq!(fs::read_to_string(desk.path("case.toml")).unwrap(), PLATE);
}

#[test]
fn a_run_takes_what_bench_chose_and_does_without_a_damaged_cache() {
    let (desk, settings) = (Desk::with(PLATE), ["time.dt=0.01"]);
    let run = || {
        desk.call("run case.toml --backend cpu --out out/run --overwrite", &settings).expect(0, &[]);
        let [summary, monitors] =
            ["summary.json", "monitor.csv"].map(|name| fs::read_to_string(desk.path("out/run").join(name)).unwrap());
        (serde_json::from_str::<Value>(&summary).unwrap()["strategy"].clone(), monitors)
    };
    let untuned = run();
    let report = desk.call("bench case.toml --backend cpu --json", &settings).expect(0, &[]).out;
    let report: Value = serde_json::from_str(&report).unwrap();
    let chosen = rows(&report).into_iter().find(|row| row["name"] == "auto").unwrap();
    assert_eq!(run(), (chosen["strategy"].clone(), untuned.1.clone()));

    let folder = desk.path("cache/tuning");
    // The model alone never chooses this. An entry's checksum does not depend on its name.
    Cache::at(desk.path("forged")).put("", &serde_json::to_vec(&(Tiling::from(Strategy::Direct), 9)).unwrap());
    let forged = fs::read(desk.path("forged").join(&files_in(&desk.path("forged"))[0])).unwrap();
    files_in(&folder).iter().for_each(|entry| fs::write(folder.join(entry), &forged).unwrap());
    assert_ne!(untuned.0, "direct");
    assert_eq!(run(), ("direct".into(), untuned.1.clone()));

    files_in(&folder).iter().for_each(|entry| fs::write(folder.join(entry), "not what was written here").unwrap());
    assert_eq!(run(), untuned);

    fs::remove_dir_all(desk.path("cache")).unwrap();
    fs::write(desk.path("cache"), "a file, in which nothing can be kept").unwrap();
    assert_eq!(run(), untuned);
}

#[test]
fn runs_of_other_lengths_share_what_bench_found() {
    let desk = Desk::with(PLATE);
    let entries = [3400, 100_000].map(|steps| {
        let settings = ["time.dt=0.01", "time.integrator=euler", "monitor.m=mean(T)", &format!("time.steps={steps}")];
        desk.call("bench case.toml --backend cpu", &settings).expect(0, &[]);
        files_in(&desk.path("cache/tuning"))
    });
    assert!(!entries[0].is_empty() && entries[0] == entries[1], "{entries:?}");
}
