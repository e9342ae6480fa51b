//! Tuning in full, and timing the result.

use std::time::Instant;

use itertools::Itertools;
use rollwave_expr::{Expr, Real};
use rollwave_stencil::{Strategy, Tiling};

use super::Simulation;
use crate::{Error, Result, Stop, refuse};

/// How many legs are timed. The first few also find a leg's length.
const LEGS: (usize, usize) = (11, 3);

/// How fast a simulation steps.
#[derive(Clone, Debug)]
pub struct Timing {
    /// The middle one of several timings.
    pub seconds_per_step: f64,
    /// What a step would read and write if each update took a pass through memory. The reference backend gives 0.
    pub bytes_per_step: f64,
    /// The tiling that was timed.
    pub tiling: Tiling,
    /// The kernels of its longest pass, or of a step, in words.
    pub kernels: Vec<String>,
}

impl<T: Real> Simulation<T> {
    /// Times every tiling that is worth it, takes the fastest from now on, and keeps that in the cache for later runs.
    ///
    /// This takes steps of size `dt`, perhaps many. Whenever those cannot go on, `restart` must put the state back.
    pub fn tune(&mut self, dt: impl Into<Expr>, mut restart: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let dt = dt.into();
        self.best_stepper(&dt)?;
        self.stepping().tuner.start_afresh();
        self.time_legs(LEGS.1, &dt, &mut restart)?;
        while self.stepping().tuner.challenger().is_some() {
            // Planned together, they compile together.
            for challenger in self.stepping().tuner.challengers().collect_vec() {
                self.novel_stepper(challenger)?;
            }
            self.try_steps(self.stride(), &dt, &mut restart)?;
        }
        Ok(())
    }

    /// Times steps of size `dt` in the present tiling. `restart` is as for [`tune`](Self::tune).
    pub fn timing(&mut self, dt: impl Into<Expr>, mut restart: impl FnMut(&mut Self) -> Result<()>) -> Result<Timing> {
        let dt = dt.into();
        let stepper = self.best_stepper(&dt)?;
        let step = self.stepping().work.step.clone();
        let plain = self.machine.forecast(&step, Strategy::Direct.into())?;
        Ok(Timing {
            seconds_per_step: self.time_legs(LEGS.0, &dt, &mut restart)?,
            bytes_per_step: plain.map_or(0.0, |plain| plain.estimate.bytes),
            tiling: self.tiling(),
            kernels: self.machine.explain(stepper.passes[0].map_or(stepper.step, |(pass, _)| pass)),
        })
    }

    /// The seconds for a step in the middle one of so many `legs`.
    fn time_legs(&mut self, legs: usize, dt: &Expr, restart: &mut impl FnMut(&mut Self) -> Result<()>) -> Result<f64> {
        let mut steps = 0;
        self.is_tuning = false;
        let timings = (0..legs).map(|number| {
            let tuner = &self.stepping().tuner;
            steps = if number < LEGS.1 { tuner.leg_of(tuner.best()).steps } else { steps };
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
        let (taken, seconds) = (self.steps() - before, started.elapsed().as_secs_f64());
        match outcome {
            Ok(Stop::Reached) => {}
            Ok(_) | Err(Error::NotFinite { .. } | Error::TimeStep { .. }) if taken > 0 || before > 0 => restart(self)?,
            Ok(_) => return refuse("there are no steps to time: the run stops before its first".into()),
            Err(error) => return Err(error),
        }
        Ok(seconds / taken.max(1) as f64)
    }
}
