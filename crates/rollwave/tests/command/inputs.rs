//! `[data]`, and `file` in `[initial]`.

use ndarray::{Array, Array1, Array2, ArrayD};

use crate::resume::MODELS;
use crate::support::{Desk, PLATE, assert_below, largest, unlocked};

fn save(desk: &Desk, datasets: &[(&str, ArrayD<f64>)]) {
    let file = unlocked().create(desk.path("plain.h5")).unwrap();
    datasets.iter().for_each(|(name, values)| _ = file.new_dataset_builder().with_data(values).create(*name).unwrap());
}

#[test]
fn a_snapshot_starts_a_run_exactly_on_its_own_grid_and_closely_on_another() {
    let (desk, start) = (Desk::with(PLATE), "initial.file=first/fields_000000.h5");
    desk.call("run case.toml --out first", &["grid.y.stretch=1"]).expect(0, &[]);
    desk.call("run case.toml --out again", &["grid.y.stretch=1", start]).expect(0, &[]);
    desk.assert_same(["first", "again"]);
    desk.call("run case.toml", &["grid={ cells = [31, 7], x = [0.1, 1.9], y = [0, 1] }", start, "time.end=0"])
        .expect(0, &[]);
    assert_below(desk.results("out/case").last_snapshot().error("T", |x, y| x.sin() + y), 2e-3);
}

#[test]
fn a_flow_starts_from_a_snapshot_with_any_field_replaced() {
    for (model, cells) in [(MODELS[1], "grid.cells=[45,21]"), (MODELS[2], "grid.cells=[33,17,4]")] {
        let (desk, monitor) = (Desk::with(model), "monitor={ speed = 'mean(u)', heat = 'mean(T)' }");
        desk.call("run case.toml --out first", &[monitor]).expect(0, &[]);
        desk.call("run case.toml", &[monitor, cells, "initial={ file = 'first/fields_000001.h5', T = 1.25 }"])
            .expect(0, &[]);
        let first = std::fs::read_to_string(desk.path("first/monitor.csv")).unwrap();
        let speed: f64 = first.trim_end().rsplit(',').nth(1).unwrap().parse().unwrap();
        let results = desk.results("out/case");
        assert_below(results.column("speed")[0] / speed - 1.0, 0.03);
        assert_below(results.column("heat")[0] - 1.25, 0.02);
    }
}

#[test]
fn plain_arrays_are_fields_with_or_without_their_positions() {
    let desk = Desk::with(PLATE);
    let ramp =
        Array2::from_shape_fn((5, 6), |(j, i)| (i as f64 + 0.5) / 3.0 + 10.0 * (j as f64 + 0.5) / 5.0).into_dyn();
    let heights = Array1::from(vec![0.0, 0.3, 1.0]).into_dyn();
    save(&desk, &[("T", ramp), ("survey/y", heights.clone()), ("survey/b", 4.0 * heights)]);
    let settings = [
        "initial={ file = 'plain.h5' }",
        "data.bed={ file = 'plain.h5', dataset = 'survey/b' }",
        "equations.T=ddy(bed)",
        "grid.cells=[5,3]",
        "output.fields=[T,bed]",
    ];
    desk.call("run case.toml", &settings).expect(0, &[]);
    let results = desk.results("out/case");
    assert_below(results.last_snapshot().error("T", |x, y| x + 10.0 * y + 4.0), 1e-12);
    assert_below(results.last_snapshot().error("bed", |_, y| 4.0 * y), 1e-14);
}

#[test]
fn a_periodic_axis_is_interpolated_across_its_seam() {
    let desk = Desk::with(
        "grid = { cells = [64], x = [0, 1], periodic = ['x'] }\nequations.q = 0\ntime = { end = 0, dt = 1 }",
    );
    save(
        &desk,
        &[("q", Array::from_shape_fn(24, |i| (std::f64::consts::TAU * (i as f64 + 0.5) / 24.0).sin()).into_dyn())],
    );
    desk.call("run case.toml", &["initial.file=plain.h5", "monitor.error=maximum(abs(q - sin(2 * pi * x)))"])
        .expect(0, &[]);
    assert_below(largest(desk.results("out/case").column("error")), 0.01);
}

#[test]
fn a_file_that_does_not_fit_is_refused_with_the_cause() {
    let (ones, line) =
        (|shape: &[usize]| ArrayD::ones(shape), |values: &[f64]| Array1::from(values.to_vec()).into_dyn());
    let refusals = [
        (vec![("U", ones(&[9, 17]))], "no dataset `T`; at its root it has `U`"),
        (vec![("T", ones(&[17, 9]))], "with x last"),
        (vec![("T", ones(&[33, 17]))], "with x last"),
        (vec![("T", ones(&[9]))], "for fewer axes"),
        (vec![("T", ones(&[2])), ("x", line(&[0.0, 2.0])), ("y", line(&[0.0, 1.0]))], "for fewer axes"),
        (vec![("T", ones(&[9, 17])), ("x", ones(&[9, 17]))], "not a meshgrid"),
        (vec![("T", ones(&[2, 9, 17]))], "with x last"),
        (vec![("T", ones(&[9, 17]) * f64::NAN)], "not finite"),
        (vec![("T", ones(&[3, 3])), ("x", line(&[0.0, 2.0]))], "`x` has 2 values"),
        (vec![("T", ones(&[3])), ("x", line(&[2.0, 1.0, 0.0]))], "must rise"),
        (vec![("T", ones(&[3])), ("x", line(&[0.0, 0.1, 0.2]))], "does not cover"),
    ];
    let (desk, start) = (Desk::with(PLATE), ["initial={ file = 'plain.h5' }"]);
    desk.call("check case.toml", &start).expect(2, &["cannot read plain.h5", "No such file"]);
    desk.call("check case.toml", &["initial.file=case.toml"]).expect(2, &["cannot read case.toml"]);
    save(&desk, &[("T", ones(&[9, 17]))]);
    desk.call("check case.toml", &["initial={ file = 'plain.h5', T = 1 }"])
        .expect(2, &["none would come from this file"]);
    for (datasets, cause) in refusals {
        save(&desk, &datasets);
        desk.call("check case.toml", &start).expect(2, &[cause]);
    }
    unlocked()
        .create(desk.path("plain.h5"))
        .unwrap()
        .new_dataset::<f64>()
        .chunk([8, 8])
        .shape([1 << 20, 1 << 20])
        .create("T")
        .unwrap();
    desk.call("check case.toml", &start).expect(2, &["too large"]);
}

#[test]
fn a_run_is_not_resumed_with_other_data() {
    let (desk, settings) = (Desk::with(PLATE), ["data.bed={ file = 'plain.h5' }", "equations.T=bed"]);
    for (level, status) in [(1.0, 0), (1.0, 0), (2.0, 2)] {
        save(&desk, &[("bed", ArrayD::from_elem(&[3, 3][..], level))]);
        desk.call("run case.toml --resume", &settings)
            .expect(status, &[if status == 0 { "Finished" } else { "data.bed was" }]);
    }
}
