//! The comparisons with the reference, which runs alone while each contender shares its grid.

use std::process::Command;

use rollwave::prelude::*;
use rollwave::stencil::Ghosts;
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

fn shim() -> Vec<Contender> {
    let cache = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("shim");
    few(suite::cuda(move || rollwave_shim::backend(&cache).into()))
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
    ["2", "3", "4", "8"].iter().for_each(|ranks| launch(ranks, &["on_the_cpu".into()]));
}

/// Each kernel is a second's work for the C++ compiler, and each rank has its own.
#[test]
fn the_shim_agrees() {
    let chosen = ["gathers_nearby", "passes_of_every_depth", "poisson", "sums_along_axes", "updates_in_place"];
    launch("2", &chosen.map(|name| format!("through_the_shim::{name}")));
}

#[test]
#[ignore = "needs a GPU"]
fn ranks_that_share_a_gpu_agree() {
    ["2", "3"].iter().for_each(|ranks| launch(ranks, &["on_the_gpu".into()]));
}
