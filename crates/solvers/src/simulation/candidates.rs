//! The ways of taking steps that are worth timing, by the backend's cost model.

use itertools::Itertools;
use rollwave_expr::Real;
use rollwave_stencil::cache::Cache;
use rollwave_stencil::{Forecast, Ghosts, Program, Strategy, Tiling};

use super::Simulation;
use super::advance::SHORT_STRETCH;
use crate::Result;
use crate::tuner::{Candidate, Tuner};

/// The most updates in one pass, and the numbers of steps that are considered for one.
const DEEPEST: usize = 16;
const LENGTHS: [u64; 10] = [2, 3, 4, 5, 6, 8, 9, 10, 12, 16];
/// Deeper passes are not looked at after one that is this many times slower than no pass.
const UNPROMISING: f64 = 1.25;
/// The model's few favourites are timed, and the best of each strategy, unless they are this many times slower.
const FAVOURITES: usize = 4;
const HOPELESS: f64 = 2.0;

/// An update of more operations than this, with nothing shared, waits on arithmetic. Passes and overlaps only add to that.
const HEAVY: usize = 900;

/// What is to be tiled.
pub(super) struct Work {
    pub step: Program,
    /// The most steps that can be taken in one go. For monitors, that is the steps from one record to the next.
    pub unbroken: u64,
}

impl Work {
    /// Whether records are so close that passes and legs should be fitted between them.
    pub fn has_short_stretches(&self) -> bool {
        self.unbroken <= SHORT_STRETCH
    }
}

impl<T: Real> Simulation<T> {
    pub(super) fn tuner(&mut self, work: &Work) -> Result<Tuner> {
        let asked = self.machine.backend().tiling();
        let Some(direct) = self.appraise(work, Tiling { strategy: Strategy::Direct, ..asked }, 1)? else {
            return Ok(Tuner::untuned(asked));
        };
        let plain = direct.1.estimate.clone();
        let is_allowed = |strategy: Strategy| [Strategy::Auto, strategy].contains(&asked.strategy);
        let is_heavy = plain.operations > HEAVY;
        let mut found = if is_allowed(Strategy::Rolling) { self.ways_to_roll(work, is_heavy)? } else { Vec::new() };
        if asked.strategy == Strategy::Overlapped || (is_allowed(Strategy::Overlapped) && !is_heavy) {
            found.extend(self.appraise(work, Tiling { strategy: Strategy::Overlapped, ..asked }, 1)?);
        }
        if is_allowed(Strategy::Direct) {
            found.push(direct);
        }
        if is_allowed(Strategy::Temporal) && !is_heavy {
            let to_beat = found.iter().map(|(candidate, _)| candidate.seconds).fold(f64::INFINITY, f64::min);
            found.extend(self.passes(work, plain.passes.len(), to_beat)?);
        }
        if found.is_empty() {
            found = self.ways_to_roll(work, is_heavy)?;
        }

        let fits = self.machine.which_fit(found.iter().map(|(_, forecast)| forecast));
        let fitting = found.iter().zip(&fits).filter(|(_, fits_too)| **fits_too || !fits.contains(&true));
        let ranked = fitting.map(|(found, _)| found).sorted_by(|a, b| a.0.seconds.total_cmp(&b.0.seconds));
        let (mut candidates, ranked) =
            (Vec::<Candidate>::new(), ranked.unique_by(|(_, forecast)| &forecast.estimate.kernels));
        for (candidate, forecast) in ranked {
            let is_new = candidates.iter().all(|other| other.tiling.strategy != candidate.tiling.strategy);
            let has_hope = candidates.first().is_none_or(|first| candidate.seconds < HOPELESS * first.seconds);
            if has_hope && (is_new || candidates.len() < FAVOURITES) {
                self.machine.reserve_ghosts(forecast);
                candidates.push(self.fitted(work, *candidate)?);
            }
        }

        let (backend, version) = (self.machine.backend(), env!("CARGO_PKG_VERSION"));
        let tilings = candidates.iter().map(|candidate| candidate.tiling).collect_vec();
        let key = (version, backend.name(), backend.device(), T::PRECISION, tilings, plain.kernels);
        Ok(Tuner::new(candidates, (Cache::of_user("tuning"), self.machine.ranks()), format!("{key:?}")))
    }

    /// Shortens the passes, so that they fill a stretch between two records as well as they can. The tiling stays as it
    /// is, so runs of other lengths share the result of tuning.
    fn fitted(&self, work: &Work, candidate: Candidate) -> Result<Candidate> {
        if !work.has_short_stretches() || work.unbroken == 1 {
            return Ok(candidate);
        }
        let (steps, unit) = (work.unbroken.div_ceil(work.unbroken.div_ceil(candidate.steps)), work.unbroken);
        let is_free = self.machine.backend().tiling().depth.is_none();
        let fits = is_free && steps < candidate.steps && self.is_one_pass(work, candidate.tiling, steps)?;
        Ok(Candidate { steps: if fits { steps } else { candidate.steps }, unit, ..candidate })
    }

    /// A pass that is cut into several kernels could not be undone.
    pub(super) fn is_one_pass(&self, work: &Work, tiling: Tiling, steps: u64) -> Result<bool> {
        Ok(self.appraise(work, tiling, steps)?.is_some_and(|(_, forecast)| forecast.estimate.passes.len() == 1))
    }

    fn ways_to_roll(&self, work: &Work, is_heavy: bool) -> Result<Vec<(Candidate, Forecast)>> {
        let asked = self.machine.backend().tiling();
        let appraise = |ghosts| self.appraise(work, Tiling { strategy: Strategy::Rolling, ghosts, ..asked }, 1);
        let may_branch = asked.ghosts == Ghosts::Branches || (asked.ghosts == Ghosts::Auto && !is_heavy);
        let branching = if may_branch { appraise(Ghosts::Branches)? } else { None };
        let branching = branching.filter(|(_, forecast)| forecast.estimate.makes_ghosts);
        let other = match asked.ghosts {
            Ghosts::Branches if branching.is_some() => None,
            Ghosts::Branches => appraise(Ghosts::Auto)?,
            ghosts => appraise(ghosts)?,
        };
        Ok(other.into_iter().chain(branching).collect())
    }

    /// The ways to block in time, for a step of so many `updates`: first parts of a step, and then several steps.
    fn passes(&self, work: &Work, updates: usize, to_beat: f64) -> Result<Vec<(Candidate, Forecast)>> {
        let asked = self.machine.backend().tiling();
        let longest = work.unbroken.min((asked.depth.unwrap_or(DEEPEST) / updates.max(1)) as u64);
        let appraise = |depth: usize, steps: u64| {
            let found =
                self.appraise(work, Tiling { strategy: Strategy::Temporal, depth: Some(depth), ..asked }, steps)?;
            Result::Ok(found.filter(|(_, Forecast { estimate, .. })| match steps {
                1 => estimate.passes.contains(&depth),
                _ => estimate.passes.len() == 1,
            }))
        };
        let several = |steps: u64| (steps as usize * updates, steps);

        if let Some(depth) = asked.depth {
            let ways = (2..=longest.min(4 * DEEPEST as u64))
                .rev()
                .map(several)
                .chain((2..=depth.min(updates)).rev().map(|depth| (depth, 1)));
            return ways.filter_map(|(depth, steps)| appraise(depth, steps).transpose()).take(1).collect();
        }

        let parts = (2..=updates.min(DEEPEST)).map(|depth| (depth, 1));
        let wholes =
            LENGTHS.into_iter().map(|steps| steps.min(longest)).dedup().filter(|&steps| steps > 1).map(several);
        let mut found: Vec<(Candidate, Forecast)> = Vec::new();
        for (depth, steps) in parts.chain(wholes) {
            let next = match appraise(depth, steps)? {
                Some(next) => next,
                None if steps > 1 => break,
                None => continue,
            };
            let faster = found.iter().filter(|(earlier, _)| earlier.seconds < next.0.seconds).count();
            let is_past_the_best = (steps > 1 && faster > 1) || next.0.seconds > UNPROMISING * to_beat;
            found.push(next);
            if is_past_the_best {
                break;
            }
        }
        Ok(found)
    }

    /// The program that takes so many `steps` at once.
    pub(super) fn program(&self, work: &Work, steps: u64) -> Program {
        if steps > 1 { self.clock.pass(&self.body, steps) } else { work.step.clone() }
    }

    pub(super) fn appraise(&self, work: &Work, tiling: Tiling, steps: u64) -> Result<Option<(Candidate, Forecast)>> {
        Ok(self.machine.forecast(&self.program(work, steps), tiling)?.map(|forecast| {
            let (seconds, seconds_to_compile) =
                (forecast.estimate.seconds / steps as f64, forecast.estimate.seconds_to_compile);
            (Candidate { tiling, steps, unit: steps, seconds, seconds_to_compile }, forecast)
        }))
    }
}
