//! Taking steps.

use rollwave_expr::{Expr, Real, step, time};
use rollwave_stencil::ProgramId;

use super::{Simulation, same_everywhere};
use crate::{Error, Goal, Result, alarm, refuse};

/// The most steps that are queued at once: where the host knows how many there are to take, and where it guesses.
const QUEUED: (u64, u64) = (1 << 16, 256);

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
        let (fixed, [start, stepping]) = (dt.as_constant(), self.aim(goal, &dt)?);
        let at_once = if fixed.is_some() && self.stop.as_constant().is_some() { QUEUED.0 } else { QUEUED.1 };
        self.machine.submit(&[start], 1)?;
        let mut stuck = self.machine.wait()?;
        loop {
            let size = self.machine.scalar(&self.clock.next)?;
            if let Some(stop) = self.outcome(goal)? {
                return Ok(stop);
            } else if stuck && size.is_finite() && self.time() + size > self.time() {
                return Ok(Stop::Halted);
            } else if stuck {
                return Err(Error::TimeStep { dt: size, step: self.steps(), time: self.time() });
            }
            let to_goal = ((goal.time - self.time()) / size).ceil() as u64;
            self.queue(stepping, to_goal.min(goal.step - self.steps()).clamp(1, at_once), fixed)?;
            let halted = self.machine.wait()?;
            self.now = (self.machine.scalar(&step())? as u64, self.machine.scalar(&time())?);
            stuck = halted && self.halted_by_clock()?;
        }
    }

    /// Plans the programs that steps of size `dt` take, and returns the one for a step. Nothing is allocated.
    pub fn plan(&mut self, dt: impl Into<Expr>) -> Result<ProgramId> {
        Ok(self.programs(&dt.into())?[1])
    }

    /// The size that the next step would have on the way to `goal`.
    pub fn next_step_size(&mut self, goal: Goal, dt: impl Into<Expr>) -> Result<f64> {
        let [start, _] = self.aim(goal, &dt.into())?;
        self.machine.submit(&[start], 1)?;
        Ok(self.machine.scalar(&self.clock.next)?)
    }

    fn programs(&mut self, dt: &Expr) -> Result<[ProgramId; 2]> {
        let formula = Some(same_everywhere(dt.clone(), "the time step")?).filter(|dt| dt.as_constant().is_none());
        if let Some((_, programs)) = self.stepper.as_ref().filter(|(known, _)| *known == formula) {
            return Ok(*programs);
        }
        let start = self.machine.load_occasional(&self.clock.start(formula.as_ref()))?;
        let stepping = self.machine.load(&self.clock.step(&self.body, &self.renewal, formula.as_ref(), &self.stop))?;
        Ok(self.stepper.insert((formula, [start, stepping])).1)
    }

    fn aim(&mut self, goal: Goal, dt: &Expr) -> Result<[ProgramId; 2]> {
        if goal.time.is_nan() {
            return refuse("the time to stop at is NaN".into());
        }
        let programs = self.programs(dt)?;
        self.renew()?;
        self.machine.set_scalar(&self.clock.goal_time, goal.time)?;
        self.machine.set_scalar(&self.clock.goal_step, goal.step as f64)?;
        if let Some(size) = dt.as_constant() {
            self.machine.set_scalar(&self.clock.wanted, size)?;
        }
        Ok(programs)
    }

    /// Queues steps, and after those where a record may be due, the program that makes it.
    fn queue(&mut self, stepping: ProgramId, steps: u64, fixed: Option<f64>) -> Result<()> {
        let Some(monitor) = &self.monitor else { return Ok(self.machine.submit(&[stepping], steps)?) };
        let recorded = [stepping, monitor.program];
        let Some(dt) = fixed.filter(|&dt| !monitor.is_frequent(dt)) else {
            return Ok(self.machine.submit(&recorded, steps)?);
        };
        let mut queued = 0;
        while queued < steps {
            // Starting from just before now finds a record that rounding has put off to the next step.
            let quiet = monitor
                .quiet_steps(self.now.0 + queued, self.now.1 + (queued as f64 - 0.25) * dt, dt)
                .min(steps - queued);
            self.machine.submit(&recorded[..1 + usize::from(quiet == 0)], quiet.max(1))?;
            queued += quiet.max(1);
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
        let reached = self.steps() >= goal.step || self.time() >= goal.time;
        Ok((self.machine.scalar(&self.clock.converged)? != 0.0)
            .then_some(Stop::Converged)
            .or(reached.then_some(Stop::Reached)))
    }
}
