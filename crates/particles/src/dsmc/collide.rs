//! Collisions by the no-time-counter scheme.
//!
//! A cell of N particles tries N (N - 1) / 2 · dt · bound pairs, where the bound is on the rate at which one pair collides. Each
//! then collides with the chance that its own rate has within that bound.

use std::f64::consts::PI;

use rollwave_expr::{Expr, Field, OnGrid, Type, floor, max, min, pow, select, sqrt, time, time_step, tiny};
use rollwave_solvers::Fault;
use rollwave_stencil::operators::{integral, maximum};
use rollwave_stencil::{Assignment, Loop, Program};

use super::{Dsmc, PAIRS};
use crate::{Cells, Particles, Vector};

/// The most pairs that a cell may try for each particle.
const MOST_TRIES: f64 = 8.0;
/// A bound falls by this factor in each step that tries it, so that one fast pair does not slow down all later steps.
const DECAY: f64 = 0.9999;

pub(super) struct Collisions<'a> {
    gas: &'a Dsmc,
    particles: &'a Particles,
    cells: &'a Cells,
    velocity: &'a [Field; 3],
    bound: Field,
    /// How many each cell has had.
    count: Field,
    pub too_many: Fault,
}

impl<'a> Collisions<'a> {
    pub fn new(gas: &'a Dsmc, particles: &'a Particles, cells: &'a Cells, velocity: &'a [Field; 3]) -> Collisions<'a> {
        let (bound, count) =
            (cells.list().field("(bound on the rate)"), cells.list().field("(collisions)").with_type(Type::F64));
        let too_many = Fault::new(
            "a cell would try {} collisions for each particle in a step: shorten `dt` to well below the time between them",
        );
        Collisions { gas, particles, cells, velocity, bound, count, too_many }
    }

    /// The rate at which a pair in one cell collides, from the square of its relative speed.
    fn rate(&self, square: &Expr) -> Expr {
        let molecule = self.gas.molecule;
        let reference = 4.0 * molecule.gas_constant() * molecule.reference_temperature;
        let area = PI * molecule.diameter.powi(2) / libm::tgamma(2.5 - molecule.omega);
        self.gas.density_of_one(self.particles)
            * area
            * reference.sqrt()
            * pow(square / reference, 1.0 - molecule.omega)
    }

    pub fn start(&self) -> Program {
        let bound = self.rate(&(2.0 * maximum(Vector::of(self.velocity).square())));
        Program::default()
            .set_together([Assignment::new(&self.bound, bound), Assignment::new(&self.count, 0.0)])
            .clone()
    }

    pub fn collide(&self) -> Program {
        let (cells, mut each) = (self.cells, Loop::over(self.cells.list()));
        let size = cells.size.cast(Type::Real);
        let [chance, ..] = self.particles.random(&cells.id(), PAIRS, u32::MAX);
        let tries_each = 0.5 * (&size - 1.0) * &self.bound * time_step();
        let left = each.variable(floor(min(&tries_each, MOST_TRIES) * &size + chance).cast(Type::U32));
        let (fastest, count) = (each.variable(0.0), each.variable(0.0));

        // What is left of the first number after it has chosen a particle decides the collision.
        let [one, other, cosine, turn] = self.particles.random(&cells.id(), PAIRS, &left);
        let (first, chance) = (min(floor(&one * &size), &size - 1.0), &one * &size - floor(&one * &size));
        let second = min(floor(other * (&size - 1.0)), &size - 2.0);
        let ids = [first.clone(), &second + second.ge(first)]
            // A cell that is done waits on no memory.
            .map(|place| select(left.gt(0_u32), cells.member(&(&cells.first + place.cast(Type::U32))), 0_u32));
        let [own, theirs] = ids.each_ref().map(|id| Vector::of(self.velocity.iter().map(|part| part.gather([id]))));
        let square = (&own - &theirs).square();
        let rate = self.rate(&square);
        let collides = (chance * &self.bound).lt(&rate);

        // The new relative velocity does not depend on the old one's direction, so no direction is singular.
        let (centre, half) =
            ((own + &theirs) * 0.5, Vector::on_the_sphere(&(2.0 * cosine - 1.0), &turn) * (0.5 * sqrt(square)));
        for (id, new) in ids.into_iter().zip([&centre + &half, centre - &half]) {
            self.velocity
                .iter()
                .zip(new.0)
                .for_each(|(field, part)| _ = each.put(&collides, field, std::slice::from_ref(&id), part));
        }
        each.as_long_as(left.gt(0_u32))
            .next(&left, &left - 1_u32)
            .next(&fastest, max(&fastest, rate))
            .next(&count, &count + collides);
        each.finally(&self.bound, select(fastest.gt(0.0), max(&fastest, DECAY * &self.bound), &self.bound));
        each.finally(&self.count, &self.count + count.cast(Type::F64));
        let most = maximum(tries_each);
        self.too_many.raise_if(most.gt(MOST_TRIES), most).repeat(&each).clone()
    }

    pub fn frequency(&self) -> Expr {
        2.0 * integral(&self.count) / self.particles.count() as f64 / max(time(), tiny().cast(Type::F64))
    }
}
