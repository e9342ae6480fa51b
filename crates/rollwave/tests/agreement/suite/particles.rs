//! Loops, and each system of particles.

use rollwave::prelude::*;

use super::{Contender, compare, is_alone, values_of};

const SYSTEMS: [(&str, &[&str]); 6] = [
    ("heat-2d", &["grid.cells=[35,13]", "tracers={ count = 301, flow = { x = '300 * y', y = '-200 * x' } }"]),
    (
        "transport-slab",
        &["transport.histories=5003", "transport.anisotropy=0.3 + 0.001 * x", "transport.source.where=random() < 0.7"],
    ),
    (
        "discs",
        &[
            "constants.count=300",
            "constants.packing=0.7",
            "discs.restitution=0.7",
            "discs.sample_from=0",
            "initial.u=100 * cos(heading)",
        ],
    ),
    ("notched-plate", &["grid.cells=[23,11]", "initial.v=3e4 * y"]),
    ("dsmc-couette", &["grid.cells=[23]", "dsmc.sample_every=2", "dsmc.sample_from=0"]),
    ("dsmc-box", &["grid.cells=[11,12,11]", "dsmc.particles_per_cell=2"]),
];

pub fn systems(contenders: &[Contender]) {
    fn outcome<T: Real>(case: &Case, backend: Box<dyn rollwave::stencil::Backend>) -> rollwave::Result<super::Outcome> {
        let mut run = case.simulation::<T>(backend)?;
        case.initialise(&mut run)?;
        run.advance(8, case.time_step())?;
        run.record()?;
        values_of(&mut run, &case.fields().cloned().collect::<Vec<_>>())
    }
    // Loops are the same under every tiling, and only tracers run on several ranks.
    for (name, settings) in &SYSTEMS[..if is_alone() { SYSTEMS.len() } else { 1 }] {
        let case = Case::load(name, settings).unwrap();
        let precisions = [outcome::<f64>, outcome::<f32>];
        for scenario in &precisions[..if *name == "notched-plate" { 1 } else { 2 }] {
            compare(&contenders[..1], name, |backend| scenario(&case, backend)).unwrap();
        }
    }
}
