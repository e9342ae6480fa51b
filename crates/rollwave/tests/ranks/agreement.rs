//! The comparisons with the reference, which runs alone while each contender shares its grid.

use std::process::Command;

use rollwave::prelude::*;
use rollwave::stencil::{Backend as Engine, Ghosts};
use rollwave_cpu::Cpu;

use crate::suite::{self, Contender};
use crate::support::Reply;

fn cpu() -> Vec<Contender> {
    let awkward = |strategy| Tiling { strategy, tile: Some([13, 5, 3]), ..Tiling::default() };
    let branching = Tiling { strategy: Strategy::Rolling, ghosts: Ghosts::Branches, ..Tiling::default() };
    let others = [awkward(Strategy::Temporal), awkward(Strategy::Overlapped), branching];
    let tilings = Strategy::ALL.map(Tiling::from).into_iter().chain(others).zip([0, usize::MAX].into_iter().cycle());
    let contender = |(tiling, cache)| Contender::new(tiling, move || Cpu::new().unwrap().with_cache(cache).into());
    tilings.map(contender).chain([Contender::new(Tiling::default(), || Backend::reference().into())]).collect()
}

/// One of each skeleton.
fn few(all: Vec<Contender>) -> Vec<Contender> {
    [2, 3, 4].map(|number| all[number].clone()).into()
}

fn open_shim() -> Box<dyn Engine> {
    rollwave_shim::backend(&std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("shim")).into()
}

fn shim() -> Vec<Contender> {
    few(suite::cuda(open_shim))
}

fn gpu() -> Vec<Contender> {
    few(suite::cuda(|| Backend::cuda().unwrap().into()))
}

suite::tests!(on_the_cpu, cpu(), 12, [2, 3, 4, 7], 5, #[ignore = "is launched as ranks"]);
suite::tests!(through_the_shim, shim(), 1, [3], 41, #[ignore = "is launched as ranks"]);
suite::tests!(on_the_gpu, gpu(), 2, [3, 4], 13, #[ignore = "is launched as ranks"]);

/// Has so many ranks of this program run the tests whose names have any of some `words`.
#[track_caller]
fn launch(ranks: &str, words: &[String]) {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{}\nexec \"$@\"", crate::launcher(ranks)), "sh"]).arg(std::env::current_exe().unwrap());
    let output = shell.args(["--ignored", "--test-threads=1", "--nocapture"]).args(words).output().unwrap();
    let reply = Reply::from(output).expect(0, &["test result: ok"]);
    assert!(!reply.out.contains(" 0 passed"), "no test is named {words:?}");
}

#[test]
fn the_cpu_agrees() {
    launch("3", &["on_the_cpu".into()]);
    // Every rank runs the reference too, so more of them take only what cuts along several axes differ in.
    let chosen = ["gathers", "passes_of_every_kind", "poisson", "random_systems_1", "updates_in_place"];
    launch("4", &chosen.map(|name| format!("on_the_cpu::{name}")));
}

/// Each kernel is a second's work for the C++ compiler, and each rank has its own.
#[test]
fn the_shim_agrees() {
    let chosen = ["gathers_nearby", "passes_of_every_depth", "poisson", "sums_along_axes", "updates_in_place"];
    launch("2", &chosen.map(|name| format!("through_the_shim::{name}")));
    launch("2x2x2", &["corners_through_the_shim".into()]);
}

/// These shares have a wall on one side of each axis, and are large enough to begin on before their halos come.
fn a_pass_in_a_corner(open: fn() -> Box<dyn Engine>) {
    let temporal = Tiling { depth: Some(2), tile: Some([0, 0, 6]), patch: Some([2, 4]), ..Strategy::Temporal.into() };
    suite::compare(&[Contender::new(temporal, open)], "a corner", |backend| {
        let grid = Grid::uniform([270, 170, 50], [0.0..270.0, 0.0..170.0, 0.0..50.0])?;
        let u = grid.field("u");
        let heat = Equations::new(&grid).evolve(&u, laplacian(&u, 2)).boundary_elsewhere(&u, Condition::value(1.0));
        let mut run = Simulation::<f32>::new(heat, Integrator::Euler, backend)?;
        if run.machine().ranks().count() > 1 {
            let (pass, _) = run.plan_passes(0.1)?[0];
            let plan = run.machine().explain(pass).concat();
            assert!(plan.contains("while the next begins") && plan.contains("; rolling in tiles"), "{plan}");
        }
        run.set(&u, grid.random(0, 0))?;
        run.advance(2, 0.1)?;
        suite::values_of(&mut run, &[u])
    })
    .unwrap();
}

#[test]
#[ignore = "is launched as ranks"]
fn corners_through_the_shim() {
    a_pass_in_a_corner(open_shim);
}

#[test]
#[ignore = "is launched as ranks"]
fn corners_on_a_gpu() {
    a_pass_in_a_corner(|| Backend::cuda().unwrap().into());
}

#[test]
#[ignore = "needs a GPU"]
fn ranks_that_share_a_gpu_agree() {
    ["2", "3"].iter().for_each(|ranks| launch(ranks, &["on_the_gpu".into()]));
    launch("2x2x2", &["corners_on_a_gpu".into()]);
}
