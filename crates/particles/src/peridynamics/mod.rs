//! Bond-based peridynamics: Silling and Askari's (2005) microelastic brittle solid.
//!
//! ```text
//!   ρ a = Σ c s V e,      s = (length - rest length) / rest length,      e the bond's direction
//! ```
//!
//! Each bond's c is set from the bonds that its ends really have, so that a uniform strain stores the right energy on any cloud
//! and at a surface too. Poisson's ratio is 1/4; in two dimensions it is 1/3, in plane stress.

mod weights;

use rollwave_expr::{Expr, Field, Type, abs, max, min, select, sqrt, time, time_step, tiny};
use rollwave_grid::{Axis, GridError};
use rollwave_solvers::Fault;
use rollwave_stencil::operators::{integral, maximum, minimum};
use rollwave_stencil::{Loop, Program};

use crate::motion::Motion;
use crate::store::sum_over;
use crate::system::{POSITION, VELOCITY};
use crate::{Neighbours, Pair, Particles, System, Vector};

/// The default step, as a part of the longest that is sure to be stable.
const SAFETY: f64 = 0.8;
/// A pair that is this part of the horizon beyond it is bonded, so that rounding does not choose among those on a lattice.
const ROUNDING: f64 = 1e-7;

/// A solid of points that are bonded to all within a horizon. Its formulas may read the position: at the start, that is the one
/// at rest. It needs `f64`.
#[derive(Clone, Debug)]
pub struct Peridynamics {
    /// Where each point is at rest.
    pub position: Vector,
    /// The volume that it stands for.
    pub volume: Expr,
    /// The length of the longest bond.
    pub horizon: f64,
    /// Young's modulus.
    pub youngs_modulus: Expr,
    /// The density.
    pub density: Expr,
    /// The stretch at which a bond breaks, if it is the lesser of its two ends'. It may be infinite.
    pub critical_stretch: Expr,
    /// How far each point starts from rest.
    pub displacement: Vector,
    /// Its first velocity.
    pub velocity: Vector,
    /// That by loads, which may read the position and the time.
    pub acceleration: Vector,
    /// A condition at the start, and the velocity that the points for which it holds then keep to. The first that holds wins.
    pub grips: Vec<(Expr, [Option<Expr>; 3])>,
    /// Cuts that no bond crosses.
    pub notches: Vec<Notch>,
    /// The room for each point's bonds.
    pub neighbours: usize,
}

/// A cut of no width, in formulas of the position.
#[derive(Clone, Debug)]
pub struct Notch {
    /// It changes sign across the cut.
    pub across: Expr,
    /// The part of that surface which is cut.
    pub within: Expr,
}

/// The bonds, and what each point brings to them.
struct Bonds {
    neighbours: Neighbours,
    /// The rest length, which is negative once the bond has broken.
    length: Field,
    /// The force on a unit of volume for a unit of stretch.
    spring: Field,
    volume: Expr,
    critical_stretch: Expr,
}

impl Peridynamics {
    /// An unbreakable solid at rest, whose points share the box equally.
    pub fn new(
        particles: &Particles,
        horizon: f64,
        youngs_modulus: impl Into<Expr>,
        density: impl Into<Expr>,
    ) -> Peridynamics {
        Peridynamics {
            position: particles.on_a_lattice(),
            volume: (particles.space().measure(particles.space().span()) / particles.count() as f64).into(),
            horizon,
            youngs_modulus: youngs_modulus.into(),
            density: density.into(),
            critical_stretch: f64::INFINITY.into(),
            displacement: Vector::zero(),
            velocity: Vector::zero(),
            acceleration: Vector::zero(),
            grips: Vec::new(),
            notches: Vec::new(),
            neighbours: 256,
        }
    }

    /// Its system. Each point has the values `x`, `y`, `z`, `u`, `v`, `w`, `displacement_x` and so on, `volume`, `density`,
    /// `bonds` at the start, `damage`, the part of those that has broken, and `energy_density`. The whole has `strain_energy` and
    /// `kinetic_energy`.
    pub fn system(&self, particles: &Particles) -> Result<System, GridError> {
        let (motion, rest) = (Motion::new(particles), particles.attributes("rest "));
        let held = |axis: Axis, free: &Expr| {
            let grips = self.grips.iter().map(|(holds, velocity)| (holds, velocity[axis].as_ref().unwrap_or(free)));
            grips.rfold(free.clone(), |later, (holds, velocity)| select(holds, velocity, later))
        };
        let mut start = motion.start(&self.position, &self.velocity.map(held));
        let [volume, density, modulus, critical_stretch] = [
            ("volume", &self.volume),
            ("density", &self.density),
            ("modulus", &self.youngs_modulus),
            ("critical stretch", &self.critical_stretch),
        ]
        .map(|(name, value)| particles.keep(name, value, &mut start));
        let grip = self
            .grips
            .iter()
            .enumerate()
            .rfold(0.0.into(), |later, (number, (holds, _))| select(holds, number as f64 + 1.0, later));
        let grip = particles.keep("grip", &grip, &mut start);
        let faults @ [coarse, idle, unsound, coincident, lonely, too_long] = &[
            "a solid moves too little in a step for `f32` to hold its positions: use `f64`",
            "grip {} holds no point: widen its `where`",
            "each volume, density, modulus and critical stretch must be above zero, and one is {}",
            "two points are at one place, or {} of the horizon apart: remove one of them",
            "no point has a bond: the horizon, {}, must be longer than their spacing",
            "the step is too long for the bonds: keep `dt` below {}",
        ]
        .map(Fault::new);
        start.append(&coarse.raise_if(tiny().cast(Type::F64).gt(1e-100), 0.0));
        for number in 1..=self.grips.len() as u32 {
            start.append(&idle.raise_if(maximum(grip.equals(f64::from(number))).equals(0.0), f64::from(number)));
        }
        let least =
            [&volume, &density, &modulus, &critical_stretch].map(minimum).into_iter().fold(f64::INFINITY.into(), min);
        start.append(&unsound.raise_if(!least.gt(0.0), least)).set_together(particles.position().set(&rest));

        let neighbours = Neighbours::new(particles, self.neighbours)?;
        let [length, spring] = ["length", "spring"].map(|name| neighbours.field(name));
        let bonds = Bonds { neighbours, length, spring, volume, critical_stretch };
        let reach = self.horizon * (1.0 + ROUNDING);
        let is_bonded = |pair: &Pair| pair.offset.square().le(reach * reach) & !self.is_cut(particles, pair);
        start.append(&bonds.neighbours.search(&reach.into(), is_bonded)?);
        start.append(&lonely.raise_if(maximum(&bonds.neighbours.count).equals(0.0), self.horizon));
        let (shortest, limit) = (bonds.measure(particles, &mut start), Field::scalar("(stable step)"));
        start.append(&coincident.raise_if(shortest.lt(1e-6 * self.horizon), shortest / self.horizon));
        bonds.stiffen(particles, &modulus, &mut start);
        let fastest = bonds.squared_frequency(particles, &density, &mut start);
        let displaced = particles.wrapped(&(particles.position() + &self.displacement));
        start.set(&limit, sqrt(2.0 / fastest)).set_together(displaced.set(&particles.coordinates()));

        let later = |value: &Expr, part: f64| value.substitute([(time().into(), time() + part * time_step())]);
        let gripped = |free: Vector, held: &dyn Fn(&Expr) -> Expr| {
            let grips = || self.grips.iter().zip(1..).map(|((_, velocity), number)| (grip.equals(number), velocity));
            free.map(|axis, free| {
                grips().fold(free.clone(), |rest, (holds, it)| {
                    it[axis].as_ref().map_or(rest.clone(), |it| select(holds, held(it), rest))
                })
            })
        };
        let forces = |part: f64| {
            let (mut each, force) = bonds.pull(particles, &motion);
            let free = force * (1.0 / &density) + &self.acceleration.map(|_, load| later(load, part));
            motion.accelerate(&mut each, &gripped(free, &|_| 0.0.into()));
            each
        };
        start.repeat(&forces(0.0));
        let mut step = too_long.raise_if(time_step().gt(&limit), &limit);
        step.append(&motion.advance(|free| gripped(free, &|held| later(held, 0.5)))).repeat(&forces(1.0));

        let [intact, energy] = Bonds::results(particles);
        let (count, velocity) = (bonds.neighbours.count.cast(Type::Real), motion.velocity());
        let moved = particles.shortest(&(particles.position() - &Vector::of(&rest)));
        let system =
            System::new(particles, [start, step], SAFETY * limit, faults.iter().chain(&bonds.neighbours.faults));
        let system = system.with_vector(POSITION, &particles.position()).with_vector(VELOCITY, &velocity);
        Ok(system.with_vector(["displacement_x", "displacement_y", "displacement_z"], &moved).with([
            ("damage", (&count - intact) / max(&count, 1.0)),
            ("strain_energy", integral(&energy * &bonds.volume)),
            ("kinetic_energy", integral(0.5 * &density * &bonds.volume * velocity.square())),
            ("energy_density", energy.into()),
            ("bonds", count),
            ("volume", bonds.volume),
            ("density", density),
        ]))
    }

    /// Both ends must agree, so the crossing is found in a way that treats them alike.
    fn is_cut(&self, particles: &Particles, pair: &Pair) -> Expr {
        let crosses = |Notch { across, within }: &Notch| {
            let other = pair.theirs(across);
            let crossing = |x: Field| {
                (
                    (&x).into(),
                    ((&x * abs(&other)).rounded() + (pair.theirs(&x) * abs(across)).rounded())
                        / (abs(across) + abs(&other)),
                )
            };
            // A bond that goes round a periodic axis changes sign without passing through zero.
            let is_direct = particles
                .position()
                .map(|axis, x| pair.theirs(x) - x - &pair.offset[axis])
                .square()
                .lt(self.horizon.powi(2));
            (across.gt(0.0) ^ other.gt(0.0))
                & within.substitute(particles.coordinates().into_iter().map(crossing))
                & is_direct
        };
        self.notches.iter().map(crosses).fold(false.into(), |any: Expr, cut| any | cut)
    }
}

impl Bonds {
    /// Has `start` store the rest lengths, and returns the shortest.
    fn measure(&self, particles: &Particles, start: &mut Program) -> Expr {
        let ((mut each, pair), nearest) = (self.neighbours.each(), particles.attribute("nearest"));
        let (length, shortest) = (sqrt(pair.offset.square()), each.variable(f64::INFINITY));
        each.next(&shortest, min(&shortest, &length)).put(true, &self.length, &pair.slot, length);
        start.repeat(each.finally(&nearest, shortest));
        minimum(nearest)
    }

    /// Has `start` store the springs: their weights, scaled so that each end brings its half of the bulk modulus.
    fn stiffen(&self, particles: &Particles, modulus: &Expr, start: &mut Program) {
        start.append(&weights::balance(particles, &self.neighbours, [&self.spring, &self.length], &self.volume));
        let (half, dimensions) = (particles.attribute("stiffness"), particles.space().dimensions() as f64);
        let (mut each, pair) = self.neighbours.each();
        let weight = self.spring.gather(&pair.slot);
        let sum = sum_over(&mut each, weight * self.length.gather(&pair.slot) * pair.theirs(&self.volume));
        start.repeat(each.finally(&half, 0.5 * dimensions * (dimensions + 1.0) * modulus / sum));

        let (mut each, pair) = self.neighbours.each();
        let spring = self.spring.gather(&pair.slot) * pair.theirs(&self.volume) * (&half + pair.theirs(&half));
        start.repeat(each.put(true, &self.spring, &pair.slot, spring));
    }

    /// Has `start` work out a bound on half the square of the highest frequency, and returns it.
    fn squared_frequency(&self, particles: &Particles, density: &Expr, start: &mut Program) -> Expr {
        let ((mut each, pair), own) = (self.neighbours.each(), particles.attribute("frequency"));
        let sum = sum_over(&mut each, self.spring.gather(&pair.slot) / self.length.gather(&pair.slot));
        start.repeat(each.finally(&own, sum / density));
        max(maximum(own), tiny())
    }

    /// Each point's bonds that are intact, and its energy density.
    fn results(particles: &Particles) -> [Field; 2] {
        ["intact bonds", "energy density"].map(|name| particles.attribute(name))
    }

    /// The loop that breaks bonds and sums the rest, and the force on a unit of volume that it ends with.
    fn pull(&self, particles: &Particles, motion: &Motion) -> (Loop, Vector) {
        let (mut each, pair) = self.neighbours.each();
        let (rest, length) = (self.length.gather(&pair.slot), sqrt(pair.offset.square()));
        let mut is_intact = Expr::from(true);
        if self.critical_stretch.as_constant() != Some(f64::INFINITY) {
            let holds = length.le(&rest + &rest * min(&self.critical_stretch, pair.theirs(&self.critical_stretch)));
            each.put(rest.gt(0.0) & !&holds, &self.length, &pair.slot, -&rest);
            is_intact = holds & rest.gt(0.0);
        }
        let tension = select(&is_intact, self.spring.gather(&pair.slot) * (&length - &rest) / (&rest * &length), 0.0);
        let force = motion.sum(&mut each, &(&pair.offset * &tension));
        for (result, term) in Bonds::results(particles)
            .iter()
            .zip([is_intact.cast(Type::Real), 0.25 * tension * &length * (&length - rest)])
        {
            let sum = sum_over(&mut each, term);
            each.finally(result, sum);
        }
        (each, force)
    }
}
