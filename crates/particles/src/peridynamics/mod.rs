//! Bond-based peridynamics: Silling and Askari's (2005) microelastic brittle solid.
//!
//! ```text
//!   ρ a = Σ c s V e,      s = (length - rest length) / rest length,      e the bond's direction
//! ```
//!
//! Each bond's c is set from the bonds that its ends really have, so that a uniform strain stores the right energy on any cloud
//! and at a surface too. Poisson's ratio is 1/4; in two dimensions it is 1/3, in plane stress.

mod bonds;
mod weights;

use rollwave_expr::{Expr, Field, Type, abs, max, min, select, sqrt, time, time_step};
use rollwave_grid::{Axis, GridError};
use rollwave_solvers::{Fault, alarm};
use rollwave_stencil::Program;
use rollwave_stencil::operators::{integral, maximum, minimum};

use self::bonds::Bonds;
use crate::motion::Motion;
use crate::system::{POSITION, VELOCITY};
use crate::{Neighbours, Pair, Particles, System, Vector};

/// The default step, as a part of the longest that is sure to be stable.
const SAFETY: f64 = 0.8;
/// A pair that is this part of the horizon beyond it is bonded, so that rounding does not choose among those on a lattice.
const ROUNDING: f64 = 1e-4;

/// A solid of points that are bonded to all within a horizon. Its formulas may read the position: at the start, that is the one
/// at rest.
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

    /// The length up to which a pair is bonded under some `horizon`.
    pub fn reach(horizon: f64) -> f64 {
        horizon * (1.0 + ROUNDING)
    }

    /// Its system. Each point has the values `x`, `y`, `z`, `u`, `v`, `w`, `displacement_x` and so on, `volume`, `density`,
    /// `bonds` at the start, `damage`, the part of those that has broken, and `energy_density`. The whole has `strain_energy` and
    /// `kinetic_energy`.
    pub fn system(&self, particles: &Particles) -> Result<System, GridError> {
        let motion = Motion::new(particles, particles.attributes("displacement "));
        let held = |axis: Axis, free: &Expr| {
            let grips = self.grips.iter().map(|(holds, velocity)| (holds, velocity[axis].as_ref().unwrap_or(free)));
            grips.rfold(free.clone(), |later, (holds, velocity)| select(holds, velocity, later))
        };
        let mut start = Program::default();
        start.set_watched(particles.wrapped(&self.position).set(&particles.coordinates()), &alarm());
        start.append(&motion.start(&self.displacement, &self.velocity.map(held)));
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
        let faults @ [idle, unsound, coincident, lonely, too_long] = &[
            "grip {} holds no point: widen its `where`",
            "each volume, density, modulus and critical stretch must be above zero, and one is {}",
            "two points are at one place, or {} of the horizon apart: remove one of them",
            "no point has a bond: the horizon, {}, must be longer than their spacing",
            "the step is too long for the bonds: keep `dt` below {}",
        ]
        .map(Fault::new);
        for number in 1..=self.grips.len() as u32 {
            start.append(&idle.raise_if(maximum(grip.equals(f64::from(number))).equals(0.0), f64::from(number)));
        }
        let least =
            [&volume, &density, &modulus, &critical_stretch].map(minimum).into_iter().fold(f64::INFINITY.into(), min);
        start.append(&unsound.raise_if(!least.gt(0.0), least));

        let bonds =
            Bonds::new(particles, Neighbours::new(particles, self.neighbours)?, self.horizon, &volume, &mut start);
        let reach = Peridynamics::reach(self.horizon);
        let is_bonded = |pair: &Pair| pair.offset.square().le(reach * reach) & !self.is_cut(particles, pair);
        start.append(&bonds.neighbours.search(&reach.into(), is_bonded)?).repeat(&bonds.neighbours.sort());
        start.append(&lonely.raise_if(maximum(&bonds.neighbours.count).equals(0.0), self.horizon));
        let (shortest, limit) = (bonds.shortest(&mut start), Field::scalar("(stable step)"));
        start.append(&coincident.raise_if(shortest.lt(1e-6), shortest));
        bonds.stiffen(&modulus, &mut start);
        let fastest = bonds.squared_frequency(&density, &mut start);
        start.set(&limit, sqrt(2.0 / fastest));

        let rest = particles.attributes("rest ");
        let (at_rest, mut placing) = (Vector::of(&rest), Program::default());
        placing.set_together(particles.wrapped(&(&at_rest + &motion.place())).set(&particles.coordinates()));
        start.set_together(particles.position().set(&rest)).append(&placing);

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
            let (mut each, force) = bonds.pull(&at_rest, &motion, &critical_stretch);
            let free = force * (1.0 / &density) + &self.acceleration.map(|_, load| later(load, part));
            motion.accelerate(&mut each, &gripped(free, &|_| 0.0.into()));
            each
        };
        start.repeat(&forces(0.0));
        let mut step = too_long.raise_if(time_step().gt(&limit), &limit);
        step.append(&motion.advance(|free| gripped(free, &|held| later(held, 0.5)), Vector::clone));
        step.append(&placing).repeat(&forces(1.0));

        let [intact, energy] = bonds.results();
        let (count, velocity) = (bonds.neighbours.count.cast(Type::Real), motion.velocity());
        let system =
            System::new(particles, [start, step], SAFETY * limit, faults.iter().chain(&bonds.neighbours.faults));
        let system = system.with_vector(POSITION, &particles.position()).with_vector(VELOCITY, &velocity);
        Ok(system.with_vector(["displacement_x", "displacement_y", "displacement_z"], &motion.place()).with([
            ("damage", (&count - intact) / max(&count, 1.0)),
            ("strain_energy", integral(&energy * &volume)),
            ("kinetic_energy", integral(0.5 * &density * &volume * velocity.square())),
            ("energy_density", energy.into()),
            ("bonds", count),
            ("volume", volume),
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
