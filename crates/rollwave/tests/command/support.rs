//! Running the program in a folder of its own, and reading what it leaves there.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use hdf5::types::VarLenUnicode;
use itertools::Itertools;
use ndarray::ArrayD;
use tempfile::TempDir;

/// A small case that the tests change by `--set`.
pub const PLATE: &str = r#"title = "A plate"

[constants]
kappa = 0.01

[grid]
cells = [17, 9]
x = [0, 2]
y = [0, 1]

[equations]
T = "kappa * lap(T)"

[derived]
double = "2 * T"

[initial]
T = "sin(x) + y"

[boundary]
x_min = { T = 1 }
others = { T = { normal_gradient = 0 } }

[time]
end = 1
dt = 0.125

[monitor]
heat = "integral(T)"
"#;

/// A working folder that holds `case.toml`.
pub struct Desk(TempDir);

pub struct Reply {
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Desk {
    pub fn with(case: impl AsRef<[u8]>) -> Desk {
        let desk = Desk(tempfile::tempdir().unwrap());
        fs::write(desk.path("case.toml"), case).unwrap();
        desk
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// The program, with the words of `line`, and each of `settings` after a `--set`. A shell first runs any `prelude`.
    pub fn command(&self, prelude: &str, line: &str, settings: &[&str]) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", &format!("{prelude}\nexec \"$@\""), "sh", env!("CARGO_BIN_EXE_rollwave")]);
        command.args(line.split_whitespace()).args(settings.iter().flat_map(|setting| ["--set", setting]));
        // The tests run side by side, and their grids are too small to share out.
        command.env("ROLLWAVE_CACHE", self.path("cache")).env("RAYON_NUM_THREADS", "1").current_dir(self.0.path());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn call(&self, line: &str, settings: &[&str]) -> Reply {
        self.command("", line, settings).output().unwrap().into()
    }

    /// Checks that two folders hold the same snapshots, slices, statistics, pictures and monitors, to the bit.
    #[track_caller]
    pub fn assert_same(&self, folders: [&str; 2]) {
        let [one, other] = folders.map(|folder| contents(&self.path(folder)));
        assert!(one.keys().eq(other.keys()), "{:?} and {:?}", one.keys(), other.keys());
        one.iter().for_each(|(name, bytes)| {
            let [one, other] = [bytes, &other[name]].map(|bytes| bytes.split(|&byte| byte == b'\n'));
            let difference = one.zip_longest(other).find(|lines| lines.both().is_none_or(|(one, other)| one != other));
            assert_eq!(
                difference.map(|it| it.map_any(String::from_utf8_lossy, String::from_utf8_lossy)),
                None,
                "{name}"
            );
        });
    }

    pub fn results(self, folder: &str) -> Results {
        Results { folder: self.path(folder), _desk: self }
    }
}

/// What each file of results holds, but for what depends on how the run went.
pub fn contents(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let mut all = BTreeMap::new();
    for name in files_in(folder) {
        let path = folder.join(&name);
        if path.is_dir() {
            all.extend(contents(&path).into_iter().map(|(file, bytes)| (format!("{name}/{file}"), bytes)));
        } else if name.ends_with(".h5") && !name.starts_with("checkpoint") {
            let file = Snapshot(hdf5::File::open(path).unwrap());
            let values = file.0.datasets().unwrap().into_iter().flat_map(|dataset| dataset.read_raw::<f64>().unwrap());
            all.insert(
                name,
                values.chain(["time", "step"].map(|it| file.number(it))).flat_map(f64::to_le_bytes).collect(),
            );
        } else if !name.starts_with("checkpoint") && !["summary.json", "report.html"].contains(&&name[..]) {
            all.insert(name, fs::read(path).unwrap());
        }
    }
    all
}

impl From<Output> for Reply {
    fn from(output: Output) -> Reply {
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Reply { status: output.status.code(), out, err }
    }
}

impl Reply {
    /// Checks the status, and that each of `parts` was printed: as an error, unless the status is 0.
    #[track_caller]
    pub fn expect(self, status: i32, parts: &[&str]) -> Reply {
        assert_eq!(self.status, Some(status), "expected {parts:?}, and got\n{}{}", self.out, self.err);
        let text = if status == 0 { &self.out } else { &self.err };
        parts.iter().for_each(|part| assert!(text.contains(part), "{part:?} is not in\n{text}"));
        self
    }
}

/// The results of a run that has to succeed.
#[track_caller]
pub fn run(case: &str, settings: &[&str]) -> Results {
    let desk = Desk::with(case);
    desk.call("run case.toml", settings).expect(0, &[]);
    desk.results("out/case")
}

/// The same for a bundled case.
#[track_caller]
pub fn run_bundled(name: &str, settings: &[&str]) -> Results {
    let desk = Desk::with("");
    desk.call(&format!("run {name}"), settings).expect(0, &[]);
    desk.results(&format!("out/{name}"))
}

/// Checks that `case` with these `settings` is refused in words that have each of `parts`, and that nothing is written.
#[track_caller]
pub fn assert_refuses(case: &str, settings: &[&str], parts: &[&str]) {
    let desk = Desk::with(case);
    desk.call("run case.toml", settings).expect(2, parts);
    assert!(!desk.path("out").exists());
}

/// For writing HDF5 with no lock, which another test's child process would inherit.
pub fn unlocked() -> hdf5::FileBuilder {
    hdf5::File::with_options().with_fapl(|access| access.file_locking(false)).clone()
}

pub fn files_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<String> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

pub struct Results {
    pub folder: PathBuf,
    _desk: Desk,
}

impl Results {
    pub fn text(&self, file: &str) -> String {
        fs::read_to_string(self.folder.join(file)).unwrap()
    }

    pub fn summary(&self) -> serde_json::Value {
        serde_json::from_str(&self.text("summary.json")).unwrap()
    }

    pub fn column(&self, name: &str) -> Vec<f64> {
        let text = self.text("monitor.csv");
        let place = text.lines().next().unwrap().split(',').position(|column| column == name).unwrap();
        text.lines().skip(1).map(|row| row.split(',').nth(place).unwrap().parse().unwrap()).collect()
    }

    pub fn last(&self, column: &str) -> f64 {
        self.column(column).pop().unwrap()
    }

    pub fn snapshots(&self) -> Vec<Snapshot> {
        let names = files_in(&self.folder).into_iter().filter(|name| name.starts_with("fields_"));
        names.map(|name| self.open(&name)).collect()
    }

    pub fn open(&self, file: &str) -> Snapshot {
        Snapshot(hdf5::File::open(self.folder.join(file)).unwrap())
    }

    pub fn statistics(&self) -> Snapshot {
        self.open("statistics.h5")
    }

    pub fn last_snapshot(&self) -> Snapshot {
        self.snapshots().pop().unwrap()
    }
}

pub struct Snapshot(pub hdf5::File);

impl Snapshot {
    pub fn values(&self, name: &str) -> ArrayD<f64> {
        self.0.dataset(name).unwrap().read_dyn().unwrap()
    }

    pub fn number(&self, attribute: &str) -> f64 {
        self.0.attr(attribute).unwrap().read_scalar().unwrap()
    }

    pub fn case(&self) -> String {
        self.0.attr("case").unwrap().read_scalar::<VarLenUnicode>().unwrap().to_string()
    }

    /// The largest difference between a field in two dimensions and `exact(x, y)`.
    pub fn error(&self, name: &str, exact: impl Fn(f64, f64) -> f64) -> f64 {
        let (x, y, values) = (self.values("x"), self.values("y"), self.values(name));
        largest(values.indexed_iter().map(|(index, value)| value - exact(x[index[1]], y[index[0]])))
    }
}

/// The largest magnitude, or NaN if there is one.
pub fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().map(f64::abs).max_by(f64::total_cmp).unwrap()
}

/// The furthest that a column gets from its first value.
pub fn drift(column: &[f64]) -> f64 {
    largest(column.iter().map(|value| value - column[0]))
}

#[track_caller]
pub fn assert_below(value: f64, limit: f64) {
    assert!(value.abs() < limit, "{value} is not within {limit}");
}
