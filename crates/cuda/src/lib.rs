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

#[cfg(feature = "cuda")]
mod cufft;
mod driver;
#[cfg(feature = "cuda")]
mod gpu;
mod launch;
pub mod nvrtc;
mod pack;
#[cfg(feature = "cuda")]
mod pinned;
mod poisson;
mod print;
mod shape;

use std::collections::HashMap;

pub use driver::{Call, Driver, Fourier, Limits, Planes, Task};
use rollwave_expr::Field;
use rollwave_grid::Axes;
use rollwave_poisson::Problem;
use rollwave_stencil::plan::{self, Draft, Finished, Finisher};
use rollwave_stencil::{Backend, Batch, Estimate, Memory, Plan, Result, Routine, Storage, Tiling};

use crate::shape::Shape;

/// The CUDA backend.
pub struct Cuda {
    driver: Box<dyn Driver>,
    tiling: Tiling,
    kernels: Vec<Finished<Shape>>,
    /// The storage that the kernels are compiled for.
    storage: Option<Storage>,
    /// The tasks of each batch that has been submitted.
    tasks: HashMap<usize, Vec<Task>>,
}

impl Cuda {
    /// The backend on the first GPU, or for the nth rank on a node the nth. `CUDA_VISIBLE_DEVICES` chooses which those are.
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
        Cuda { driver, tiling: Tiling::default(), kernels: Vec::new(), storage: None, tasks: HashMap::new() }
    }
}

impl Finisher for Cuda {
    type Shape = Shape;

    fn finish(&self, draft: &Draft, tiling: Tiling) -> Option<Finished<Shape>> {
        shape::choose(draft, tiling, self.driver.limits())
    }

    fn sweeps(&self, draft: &Draft, tiling: Tiling) -> Option<Vec<Axes>> {
        shape::sweeps(draft, tiling)
    }

    fn columns(&self, problem: &Problem) -> usize {
        poisson::Spectrum(problem).plane()
    }

    fn workspace(&self, field: &Field, problem: &Problem, storage: &mut Storage) -> Result<Vec<Field>> {
        poisson::Spectrum(problem).reserve(field, storage)
    }
}

impl Backend for Cuda {
    fn name(&self) -> &'static str {
        "cuda"
    }

    fn device(&self) -> String {
        self.driver.device()
    }

    fn tiling(&self) -> Tiling {
        self.tiling
    }

    fn set_tiling(&mut self, tiling: Tiling) {
        self.tiling = tiling;
    }

    fn memory(&mut self) -> &mut dyn Memory {
        &mut *self.driver
    }

    fn plan(&mut self, routine: Routine, tiling: Tiling, storage: &mut Storage) -> Result<Plan> {
        let (plan, kernels) = plan::plan(routine, tiling, storage, (self, self.kernels.len()))?;
        self.kernels.extend(kernels);
        Ok(plan)
    }

    fn estimate(&self, routine: Routine, tiling: Tiling, storage: &mut Storage) -> Result<Option<Estimate>> {
        plan::estimate(routine, tiling, storage, self).map(Some)
    }

    fn describe(&self, kernel: usize) -> String {
        self.kernels[kernel].to_string()
    }

    fn sources(&self, kernel: usize, storage: &Storage) -> Vec<String> {
        let Finished { kernel, shape, .. } = &self.kernels[kernel];
        shape.parts().map(|part| print::source(kernel, part, storage)).collect()
    }

    fn compile(&mut self, first: usize, storage: &Storage) -> Result<()> {
        if first == 0 {
            self.tasks.clear();
        }
        self.storage = Some(storage.clone());
        let own = (first..self.kernels.len()).flat_map(|kernel| self.sources(kernel, storage));
        let sources = Vec::from_iter((first == 0).then(pack::source).into_iter().chain(own));
        self.driver.load(if first == 0 { 0 } else { modules(&self.kernels[..first]) }, &sources)
    }

    fn submit(&mut self, batch: &Batch) -> Result<()> {
        let storage = self.storage.as_ref().expect("a machine compiles before it submits");
        let tasks = self.tasks.entry(batch.id).or_insert_with(|| {
            let tasks = batch.launches.iter().flat_map(|launch| {
                let Finished { kernel, shape, .. } = &self.kernels[launch.kernel];
                let addresses = [&[batch.scalars], &launch.buffers[..]].concat();
                let addresses: Vec<u64> = addresses.into_iter().map(|buffer| self.driver.address(buffer)).collect();
                let first = modules(&self.kernels[..launch.kernel]);
                launch::tasks(first, (kernel, shape, launch.part), &addresses, storage)
            });
            let mut tasks = Vec::from_iter(tasks);
            tasks.extend(pack::tasks(&batch.copies, |buffer| self.driver.address(buffer)));
            tasks
        });
        self.driver.run(batch.id, tasks)
    }
}

/// The modules up to the end of some `kernels`.
fn modules(kernels: &[Finished<Shape>]) -> usize {
    1 + kernels.iter().map(|finished| finished.shape.parts().count()).sum::<usize>()
}
