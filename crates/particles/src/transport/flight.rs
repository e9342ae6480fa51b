//! The lanes that follow histories, one flight a turn.
//!
//! Flights are drawn as if the whole box were as opaque as its densest cell, and the events that this makes up change nothing
//! (Woodcock's tracking). No flight then has to stop at a cell's face.

use rollwave_expr::{Expr, Field, Type, abs, clamp, log, min, rarely, select};
use rollwave_grid::{Axis, GridError, Side};
use rollwave_stencil::{Loop, Program};

use super::{FLIGHTS, Fate, Medium, Transport};
use crate::store::{counter, index, list_of};
use crate::{Particles, Queue, Tally, Vector, cell_of};

/// Enough to fill a large GPU.
const LANES: usize = 1 << 18;
/// The columns of the tally of fates, so that lanes seldom add to one at once.
pub(super) const COLUMNS: usize = 256;

/// What a lane is at: about to take a place in the queue, to start the history there, to go on with one, or nothing more.
const IDLE: u32 = 0;
const STARTING: u32 = 1;
const FLYING: u32 = 2;
const DONE: u32 = 3;

pub(super) struct Flights<'a> {
    pub transport: &'a Transport,
    pub particles: &'a Particles,
    /// The source's.
    pub direction: Vector,
    /// As constants or fields.
    pub medium: Medium,
    pub majorant: Field,
    pub queue: Queue,
    pub fates: Tally,
    pub deposits: Tally,
}

impl Flights<'_> {
    pub fn follow(&self) -> Result<Program, GridError> {
        let (particles, space) = (self.particles, self.particles.space());
        let (lanes, taken) = (list_of(LANES.min(particles.count()))?, counter(&list_of(1)?, "(histories taken)"));
        let mut each = Loop::over(&lanes);
        let (phase, ticket) = (each.variable(IDLE), each.variable(0_u32));
        let (is_starting, is_left) = (rarely(phase.equals(STARTING)), ticket.lt(self.queue.count.cast(Type::U32)));
        let is_live = phase.equals(FLYING) | (phase.equals(STARTING) & is_left);

        // Each variable, and its value now: the last turn's, or the new history's.
        let fresh = self.queue.id(&ticket);
        let mut state = |zero: Expr, first: Expr| {
            let variable = each.variable(zero);
            (select(&is_starting, first, &variable), variable)
        };
        let [(id, kept_id), (events, kept_events)] =
            [fresh.clone(), 0_u32.into()].map(|first| state(0_u32.into(), first));
        let (path, kept_path) = state(0.0.into(), 0.0.into());
        let mut vector = |source: Vec<Expr>| -> (Vec<Expr>, Vec<Field>) {
            source.iter().map(|it| state(0.0.into(), particles.at(it, &fresh))).unzip()
        };
        let (position, kept_position) = vector(particles.coordinates().into_iter().map(Expr::from).collect());
        let (direction, kept_direction) = vector(self.direction.0.to_vec());
        let (position, direction) = (Vector::of(position), Vector::of(direction));

        let [length, kind, cosine, turn] = particles.random(&id, FLIGHTS, &events);
        let length = -log(1.0 - length) / &self.majorant;
        let (exit, escape) = self.exit(&position, &direction);
        let room = self.transport.longest_path - &path;
        let is_inside = length.lt(min(&exit, &room));
        let there =
            particles.wrapped(&Vector::of(space.axes().map(|axis| &position[axis] + &direction[axis] * &length)));
        let cell = cell_of(space, &there);
        let [absorption, scattering, anisotropy] =
            [&self.medium.absorption, &self.medium.scattering, &self.medium.anisotropy]
                .map(|value| value.fields().pop().map_or(value.clone(), |field| field.gather(&cell)));
        let is_absorbed = &is_inside & (&kind * &self.majorant).lt(&absorption);
        let is_scattered = (kind * &self.majorant).lt(absorption + scattering);

        let ends = &is_live & (!&is_inside | &is_absorbed | (&events + 1_u32).ge(self.transport.most_events));
        let escapes = exit.le(room) & exit.lt(f64::INFINITY);
        let fate = select(
            &is_absorbed,
            Fate::Absorbed.row(),
            select(is_inside, Fate::Unfinished.row(), select(escapes, escape, Fate::CutOff.row())),
        );
        self.fates.add(&mut each, &ends, &[index(&lanes) & (COLUMNS as u32 - 1), fate], 1.0);
        self.deposits.add(&mut each, &(&is_live & is_absorbed), &cell, 1.0);

        let turned =
            deflected(&direction, &henyey_greenstein(&anisotropy, &cosine), &turn).or_unless(&is_scattered, &direction);
        let moving = kept_position.iter().zip(there.0).chain(kept_direction.iter().zip(turned.0));
        moving.for_each(|(variable, value)| _ = each.next(variable, value));
        each.next(&kept_id, id).next(&kept_events, events + 1_u32).next(&kept_path, path + length);
        let takes = ends | phase.equals(IDLE);
        each.next(&phase, select(&takes, STARTING, select(is_live, FLYING, DONE))).as_long_as(phase.lt(DONE));
        each.take(takes, &taken, &[0_u32.into()], &ticket);
        Ok(Program::default().scratch(&taken).set(&taken, 0_u32).repeat(&each).clone())
    }

    /// How far it is to the side that a flight heads for, and the row of that fate.
    fn exit(&self, position: &Vector, direction: &Vector) -> (Expr, Expr) {
        let bounded = self.particles.space().sides().filter(|side| side.is_min()).map(Side::axis);
        bounded.fold((f64::INFINITY.into(), Fate::CutOff.row().into()), |(nearest, fate): (Expr, Expr), axis| {
            let ([low, high], is_rising) = (axis.sides(), direction[axis].gt(0.0));
            let clearance =
                select(&is_rising, self.particles.clearance(position, high), self.particles.clearance(position, low));
            let distance = select(direction[axis].equals(0.0), f64::INFINITY, clearance / abs(&direction[axis]));
            let own = select(is_rising, Fate::Escaped(high).row(), Fate::Escaped(low).row());
            (min(&distance, &nearest), select(distance.lt(nearest), own, fate))
        })
    }
}

/// The cosine of the angle of scattering, from a `chance` on [0, 1). This form has no singularity where `g` is 0.
fn henyey_greenstein(g: &Expr, chance: &Expr) -> Expr {
    let even = 2.0 * chance - 1.0;
    let spread = 1.0 + g * &even;
    clamp((&even + g) / &spread + 0.5 * g * (1.0 - g.square()) * (1.0 - even.square()) / spread.square(), -1.0, 1.0)
}

/// A `direction`, turned through the angle of a `cosine`, a `turn` of the way around itself.
fn deflected(direction: &Vector, cosine: &Expr, turn: &Expr) -> Vector {
    // A reflection takes the pole that is further off to the direction, and the local vector along with it.
    let pole = select(direction[Axis::Z].lt(0.0), 1.0, -1.0);
    let (local, mirror) =
        (Vector::on_the_sphere(&(&pole * cosine), turn), direction - &Vector::of([0.0.into(), 0.0.into(), pole]));
    &local - &(&mirror * (2.0 * mirror.dot(&local) / mirror.square()))
}
