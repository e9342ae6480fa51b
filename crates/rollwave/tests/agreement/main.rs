//! Every backend and strategy gives the reference's bits. The CUDA source runs on the host, through the shim.

mod suite;

use rollwave::prelude::*;
use rollwave_cpu::{Cpu, Vectors};
use suite::Contender;

/// Tiles that divide nothing, and that are far smaller than any that a backend would choose.
const ODD_TILE: Option<[usize; 3]> = Some([13, 5, 3]);

fn cpu() -> Vec<Contender> {
    let families = [Vectors::Avx2, Vectors::Avx512].into_iter().filter(|vectors| vectors.is_supported());
    let tilings = Strategy::ALL.map(|strategy| [None, ODD_TILE].map(|tile| Tiling { strategy, tile, patch: None }));
    let contender = |(vectors, tiling)| Contender::new(tiling, move || Cpu::with_vectors(vectors).unwrap().into());
    itertools::iproduct!(families, tilings.concat()).map(contender).collect()
}

fn shim() -> Vec<Contender> {
    let cache = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("shim");
    suite::cuda(move || rollwave_shim::backend(&cache).into())
}

suite::tests!(on_the_cpu, cpu(), 96);
suite::tests!(through_the_shim, shim(), 16);
