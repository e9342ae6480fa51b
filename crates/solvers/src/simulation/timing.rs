//! Tuning in full, and timing the result.

use std::time::Instant;

use itertools::Itertools;
use rollwave_expr::{Expr, Real};
use rollwave_stencil::{Strategy, Tiling};

use super::Simulation;
use super::stepping::Stepping;
use crate::{Result, Stop, refuse};

/// How many legs are timed, and how many of the first also find a leg's length.
const TIMINGS: usize = 11;
const SIZING: usize = 3;

/// How fast a simulation steps.
#[derive(Clone, Debug)]
pub struct Timing {
    /// The middle one of several timings.
    pub seconds_per_step: f64,
    /// What a step would read and write if each update took a pass through memory. The reference backend gives 0.
    pub bytes_per_step: f64,
    /// The tiling that was timed.
    pub tiling: Tiling,
    /// The most updates that it does in one pass through memory.
    pub depth: usize,
    /// The kernels of its longest pass, or of a step, in words.
    pub kernels: Vec<String>,
}

impl<T: Real> Simulation<T> {
    /// Times every tiling that is worth it, takes the fastest from now on, and keeps that in the cache for later runs.
    ///
    /// This takes steps of size `dt`, perhaps many. Whenever those cannot go on, `restart` must put the state back.
    /// A run that fails within a few milliseconds of its start cannot be timed, and that failure is the error.
    pub fn tune(&mut self, dt: impl Into<Expr>, mut restart: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let dt = dt.into();
        self.best_stepper(&dt)?;
        self.stepping().tuner.start_afresh();
        self.time_legs(SIZING, &dt, &mut restart)?;
        while self.stepping().tuner.challenger().is_some() {
            // Planned together, they compile together. If they do not all fit, each has another chance in its turn.
            for challenger in self.stepping().tuner.challengers().collect_vec() {
                self.novel_stepper(challenger)?;
            }
            self.has_room()?;
            self.try_steps(self.round_up(1, &dt), &dt, &mut restart)?;
        }
        Ok(())
    }

    /// Times steps of size `dt` in the present tiling. `restart` is as for [`tune`](Self::tune).
    pub fn timing(&mut self, dt: impl Into<Expr>, mut restart: impl FnMut(&mut Self) -> Result<()>) -> Result<Timing> {
        let dt = dt.into();
        let stepper = self.best_stepper(&dt)?;
        let Stepping { work, tuner, .. } = self.stepping.as_ref().expect("the work is known");
        let plain = self.machine.forecast(&work.step, Strategy::Direct.into())?;
        let passes = self.appraise(work, tuner.best().tiling, tuner.best().steps)?;
        Ok(Timing {
            seconds_per_step: self.time_legs(TIMINGS, &dt, &mut restart)?,
            bytes_per_step: plain.map_or(0.0, |plain| plain.estimate.bytes),
            tiling: self.tiling(),
            depth: passes.and_then(|(_, forecast)| forecast.estimate.passes.into_iter().max()).unwrap_or(1),
            kernels: self.machine.explain(stepper.passes[0].map_or(stepper.step, |(pass, _)| pass)),
        })
    }

    /// The seconds for a step in the middle one of so many `legs`.
    fn time_legs(&mut self, legs: usize, dt: &Expr, restart: &mut impl FnMut(&mut Self) -> Result<()>) -> Result<f64> {
        let mut steps = 0;
        self.is_tuning = false;
        let timings = (0..legs).map(|number| {
            let tuner = &self.stepping().tuner;
            steps = if number < SIZING { tuner.leg_of(tuner.best()).steps } else { steps };
            self.try_steps(steps, dt, restart)
        });
        let timings: Result<Vec<f64>> = timings.collect();
        self.is_tuning = true;
        Ok(*timings?.select_nth_unstable_by(legs / 2, f64::total_cmp).1)
    }

    /// Takes up to so many `steps`, and returns the seconds for each.
    fn try_steps(&mut self, steps: u64, dt: &Expr, restart: &mut impl FnMut(&mut Self) -> Result<()>) -> Result<f64> {
        let (before, started) = (self.steps(), Instant::now());
        let outcome = self.advance(steps, dt);
        let (taken, seconds) = (self.steps() - before, self.seconds_since(started));
        match outcome {
            Ok(Stop::Reached) => {}
            Ok(_) if taken > 0 || before > 0 => restart(self)?,
            Err(error) if error.is_breakdown() && before > 0 => {
                restart(self)?;
                return self.try_steps(steps, dt, restart);
            }
            Ok(_) => return refuse("there are no steps to time: the run stops before its first".into()),
            Err(error) => return Err(error),
        }
        Ok(seconds / taken.max(1) as f64)
    }
}
