//! Monte Carlo transport of particles of one energy, such as photons, through the cells of the grid.
//!
//! Each step is one batch of histories. The source makes them, a queue keeps those that it accepts, and a fixed number of
//! lanes then follows those. A lane whose history ends takes the next from the queue, so all stay busy to the last.

mod flight;

use rollwave_expr::{Expr, Field, Fold, OnGrid, abs, clamp, max, min, sqrt, step};
use rollwave_grid::{Axis, Grid, GridError, Side};
use rollwave_solvers::Fault;
use rollwave_stencil::operators::{maximum, minimum};
use rollwave_stencil::{Assignment, Program};

use self::flight::Flights;
use crate::{Particles, Queue, System, Tally, Vector};

/// The most histories in a batch, and the batches that fewer are cut into.
const LARGEST_BATCH: u64 = 1 << 23;
const BATCHES: u64 = 16;

/// The streams of random numbers.
const DIRECTIONS: u32 = 1;
const FLIGHTS: u32 = 2;

/// What fills the cells, as formulas on the grid.
#[derive(Clone, Debug)]
pub struct Medium {
    /// The chance of being absorbed, in a unit of length.
    pub absorption: Expr,
    /// That of being scattered.
    pub scattering: Expr,
    /// The mean cosine of Henyey and Greenstein's phase function, between -1 and 1.
    pub anisotropy: Expr,
}

/// Histories that each carry a unit of energy, until they are absorbed whole or leave by a side that is not periodic. They
/// move in three dimensions, and the medium is the same along any axis that the grid lacks.
#[derive(Clone, Debug)]
pub struct Transport {
    /// The medium.
    pub medium: Medium,
    /// How many the source makes.
    pub histories: u64,
    /// Sets any attributes that the source's formulas read, anew for each batch.
    pub prelude: Program,
    /// Where each starts.
    pub position: Vector,
    /// The way that it starts, of any length. This and the next may read the position.
    pub direction: Vector,
    /// The condition without which it is rejected. So is one that starts outside the box, or has no direction.
    pub accepted: Expr,
    /// The length at which a path is cut off.
    pub longest_path: f64,
    /// The events that one may take, with those that the tracking makes up. More are an error.
    pub most_events: u32,
}

/// How a history ends, with a row of the tally for each.
#[derive(Clone, Copy)]
enum Fate {
    Escaped(Side),
    Absorbed,
    CutOff,
    Unfinished,
}

impl Fate {
    const COUNT: usize = 9;

    fn row(self) -> u32 {
        match self {
            Fate::Escaped(side) => side as u32,
            Fate::Absorbed => 6,
            Fate::CutOff => 7,
            Fate::Unfinished => 8,
        }
    }
}

impl Transport {
    /// The size of a batch that suits so many `histories`. It is the number of particles to make.
    pub fn batch(histories: u64) -> usize {
        histories.div_ceil(BATCHES).clamp(1, LARGEST_BATCH) as usize
    }

    /// A source that fills the box and shines every way. The `particles` are one batch.
    pub fn new(particles: &Particles, medium: Medium, histories: u64) -> Transport {
        let [cosine, turn, ..] = particles.random(&particles.id(), DIRECTIONS, 0_u32);
        let (position, direction) = (particles.scattered(), Vector::on_the_sphere(&(2.0 * cosine - 1.0), &turn));
        Transport {
            medium,
            histories,
            prelude: Program::default(),
            position,
            direction,
            accepted: true.into(),
            longest_path: f64::INFINITY,
            most_events: 1_000_000,
        }
    }

    /// The steps that all the histories take.
    pub fn steps(&self, particles: &Particles) -> u64 {
        self.histories.div_ceil(particles.count() as u64)
    }

    /// Its system. The whole has the counts `launched` and `rejected`, and as parts of the first `absorbed`, `cut_off`, and
    /// `escaped_x_min` and so on. Each cell has `deposited`: the part of the energy that it took, for a unit of volume.
    pub fn system(&self, particles: &Particles) -> Result<System, GridError> {
        let (space, mut start) = (particles.space(), Program::default());
        let Medium { absorption, scattering, anisotropy } = &self.medium;
        let faults @ [unfinished, dark, negative, beyond] = &[
            "a history takes more than {} events: raise `most_events`, give a `longest_path`, or make the most opaque cell less so",
            "the source has launched no history: it must be in the box, have a direction, and meet its `where`",
            "absorption and scattering must be finite and not negative in every cell",
            "the anisotropy must be between -1 and 1, and its size is {}",
        ]
        .map(Fault::new);
        let (least, majorant) = (min(minimum(absorption), minimum(scattering)), Field::scalar("(majorant)"));
        start.set(&majorant, maximum(absorption + scattering));
        start.append(&negative.raise_if(!(least.ge(0.0) & majorant.lt(f64::INFINITY)), least));
        start.append(&beyond.raise_if(!maximum(abs(anisotropy)).lt(1.0), maximum(abs(anisotropy))));
        let [absorption, scattering, anisotropy] =
            [("(absorption)", absorption), ("(scattering)", scattering), ("(anisotropy)", anisotropy)]
                .map(|(name, value)| stored(name, value, space, &mut start));

        let lanes = Grid::uniform([flight::COLUMNS, Fate::COUNT], [0.0..1.0, 0.0..1.0])?;
        let (fates, deposits) = (Tally::new("(fates)", &lanes, 1.0), Tally::new("(deposits)", space, 1.0));
        let [launched, rejected] = ["(launched)", "(rejected)"].map(Field::scalar);
        let tallies = [&fates.field, &deposits.field, &launched, &rejected];
        start.set_together(tallies.map(|tally| Assignment::new(tally, 0.0)));

        let (mut batch, coordinates) = (self.prelude.clone(), particles.coordinates());
        let direction = Axis::ALL.map(|axis| particles.attribute(&format!("direction {axis}")));
        coordinates.iter().chain(&direction).for_each(|field| _ = batch.scratch(field));
        batch.set_together(particles.wrapped(&self.position).set(&coordinates));
        batch.set_together((&self.direction * (1.0 / sqrt(self.direction.square()))).set(&direction));
        let made = clamp(self.histories as f64 - step() * particles.count() as f64, 0.0, particles.count() as f64);
        let is_sound = particles.is_within(&particles.position()) & abs(Vector::of(&direction).square() - 1.0).lt(0.5);
        let queue = Queue::of(
            particles,
            "histories",
            &(particles.list().index(Axis::X).lt(&made) & is_sound & &self.accepted),
            &mut batch,
        );
        batch.set_together([
            Assignment::new(&launched, &launched + &queue.count),
            Assignment::new(&rejected, &rejected + made - &queue.count),
        ]);
        let medium = Medium { absorption, scattering, anisotropy };
        let flights = Flights {
            transport: self,
            particles,
            direction: Vector::of(direction),
            medium,
            majorant,
            queue,
            fates,
            deposits,
        };
        batch.append(&flights.follow()?);

        let share = |fate: Fate| {
            flights.fates.sum().pin(Axis::Y, 2 * i64::from(fate.row()) + 1).fold(Fold::Sum) / max(&launched, 1.0)
        };
        let is_last = step().ge(self.steps(particles) as f64 - 1.0);
        batch.append(&unfinished.raise_if(share(Fate::Unfinished).gt(0.0), f64::from(self.most_events)));
        batch.append(&dark.raise_if(is_last & launched.equals(0.0), 0.0));
        let volume = space.axes().fold(Expr::from(1.0), |volume, axis| volume * space.spacing(axis));
        let system = System::new(particles, [start, batch], 1.0.into(), faults);
        let system = system.with(space.sides().map(|side| (format!("escaped_{side}"), share(Fate::Escaped(side)))));
        Ok(system.with([("absorbed", share(Fate::Absorbed)), ("cut_off", share(Fate::CutOff))]).with([
            ("deposited", flights.deposits.sum() / (volume * max(&launched, 1.0))),
            ("launched", launched.into()),
            ("rejected", rejected.into()),
        ]))
    }
}

/// A `value` on the grid as a field that `start` sets, unless it is a constant.
fn stored(name: &str, value: &Expr, space: &Grid, start: &mut Program) -> Expr {
    if value.as_constant().is_some() {
        return value.clone();
    }
    start.set(&space.field(name), value);
    space.field(name).into()
}
