//! Runs the CUDA backend's source on the host, so that tests find most kernel bugs without a GPU.
//!
//! The source is compiled unchanged by the system's C++ compiler, after `shim.hpp`.

mod fenced;
mod fourier;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use libloading::Library;
use rayon::prelude::*;
use rollwave_cuda::{Call, Cuda, Driver, Task};
use rollwave_stencil::cache::Cache;
use rollwave_stencil::{Buffer, Error, HostMemory, Memory, Result};

use crate::fenced::Fenced;

const SHIM: &str = include_str!("shim.hpp");
/// Without hidden visibility, the loader would merge the constants of different kernels that have the same name.
const FLAGS: [&str; 7] =
    ["-fvisibility=hidden", "-std=c++20", "-ffp-contract=off", "-U_FORTIFY_SOURCE", "-w", "-shared", "-fPIC"];

/// The CUDA backend, on the host. Compiled kernels are kept in `cache`.
pub fn backend(cache: &Path) -> Cuda {
    Cuda::with_driver(Box::new(Shim { buffers: Vec::new(), modules: Vec::new(), cache: cache.to_owned() }))
}

struct Shim {
    buffers: Vec<Fenced>,
    modules: Vec<Library>,
    cache: PathBuf,
}

fn failed(error: impl std::fmt::Display) -> Error {
    Error::Backend(format!("in the host shim: {error}"))
}

fn compile(source: &str, cache: &Path) -> Result<Library> {
    let (folder, source) = (tempfile::tempdir().map_err(failed)?, format!("{SHIM}\n{source}"));
    let (input, library) = (folder.path().join("kernel.cpp"), folder.path().join("kernel.so"));
    let contents = Cache::at(cache).get_or_make(&format!("{FLAGS:?}{source}"), || {
        fs::write(&input, &source).map_err(failed)?;
        let output = Command::new("c++").args(FLAGS).arg(&input).arg("-o").arg(&library).output().map_err(failed)?;
        if output.status.success() {
            fs::read(&library).map_err(failed)
        } else {
            Err(failed(String::from_utf8_lossy(&output.stderr)))
        }
    })?;
    fs::write(&library, contents).map_err(failed)?;
    // SAFETY: The library runs nothing as it is loaded.
    unsafe { Library::new(&library) }.map_err(failed)
}

impl Driver for Shim {
    fn device(&self) -> String {
        "the host shim".into()
    }

    fn load(&mut self, first: usize, sources: &[String]) -> Result<()> {
        self.modules.truncate(first);
        self.modules.extend(sources.par_iter().map(|source| compile(source, &self.cache)).collect::<Result<Vec<_>>>()?);
        Ok(())
    }

    fn run(&mut self, _: usize, tasks: &[Task]) -> Result<()> {
        type Entry = unsafe extern "C" fn();
        type Launch = unsafe extern "C" fn(Entry, *const u32, u32, u32, *const u64, usize) -> bool;
        for task in tasks {
            let Call { module, entry, blocks, threads, shared_bytes, arguments, .. } = match task {
                Task::Call(call) => call,
                Task::Fourier(fourier) => {
                    // SAFETY: The addresses are those of this shim's buffers, which have room for the planes.
                    unsafe { fourier::transform(fourier) };
                    continue;
                }
            };
            // SAFETY: `shim.hpp` gives `launch` this type, and the kernel keeps within its buffers as it would on a GPU.
            let kept_the_rules = unsafe {
                let launch = self.modules[*module].get::<Launch>("launch").map_err(failed)?;
                let entry = self.modules[*module].get::<Entry>(*entry).map_err(failed)?;
                launch(*entry, blocks.as_ptr(), *threads, *shared_bytes, arguments.as_ptr(), arguments.len())
            };
            if !kept_the_rules {
                return Err(failed("a kernel wrote past its shared memory, or a warp's lanes parted before a shuffle"));
            }
        }
        Ok(())
    }
}

impl Memory for Shim {
    fn available(&self) -> Result<u64> {
        HostMemory::default().available()
    }

    /// It passes for a GPU's, so that messages between ranks are staged as they are there.
    fn is_host(&self) -> bool {
        false
    }

    fn address(&mut self, buffer: Buffer) -> u64 {
        self.buffers[buffer.0].as_mut_ptr().expose_provenance() as u64
    }

    fn allocate(&mut self, bytes: usize) -> Result<Buffer> {
        self.buffers.push(Fenced::new(bytes, self.buffers.len().is_multiple_of(2))?);
        Ok(Buffer(self.buffers.len() - 1))
    }

    fn free_all(&mut self) -> Result<()> {
        self.buffers.clear();
        Ok(())
    }

    fn upload(&mut self, buffer: Buffer, offset: usize, bytes: &[u8]) -> Result<()> {
        self.buffers[buffer.0][offset..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    fn copy(&mut self, from: Buffer, to: Buffer, bytes: usize) -> Result<()> {
        let [from, to] = self.buffers.get_disjoint_mut([from.0, to.0]).map_err(failed)?;
        to[..bytes].copy_from_slice(&from[..bytes]);
        Ok(())
    }

    fn download(&mut self, buffer: Buffer, bytes: &mut [u8]) -> Result<()> {
        bytes.copy_from_slice(&self.buffers[buffer.0][..bytes.len()]);
        Ok(())
    }
}
