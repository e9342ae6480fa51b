//! The same work on particles, in the layout that Rollwave uses and in the usual other one.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use rollwave::Result;
use rollwave::expr::Type;
use rollwave::particles::{Particles, Queue, Structs};
use rollwave::prelude::*;
use rollwave::stencil::{Assignment, Loop, Program};

const NEIGHBOURS: usize = 32;

/// Programs that do the same, each with its name; and the one that sets up their data.
type Contest = (Vec<(&'static str, Program)>, Program);

/// Moves particles that have eight numbers each.
fn store(particles: &Particles) -> Result<Contest> {
    let members = ["x", "y", "z", "u", "v", "w", "mass", "radius"].map(|name| particles.attribute(name));
    let (structs, mut each) = (Structs::new(particles, "structs", &members)?, Loop::over(particles.list()));
    let moved = |axis: usize| Assignment::new(&members[axis], &members[axis] + 0.01 * &members[axis + 3]);
    let place = |member: u32| particles.id() * members.len() as u32 + member;
    for axis in 0..3 {
        let [x, u] = [axis, axis + 3].map(|member| structs.field.gather([place(member)]));
        each.put(true, &structs.field, &[place(axis)], x + 0.01 * u);
    }
    let programs = vec![
        ("arrays", Program::default().set_together((0..3).map(moved)).clone()),
        ("structs", Program::default().repeat(&each).clone()),
        ("structs to arrays", structs.unpack()),
        ("arrays to structs", structs.pack()),
    ];
    Ok((programs, Program::default().set(&structs.field, 1.0).append(&structs.unpack()).clone()))
}

/// Sums a value over each particle's neighbours.
fn lists(particles: &Particles) -> Result<Contest> {
    let ([value, total], mut start) = (["value", "total"].map(|name| particles.attribute(name)), Program::default());
    let mut layout = |name: &'static str, strides: [usize; 2]| {
        let ids = Grid::uniform([particles.count() * NEIGHBOURS], [0.0..1.0])?.field(name).with_type(Type::U32);
        let [filling, summing] = [true, false].map(|fills| {
            let mut each = Loop::over(particles.list());
            let (id, slot, sum) = (each.variable(particles.id()), each.turn(), each.variable(0.0));
            let place = &id * strides[0] as u32 + &slot * strides[1] as u32;
            each.as_long_as(slot.lt(NEIGHBOURS as u32));
            match fills {
                true => each.put(true, &ids, &[place], id + slot * 7_u32).clone(),
                false => each.next(&sum, &sum + value.gather([ids.gather([place])])).finally(&total, sum).clone(),
            }
        });
        start.set(&value, 1.0).repeat(&filling);
        Result::Ok((name, Program::default().repeat(&summing).clone()))
    };
    let programs = vec![layout("slot-major", [1, particles.count()])?, layout("particle-major", [NEIGHBOURS, 1])?];
    Ok((programs, start))
}

/// Queues half of the particles.
fn queue(particles: &Particles) -> Result<Contest> {
    let (chance, mut compaction) = (particles.attribute("chance"), Program::default());
    let is_wanted = chance.lt(0.5);
    Queue::of(particles, "queue", &is_wanted, &mut compaction);

    let count = Grid::uniform([1], [0.0..1.0])?.field("count").with_type(Type::U32);
    let (ids, mut each) = (particles.attribute("ids").with_type(Type::U32), Loop::over(particles.list()));
    let (turn, ticket) = (each.variable(0_u32), each.variable(0_u32));
    each.as_long_as(turn.lt(2_u32) & &is_wanted).next(&turn, &turn + 1_u32);
    each.take(turn.equals(0_u32), &count, &[0_u32.into()], &ticket);
    each.put(turn.equals(1_u32), &ids, &[ticket.into()], particles.id());
    let programs =
        vec![("compaction", compaction), ("atomic", Program::default().set(&count, 0_u32).repeat(&each).clone())];
    Ok((programs, Program::default().set(&chance, &particles.random(&particles.id(), 0, 0_u32)[0]).clone()))
}

fn layouts(criterion: &mut Criterion) -> Result<()> {
    let space = Grid::uniform([1; 3], [0.0..1.0, 0.0..1.0, 0.0..1.0])?;
    for (name, contest) in [("store", store as fn(&_) -> _), ("lists", lists), ("queue", queue)] {
        let mut run = Simulation::<f64>::new(Equations::new(&space), Integrator::Euler, Backend::auto()?)?;
        let machine = run.machine();
        let backend = machine.backend().name();
        let particles = Particles::new(&space, if backend == "cuda" { 10_000_000 } else { 1_000_000 }, 0)?;
        let (programs, start) = contest(&particles)?;
        machine.run(&start)?;
        let mut group = criterion.benchmark_group(format!("{backend}/{name}"));
        group.throughput(Throughput::Elements(particles.count() as u64)).sample_size(10);
        for (layout, program) in programs {
            let program = machine.load(&program)?;
            group.bench_function(layout, |bencher| {
                bencher.iter(|| machine.submit(&[program], 1).and_then(|()| machine.wait()).expect("it runs"));
            });
        }
    }
    Ok(())
}

fn all(criterion: &mut Criterion) {
    layouts(criterion).expect("the backend works");
}

criterion_group!(benches, all);
criterion_main!(benches);
