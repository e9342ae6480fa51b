//! Writes results through the public interface, and reads them back.

use std::fs;
use std::path::Path;

use hdf5::types::{FixedAscii, VarLenArray, VarLenUnicode};
use hdf5::{ObjectReference1, ReferencedObject};
use ndarray::{Array, ArrayD};
use quick_xml::events::Event;
use rollwave_grid::{Axis, Grid, Line};
use rollwave_io::{Destination, Earlier, OutputError, Results, Series, Status, Subject, Summary};
use rollwave_solvers::Record;
use serde_json::json;
use tempfile::{TempDir, tempdir};

const CASE: &str = "title = \"Wärme <&>\"\n";

fn grid(dimensions: usize) -> Grid {
    let lines = [Line::uniform(7, 0.0..2.0), Line::stretched(5, -1.0..1.0, 1.5), Line::uniform(3, 4.0..5.0)];
    Grid::new(lines.into_iter().take(dimensions).map(Result::unwrap)).unwrap()
}

fn ramp(dimensions: usize) -> ArrayD<f64> {
    let shape = &[3, 5, 7][3 - dimensions..];
    let values = (0..shape.iter().product()).map(|cell: usize| cell as f64 / 3.0);
    Array::from_iter(values).into_shape_with_order(shape).unwrap()
}

fn open(folder: &Path, overwrite: bool, dimensions: usize, columns: &[&str]) -> Result<Results, OutputError> {
    let (earlier, columns) =
        (if overwrite { Earlier::Overwrite } else { Earlier::Keep }, columns.iter().map(|&it| it.into()).collect());
    let subject = Subject { case: CASE.into(), columns, ..Subject::new(&grid(dimensions)) };
    Results::create(Destination { name: "case", out: Some(folder), earlier }, subject)
}

fn start(dimensions: usize, columns: &[&str]) -> (TempDir, Results) {
    let folder = tempdir().unwrap();
    let results = open(folder.path(), false, dimensions, columns).unwrap();
    (folder, results)
}

fn listing(folder: &TempDir) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// One attribute of every `element` in the index, which must be well formed.
fn indexed(folder: &TempDir, element: &str, attribute: &str) -> Vec<String> {
    let text = fs::read_to_string(folder.path().join("fields.xdmf")).unwrap();
    assert!(text.ends_with("</Xdmf>\n"));
    let mut reader = quick_xml::Reader::from_str(&text);
    let mut values = Vec::new();
    loop {
        match reader.read_event().unwrap() {
            Event::Start(tag) | Event::Empty(tag) if tag.name().as_ref() == element => {
                let attribute = tag.try_get_attribute(attribute).unwrap().unwrap();
                values.push(attribute.normalized_value(quick_xml::XmlVersion::Explicit1_0).unwrap().into());
            }
            Event::Eof => return values,
            _ => {}
        }
    }
}

#[test]
fn snapshots_hold_fields_coordinates_and_attributes() {
    for dimensions in 1..=3 {
        let (_folder, mut results) = start(dimensions, &[]);
        let double = ramp(dimensions);
        let single = double.mapv(|value| value as f32);
        let mut snapshot = results.snapshot(&Series::new(&grid(dimensions)), 1 << 40, 0.1).unwrap();
        snapshot.write("T", double.view()).unwrap();
        snapshot.write("θ", single.view()).unwrap();
        let file = hdf5::File::open(snapshot.finish().unwrap()).unwrap();

        assert_eq!(file.dataset("T").unwrap().read_dyn::<f64>().unwrap(), double);
        assert_eq!(file.dataset("θ").unwrap().read_dyn::<f32>().unwrap(), single);
        assert!(file.dataset("θ").unwrap().dtype().unwrap().is::<f32>());

        let grid = grid(dimensions);
        let read = |name: &str| file.dataset(name).unwrap().read_raw::<f64>().unwrap();
        for axis in grid.axes() {
            assert_eq!(read(axis.name()), grid.line(axis).centres());
            assert_eq!(read(&format!("faces/{axis}")), grid.line(axis).faces());
        }
        assert_eq!(file.link_exists(Axis::Z.name()), dimensions == 3);

        let attribute = |name| file.attr(name).unwrap();
        assert_eq!(attribute("time").read_scalar::<f64>().unwrap(), 0.1);
        assert_eq!(attribute("step").read_scalar::<u64>().unwrap(), 1 << 40);
        assert_eq!(attribute("format_version").read_scalar::<u32>().unwrap(), 1);
        assert_eq!(attribute("case").read_scalar::<VarLenUnicode>().unwrap().as_str(), CASE);
    }
}

#[test]
fn dimension_scales_run_from_z_to_x() {
    let (_folder, mut results) = start(3, &[]);
    let mut snapshot = results.snapshot(&Series::new(&grid(3)), 0, 0.0).unwrap();
    snapshot.write("T", ramp(3).view()).unwrap();
    let file = hdf5::File::open(snapshot.finish().unwrap()).unwrap();

    let list = file.dataset("T").unwrap().attr("DIMENSION_LIST").unwrap();
    let list = list.read_raw::<VarLenArray<ObjectReference1>>().unwrap();
    assert_eq!(list.len(), 3);
    for (scales, name) in list.iter().zip(["/z", "/y", "/x"]) {
        let ReferencedObject::Dataset(scale) = file.dereference(&scales[0]).unwrap() else { panic!("not a dataset") };
        assert_eq!(scale.name(), name);
        assert_eq!(scale.attr("CLASS").unwrap().read_scalar::<FixedAscii<16>>().unwrap(), "DIMENSION_SCALE");
    }
}

#[test]
fn a_strided_view_is_stored_in_logical_order() {
    let (_folder, mut results) = start(2, &[]);
    let transposed = Array::from_shape_fn((7, 5), |(i, j)| (i + 10 * j) as f64).reversed_axes().into_dyn();
    let mut snapshot = results.snapshot(&Series::new(&grid(2)), 0, 0.0).unwrap();
    snapshot.write("T", transposed.view()).unwrap();
    let file = hdf5::File::open(snapshot.finish().unwrap()).unwrap();
    assert_eq!(file.dataset("T").unwrap().read_dyn::<f64>().unwrap(), transposed);
}

#[test]
fn bad_fields_are_refused_and_an_unfinished_snapshot_leaves_nothing() {
    let (folder, mut results) = start(2, &[]);
    let mut snapshot = results.snapshot(&Series::new(&grid(2)), 0, 0.0).unwrap();
    snapshot.write("T", ramp(2).view()).unwrap();
    for name in ["T", "x", "z", "faces", "", ".", " a", "a/b", "a:b", "a\0"] {
        assert!(snapshot.write(name, ramp(2).view()).unwrap_err().is_bad_input(), "{name:?}");
    }
    let message = snapshot.write("u", ramp(2).t()).unwrap_err().to_string();
    assert!(message.contains("fields_000000.h5") && message.contains("[7, 5]"), "{message}");

    assert_eq!(listing(&folder), ["fields_000000.h5.part", "monitor.csv"]);
    drop(snapshot);
    assert_eq!(listing(&folder), ["monitor.csv"]);
    assert!(results.snapshot(&Series::new(&grid(2)), 0, 0.0).unwrap().finish().unwrap().ends_with("fields_000000.h5"));
}

#[test]
fn the_index_is_complete_after_every_snapshot() {
    let (folder, mut results) = start(1, &[]);
    let name = "a<b & \"c\"";
    let times = ["0.0", "1e-9", "0.30000000000000004"];
    for (number, time) in times.into_iter().enumerate() {
        let mut snapshot = results.snapshot(&Series::new(&grid(1)), number as u64, time.parse().unwrap()).unwrap();
        snapshot.write(name, ramp(1).view()).unwrap();
        snapshot.finish().unwrap();
        assert_eq!(indexed(&folder, "Time", "Value"), times[..=number]);
    }
    assert_eq!(indexed(&folder, "Attribute", "Name"), [name; 3]);
    assert_eq!(indexed(&folder, "Topology", "Dimensions"), ["2 2 8"; 3]);
    assert_eq!(listing(&folder)[..4], ["fields.xdmf", "fields_000000.h5", "fields_000001.h5", "fields_000002.h5"]);
}

#[test]
fn monitors_read_back_to_the_bit_while_the_run_goes_on() {
    let columns = ["heat", "a,\"b\"\n"];
    let (folder, mut results) = start(1, &columns);
    let values = [0.1 + 0.2, -0.0, 5e-324, f64::MAX, f64::NEG_INFINITY, f64::NAN];
    results.monitor(&values.map(|value| Record { step: 7, time: 0.5, dt: 1e-7, values: vec![1.0, value] })).unwrap();

    let mut reader = csv::Reader::from_path(folder.path().join("monitor.csv")).unwrap();
    assert_eq!(reader.headers().unwrap(), vec!["step", "time", "dt", columns[0], columns[1]]);
    let rows: Vec<(u64, f64, f64, f64, f64)> = reader.deserialize().map(Result::unwrap).collect();
    assert!(rows.iter().all(|row| (row.0, row.1, row.2, row.3) == (7, 0.5, 1e-7, 1.0)));
    assert_eq!(rows.iter().map(|row| row.4.to_bits()).collect::<Vec<_>>(), values.map(f64::to_bits));
}

#[test]
fn a_run_without_monitors_still_records_its_steps() {
    let (folder, mut results) = start(1, &[]);
    results.monitor(&[Record { step: 3, time: 1.5, dt: 0.5, values: vec![] }]).unwrap();
    assert_eq!(fs::read_to_string(folder.path().join("monitor.csv")).unwrap(), "step,time,dt\n3,1.5,0.5\n");
}

#[test]
fn a_record_that_does_not_fit_the_headings_is_refused() {
    let (folder, mut results) = start(1, &[]);
    let outcome = results.monitor(&[Record { step: 3, time: 1.5, dt: 0.5, values: vec![1.0] }]);
    assert!(matches!(outcome, Err(OutputError::Columns { values: 1, columns: 0 })));
    assert_eq!(fs::read_to_string(folder.path().join("monitor.csv")).unwrap(), "step,time,dt\n");
}

#[test]
fn the_summary_has_every_key() {
    let (folder, mut results) = start(2, &[]);
    let mut written = |summary: &Summary| -> serde_json::Value {
        results.summarise(summary).unwrap();
        serde_json::from_slice(&fs::read(folder.path().join("summary.json")).unwrap()).unwrap()
    };
    let summary = Summary {
        ranks: 1,
        particles: None,
        status: Status::Converged,
        steps: 1000,
        time: 2.5,
        backend: "cpu".into(),
        device: "2 threads".into(),
        strategy: "rolling".into(),
        seconds_setup: 0.25,
        seconds_stepping: 7.0,
        error: None,
    };
    let expected = json!({
        "format_version": 1, "status": "converged", "steps": 1000, "time": 2.5, "cells": 35,
        "backend": "cpu", "device": "2 threads", "ranks": 1, "strategy": "rolling",
        "seconds_setup": 0.25, "seconds_stepping": 7.0, "ns_per_cell_step": 2e5,
    });
    assert_eq!(written(&summary), expected);
    assert!(written(&Summary { steps: 0, ..summary })["ns_per_cell_step"].is_null());
    assert_eq!(listing(&folder), ["monitor.csv", "report.html", "summary.json"]);
}

#[test]
fn only_overwriting_removes_results_and_it_removes_nothing_else() {
    let theirs = ["case.toml", "fields_+00001.h5", "fields_0000001.h5", "fields_000001.h5.bak", "fields_1.h5"];
    let ours = ["fields.xdmf", "fields_000003.h5", "fields_000004.h5.part", "fields_1000000.h5", "summary.json"];
    let folder = tempdir().unwrap();
    let plant = |names: [&str; 5]| names.map(|name| fs::write(folder.path().join(name), "").unwrap());
    plant(theirs);
    open(folder.path(), false, 1, &[]).unwrap();
    plant(ours);

    let refusal = open(folder.path(), false, 1, &[]).err().unwrap();
    assert!(refusal.is_bad_input() && refusal.to_string().contains("--overwrite"));
    assert!(open(folder.path(), true, 1, &["time"]).err().unwrap().is_bad_input());
    assert_eq!(listing(&folder).len(), 11);

    open(folder.path(), true, 1, &[]).unwrap();
    assert_eq!(listing(&folder), [&theirs[..], &["monitor.csv"]].concat());
}

#[test]
fn a_file_in_the_way_is_bad_input_and_a_lost_folder_is_not() {
    let (folder, mut results) = start(1, &[]);
    for path in ["monitor.csv", "monitor.csv/deeper"] {
        assert!(matches!(open(&folder.path().join(path), true, 1, &[]), Err(OutputError::NotAFolder(_))));
    }

    folder.close().unwrap();
    let error = results.snapshot(&Series::new(&grid(1)), 0, 0.0).err().unwrap();
    let message = error.to_string();
    assert!(!error.is_bad_input());
    assert!(message.contains("fields_000000.h5") && message.ends_with("(os error 2)"), "{message}");
}
