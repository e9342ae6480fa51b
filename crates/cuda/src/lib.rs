//! The CUDA backend: stage bodies are printed into hand-written skeletons, compiled by NVRTC, and replayed as graphs.
//!
//! Only running needs the `cuda` feature and a GPU. Planning and printing work anywhere:
//!
//! ```
//! use rollwave_expr::{OnGrid, Precision};
//! use rollwave_grid::{Axis, Grid};
//! use rollwave_stencil::{Constraints, Machine, Program, operators::laplacian};
//!
//! let u = Grid::uniform([99, 77], [0.0..1.0, 0.0..1.0])?.periodic(Axis::ALL).field("u");
//! let mut machine = Machine::new(Box::new(rollwave_cuda::Cuda::offline()), Precision::F64, Constraints::default());
//! let step = machine.load(Program::default().set(&u, &u + 1e-5 * laplacian(&u, 2)))?;
//! assert!(machine.sources(step).iter().any(|source| source.contains("__shfl_up_sync")));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod cache;
mod driver;
#[cfg(feature = "cuda")]
mod gpu;
mod launch;
pub mod nvrtc;
mod print;
mod shape;

use std::collections::HashMap;

pub use driver::{Call, Driver, Limits};
use rollwave_stencil::plan::{self, Draft, Finisher, Kernel};
use rollwave_stencil::{Backend, Batch, Memory, Plan, Result, Routine, Storage, Strategy, Tiling};

use crate::shape::Shape;

/// The CUDA backend.
pub struct Cuda {
    driver: Box<dyn Driver>,
    tiling: Tiling,
    kernels: Vec<(Kernel, Shape)>,
    /// The calls of each batch that has been submitted.
    calls: HashMap<usize, Vec<Call>>,
}

impl Cuda {
    /// The backend on the first GPU. `CUDA_VISIBLE_DEVICES` chooses which that is.
    pub fn new() -> Result<Cuda> {
        #[cfg(feature = "cuda")]
        return Ok(Cuda::with_driver(Box::new(gpu::Gpu::new()?)));
        #[cfg(not(feature = "cuda"))]
        Err(rollwave_stencil::Error::Backend(
            "this build cannot use a GPU: build it with `--features cuda`, which needs the CUDA toolkit".into(),
        ))
    }

    /// A backend that plans kernels and prints their source, and has no GPU to run them on.
    pub fn offline() -> Cuda {
        Cuda::with_driver(Box::new(driver::Absent))
    }

    /// The backend on something else that can run CUDA source.
    pub fn with_driver(driver: Box<dyn Driver>) -> Cuda {
        Cuda { driver, tiling: Tiling::default(), kernels: Vec::new(), calls: HashMap::new() }
    }
}

impl Finisher for Cuda {
    fn accepts(&self, draft: &Draft) -> bool {
        let (kernel, shape) = shape::choose(draft, self.tiling, self.driver.limits());
        shape::is_worth_joining(&kernel, &shape, self.tiling)
    }

    fn keep(&mut self, draft: &Draft) -> usize {
        self.kernels.push(shape::choose(draft, self.tiling, self.driver.limits()));
        self.kernels.len() - 1
    }
}

impl Backend for Cuda {
    fn name(&self) -> &'static str {
        "cuda"
    }

    fn device(&self) -> String {
        self.driver.device()
    }

    fn strategy(&self) -> Strategy {
        self.tiling.strategy.taken_by(self.kernels.iter().map(|(kernel, _)| kernel))
    }

    fn set_tiling(&mut self, tiling: Tiling) {
        self.tiling = tiling;
    }

    fn memory(&mut self) -> &mut dyn Memory {
        &mut *self.driver
    }

    fn plan(&mut self, routine: Routine, storage: &mut Storage) -> Result<Plan> {
        plan::plan(routine, storage, self)
    }

    fn blocks_in_time(&self) -> bool {
        self.tiling.strategy == Strategy::Temporal
    }

    fn is_one_pass(&self, routine: Routine, storage: &Storage) -> Result<bool> {
        plan::is_one_pass(routine, storage, self)
    }

    fn describe(&self, kernel: usize) -> String {
        match &self.kernels[kernel] {
            (kernel, shape) if kernel.is_stencil() => format!("{kernel}; {shape}"),
            (kernel, _) => kernel.to_string(),
        }
    }

    fn source(&self, kernel: usize, storage: &Storage) -> Option<String> {
        let (kernel, shape) = &self.kernels[kernel];
        Some(print::source(kernel, shape, storage))
    }

    fn compile(&mut self, first: usize, storage: &Storage) -> Result<()> {
        if first == 0 {
            self.calls.clear();
        }
        let sources: Vec<String> =
            (first..self.kernels.len()).filter_map(|kernel| self.source(kernel, storage)).collect();
        self.driver.load(first, &sources)
    }

    fn submit(&mut self, batch: &Batch) -> Result<()> {
        let calls = self.calls.entry(batch.id).or_insert_with(|| {
            let calls = batch.launches.iter().flat_map(|launch| {
                let (kernel, shape) = &self.kernels[launch.kernel];
                let addresses = [&[batch.scalars], &launch.buffers[..]].concat();
                let addresses: Vec<u64> = addresses.into_iter().map(|buffer| self.driver.address(buffer)).collect();
                launch::calls(launch.kernel, kernel, shape, &addresses)
            });
            calls.collect()
        });
        self.driver.run(batch.id, calls)
    }
}
