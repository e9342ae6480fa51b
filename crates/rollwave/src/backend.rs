//! Choosing where a simulation runs.

use std::fmt;

use rollwave_cpu::Cpu;
use rollwave_cuda::Cuda;
use rollwave_reference::Reference;

use crate::stencil::{self, Tiling};
use crate::{Ranks, Result};

/// Where a simulation runs, and how its kernels go through the grid. Every choice gives the same bits.
///
/// ```
/// use rollwave::prelude::*;
///
/// let backend = Backend::auto()?.with_strategy(Strategy::Overlapped);
/// println!("running on {backend}");
/// # Ok::<(), rollwave::Error>(())
/// ```
pub struct Backend(Box<dyn stencil::Backend>);

impl Backend {
    /// The first of [`cuda`](Self::cuda), [`cpu`](Self::cpu) and [`reference`](Self::reference) that is at hand.
    pub fn auto() -> Result<Backend> {
        Backend::cuda().or_else(|_| Backend::cpu()).or_else(|_| Ok(Backend::reference()))
    }

    /// The first NVIDIA GPU, or for each rank on a node the next. It needs the `cuda` feature.
    pub fn cuda() -> Result<Backend> {
        Ok(Backend(Cuda::new()?.into()))
    }

    /// The CPU's vector units, on the threads of rayon's pool. It needs AVX2 and FMA.
    pub fn cpu() -> Result<Backend> {
        // Finding the ranks gives the pool its size.
        Ranks::current()?;
        Ok(Backend(Cpu::new()?.into()))
    }

    /// The slow, plain evaluator that the others are checked against.
    pub fn reference() -> Backend {
        Backend(Reference::default().into())
    }

    /// A CUDA backend that plans kernels and prints their source, with no GPU to run them on.
    pub fn cuda_offline() -> Backend {
        Backend(Cuda::offline().into())
    }

    /// The same backend with a [`Strategy`](stencil::Strategy), or a [`Tiling`] that also gives its sizes.
    pub fn with_strategy(mut self, strategy: impl Into<Tiling>) -> Backend {
        self.0.set_tiling(strategy.into());
        self
    }
}

impl From<Backend> for Box<dyn stencil::Backend> {
    fn from(backend: Backend) -> Box<dyn stencil::Backend> {
        backend.0
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.0.name(), self.0.device())
    }
}
