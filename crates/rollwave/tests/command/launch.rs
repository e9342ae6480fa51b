//! A build without MPI, under a launcher.
#![cfg(not(feature = "mpi"))]

use crate::support::{Desk, PLATE, Reply};

#[test]
fn several_ranks_are_refused_by_the_first() {
    let desk = Desk::with(PLATE);
    let launch = |variables: &str| {
        Reply::from(desk.command(&format!("export {variables}"), "run case.toml", &[]).output().unwrap())
    };
    for (count, rank) in [
        ("OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"),
        ("PMI_SIZE", "PMI_RANK"),
        ("SLURM_STEP_NUM_TASKS", "SLURM_PROCID"),
    ] {
        launch(&format!("{count}=4 {rank}=0")).expect(2, &["built without MPI", "--features mpi"]);
        let other = launch(&format!("{count}=4 {rank}=3"));
        assert!(other.out.is_empty() && other.err.is_empty() && !desk.path("out").exists());
    }
    // A job script that starts the program itself has no step.
    launch("SLURM_NTASKS=4 SLURM_PROCID=0").expect(0, &["Finished"]);
}
