//! What runs CUDA source: a GPU, or in tests the host.

use rollwave_stencil::{Buffer, Error, Memory, Result};

/// Something that compiles and launches CUDA source.
pub trait Driver: Memory {
    /// The device, in words.
    fn device(&self) -> String;

    /// What kernels are shaped to. By default, those of an H100.
    fn limits(&self) -> Limits {
        Limits {
            shared_bytes: 227 << 10,
            multiprocessors: 132,
            cache_bytes: 50 << 20,
            bandwidth: 3e12,
            double_cycles: 2,
        }
    }

    /// Compiles `sources` into the modules from number `first` on. If that is 0, no earlier batch will come again.
    fn load(&mut self, first: usize, sources: &[String]) -> Result<()>;

    /// Queues `tasks`, which are the same whenever `batch` is.
    fn run(&mut self, batch: usize, tasks: &[Task]) -> Result<()>;
}

/// The size of a device.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The most shared memory that a block can have.
    pub shared_bytes: usize,
    /// The number of multiprocessors.
    pub multiprocessors: usize,
    /// The size of the second-level cache.
    pub cache_bytes: usize,
    /// The bytes a second that memory gives and takes.
    pub bandwidth: f64,
    /// How many times as long an operation takes in double precision as in single.
    pub double_cycles: usize,
}

/// Something for a driver to do.
#[derive(Clone, Debug)]
pub enum Task {
    /// A kernel of ours.
    Call(Call),
    /// A transform of cuFFT's.
    Fourier(Fourier),
}

/// The unscaled Fourier transform of some real planes. Their waves lie close together, with half of each row kept.
#[derive(Clone, Copy, Debug)]
pub struct Fourier {
    /// The planes.
    pub planes: Planes,
    /// Whether it goes from the values to the waves. Going back may destroy the waves.
    pub is_forward: bool,
    /// The address of the values.
    pub values: u64,
    /// That of the waves, which may be the same.
    pub waves: u64,
}

/// How real planes lie in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Planes {
    /// The values in a row, and the rows in a plane.
    pub lengths: [usize; 2],
    /// The number of planes.
    pub count: usize,
    /// The values from one row to the next, and from one plane to the next.
    pub strides: [usize; 2],
    /// The size of a value.
    pub bytes: usize,
}

/// One launch of a kernel.
#[derive(Clone, Debug)]
pub struct Call {
    /// The number of the module.
    pub module: usize,
    /// The function in it.
    pub entry: &'static str,
    /// The blocks along x, y and z.
    pub blocks: [u32; 3],
    /// The threads of a block, all along x.
    pub threads: u32,
    /// The dynamic shared memory of a block.
    pub shared_bytes: u32,
    /// The kernel's one parameter, a `Launch` of `common.cuh`.
    pub arguments: Vec<u64>,
    /// Whether it may run at the same time as the next call.
    pub is_beside_next: bool,
}

pub(crate) struct Absent;

fn absent<T>() -> Result<T> {
    Err(Error::Backend("this backend only prints kernels, and has no GPU to run them on".into()))
}

impl Driver for Absent {
    fn device(&self) -> String {
        "no device".into()
    }

    fn load(&mut self, _: usize, _: &[String]) -> Result<()> {
        absent()
    }

    fn run(&mut self, _: usize, _: &[Task]) -> Result<()> {
        absent()
    }
}

impl Memory for Absent {
    fn available(&self) -> Result<u64> {
        absent()
    }

    fn is_host(&self) -> bool {
        false
    }

    fn address(&mut self, _: Buffer) -> u64 {
        0
    }

    fn allocate(&mut self, _: usize) -> Result<Buffer> {
        absent()
    }

    fn free_all(&mut self) -> Result<()> {
        absent()
    }

    fn upload(&mut self, _: Buffer, _: usize, _: &[u8]) -> Result<()> {
        absent()
    }

    fn copy(&mut self, _: Buffer, _: Buffer, _: usize) -> Result<()> {
        absent()
    }

    fn download(&mut self, _: Buffer, _: &mut [u8]) -> Result<()> {
        absent()
    }
}
