//! Running a case, and writing its results.

use std::path::Path;
use std::time::{Duration, Instant};

use super::Case;
use crate::expr::{Precision, Real};
use crate::io::{Destination, Results, Row, Sample, Status, Summary};
use crate::solvers::{Goal, Record, Simulation, Stop};
use crate::stencil::Backend;
use crate::{Error, Result};

/// Steps are taken in stretches of about this long, with a report after each.
const STRETCH: Duration = Duration::from_millis(200);

/// How far a run has come.
#[derive(Clone, Copy, Debug)]
pub struct Progress<'a> {
    /// The folder of the results.
    pub folder: &'a Path,
    /// The steps that are complete.
    pub steps: u64,
    /// The simulated time.
    pub time: f64,
    /// From 0 to 1.
    pub fraction: f64,
}

impl Case {
    /// Runs the case and writes its results. `report` is called before the first step, and then several times a second.
    ///
    /// If the solution blows up, that is the error, and the results so far are kept.
    pub fn run(
        &self,
        backend: impl Into<Box<dyn Backend>>,
        destination: Destination,
        mut report: impl FnMut(Progress),
    ) -> Result<Summary> {
        match self.precision {
            Precision::F32 => Run::<f32>::start(self, backend.into(), destination)?.finish(&mut report),
            Precision::F64 => Run::<f64>::start(self, backend.into(), destination)?.finish(&mut report),
        }
    }
}

struct Run<'a, T: Real> {
    case: &'a Case,
    simulation: Simulation<T>,
    results: Results,
    setup: Duration,
    stepping: Duration,
    /// The steps to take before the next report.
    stretch: u64,
}

impl<'a, T: Real + Sample> Run<'a, T> {
    fn start(case: &'a Case, backend: Box<dyn Backend>, destination: Destination) -> Result<Run<'a, T>> {
        let started = Instant::now();
        let mut simulation = case.simulation(backend)?;
        // Earlier results are only removed once there is a state to replace them with.
        case.initialise(&mut simulation)?;
        case.first_time_step(&mut simulation)?;
        // The first row of the monitors shows the size of the step that will be taken.
        let first_stop = Goal { time: case.output.time_of(1, case.goal().time), ..case.goal() };
        simulation.next_step_size(first_stop, case.time_step())?;
        let columns: Vec<&String> = case.schedule.monitors.iter().map(|(name, _)| name).collect();
        let results = Results::create(destination, case.grid(), &case.text, &columns)?;
        Ok(Run { case, simulation, results, setup: started.elapsed(), stepping: Duration::ZERO, stretch: 1 })
    }

    fn finish(mut self, report: &mut dyn FnMut(Progress)) -> Result<Summary> {
        let outcome = self.step_to_the_end(report);
        let (steps, time, tuning) =
            (self.simulation.steps(), self.simulation.time(), self.simulation.time_spent_tuning());
        let (strategy, backend) = (self.simulation.tiling().strategy, self.simulation.machine().backend());
        let summary = Summary {
            status: *outcome.as_ref().unwrap_or(&Status::Failed),
            steps,
            time,
            backend: backend.name().into(),
            device: backend.device(),
            strategy: strategy.name().into(),
            seconds_setup: (self.setup + tuning).as_secs_f64(),
            seconds_stepping: self.stepping.saturating_sub(tuning).as_secs_f64(),
        };
        let written = self.write_records().and(self.results.summarise(&summary).map_err(Error::from));
        outcome.and(written).map(|()| summary)
    }

    fn step_to_the_end(&mut self, report: &mut dyn FnMut(Progress)) -> Result<Status> {
        let (goal, output) = (self.case.goal(), &self.case.output);
        let (mut next_snapshot, mut stop) = (1, Stop::Reached);
        self.simulation.record()?;
        self.write_snapshot()?;
        loop {
            let (steps, time) = (self.simulation.steps(), self.simulation.time());
            let ended = steps >= goal.step || time >= goal.time || stop == Stop::Converged;
            if steps > 0 && (ended || time >= output.time_of(next_snapshot, goal.time)) {
                self.write_snapshot()?;
                self.write_statistics(ended)?;
                next_snapshot += 1;
            }
            if ended {
                self.simulation.record()?;
            }
            self.write_records()?;
            let fraction = if ended { 1.0 } else { (time / goal.time).max(steps as f64 / goal.step as f64) };
            report(Progress { folder: self.results.folder(), steps, time, fraction });
            if ended {
                return Ok(if stop == Stop::Converged { Status::Converged } else { Status::Finished });
            }
            stop = self.take_a_stretch(Goal { time: output.time_of(next_snapshot, goal.time), ..goal })?;
        }
    }

    /// Steps towards `goal`, and lengthens the next stretch if this one was quick.
    fn take_a_stretch(&mut self, goal: Goal) -> Result<Stop> {
        let (first, started) = (self.simulation.steps(), Instant::now());
        let last = first + self.simulation.round_up(self.stretch, self.case.time_step());
        let stop = self.simulation.advance_until(Goal { step: goal.step.min(last), ..goal }, self.case.time_step());
        let taken = started.elapsed();
        self.stepping += taken;
        if self.simulation.steps() == last && taken < STRETCH {
            self.stretch = (last - first) * if 8 * taken < STRETCH { 8 } else { 2 };
        }
        Ok(stop?)
    }

    fn write_snapshot(&mut self) -> Result<()> {
        if self.case.output.fields.is_empty() {
            return Ok(());
        }
        let mut snapshot = self.results.snapshot(self.simulation.steps(), self.simulation.time())?;
        for (name, value) in &self.case.output.fields {
            snapshot.write(name, self.simulation.sample(value)?.view())?;
        }
        Ok(snapshot.finish().map(drop)?)
    }

    /// Writes the means so far, if they have begun or the run has `ended`.
    fn write_statistics(&mut self, ended: bool) -> Result<()> {
        let Some(statistics) = &self.case.statistics else { return Ok(()) };
        let (now, run) = ((self.simulation.steps(), self.simulation.time()), &mut self.simulation);
        let duration = statistics.duration(run)?;
        if duration > 0.0 || ended {
            let mut file = self.results.statistics(statistics.axes(), now, duration)?;
            for (number, name) in statistics.names().enumerate() {
                file.write(name, statistics.read(run, number)?.view())?;
            }
            file.finish()?;
        }
        Ok(())
    }

    fn write_records(&mut self) -> Result<()> {
        let rows = self.simulation.take_records()?.into_iter().map(|Record { step, time, dt, values }| Row {
            step,
            time,
            dt,
            values,
        });
        Ok(self.results.monitor(rows)?)
    }
}
