//! Particles in case files.

mod discs;
mod dsmc;
mod peridynamics;
mod tracers;
mod transport;

use std::ops::ControlFlow;

use rollwave::io::Status;
use rollwave::prelude::*;

use crate::support::Desk;

const SMALL: [(&str, &[&str]); 5] = [
    ("stirred-tracers", &["grid.cells=[19,17]", "tracers.count=301", "time.end=2", "output.every=0.7"]),
    ("transport-slab", &["transport.histories=100003"]),
    ("discs", &["constants.count=49", "time.end=0.5", "discs.sample_from=0.1"]),
    ("notched-plate", &["grid.cells=[41,16]", "peridynamics.acceleration.y=sign(y) * 3e7"]),
    ("dsmc-couette", &["grid.cells=[25]", "time.end=2e-6", "dsmc.sample_from=1e-6"]),
];

#[test]
fn a_run_that_keeps_being_stopped_equals_the_unbroken_one() {
    for (name, settings) in SMALL {
        let (desk, case) = (Desk::with(""), Case::load(name, settings).unwrap());
        desk.call(&format!("run {name} --out unbroken"), settings).expect(0, &[]);
        let destination = Destination { name, out: Some(&desk.path("pieces")), earlier: Earlier::Resume };
        let piece = |number: usize| {
            let mut reports = 0..number;
            case.run(Backend::auto().unwrap(), destination, |_| {
                reports.next().map_or(ControlFlow::Break(()), |_| ControlFlow::Continue(()))
            })
        };
        assert!((0..).position(|number| piece(number).unwrap().status == Status::Finished) > Some(1), "{name}");
        desk.assert_same(["unbroken", "pieces"]);
    }
}

#[test]
fn a_run_depends_on_its_seed_and_not_on_its_threads() {
    let large: [(&str, &[&str]); 3] = [
        ("transport-slab", &["transport.histories=300000"]),
        ("discs", &["constants.count=10000", "discs.stiffness=1e4", "time.dt=1e-3", "time.end=0.6"]),
        ("dsmc-box", &["time.steps=5"]),
    ];
    for (name, settings) in large {
        let desk = Desk::with("");
        for threads in [1, 3] {
            desk.call(&format!("run {name} --threads {threads} --out on-{threads}"), settings).expect(0, &[]);
        }
        desk.assert_same(["on-1", "on-3"]);
        desk.call(&format!("run {name} --out other"), &[settings, &["numerics.seed=7"]].concat()).expect(0, &[]);
        let [own, other] =
            ["on-1", "other"].map(|folder| std::fs::read(desk.path(folder).join("monitor.csv")).unwrap());
        assert!(own != other, "{name}");
    }
}

/// Checks that a bundled case fails with these `settings`, in words that have each of `parts`.
#[track_caller]
fn assert_fails(name: &str, settings: &[&str], parts: &[&str]) {
    let reply = Desk::with("").call(&format!("run {name}"), settings);
    assert!(matches!(reply.status, Some(2 | 3)), "{}{}", reply.out, reply.err);
    parts.iter().for_each(|part| assert!(reply.err.contains(part), "{part:?} is not in\n{}", reply.err));
}
