//! Finding out whether this process was launched as one of several.

use std::env;
use std::sync::OnceLock;

use crate::Ranks;

/// Where Open MPI, MPICH and its kin, and Slurm's `srun` give the number of ranks.
const COUNTS: [&str; 4] = ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"];
/// Where launchers that give no number give the rank.
const RANKS: [&str; 3] = ["PMIX_RANK", "PMI_RANK", "PALS_RANKID"];

/// Why the processes that were launched together cannot work together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LaunchError {
    /// The `mpi` feature is off.
    #[error(
        "this was launched as several ranks, and is built without MPI: build it with `--features mpi`, or launch one"
    )]
    NoMpi,
    /// MPI sees one rank where the launcher started several.
    #[error(
        "this was launched as several ranks, but its MPI sees only one: use the `mpirun` of the MPI that it was built with"
    )]
    OtherMpi,
    /// MPI takes calls only from the thread that started it.
    #[error("this MPI does not offer MPI_THREAD_SERIALIZED, which Rollwave needs")]
    Threads,
    /// The program started MPI for itself.
    #[error("MPI was started before Rollwave was used: call `Ranks::current()` first, which starts it")]
    Started,
}

impl Ranks {
    /// Whether the launcher made this process the first, or there was none. It needs no MPI.
    pub fn is_launched_first() -> bool {
        number(["OMPI_COMM_WORLD_RANK"].into_iter().chain(RANKS).chain(["SLURM_PROCID"])).is_none_or(|rank| rank == 0)
    }
}

fn number(variables: impl IntoIterator<Item = &'static str>) -> Option<usize> {
    variables.into_iter().find_map(|name| env::var(name).ok()?.parse().ok())
}

pub(crate) fn world() -> Result<Ranks, LaunchError> {
    static WORLD: OnceLock<Result<Ranks, LaunchError>> = OnceLock::new();
    *WORLD.get_or_init(|| {
        let (count, rank) = (number(COUNTS), number(RANKS));
        let is_among_several = count.map_or(rank > Some(0), |count| count > 1);
        #[cfg(feature = "mpi")]
        if count.map_or(rank.is_some(), |count| count > 1) {
            return match crate::mpi::start()? {
                ranks if ranks.count() > 1 => Ok(ranks),
                _ if is_among_several => Err(LaunchError::OtherMpi),
                _ => Ok(Ranks::ALONE),
            };
        }
        if is_among_several { Err(LaunchError::NoMpi) } else { Ok(Ranks::ALONE) }
    })
}
