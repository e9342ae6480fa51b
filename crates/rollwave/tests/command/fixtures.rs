//! Files of each released format, which every later version must open whole. They are never written anew.

use std::fs;
use std::path::Path;

use crate::support::{Desk, assert_below, largest, unlocked};

const MODELS: [&str; 3] = ["equations", "compressible", "incompressible"];

/// A desk with the stored case, and in `old` what it wrote up to t = 0.25.
fn unpack(model: &str) -> Desk {
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1").join(model);
    let desk = Desk::with(fs::read(stored.join("case.toml")).unwrap());
    fs::create_dir(desk.path("old")).unwrap();
    for file in crate::support::files_in(&stored) {
        fs::copy(stored.join(&file), desk.path("old").join(file)).unwrap();
    }
    desk
}

#[test]
fn a_stored_checkpoint_goes_on_as_a_new_run_does() {
    for model in MODELS {
        let desk = unpack(model);
        desk.call("run case.toml --resume --out old", &[]).expect(0, &["t = 0.25"]);
        let new = crate::support::run(&fs::read_to_string(desk.path("case.toml")).unwrap(), &[]);
        let old = desk.results("old");
        assert_eq!(old.column("step"), new.column("step"));
        assert_below(largest(old.last_snapshot().values("T") - new.last_snapshot().values("T")), 1e-9);
        assert_below(largest(old.statistics().values("mean") - new.statistics().values("mean")), 1e-9);
    }
}

#[test]
fn a_stored_snapshot_starts_a_run() {
    for model in MODELS {
        let desk = unpack(model);
        desk.call("run case.toml", &["initial={ file = 'old/fields_000001.h5' }", "time.steps=0"]).expect(0, &[]);
        let stored =
            hdf5::File::open(desk.path("old/fields_000001.h5")).unwrap().dataset("T").unwrap().read_dyn::<f64>();
        assert_below(largest(desk.results("out/case").last_snapshot().values("T") - stored.unwrap()), 1e-12);
    }
}

#[test]
fn a_file_of_a_later_format_is_refused() {
    let desk = unpack(MODELS[0]);
    for file in ["old/checkpoint.h5", "old/fields_000001.h5"] {
        unlocked().open_rw(desk.path(file)).unwrap().attr("format_version").unwrap().write_scalar(&2).unwrap();
    }
    let cause = ["has format version 2", "use a newer Rollwave"];
    desk.call("run case.toml --resume --out old", &[]).expect(2, &cause);
    desk.call("run case.toml", &["initial={ file = 'old/fields_000001.h5' }"]).expect(2, &cause);
}
