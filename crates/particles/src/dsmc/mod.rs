//! Direct simulation Monte Carlo of a gas of variable hard spheres (Bird 1994).
//!
//! Each particle stands for many molecules. In a step all fly freely, and then pairs within each cell collide at random.

mod collide;
mod fly;
mod order;
mod sample;

use std::f64::consts::{PI, SQRT_2};

use rollwave_expr::{Expr, Field, min, modulo, pow, sqrt, step, time_step};
use rollwave_grid::{GridError, Side};
use rollwave_solvers::{Fault, alarm};
use rollwave_stencil::operators::{maximum, mean, minimum};

use self::collide::Collisions;
use self::order::Order;
use self::sample::Samples;
use crate::system::{POSITION, VELOCITY};
use crate::{Cells, Particles, System, Vector};

const BOLTZMANN: f64 = 1.380_649e-23;
/// The default step, as a part of the time in which a molecule crosses a cell or flies freely.
const PART: f64 = 0.25;

/// The streams of random numbers. The first places the particles.
const THERMAL: u32 = 1;
const PAIRS: u32 = 2;
const WALLS: u32 = 3;

/// A kind of molecule, in SI units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Molecule {
    /// Its mass.
    pub mass: f64,
    /// Its diameter at the reference temperature.
    pub diameter: f64,
    /// The power of the temperature with which the viscosity grows, from 1/2 for hard spheres to 1.
    pub omega: f64,
    /// That temperature.
    pub reference_temperature: f64,
}

/// What a side does to a molecule.
#[derive(Clone, Debug, Default)]
pub enum Wall {
    /// It is a mirror.
    #[default]
    Specular,
    /// It sends it back as from a gas in equilibrium with itself.
    Diffuse {
        /// Its temperature, which may read the position and the time.
        temperature: Expr,
        /// Its velocity, likewise. It may only slide along itself.
        velocity: Vector,
    },
}

/// A gas in the cells of a uniform grid. Its molecules move in three dimensions, whatever the grid has.
#[derive(Clone, Debug)]
pub struct Dsmc {
    /// What it is made of.
    pub molecule: Molecule,
    /// The molecules in a unit of volume, over the whole box.
    pub number_density: f64,
    /// Where each particle starts.
    pub position: Vector,
    /// The temperature at the start, which may read the position.
    pub temperature: Expr,
    /// The mean velocity at the start, likewise.
    pub velocity: Vector,
    /// By [`Side`].
    pub walls: [Wall; 6],
    /// The steps from one sample of the fields to the next.
    pub sample_every: u64,
    /// The time from which those are averaged. Before it, the fields are the last sample.
    pub sample_from: f64,
}

impl Molecule {
    /// From Bird's appendix A.
    pub const ARGON: Molecule =
        Molecule { mass: 66.3e-27, diameter: 4.17e-10, omega: 0.81, reference_temperature: 273.0 };

    /// Boltzmann's constant over its mass.
    fn gas_constant(self) -> f64 {
        BOLTZMANN / self.mass
    }

    /// The mean free path in equilibrium.
    fn free_path(self, number_density: f64, temperature: &Expr) -> Expr {
        pow(temperature / self.reference_temperature, self.omega - 0.5)
            / (SQRT_2 * PI * self.diameter.powi(2) * number_density)
    }
}

impl Dsmc {
    /// A gas at rest that fills the box evenly, between mirrors.
    pub fn new(particles: &Particles, molecule: Molecule, number_density: f64, temperature: impl Into<Expr>) -> Dsmc {
        let (position, temperature, velocity) = (particles.scattered(), temperature.into(), Vector::zero());
        Dsmc {
            molecule,
            number_density,
            position,
            temperature,
            velocity,
            walls: Default::default(),
            sample_every: 10,
            sample_from: f64::INFINITY,
        }
    }

    /// Its system. Each particle has the values `x`, `y`, `z`, `molecule_u`, `molecule_v` and `molecule_w`. Each cell has `n`,
    /// `rho`, `u`, `v`, `w`, `T`, `p`, `stress_xy`, `stress_xz` and `stress_yz`. The whole has `collision_frequency`: the collisions
    /// of a molecule in a unit of time, since the start. The particles' own coordinates are in no fixed order.
    pub fn system(&self, particles: &Particles) -> Result<System, GridError> {
        let (space, cells) = (particles.space(), Cells::of_the_grid(particles)?);
        let (velocity, coordinates) = (VELOCITY.map(|name| particles.attribute(name)), particles.coordinates());
        let (collisions, samples) =
            (Collisions::new(self, particles, &cells, &velocity), Samples::new(self, particles, &cells, &velocity));
        let faults @ [stretched, unsound, outside, too_wide, too_long] = &[
            "DSMC needs a grid of equal cells: remove `stretch` and `map`",
            "each temperature must be above zero, and one is {}",
            "a particle starts outside the box",
            "a cell is wider than the mean free path, which is {}: use more cells, or a smaller box",
            "the step is too long for the collisions: keep `dt` below {}",
        ]
        .map(Fault::new);

        let mut start = stretched.raise_if(space.stretched_axes().next().is_some(), 0.0);
        start.set_watched(particles.wrapped(&self.position).set(&coordinates), &alarm());
        let walls = space.sides().filter_map(|side| self.diffuse(side).map(|(temperature, _)| minimum(temperature)));
        let coldest = walls.fold(minimum(&self.temperature), min);
        start.append(&unsound.raise_if(!coldest.gt(0.0), coldest));
        start.append(&outside.raise_if(maximum(!particles.is_within(&particles.position())), 0.0));
        let (temperature, dt) = (Field::scalar("(first temperature)"), Field::scalar("(suited step)"));
        let thermal = particles.normal(THERMAL) * sqrt(self.molecule.gas_constant() * &self.temperature);
        start.set(&temperature, mean(&self.temperature)).set_together((thermal + &self.velocity).set(&velocity));

        // Along an axis of one cell, nothing is meant to vary.
        let widths =
            space.axes().map(|axis| space.line(axis)).filter(|line| line.cells() > 1).map(|line| line.width(0));
        let (path, [narrowest, widest]) = (
            self.molecule.free_path(self.number_density, &temperature),
            [widths.clone().fold(f64::INFINITY, f64::min), widths.fold(0.0, f64::max)],
        );
        start.append(&too_wide.raise_if(path.lt(widest), &path));
        start.set(&dt, PART * min(&path, narrowest) / sqrt(mean(Vector::of(&velocity).square())));
        let order = Order::new(particles, &cells, [&coordinates[..], &velocity].concat());
        start.append(&collisions.start()).append(&cells.sort()).append(&samples.take(true)).append(&order.start());

        let longest = 2.0 * PART * path / sqrt(3.0 * self.molecule.gas_constant() * &temperature);
        let mut each_step = too_long.raise_if(time_step().gt(&longest), longest);
        each_step.append(&self.fly(particles, &order.id, &velocity));
        // Collisions relax the stress, so a sample on one side of them alone is of first order in the step (Rader et al. 2006).
        let is_due = modulo(step() + 1.0, self.sample_every as f64).equals(0.0);
        each_step.append(&cells.sort()).when(&is_due, samples.take(false));
        each_step.append(&collisions.collide()).when(is_due, samples.take(false)).append(&order.renew());
        let system = System::new(particles, [start, each_step], dt.into(), faults.iter().chain([&collisions.too_many]));
        let system = system
            .with_vector(POSITION, &particles.position().map(|_, x| order.by_id(x)))
            .with(VELOCITY.iter().zip(&velocity).map(|(name, part)| (format!("molecule_{name}"), order.by_id(part))));
        Ok(system.with(samples.fields()).with([("collision_frequency", collisions.frequency())]))
    }

    fn diffuse(&self, side: Side) -> Option<(&Expr, &Vector)> {
        if let Wall::Diffuse { temperature, velocity } = &self.walls[side as usize] {
            Some((temperature, velocity))
        } else {
            None
        }
    }

    /// The number density that one particle in a cell stands for.
    fn density_of_one(&self, particles: &Particles) -> f64 {
        self.number_density * particles.space().cell_count() as f64 / particles.count() as f64
    }
}
