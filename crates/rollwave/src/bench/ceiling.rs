//! The speed of a copy, which no kernel that takes one update for each pass through memory can beat.

use std::time::Instant;

use crate::Result;
use crate::expr::{OnGrid, Precision};
use crate::grid::Grid;
use crate::stencil::{self, Backend, Constraints, Machine, Program};

/// The numbers in a row, and the most rows on the host and on a device: 512 MiB and 2 GiB, far more than their caches.
const ROW: usize = 16384;
const HOST_ROWS: u64 = 4096;
const DEVICE_ROWS: u64 = 16384;
const TIMINGS: usize = 21;

/// The bytes a second, read plus written, at which a backend copies one large buffer to another. It is the faster of
/// the system's own routine and a kernel, since on some processors the system's is far from the best.
pub fn copy_bandwidth(backend: impl Into<Box<dyn Backend>>) -> Result<f64> {
    let mut backend = backend.into();
    let memory = backend.memory();
    let rows =
        (memory.available()? / (64 * ROW as u64)).clamp(1, if memory.is_host() { HOST_ROWS } else { DEVICE_ROWS });
    let grid = Grid::uniform([ROW, rows as usize], [0.0..1.0, 0.0..1.0])?;
    let bytes = 8 * grid.cell_count();

    let (from, to) = (memory.allocate(bytes)?, memory.allocate(bytes)?);
    // Memory that has only ever held zeros may be one page, or compressed.
    let pattern: Vec<u8> = (0..8 * ROW).map(|place| (place * place % 251) as u8).collect();
    (0..bytes).step_by(pattern.len()).try_for_each(|offset| memory.upload(from, offset, &pattern))?;
    let by_the_system = least_seconds(|| memory.copy(from, to, bytes))?;
    memory.free_all()?;

    let (mut machine, [from, to]) =
        (Machine::new(backend, Precision::F64, Constraints::default()), ["from", "to"].map(|name| grid.field(name)));
    let copy = machine.load(Program::default().set(&to, &from))?;
    machine.run(Program::default().set(&from, grid.random(0, 0)))?;
    let by_a_kernel = least_seconds(|| machine.submit(&[copy], 1).and_then(|()| machine.wait()).map(drop))?;
    Ok(2.0 * bytes as f64 / by_the_system.min(by_a_kernel))
}

fn least_seconds(mut work: impl FnMut() -> stencil::Result<()>) -> Result<f64> {
    (0..TIMINGS).try_fold(f64::MAX, |least, _| {
        let started = Instant::now();
        work()?;
        Ok(least.min(started.elapsed().as_secs_f64()))
    })
}
