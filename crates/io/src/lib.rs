//! The files that a run leaves: HDF5 snapshots, their XDMF index, `monitor.csv` and `summary.json`.
//!
//! [`Results`] owns a run's folder and writes them all. `docs/output.md` describes the formats.
//!
//! ```
//! use ndarray::ArrayD;
//! use rollwave_grid::Grid;
//! use rollwave_io::{Destination, Results, Row};
//!
//! # let folder = tempfile::tempdir()?;
//! let grid = Grid::uniform([5, 3], [0.0..2.0, 0.0..1.0])?;
//! let destination = Destination { name: "plate", out: Some(folder.path()), overwrite: false };
//! let mut results = Results::create(destination, &grid, "title = 'A plate'", &["heat"])?;
//!
//! let temperature = ArrayD::<f64>::ones(vec![3, 5]);
//! let mut snapshot = results.snapshot(0, 0.0)?;
//! snapshot.write("T", temperature.view())?;
//! assert!(snapshot.finish()?.ends_with("fields_000000.h5"));
//!
//! results.monitor([Row { step: 0, time: 0.0, dt: 1e-3, values: vec![2.0] }])?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod draft;
mod error;
mod folder;
mod monitor;
mod names;
mod results;
mod scales;
mod snapshot;
mod summary;
mod xdmf;

pub use error::OutputError;
pub use folder::Destination;
pub use monitor::Row;
pub use names::{RESERVED_COLUMNS, RESERVED_FIELDS, check_column_name, check_field_name};
pub use results::Results;
pub use snapshot::{Sample, Snapshot};
pub use summary::{Status, Summary};

/// The version of the formats, recorded in every snapshot and summary.
pub const FORMAT_VERSION: u32 = 1;
