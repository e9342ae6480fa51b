//! Taking steps.

use std::time::Instant;

use rollwave_expr::{Expr, Real};
use rollwave_stencil::ProgramId;

use super::Simulation;
use super::stepping::Stepper;
use crate::clock::Reading;
use crate::monitor::Monitor;
use crate::{Goal, Result, alarm, refuse};

/// The most steps that are queued at once: where the host knows how many there are to take, and where it guesses.
const QUEUED: u64 = 1 << 16;
const QUEUED_ON_A_GUESS: u64 = 256;

/// Stretches of up to this many steps between records are queued together.
pub(super) const SHORT_STRETCH: u64 = 64;

/// Why advancing stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The goal was reached.
    Reached,
    /// The condition given to [`Simulation::stop_when`] held.
    Converged,
    /// A step of your own asked for it, by [`Program::halt_if`](rollwave_stencil::Program::halt_if).
    Halted,
}

impl<T: Real> Simulation<T> {
    /// Takes so many `steps` of size `dt`: a number, or a formula such as `0.5 * dx / maximum(abs(&u))`.
    pub fn advance(&mut self, steps: u64, dt: impl Into<Expr>) -> Result<Stop> {
        self.advance_until(Goal::step(self.steps().saturating_add(steps)), dt)
    }

    /// Takes steps of size `dt` up to `time`, and shortens the last so as to end there exactly.
    pub fn advance_to(&mut self, time: f64, dt: impl Into<Expr>) -> Result<Stop> {
        self.advance_until(Goal::time(time), dt)
    }

    /// Takes steps of size `dt` until `goal`. The steps do not depend on how a run is cut up by step counts.
    pub fn advance_until(&mut self, goal: Goal, dt: impl Into<Expr>) -> Result<Stop> {
        let dt = dt.into();
        let (fixed, start, mut takes_passes) = (dt.as_constant(), self.aim(goal, &dt)?, true);
        let at_once = if fixed.is_some() && self.stop.as_constant().is_some() { QUEUED } else { QUEUED_ON_A_GUESS };
        self.machine.submit(&[start], 1)?;
        let mut stuck = self.machine.wait()?;
        loop {
            let size = self.machine.scalar(&self.clock.next)?;
            if let Some(stop) = self.outcome(goal)? {
                return Ok(stop);
            } else if stuck && self.machine.scalar(&self.clock.stalled)? == 0.0 {
                return Ok(Stop::Halted);
            } else if stuck {
                return Err(self.explain_stall(size)?);
            }
            let to_goal = ((goal.time - self.time()) / size).ceil() as u64;
            let room = to_goal.min(goal.step - self.steps()).max(1);
            let (leg, mut stepper) = self.next_leg(room)?;
            stepper.passes = stepper.passes.map(|pass| pass.filter(|_| takes_passes));
            let (before, started) = (self.clock.read(&mut self.machine)?, Instant::now());
            // A stretch that is cut short ends with a whole pass.
            let steps = self.up_to_a_record(leg.steps.min(at_once - at_once % leg.candidate.unit), fixed).min(room);
            self.queue(stepper, steps, to_goal, fixed)?;
            let mut halted = self.machine.wait()?;
            let seconds = self.seconds_since(started);
            if halted && self.undo_faulty_pass(stepper)? {
                // Taking those steps again, one by one, finds the one that went wrong.
                self.machine.submit(&[start], 1)?;
                (takes_passes, halted) = (false, false);
            }
            let (after, is_sound) = (self.clock.read(&mut self.machine)?, self.machine.scalar(&alarm())? == 0.0);
            self.now = (after.step, after.time);
            if takes_passes && is_sound {
                self.stepping().tuner.record(leg, after.step - before.step, seconds);
            }
            if let Some(dt) = fixed {
                let readings = before.followed_until(after, dt);
                self.record_on_the_host(readings.take_while(|reading| is_sound || reading.step < after.step))?;
            }
            stuck = halted && self.halted_by_clock()?;
        }
    }

    /// If a pass raised the alarm, goes back to before it.
    fn undo_faulty_pass(&mut self, stepper: Stepper) -> Result<bool> {
        let steps = self.machine.scalar(&self.clock.passed)? as u64;
        let Some((pass, _)) = stepper.passes.into_iter().flatten().find(|&(_, length)| length == steps) else {
            return Ok(false);
        };
        let is_faulty = self.machine.scalar(&alarm())? != 0.0;
        if is_faulty {
            self.machine.undo_pass(pass)?;
            self.machine.run(&self.clock.rewind())?;
        }
        Ok(is_faulty)
    }

    /// Makes the records that are due among `readings`, if the monitor has only the clock's columns.
    fn record_on_the_host(&mut self, readings: impl Iterator<Item = Reading>) -> Result<()> {
        let Some(monitor) = self.monitor.as_ref().filter(|monitor| monitor.is_bare()) else { return Ok(()) };
        self.records.extend(monitor.drain(&mut self.machine)?);
        monitor.record_from(readings, &mut self.machine, &mut self.records)
    }

    /// The size that the next step would have on the way to `goal`.
    pub fn next_step_size(&mut self, goal: Goal, dt: impl Into<Expr>) -> Result<f64> {
        let start = self.aim(goal, &dt.into())?;
        self.machine.submit(&[start], 1)?;
        Ok(self.machine.scalar(&self.clock.next)?)
    }

    /// Sets the goal, and returns the program that chooses the first step.
    fn aim(&mut self, goal: Goal, dt: &Expr) -> Result<ProgramId> {
        if goal.time.is_nan() {
            return refuse("the time to stop at is NaN".into());
        }
        self.best_stepper(dt)?;
        self.renew()?;
        self.machine.set_scalar(&self.clock.goal_time, goal.time)?;
        self.machine.set_scalar(&self.clock.goal_step, goal.step as f64)?;
        if let Some(size) = dt.as_constant() {
            self.machine.set_scalar(&self.clock.wanted, size)?;
        }
        Ok(self.stepping().start)
    }

    /// Queues `steps` of the `to_goal` that lead to the goal's time. After each where a record may be due goes the
    /// program that makes it.
    fn queue(&mut self, stepper: Stepper, steps: u64, to_goal: u64, fixed: Option<f64>) -> Result<()> {
        let recording = self.monitor.as_ref().filter(|monitor| !monitor.is_bare() || fixed.is_none());
        let is_frequent =
            |monitor: &&Monitor| fixed.is_none_or(|dt| stepper.passes[0].is_none() && monitor.spacing(dt) <= 4);
        if let Some(monitor) = recording.filter(is_frequent) {
            return Ok(self.machine.submit(&[stepper.step, monitor.program], steps)?);
        }
        let (now, mut queued) = (self.now, 0);
        // The steps up to the next record, and those of them that passes may take. The last two before the goal are
        // left out, since rounding may make either the one that lands.
        let stretch_at = |queued: u64| {
            let quiet = recording
                .zip(fixed)
                .map(|(monitor, dt)| monitor.quiet_steps(now.0 + queued, now.1 + queued as f64 * dt, dt));
            let stretch = quiet.map_or(steps, |quiet| quiet.saturating_add(1)).min(steps - queued);
            (stretch, stretch.min(to_goal.saturating_sub(queued + 2)))
        };
        while queued < steps {
            let (stretch, blocked) = stretch_at(queued);
            let programs = stepper
                .cut(stretch, blocked)
                .into_iter()
                .flatten()
                .chain(recording.map(|monitor| (monitor.program, 1)));
            if recording.is_none() || stretch > SHORT_STRETCH {
                programs.into_iter().try_for_each(|(program, count)| self.machine.submit(&[program], count))?;
                queued += stretch;
                continue;
            }
            let starts = (queued..steps).step_by(stretch as usize);
            let alike = starts.take_while(|&start| stretch_at(start) == (stretch, blocked)).count() as u64;
            self.list.clear();
            self.list.extend(programs.flat_map(|(program, count)| std::iter::repeat_n(program, count as usize)));
            self.machine.submit(&self.list, alike)?;
            queued += alike * stretch;
        }
        Ok(())
    }

    /// Whether a halt came from step control, and not from a full buffer of records. It makes the record that the
    /// first would have skipped, and empties the second.
    fn halted_by_clock(&mut self) -> Result<bool> {
        let Some(monitor) = &self.monitor else { return Ok(true) };
        let by_clock = !monitor.is_full(&mut self.machine)?;
        if by_clock && self.machine.scalar(&alarm())? == 0.0 {
            self.machine.submit(&[monitor.program], 1)?;
        }
        if monitor.is_full(&mut self.machine)? {
            self.collect_records()?;
        }
        Ok(by_clock)
    }

    /// Why there is no need to go on, if there is none.
    fn outcome(&mut self, goal: Goal) -> Result<Option<Stop>> {
        if self.machine.scalar(&alarm())? != 0.0 {
            return Err(self.explain_alarm(&self.body.watched()));
        }
        self.check_faults()?;
        let reached = self.steps() >= goal.step || self.time() >= goal.time;
        Ok((self.machine.scalar(&self.clock.converged)? != 0.0)
            .then_some(Stop::Converged)
            .or(reached.then_some(Stop::Reached)))
    }
}
