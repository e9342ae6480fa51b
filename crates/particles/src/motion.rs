//! Newton's law by the leapfrog method. The velocity that is stored is half a step behind, which spares a pass.

use rollwave_expr::{Field, time_step};
use rollwave_solvers::alarm;
use rollwave_stencil::{Loop, Program};

use crate::store::sum_over;
use crate::system::VELOCITY;
use crate::{Particles, Vector};

pub(crate) struct Motion {
    place: Vec<Field>,
    drift: Vec<Field>,
    acceleration: Vec<Field>,
    /// The time by which the drift is behind.
    lag: Field,
}

impl Motion {
    /// A motion that changes the attributes of a `place`: coordinates, or displacements.
    pub fn new(particles: &Particles, place: Vec<Field>) -> Motion {
        let drift = particles.space().axes().map(|axis| particles.attribute(VELOCITY[axis])).collect();
        Motion { place, drift, acceleration: particles.attributes("acceleration "), lag: Field::scalar("(lag)") }
    }

    pub fn place(&self) -> Vector {
        Vector::of(&self.place)
    }

    /// The velocity over the last step.
    pub fn drift(&self) -> Vector {
        Vector::of(&self.drift)
    }

    /// The velocity now.
    pub fn velocity(&self) -> Vector {
        self.drift() + &(Vector::of(&self.acceleration) * &self.lag)
    }

    /// Sets the state. The velocity may read the place.
    pub fn start(&self, place: &Vector, velocity: &Vector) -> Program {
        let mut program = Program::default();
        program.set_watched(place.set(&self.place), &alarm());
        program.set_watched(velocity.set(&self.drift), &alarm()).set(&self.lag, 0.0).clone()
    }

    /// Moves the particles, at what `constrain` makes of their new drift, to what `confine` makes of their new place.
    pub fn advance(
        &self,
        constrain: impl FnOnce(Vector) -> Vector,
        confine: impl FnOnce(&Vector) -> Vector,
    ) -> Program {
        let drift = constrain(self.drift() + &(Vector::of(&self.acceleration) * (&self.lag + 0.5 * time_step())));
        let (mut program, place) = (Program::default(), confine(&(self.place() + &(&drift * time_step()))));
        program.set_watched(place.set(&self.place).chain(drift.set(&self.drift)), &alarm());
        program.set(&self.lag, 0.5 * time_step()).clone()
    }

    /// Has a loop add up a `term` over its turns, and returns the sum.
    pub fn sum(&self, each: &mut Loop, term: &Vector) -> Vector {
        Vector::of(term.0[..self.place.len()].iter().map(|part| sum_over(each, part)))
    }

    /// Has a loop end by setting the `acceleration`.
    pub fn accelerate(&self, each: &mut Loop, acceleration: &Vector) {
        self.acceleration.iter().zip(&acceleration.0).for_each(|(field, part)| _ = each.finally(field, part));
    }
}
