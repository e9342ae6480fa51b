//! The programs that take steps, in each way that the tuner asks for.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use rollwave_expr::{Expr, Real};
use rollwave_stencil::{Error as Engine, ProgramId, Tiling};

use super::advance::SHORT_STRETCH;
use super::candidates::Work;
use super::{Simulation, same_everywhere};
use crate::Result;
use crate::tuner::{Candidate, Leg, Tuner};

/// Between records that are fewer passes apart than this, the steps that are left over are worth a pass of their own.
const FEW_PASSES: u64 = 32;

/// How steps of one kind of size are taken.
pub(super) struct Stepping {
    /// The formula for the size, unless that is a number.
    formula: Option<Expr>,
    /// Chooses the first step.
    pub start: ProgramId,
    pub tuner: Tuner,
    pub work: Work,
    steppers: HashMap<Tiling, Stepper>,
}

/// The programs of one tiling.
#[derive(Clone, Copy)]
pub(super) struct Stepper {
    pub step: ProgramId,
    /// Several steps in one pass through memory, with their number: a long pass, and one for what that leaves over.
    pub passes: [Option<(ProgramId, u64)>; 2],
}

impl Stepper {
    /// How often to run each program for so many `steps`, of which passes may take the first `blocked`.
    pub fn cut(&self, mut steps: u64, mut blocked: u64) -> [Option<(ProgramId, u64)>; 3] {
        let [long, short] = self.passes.map(|pass| {
            let (program, length) = pass?;
            let count = blocked / length;
            (steps, blocked) = (steps - count * length, blocked % length);
            Some((program, count))
        });
        [long, short, Some((self.step, steps))]
    }
}

impl<T: Real> Simulation<T> {
    /// Plans the programs that steps of size `dt` take, and returns the one for a step. Nothing is allocated.
    pub fn plan(&mut self, dt: impl Into<Expr>) -> Result<ProgramId> {
        Ok(self.best_stepper(&dt.into())?.step)
    }

    /// Plans likewise, and returns the programs that take several steps in one pass, each with their number.
    pub fn plan_passes(&mut self, dt: impl Into<Expr>) -> Result<Vec<(ProgramId, u64)>> {
        Ok(self.best_stepper(&dt.into())?.passes.into_iter().flatten().collect())
    }

    /// The tiling that steps take at present. Until they are planned, it is the one that the backend was given.
    pub fn tiling(&self) -> Tiling {
        self.stepping.as_ref().map_or(self.machine.backend().tiling(), |stepping| stepping.tuner.best().tiling)
    }

    /// The least number of `steps` of size `dt`, or a few more, after which stopping cuts no pass short.
    pub fn round_up(&self, steps: u64, dt: &Expr) -> u64 {
        let unit = self.stepping.as_ref().map_or(1, |Stepping { tuner, .. }| match tuner.next(u64::MAX) {
            Leg { is_in_duel: true, steps, .. } => steps,
            Leg { candidate, .. } => candidate.unit,
        });
        self.up_to_a_record(steps.max(1).checked_next_multiple_of(unit).unwrap_or(steps), dt.as_constant())
    }

    /// `steps`, and if records are close together, those from there to the next.
    pub(super) fn up_to_a_record(&self, steps: u64, fixed: Option<f64>) -> u64 {
        let is_close = self.stepping.as_ref().is_some_and(|stepping| stepping.work.has_short_stretches());
        let Some((monitor, dt)) = self.monitor.as_ref().zip(fixed).filter(|_| is_close) else { return steps };
        let quiet = monitor.quiet_steps(self.now.0.saturating_add(steps - 1), self.now.1 + (steps - 1) as f64 * dt, dt);
        steps.saturating_add(quiet.min(SHORT_STRETCH))
    }

    /// The time that has gone on planning and compiling other tilings than the first.
    pub fn time_spent_tuning(&self) -> Duration {
        self.tuning
    }

    /// The longest that any rank has taken. They must all come to the same choices.
    pub(super) fn seconds_since(&self, started: Instant) -> f64 {
        self.machine.ranks().largest(started.elapsed().as_secs_f64())
    }

    pub(super) fn stepping(&mut self) -> &mut Stepping {
        self.stepping.as_mut().expect("steps are planned before they are taken")
    }

    pub(super) fn best_stepper(&mut self, dt: &Expr) -> Result<Stepper> {
        let formula = Some(same_everywhere(dt.clone(), "the time step")?).filter(|dt| dt.as_constant().is_none());
        if self.stepping.as_ref().is_none_or(|known| known.formula != formula) {
            let start = self.machine.load_occasional(&self.clock.start(formula.as_ref()))?;
            if !self.renewal.is_empty() {
                self.machine.load_occasional(&self.renewal)?;
                self.disturbed = true;
            }
            let step = self.clock.step(&self.body, &self.renewal, formula.as_ref(), &self.stop);
            // A pass cannot stop part of the way through, so nothing but an alarm may call for that.
            let is_steady = self.is_built_in && self.renewal.is_empty() && self.stop.as_constant() == Some(0.0);
            let unbroken = dt
                .as_constant()
                .filter(|_| is_steady)
                .map_or(1, |dt| self.monitor.as_ref().map_or(u64::MAX, |monitor| monitor.spacing(dt)));
            let work = Work { step, unbroken };
            let tuner = self.tuner(&work)?;
            self.stepping = Some(Stepping { formula, start, tuner, work, steppers: HashMap::new() });
        }
        let best = self.stepping().tuner.best();
        self.stepper(best)
    }

    pub(super) fn stepper(&mut self, Candidate { tiling, steps, .. }: Candidate) -> Result<Stepper> {
        let Stepping { work, steppers, .. } = self.stepping.as_ref().expect("the work is known");
        if let Some(known) = steppers.get(&tiling) {
            return Ok(*known);
        }
        let left_over = if work.unbroken / steps < FEW_PASSES { work.unbroken % steps } else { steps / 3 };
        let shorter = Tiling { guess: 0, ..tiling };
        let is_one_pass = left_over > 1 && self.is_one_pass(work, shorter, left_over)?;
        let [step, long, short] =
            [1, steps, if is_one_pass { left_over } else { 1 }].map(|steps| self.program(work, steps));

        let step = self.machine.load_tiled(&step, if steps > 1 { shorter } else { tiling })?;
        let long = (steps > 1).then(|| self.machine.load_tiled(&long, tiling).map(|pass| (pass, steps))).transpose()?;
        let short =
            is_one_pass.then(|| self.machine.load_tiled(&short, shorter).map(|pass| (pass, left_over))).transpose()?;
        let stepper = Stepper { step, passes: [long, short] };
        self.stepping().steppers.insert(tiling, stepper);
        Ok(stepper)
    }

    /// The next leg of a run that can take `room` steps, and its programs, which are ready to run.
    pub(super) fn next_leg(&mut self, room: u64) -> Result<(Leg, Stepper)> {
        loop {
            let (is_tuning, tuner) = (self.is_tuning, &self.stepping().tuner);
            let leg = if is_tuning { tuner.next(room) } else { Leg { steps: room, ..tuner.leg_of(tuner.best()) } };
            if leg.candidate == tuner.best() {
                return Ok((leg, self.stepper(leg.candidate)?));
            }
            let started = Instant::now();
            let stepper = self.challenger(leg.candidate)?;
            let seconds = self.seconds_since(started);
            self.tuning += Duration::from_secs_f64(seconds);
            self.stepping().tuner.charge(seconds);
            match stepper {
                Some(stepper) => return Ok((leg, stepper)),
                None => self.stepping().tuner.dismiss(),
            }
        }
    }

    /// There is none if its fields do not fit.
    fn challenger(&mut self, candidate: Candidate) -> Result<Option<Stepper>> {
        let stepper = self.novel_stepper(candidate)?;
        Ok(if self.has_room()? { stepper } else { None })
    }

    /// Prepares the steppers that are planned, or forgets them if their fields do not fit.
    pub(super) fn has_room(&mut self) -> Result<bool> {
        match self.machine.prepare() {
            Err(Engine::Memory { .. }) => {
                self.stepping().steppers.clear();
                Ok(false)
            }
            prepared => Ok(prepared.map(|()| true)?),
        }
    }

    /// There is none if it would be no different from the guess before it.
    pub(super) fn novel_stepper(
        &mut self,
        candidate @ Candidate { tiling, steps, .. }: Candidate,
    ) -> Result<Option<Stepper>> {
        let Stepping { work, steppers, .. } = self.stepping.as_ref().expect("the work is known");
        if tiling.guess > 0 && !steppers.contains_key(&tiling) {
            let kernels = |guess| {
                self.appraise(work, Tiling { guess, ..tiling }, steps)
                    .map(|found| found.map(|(_, forecast)| forecast.estimate.kernels))
            };
            if kernels(tiling.guess)? == kernels(tiling.guess - 1)? {
                return Ok(None);
            }
        }
        self.stepper(candidate).map(Some)
    }
}
