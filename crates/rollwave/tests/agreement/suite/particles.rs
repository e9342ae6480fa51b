//! Loops, and each system of particles.

use rollwave::expr::Type;
use rollwave::particles::{Particles, Structs};
use rollwave::prelude::*;
use rollwave::stencil::Loop;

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
        run.advance(18, case.time_step())?;
        run.record()?;
        values_of(&mut run, &case.fields().cloned().collect::<Vec<_>>())
    }
    // Loops are the same under every tiling, and only tracers run on several ranks.
    for (name, settings) in &SYSTEMS[..if is_alone() { SYSTEMS.len() } else { 1 }] {
        let case = Case::load(name, settings).unwrap();
        for scenario in [outcome::<f64>, outcome::<f32>] {
            compare(&contenders[..1], name, |backend| scenario(&case, backend)).unwrap();
        }
    }
}

/// Columns of every length, some longer than their table; and structs of an even size, an odd one, and one too large for a tile.
pub fn layouts(contenders: &[Contender]) {
    fn outcome<T: Real>(backend: Box<dyn rollwave::stencil::Backend>) -> rollwave::Result<super::Outcome> {
        let space = Grid::uniform([64], [0.0..1.0])?;
        let particles = Particles::new(&space, 301, 0)?;
        let slots = Grid::uniform([301, 5], [0.0..1.0, 0.0..1.0])?;
        let (table, total, mut program) = (slots.field("table"), particles.attribute("total"), Program::default());
        let mut each = Loop::over(particles.list());
        let (turn, sum, entry) = (each.turn(), each.variable(0.0), each.column(&table));
        each.as_long_as(turn.lt((particles.id() >> 2) & 7_u32)).next(&sum, 3.0 * &sum + &entry).finally(&total, sum);
        each.put(turn.lt(4_u32) & entry.gt(0.0), &table, &[particles.id(), turn], -entry);
        program.set(&table, sin(slots.index(Axis::X) + 7.0 * slots.index(Axis::Y))).repeat(&each);

        let mut fields = vec![table, total];
        for count in [2, 3, 49] {
            let members = Vec::from_iter((0..count).map(|it| particles.attribute(&format!("{it} of {count}"))));
            let structs = Structs::new(&particles, &format!("structs of {count}"), &members)?;
            let numbers = structs.field.grid().unwrap().index(Axis::X).cast(Type::Real);
            program.set(&structs.field, numbers).append(&structs.unpack()).set(&members[1], -&members[0]);
            program.append(&structs.pack());
            fields.push(structs.field);
        }
        let mut run = Simulation::<T>::new(Equations::new(&space), Integrator::Euler, backend)?;
        run.execute(&program)?;
        values_of(&mut run, &fields)
    }
    for scenario in [outcome::<f64>, outcome::<f32>] {
        compare(&contenders[..1], "layouts", scenario).unwrap();
    }
}
