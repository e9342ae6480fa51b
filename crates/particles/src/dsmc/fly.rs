//! Free flight, and the walls that it meets.

use std::f64::consts::TAU;

use rollwave_expr::{Expr, Field, cos, log, min, rarely, select, sin, sqrt, time_step};
use rollwave_grid::{Axes, Side};
use rollwave_solvers::alarm;
use rollwave_stencil::{Assignment, Program};

use super::{Dsmc, WALLS};
use crate::{Particles, Vector};

/// A particle within a step.
#[derive(Clone)]
struct Flight {
    position: Vector,
    velocity: Vector,
    /// The time that it still has to fly.
    left: Expr,
}

impl Dsmc {
    /// A particle meets up to one more wall in a step than there are axes with a diffuse one. Any further walls act as mirrors.
    pub(super) fn fly(&self, particles: &Particles, id: &Expr, velocity: &[Field; 3]) -> Program {
        let space = particles.space();
        let rough: Axes = space.sides().filter(|&side| self.diffuse(side).is_some()).map(Side::axis).collect();
        let first = Flight { position: particles.position(), velocity: Vector::of(velocity), left: time_step().into() };
        let straight = first.flown(particles, &first.left);
        let mut last = straight.mirrored(particles, space.span());
        if !rough.is_empty() {
            let meetings = 0..=rough.iter().count() as u32;
            let met = meetings.fold(first, |flight, draw| {
                self.to_the_next_wall(particles, &flight, rough, particles.random(id, WALLS, draw))
            });
            let met = met.flown(particles, &met.left).mirrored(particles, space.span());
            let sides = rough
                .iter()
                .flat_map(|axis| axis.sides())
                .map(|side| particles.clearance(&straight.position, side).lt(0.0));
            let meets = rarely(sides.fold(false.into(), |any: Expr, beyond| any | beyond));
            (last.position, last.velocity) =
                (met.position.or_unless(&meets, &last.position), met.velocity.or_unless(&meets, &last.velocity));
        }
        // Only what a wall can change is stored.
        let changed = velocity.iter().zip(&last.velocity.0).filter(|(field, new)| ***field != **new);
        let changed = changed.map(|(field, new)| Assignment::new(field, new));
        Program::default().set_watched(last.position.set(&particles.coordinates()).chain(changed), &alarm()).clone()
    }

    /// The flight as it leaves the first side across the `rough` axes that it comes to in time, or else as it was.
    fn to_the_next_wall(
        &self,
        particles: &Particles,
        flight: &Flight,
        rough: Axes,
        [a, b, turn, _]: [Expr; 4],
    ) -> Flight {
        let time_to = |side: Side| {
            let speed = &flight.velocity[side.axis()] * side.outward() as f64;
            select(speed.gt(0.0), particles.clearance(&flight.position, side) / speed, f64::INFINITY)
        };
        let sides = || rough.iter().flat_map(|axis| axis.sides());
        let soonest = sides().map(time_to).fold(flight.left.clone(), min);
        let smooth = particles.space().axes().filter(|&axis| !rough.contains(axis)).collect();
        let there = flight.flown(particles, &soonest).mirrored(particles, smooth);

        let [away, sideways] = [a, b].map(|it| sqrt(-2.0 * self.molecule.gas_constant() * log(1.0 - it)));
        let on_the_wall = |value: &Expr| {
            value.substitute(particles.coordinates().into_iter().map(Expr::from).zip(there.position.0.clone()))
        };
        let leaving = |side: Side| {
            let (across, [first, _]) = (side.axis(), side.axis().others());
            let Some((temperature, sliding)) = self.diffuse(side) else {
                return there.velocity.map(|axis, part| if axis == across { -part } else { part.clone() });
            };
            sliding.map(|axis, sliding| match axis {
                _ if axis == across => -side.outward() as f64 * sqrt(on_the_wall(temperature)) * &away,
                _ => {
                    on_the_wall(sliding)
                        + sqrt(on_the_wall(temperature))
                            * &sideways
                            * [sin, cos][usize::from(axis == first)](TAU * &turn)
                }
            })
        };
        let met = |rest: Vector, side: Side| {
            leaving(side).or_unless(&(time_to(side).le(&soonest) & soonest.lt(&flight.left)), &rest)
        };
        Flight { velocity: sides().fold(there.velocity.clone(), met), ..there.clone() }
    }
}

impl Flight {
    fn flown(&self, particles: &Particles, time: &Expr) -> Flight {
        let position =
            Vector::of(particles.space().axes().map(|axis| &self.position[axis] + &self.velocity[axis] * time));
        Flight { position, velocity: self.velocity.clone(), left: &self.left - time }
    }

    /// The same, brought back into the box along some `axes` as if their sides were mirrors.
    fn mirrored(&self, particles: &Particles, axes: Axes) -> Flight {
        let mut flight = Flight { position: particles.wrapped(&self.position), ..self.clone() };
        for axis in axes.iter().filter(|&axis| !particles.space().line(axis).is_periodic()) {
            let (position, is_turned) = particles.bounced(axis, &self.position[axis]);
            flight.position.0[axis] = position;
            flight.velocity.0[axis] = select(is_turned, -&self.velocity[axis], &self.velocity[axis]);
        }
        flight
    }
}
