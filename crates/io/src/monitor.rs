//! `monitor.csv`: a row of numbers for each sampled step.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};

use rollwave_solvers::Record;
use serde::Serialize;

use crate::RESERVED_COLUMNS;

pub(crate) struct Monitor {
    pub file: File,
    /// The step of the last row.
    pub last_row: Option<u64>,
}

impl Monitor {
    /// Keeps the whole rows of `file`, which must be open to append, up to that of the step `last_row`, and shows them to `each`.
    pub fn open(
        file: File,
        columns: &[String],
        last_row: Option<u64>,
        mut each: impl FnMut(&Record),
    ) -> io::Result<Monitor> {
        let (mut lines, mut line, mut kept) = (BufReader::new(&file), Vec::new(), 0);
        while last_row.is_some() && lines.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            let numbers =
                String::from_utf8_lossy(&line).trim_end().split(',').map(str::parse).collect::<Result<Vec<f64>, _>>();
            match numbers.as_deref() {
                Ok(&[step, ..]) if Some(step as u64) > last_row => break,
                Ok(&[step, time, dt, ref values @ ..]) => {
                    each(&Record { step: step as u64, time, dt, values: values.into() })
                }
                _ => {}
            }
            kept += line.drain(..).len() as u64;
        }
        file.set_len(kept)?;
        let mut monitor = Monitor { file, last_row };
        if kept == 0 {
            monitor.write([Vec::from_iter(RESERVED_COLUMNS.into_iter().chain(columns.iter().map(String::as_str)))])?;
        }
        Ok(monitor)
    }

    pub fn append(&mut self, rows: &[Record]) -> io::Result<()> {
        self.last_row = rows.last().map(|row| row.step).or(self.last_row);
        self.write(rows.iter().map(|Record { step, time, dt, values }| (step, time, dt, values)))
    }

    /// One write takes them all, so that no reader meets a part of a row.
    fn write(&mut self, records: impl IntoIterator<Item = impl Serialize>) -> io::Result<()> {
        // It prints the fewest digits that read back as the same f64.
        let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(Vec::new());
        records.into_iter().try_for_each(|record| writer.serialize(record))?;
        let (text, length) = (writer.into_inner().map_err(io::Error::other)?, self.file.metadata()?.len());
        self.file.write_all(&text).inspect_err(|_| _ = self.file.set_len(length))
    }
}
