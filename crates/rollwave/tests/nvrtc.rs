//! NVRTC compiles the kernels of every bundled case. It needs the library, and no GPU.

use std::collections::BTreeSet;

use rayon::prelude::*;
use rollwave::prelude::*;

fn sources<T: Real>(case: &Case, strategy: Strategy) -> Vec<String> {
    case.simulation::<T>(Backend::cuda_offline().with_strategy(strategy)).unwrap().machine().all_sources()
}

#[test]
#[ignore = "needs the NVRTC library"]
fn the_kernels_of_every_bundled_case_compile() {
    let mut kernels = BTreeSet::new();
    for ((name, text), strategy) in itertools::iproduct!(Case::bundled(), Strategy::ALL) {
        let case = Case::load(name, &[]).unwrap();
        // A flow's kernels take seconds each, so only one flow of each model meets every strategy.
        let is_chosen = ["double-mach", "taylor-green-incompressible"].contains(&name);
        let is_left_out = !text.contains("[equations]") && strategy != Strategy::Rolling && !is_chosen;
        if !is_left_out {
            kernels.extend([sources::<f32>(&case, strategy), sources::<f64>(&case, strategy)].concat());
        }
    }
    assert!(kernels.len() > 100);
    kernels.par_iter().for_each(|source| {
        if let Err(error) = rollwave_cuda::nvrtc::compile(source, "sm_90") {
            panic!("{error}\n{source}");
        }
    });
}
