//! The core that systems of particles are written against.

use itertools::Itertools;
use rollwave::particles::{Cells, Neighbours, Particles, Queue, Structs, Tally, interpolate};
use rollwave::stencil::{Loop, Program};

use super::*;

/// Enough for running totals of three levels.
const COUNT: usize = 1501;

/// Particles that are scattered over the plate, and their coordinates.
fn scattered() -> Result<(Simulation<f64>, Particles, Vec<[f64; 2]>)> {
    let (mut run, particles) =
        (simulate(Equations::new(&plate()), Integrator::Euler)?, Particles::new(&plate(), COUNT, 3)?);
    run.execute(Program::default().set_together(particles.scattered().set(&particles.coordinates())))?;
    let [x, y] = [Axis::X, Axis::Y].map(|axis| run.sample(&particles.position()[axis]));
    Ok((run, particles, x?.into_iter().zip(y?).map(<[f64; 2]>::from).collect()))
}

/// Runs `program`, and then reads a `value` of each particle.
fn after(run: &mut Simulation<f64>, mut program: Program, particles: &Particles, value: Expr) -> Result<Vec<usize>> {
    run.execute(program.set(&particles.attribute("result"), value))?;
    Ok(run.read(&particles.attribute("result"))?.iter().map(|&it| it as usize).collect())
}

#[test]
fn a_queue_has_the_wanted_ids_in_order() -> Result<()> {
    let ((mut run, particles, places), mut program) = (scattered()?, Program::default());
    let queue = Queue::of(&particles, "left", &particles.position()[Axis::X].lt(0.5), &mut program);
    let mut ids = after(&mut run, program, &particles, queue.id(&particles.id()))?;
    ids.truncate(run.evaluate(&queue.count)? as usize);
    assert_eq!(ids, places.iter().positions(|[x, _]| *x < 0.5).collect_vec());
    Ok(())
}

#[test]
fn cell_lists_are_ordered_by_cell_and_then_by_id() -> Result<()> {
    let (mut run, particles, places) = scattered()?;
    let cells = Cells::of_the_grid(&particles)?;
    let sorted = (0..COUNT).sorted_by_key(|&id| ((places[id][1] / 0.25) as usize, (places[id][0] / 0.2) as usize));
    assert_eq!(after(&mut run, cells.sort(), &particles, cells.member(&particles.id()))?, sorted.collect_vec());
    Ok(())
}

#[test]
fn a_search_finds_every_pair_that_is_in_range() -> Result<()> {
    let (mut run, particles, places) = scattered()?;
    let neighbours = Neighbours::new(&particles, 64)?;
    let search = neighbours.search(&0.1.into(), |pair| pair.offset.square().lt(0.01))?;
    let near = |[x, y]: &[f64; 2]| places.iter().filter(|other| (other[0] - x).hypot(other[1] - y) < 0.1).count() - 1;
    assert_eq!(after(&mut run, search, &particles, neighbours.count.into())?, places.iter().map(near).collect_vec());
    Ok(())
}

#[test]
fn deposition_is_the_transpose_of_interpolation() -> Result<()> {
    let (mut run, particles, _) = scattered()?;
    let (tally, field, mut each) =
        (Tally::new("tally", &plate(), 1e-12), plate().field("f"), Loop::over(particles.list()));
    let (position, charge) = (particles.position(), &particles.position()[Axis::X] - 0.9);
    tally.deposit(&mut each, &true.into(), &position, &charge);
    run.set(&field, sin(plate().coordinate(Axis::X) + 3.0 * plate().coordinate(Axis::Y)))?;
    run.execute(Program::default().set(&tally.field, 0_u64).repeat(&each))?;
    let on_particles = run.evaluate(integral(charge * interpolate(&field, &position)))?;
    assert_abs_diff_eq!(run.evaluate(35.0 * mean(tally.sum() * field))?, on_particles, epsilon = 1e-9);
    Ok(())
}

#[test]
fn structs_hold_the_attributes_of_a_particle_together() -> Result<()> {
    let (mut run, particles, places) = scattered()?;
    let structs = Structs::new(&particles, "structs", &particles.coordinates())?;
    run.execute(&structs.pack())?;
    assert_eq!(run.read(&structs.field)?.as_slice(), Some(places.as_flattened()));
    run.set(&structs.field, -&structs.field)?;
    run.execute(&structs.unpack())?;
    assert!(run.read(&particles.attribute("y"))?.into_iter().eq(places.iter().map(|[_, y]| -y)));
    Ok(())
}
