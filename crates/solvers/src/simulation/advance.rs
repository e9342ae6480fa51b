//! Taking steps.

use rollwave_expr::{Expr, Real, step, time};
use rollwave_stencil::ProgramId;

use super::{Simulation, same_everywhere};
use crate::{Error, Goal, Result, alarm, refuse};

/// The most steps that are queued at once: where the host knows how many there are to take, and where it guesses.
const QUEUED: (u64, u64) = (1 << 16, 256);

/// The most steps in one pass.
const MAX_PASS: u64 = 16;

/// The programs that take steps of one kind of size.
#[derive(Clone, Copy)]
pub(super) struct Stepper {
    start: ProgramId,
    step: ProgramId,
    /// Several steps in one pass through memory, and their number.
    pass: Option<(ProgramId, u64)>,
}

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
        let (fixed, mut stepper) = (dt.as_constant(), self.aim(goal, &dt)?);
        let at_once = if fixed.is_some() && self.stop.as_constant().is_some() { QUEUED.0 } else { QUEUED.1 };
        self.machine.submit(&[stepper.start], 1)?;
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
            self.queue(stepper, to_goal.min(goal.step - self.steps()).clamp(1, at_once), to_goal, fixed)?;
            let mut halted = self.machine.wait()?;
            if let Some((pass, _)) = stepper.pass.filter(|_| halted)
                && self.machine.scalar(&alarm())? * self.machine.scalar(&self.clock.passed)? != 0.0
            {
                // Taking those steps again, one by one, finds the one that went wrong.
                self.machine.undo_pass(pass)?;
                self.machine.run(&self.clock.rewind())?;
                self.machine.submit(&[stepper.start], 1)?;
                (stepper.pass, halted) = (None, false);
            }
            self.now = (self.machine.scalar(&step())? as u64, self.machine.scalar(&time())?);
            stuck = halted && self.halted_by_clock()?;
        }
    }

    /// Plans the programs that steps of size `dt` take, and returns the one for a step. Nothing is allocated.
    pub fn plan(&mut self, dt: impl Into<Expr>) -> Result<ProgramId> {
        Ok(self.programs(&dt.into())?.step)
    }

    /// Plans likewise, and returns the program that takes several steps in one pass, with their number, if there is one.
    pub fn plan_pass(&mut self, dt: impl Into<Expr>) -> Result<Option<(ProgramId, u64)>> {
        Ok(self.programs(&dt.into())?.pass)
    }

    /// The size that the next step would have on the way to `goal`.
    pub fn next_step_size(&mut self, goal: Goal, dt: impl Into<Expr>) -> Result<f64> {
        let start = self.aim(goal, &dt.into())?.start;
        self.machine.submit(&[start], 1)?;
        Ok(self.machine.scalar(&self.clock.next)?)
    }

    fn programs(&mut self, dt: &Expr) -> Result<Stepper> {
        let formula = Some(same_everywhere(dt.clone(), "the time step")?).filter(|dt| dt.as_constant().is_none());
        if let Some((_, stepper)) = self.stepper.as_ref().filter(|(known, _)| *known == formula) {
            return Ok(*stepper);
        }
        let start = self.machine.load_occasional(&self.clock.start(formula.as_ref()))?;
        let step = self.machine.load(&self.clock.step(&self.body, &self.renewal, formula.as_ref(), &self.stop))?;
        // A pass cannot stop part of the way through, so nothing but an alarm may call for that.
        let is_steady =
            self.is_built_in && formula.is_none() && self.renewal.is_empty() && self.stop.as_constant() == Some(0.0);
        let mut longest = None;
        for steps in (2..=MAX_PASS).take_while(|_| is_steady) {
            let pass = self.clock.pass(&self.body, steps);
            if !self.machine.is_one_pass(&pass)? {
                break;
            }
            longest = Some((pass, steps));
        }
        let pass = longest.map(|(pass, steps)| self.machine.load(&pass).map(|pass| (pass, steps))).transpose()?;
        Ok(self.stepper.insert((formula, Stepper { start, step, pass })).1)
    }

    fn aim(&mut self, goal: Goal, dt: &Expr) -> Result<Stepper> {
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

    /// Queues `steps` of the `to_goal` that lead to the goal's time. After each where a record may be due goes the
    /// program that makes it.
    fn queue(&mut self, stepper: Stepper, steps: u64, to_goal: u64, fixed: Option<f64>) -> Result<()> {
        let recording = self.monitor.as_ref();
        if let Some(monitor) = recording.filter(|monitor| fixed.is_none_or(|dt| monitor.is_frequent(dt))) {
            return Ok(self.machine.submit(&[stepper.step, monitor.program], steps)?);
        }
        let mut queued = 0;
        while queued < steps {
            // The device's clock may be a rounding short of this one, and have a record still to make.
            let time = |dt: f64| self.now.1 + (queued as f64 - 0.25) * dt;
            let quiet = recording
                .zip(fixed)
                .map_or(steps, |(monitor, dt)| monitor.quiet_steps(self.now.0 + queued, time(dt), dt));
            let stretch = (quiet + 1).min(steps - queued);
            let mut singles = stretch;
            if let Some((pass, length)) = stepper.pass {
                // The last two steps are left out, since rounding may make either the one that lands.
                let passes = stretch.min(to_goal.saturating_sub(queued + 2)) / length;
                self.machine.submit(&[pass], passes)?;
                singles -= passes * length;
            }
            self.machine.submit(&[stepper.step], singles)?;
            recording.map(|monitor| self.machine.submit(&[monitor.program], 1)).transpose()?;
            queued += stretch;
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
