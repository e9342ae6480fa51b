//! Discs and spheres that meet through a linear spring and dashpot, with no friction.
//!
//! ```text
//!   force = k overlap + γ closing speed,      γ = 2 β sqrt(k m),      β = -ln e / sqrt(π² + ln² e)
//! ```
//!
//! Here m is the pair's reduced mass, and e the restitution. A stiffer spring is closer to hard discs, and takes shorter steps.

use std::f64::consts::PI;

use rollwave_expr::{Expr, Field, abs, clamp, max, min, rarely, select, sqrt, time, time_step, tiny};
use rollwave_grid::{Axes, GridError};
use rollwave_solvers::Fault;
use rollwave_stencil::operators::{integral, maximum, minimum};
use rollwave_stencil::{Assignment, Program};

use crate::motion::Motion;
use crate::store::sum_over;
use crate::system::{POSITION, VELOCITY};
use crate::{Neighbours, Pair, Particles, System, Vector};

/// The steps that the shortest contact takes: by default, and at the least.
const STEPS: [f64; 2] = [32.0, 8.0];
/// The gap up to which a pair is listed, in the smallest radii.
const SKIN: f64 = 0.8;
/// An overlap of this part of a radius at the start is rounding.
const TOUCHING: f64 = 1e-5;

/// Discs, or in three dimensions spheres. Each side that is not periodic is a wall.
#[derive(Clone, Debug)]
pub struct Discs {
    /// Where each starts.
    pub position: Vector,
    /// Its first velocity. This and the next two may read its position.
    pub velocity: Vector,
    /// Its radius.
    pub radius: Expr,
    /// Its mass.
    pub mass: Expr,
    /// The force for each unit of overlap.
    pub stiffness: f64,
    /// The speed at which a pair parts, over that at which it met. It is above 0 and at most 1.
    pub restitution: f64,
    /// Such as gravity's. It may read the position and the time.
    pub acceleration: Vector,
    /// The room in each one's list.
    pub neighbours: usize,
    /// The time from which the pressure is averaged, if it is wanted.
    pub sample_from: Option<f64>,
}

/// What the steps know of the whole.
struct Extremes {
    smallest: Field,
    largest: Field,
    contact_time: Field,
    top_speed: Field,
    /// How far any can have come since the lists were made.
    travel: Field,
}

impl Discs {
    /// Elastic ones at rest on a lattice, of unit mass.
    pub fn new(particles: &Particles, radius: impl Into<Expr>, stiffness: f64) -> Discs {
        Discs {
            position: particles.on_a_lattice(),
            velocity: Vector::zero(),
            radius: radius.into(),
            mass: 1.0.into(),
            stiffness,
            restitution: 1.0,
            acceleration: Vector::zero(),
            neighbours: [4, 24, 64][particles.space().dimensions() - 1],
            sample_from: None,
        }
    }

    /// Their system. Its values are `x`, `y`, `z`, `u`, `v`, `w`, `radius` and `mass`; and if they are sampled, the means so
    /// far of `pressure` and of `compressibility`, which is that over an ideal gas's.
    pub fn system(&self, particles: &Particles) -> Result<System, GridError> {
        let (motion, neighbours) =
            (Motion::new(particles, particles.coordinates()), Neighbours::new(particles, self.neighbours)?);
        let mut start = motion.start(&particles.wrapped(&self.position), &self.velocity);
        let [radius, mass] =
            [("radius", &self.radius), ("mass", &self.mass)].map(|(name, it)| particles.keep(name, it, &mut start));
        let discs = Discs { radius, mass, ..self.clone() };
        let [smallest, largest, contact_time, top_speed, travel] =
            ["(least radius)", "(most radius)", "(contact time)", "(top speed)", "(travel)"].map(Field::scalar);
        let known = Extremes { smallest, largest, contact_time, top_speed, travel };
        let faults @ [unsound, overlapping, too_long, too_fast, too_soft] = &[
            "each radius and mass must be above zero, and one is {}",
            "two discs, or a disc and a wall, overlap by {} of a radius at the start: move them apart, or use fewer or smaller ones",
            "the step is too long for the contacts: keep `dt` below {}, or lower `stiffness`",
            "a disc moves {} of the smallest radius in a step, and could pass through another: shorten `dt`, or raise `stiffness`",
            "a disc is pressed into another, or into a wall, by {} of its radius: raise `stiffness`",
        ].map(Fault::new);

        let skin = SKIN * &known.smallest;
        let is_near =
            |pair: &Pair| pair.offset.square().lt((&discs.radius + pair.theirs(&discs.radius) + &skin).square());
        let mut search = neighbours.search(&(2.0 * &known.largest + &skin), is_near)?.set(&known.travel, 0.0).clone();
        let least = min(minimum(&discs.radius), minimum(&discs.mass));
        start.append(&unsound.raise_if(!least.gt(0.0), least)).set_together([
            Assignment::new(&known.smallest, minimum(&discs.radius)),
            Assignment::new(&known.largest, maximum(&discs.radius)),
            Assignment::new(&known.contact_time, PI * sqrt(0.5 * minimum(&discs.mass) / self.stiffness)),
            Assignment::new(&known.top_speed, 0.0),
        ]);
        let (overlap, deepest) = discs.overlaps(particles, &neighbours);
        start.append(&search).append(&overlap).append(&overlapping.raise_if(deepest.gt(TOUCHING), &deepest));
        search.append(&overlap).append(&too_soft.raise_if(deepest.gt(1.0), deepest));
        let sums @ [kinetic, virial] = &["kinetic sum", "virial sum"].map(|name| particles.attribute(name));
        start.set_together(sums.iter().filter(|_| self.sample_from.is_some()).map(|sum| Assignment::new(sum, 0.0)));
        start.append(&discs.forces(particles, (&motion, &neighbours), &known, None));

        let (longest, stride) = (&known.contact_time / STEPS[1], &known.top_speed * time_step());
        let mut step = too_long.raise_if(time_step().gt(&longest), longest);
        step.append(&motion.advance(|drift| drift, |position| particles.wrapped(position)))
            .set(&known.top_speed, sqrt(maximum(motion.drift().square())));
        step.append(&too_fast.raise_if(stride.gt(0.25 * &known.smallest), &stride / &known.smallest));
        step.set(&known.travel, &known.travel + &stride).when((2.0 * &known.travel + &stride).gt(&skin), search);
        let sampled = self.sample_from.map(|from| (clamp(time() + time_step() - from, 0.0, time_step()), sums));
        step.append(&discs.forces(particles, (&motion, &neighbours), &known, sampled));

        let means = self.sample_from.into_iter().flat_map(|from| {
            let (space, [kinetic, virial]) = (particles.space(), [kinetic, virial].map(integral));
            let measure = space.dimensions() as f64 * space.measure(Axes::ALL) * max(time() - from, tiny());
            [("pressure", (&kinetic + &virial) / measure), ("compressibility", 1.0 + virial / max(kinetic, tiny()))]
        });
        let system = System::new(
            particles,
            [start, step],
            &known.contact_time / STEPS[0],
            faults.iter().chain(&neighbours.faults),
        );
        let system = system.with_vector(POSITION, &particles.position()).with_vector(VELOCITY, &motion.velocity());
        Ok(system.with([("radius", &discs.radius), ("mass", &discs.mass)]).with(means))
    }

    /// The force of a contact, from the speed at which it closed over the last step.
    fn push(&self, overlap: &Expr, closing: &Expr, mass: &Expr) -> Expr {
        let damping = -2.0 * self.restitution.ln() / PI.hypot(self.restitution.ln()) * sqrt(self.stiffness * mass);
        // The dashpot acts for the part of the step that is in contact, and on the speed that half of this force leads to.
        let dashpot = damping * clamp(0.5 + overlap / (abs(closing) * time_step() + tiny()), 0.0, 1.0);
        (self.stiffness * max(overlap, 0.0) + &dashpot * closing) / (1.0 + 0.5 * time_step() * dashpot / mass)
    }

    /// The program that sets the accelerations, and adds to any `sums` of kinetic energy and virial at some weight.
    fn forces(
        &self,
        particles: &Particles,
        (motion, neighbours): (&Motion, &Neighbours),
        known: &Extremes,
        sums: Option<(Expr, &[Field; 2])>,
    ) -> Program {
        let ((mut each, pair), drift) = (neighbours.each(), motion.drift());
        let (reach, distance) = (&self.radius + pair.theirs(&self.radius), sqrt(pair.offset.square()));
        let is_close = rarely(pair.offset.square().lt((&reach + &known.top_speed * time_step()).square()));
        let (inverse, other_mass) = (1.0 / &distance, pair.theirs(&self.mass));
        let closing = drift.map(|_, own| own - pair.theirs(own)).dot(&pair.offset) * &inverse;
        let reduced = (&self.mass * &other_mass) / (&self.mass + other_mass);
        let push = select(is_close, self.push(&(reach - distance), &closing, &reduced) * inverse, 0.0);
        let mut force = motion.sum(&mut each, &(&pair.offset * -&push));

        for side in particles.space().sides() {
            let (axis, outward) = (side.axis(), side.outward() as f64);
            let overlap = &self.radius - particles.clearance(&particles.position(), side);
            let is_close = rarely(overlap.gt(-&known.top_speed * time_step()));
            force.0[axis] = &force[axis]
                - outward * select(is_close, self.push(&overlap, &(outward * &drift[axis]), &self.mass), 0.0);
        }
        let at_the_end = |_, part: &Expr| part.substitute([(time().into(), time() + time_step())]);
        motion.accelerate(&mut each, &(force * (1.0 / &self.mass) + &self.acceleration.map(at_the_end)));
        if let Some((weight, [kinetic, virial])) = sums {
            let own = sum_over(&mut each, push * pair.offset.square());
            each.finally(virial, virial + 0.5 * &weight * own);
            each.finally(kinetic, kinetic + weight * &self.mass * drift.square());
        }
        Program::default().repeat(&each).clone()
    }

    /// The program that finds each one's deepest overlap as a part of its radius, and the deepest of all.
    fn overlaps(&self, particles: &Particles, neighbours: &Neighbours) -> (Program, Expr) {
        let ((mut each, pair), own) = (neighbours.each(), particles.attribute("overlap"));
        let walls =
            particles.space().sides().map(|side| &self.radius - particles.clearance(&particles.position(), side));
        let deepest = each.variable(walls.fold(0.0.into(), max));
        each.next(&deepest, max(&deepest, &self.radius + pair.theirs(&self.radius) - sqrt(pair.offset.square())));
        (Program::default().repeat(each.finally(&own, deepest / &self.radius)).clone(), maximum(own))
    }
}
