//! Every backend and strategy gives the reference's bits. The CUDA source runs on the host, through the shim.

mod suite;

use rollwave::bench::Entry;
use rollwave::prelude::*;
use rollwave_cpu::{Cpu, Vectors};
use suite::Contender;

fn cpu() -> Vec<Contender> {
    let families = [Vectors::Avx2, Vectors::Avx512].into_iter().filter(|vectors| vectors.is_supported());
    // With no cache, small grids take the paths of large ones. The tiles that are given divide nothing.
    let shapes = [(None, usize::MAX), (None, 0), (Some([13, 5, 3]), usize::MAX), (Some([999, 5, 7]), 0)];
    let contender = |(vectors, entry, (tile, cache))| {
        let open = move || Cpu::with_vectors(vectors).unwrap().with_cache(cache).into();
        Contender::new(Tiling { tile, ..Tiling::from(entry) }, open)
    };
    let entries: Vec<Entry> = Entry::all().filter(|&entry| entry != Entry::GhostKernels).collect();
    itertools::iproduct!(families, entries, shapes).map(contender).collect()
}

fn shim() -> Vec<Contender> {
    let cache = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("shim");
    suite::cuda(move || rollwave_shim::backend(&cache).into())
}

suite::tests!(on_the_cpu, cpu(), 24, 2..=16, 5);
// Each depth is seconds of work for the C++ compiler.
suite::tests!(through_the_shim, shim(), 4, [3, 12], 10);
