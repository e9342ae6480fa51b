//! Running a case, and writing its results.

mod files;
mod writer;

use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

use self::writer::Writer;
use super::Case;
use super::output::Period;
use crate::expr::{Precision, Real};
use crate::io::{Checkpoint, Destination, Results, Sample, Status, Summary};
use crate::solvers::{Goal, Simulation, Stop};
use crate::stencil::{Backend, HostMemory, Memory, Share};
use crate::{Error, Ranks, Result};

/// Steps are taken in stretches of about this long, with a report after each.
const STRETCH: Duration = Duration::from_millis(200);
/// Output that waits for the disk may take as much memory as one moment's does, but at least this many bytes, and at
/// most one part in so many of what is available.
const LEAST_BACKLOG: usize = 64 << 20;
const BACKLOG_SHARE: u64 = 4;

/// How far a run has come.
#[derive(Clone, Copy)]
pub struct Progress<'a> {
    /// How the grid is cut among the ranks.
    pub share: &'a Share,
    /// The folder of the results.
    pub folder: &'a Path,
    /// In the first report of a resumed run, the checkpoint that it goes on from.
    pub resumed: Option<&'a Checkpoint>,
    /// The steps that are complete.
    pub steps: u64,
    /// The simulated time.
    pub time: f64,
    /// From 0 to 1.
    pub fraction: f64,
}

impl Case {
    /// Runs the case and writes its results. `report` is called before the first step, and then several times a second.
    /// If it breaks on any rank, the run stops with a checkpoint.
    ///
    /// If the solution blows up, that is the error, and the results so far are kept.
    pub fn run(
        &self,
        backend: impl Into<Box<dyn Backend>>,
        destination: Destination,
        mut report: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Summary> {
        match self.precision {
            Precision::F32 => Run::<f32>::start(self, backend.into())?.finish(destination, &mut report),
            Precision::F64 => Run::<f64>::start(self, backend.into())?.finish(destination, &mut report),
        }
    }
}

type Report<'a> = &'a mut dyn FnMut(Progress) -> ControlFlow<()>;

struct Run<'a, T: Real> {
    case: &'a Case,
    simulation: Simulation<T>,
    ranks: Ranks,
    started: Instant,
    setup: Duration,
    totals: Totals,
    /// The step of each stream's last file.
    written: Vec<Option<u64>>,
    /// The steps to take before the next report.
    stretch: u64,
}

/// What a run keeps over being resumed, beside the simulation's state.
#[derive(Default)]
struct Totals {
    /// The last time that it stopped at for output.
    landed: f64,
    /// In seconds.
    stepping: f64,
}

impl<'a, T: Real + Sample> Run<'a, T> {
    fn start(case: &'a Case, backend: Box<dyn Backend>) -> Result<Run<'a, T>> {
        let (started, mut simulation) = (Instant::now(), case.simulation(backend)?);
        case.initialise(&mut simulation)?;
        case.first_time_step(&mut simulation)?;
        let (setup, totals, written) = Default::default();
        let mut run =
            Run { case, ranks: simulation.machine().ranks(), simulation, started, setup, totals, written, stretch: 1 };
        // The first row of the monitors shows the size of the step that will be taken.
        run.simulation.next_step_size(run.next_stop(), case.time_step())?;
        Ok(run)
    }

    /// Earlier results are only removed here, once there is a state to replace them with.
    fn finish(mut self, destination: Destination, report: Report) -> Result<Summary> {
        let mut results = Results::create(destination, self.case.subject.clone())?;
        let (resumed, folder) = (results.take_checkpoint(), results.folder().to_owned());
        resumed.iter().filter(|checkpoint| checkpoint.step > 0).try_for_each(|checkpoint| self.restore(checkpoint))?;
        self.written = self.case.output.streams.iter().map(|stream| results.last_step(&stream.stem())).collect();
        self.setup = self.started.elapsed();

        let outcome = writer::beside(&mut results, (self.ranks, self.backlog()?), |writer| {
            let status = self.step_to_the_end(&folder, resumed, report, writer);
            let written = self.write_records(writer);
            status.and_then(|status| written.map(|()| status))
        });
        let mut summary = self.summary(*outcome.as_ref().unwrap_or(&Status::Failed));
        summary.error = outcome.as_ref().err().map(ToString::to_string);
        let written = results.summarise(&summary);
        // These are the ends that all ranks come to together. None may leave before the results are whole.
        if outcome.is_ok() || matches!(&outcome, Err(Error::Simulation(error)) if error.is_breakdown()) {
            self.ranks.all(true);
        }
        outcome.and_then(|_| Ok(written.map(|()| summary)?))
    }

    fn step_to_the_end(
        &mut self,
        folder: &Path,
        mut resumed: Option<Checkpoint>,
        report: Report,
        writer: &mut Writer,
    ) -> Result<Status> {
        let (Case { output, schedule, .. }, goal, mut saved) = (self.case, self.case.goal(), Instant::now());
        let (first, mut has_landed) = (self.simulation.steps(), false);
        let mut has_converged = first > 0 && self.simulation.evaluate(&schedule.stop)? != 0.0;
        if first == 0 {
            self.simulation.record()?;
        }
        loop {
            let (steps, time) = (self.simulation.steps(), self.simulation.time());
            let has_ended = steps >= goal.step || time >= goal.time || has_converged;
            let fraction = if has_ended { 1.0 } else { (time / goal.time).max(steps as f64 / goal.step as f64) };
            let share = self.simulation.machine().storage().share();
            let verdict = report(Progress { share, folder, resumed: resumed.take().as_ref(), steps, time, fraction });
            let must_stop = self.ranks.any(verdict.is_break());

            let is_due = |every: Period| steps == 0 || has_ended || (has_landed && every.divides(time));
            for (number, stream) in output.streams.iter().enumerate().filter(|(_, stream)| is_due(stream.every)) {
                if self.written[number].replace(steps) != Some(steps) {
                    self.write_stream(stream, writer)?;
                }
            }
            if is_due(output.every) || must_stop {
                self.write_statistics(has_ended, writer)?;
            }
            self.write_records(writer)?;
            let is_time = |every| has_ended || must_stop || self.ranks.any(saved.elapsed() >= every);
            if steps > first && output.checkpoint_every.is_some_and(is_time) {
                self.write_checkpoint(writer)?;
                saved = Instant::now();
            }
            if has_ended || must_stop {
                // This row comes after the checkpoint, so a run that goes on from there does not have it.
                self.simulation.record()?;
                let end = if has_converged { Status::Converged } else { Status::Finished };
                return Ok(if has_ended { end } else { Status::Stopped });
            }
            self.refresh_report(writer)?;

            let stop = self.next_stop();
            has_converged = self.take_a_stretch(stop)? == Stop::Converged;
            has_landed = self.simulation.time() >= stop.time;
            if has_landed {
                self.totals.landed = stop.time;
            }
        }
    }

    fn next_stop(&self) -> Goal {
        let goal = self.case.goal();
        Goal { time: self.case.output.next_stop(self.totals.landed, self.simulation.time(), goal.time), ..goal }
    }

    /// Steps towards `goal`, and lengthens the next stretch if this one was quick.
    fn take_a_stretch(&mut self, goal: Goal) -> Result<Stop> {
        let (first, tuning, started) = (self.simulation.steps(), self.simulation.time_spent_tuning(), Instant::now());
        let last = first + self.simulation.round_up(self.stretch, self.case.time_step());
        let stop = self.simulation.advance_until(Goal { step: goal.step.min(last), ..goal }, self.case.time_step());
        // A rank that has failed may be the only one, and must not wait for the rest.
        let own = started.elapsed();
        let taken = if stop.is_ok() { Duration::from_secs_f64(self.ranks.largest(own.as_secs_f64())) } else { own };
        self.totals.stepping += taken.saturating_sub(self.simulation.time_spent_tuning() - tuning).as_secs_f64();
        if self.simulation.steps() == last && taken < STRETCH {
            self.stretch = (last - first) * if 8 * taken < STRETCH { 8 } else { 2 };
        }
        Ok(stop?)
    }

    fn backlog(&self) -> Result<usize> {
        let fields = self.case.output.streams.iter().map(|stream| stream.fields.len()).sum::<usize>();
        let moment =
            fields.max(self.case.state.len()) * self.case.grid().cell_count() * size_of::<T>() / self.ranks.count();
        Ok(moment.max(LEAST_BACKLOG).min((HostMemory::default().available()? / BACKLOG_SHARE) as usize))
    }

    fn summary(&mut self, status: Status) -> Summary {
        let run = &mut self.simulation;
        Summary {
            status,
            steps: run.steps(),
            time: run.time(),
            backend: run.machine().backend().name().into(),
            device: run.machine().backend().device(),
            ranks: self.ranks.count(),
            particles: self.case.particles().map(|particles| particles.count()),
            strategy: run.tiling().strategy.name().into(),
            seconds_setup: (self.setup + run.time_spent_tuning()).as_secs_f64(),
            seconds_stepping: self.totals.stepping,
            error: None,
        }
    }
}
