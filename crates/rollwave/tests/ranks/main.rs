//! Several ranks under `mpirun` give what one does. `make test-mpi` runs these.

mod agreement;
mod commands;
mod failures;
#[path = "../agreement/suite/mod.rs"]
mod suite;
#[path = "../command/support.rs"]
#[allow(dead_code)]
mod support;

use support::{Desk, Reply};

/// Open MPI's leave to run as root, and with more ranks than cores.
const LEAVE: &str = "export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 \
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1";

/// The prelude that launches a command as so many ranks, or as those of a split such as `2x1x2`. A hang ends it.
fn launcher(ranks: &str) -> String {
    let count: usize = ranks.split('x').map(|along| along.parse::<usize>().unwrap()).product();
    let split = if ranks.contains('x') { format!("export ROLLWAVE_SPLIT={ranks}") } else { String::new() };
    format!("{LEAVE}\n{split}\nset -- timeout 900 mpirun -n {count} \"$@\"")
}

impl Desk {
    fn launch(&self, ranks: &str, line: &str, settings: &[&str]) -> Reply {
        self.command(&launcher(ranks), line, settings).output().unwrap().into()
    }
}
