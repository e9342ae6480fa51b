//! Running a case, and writing its results.

use std::path::Path;
use std::time::{Duration, Instant};

use super::{Case, Schedule};
use crate::boundary::Problem;
use crate::expr::{Precision, Real};
use crate::io::{Destination, Results, Row, Sample, Status, Summary};
use crate::solvers::{self, Goal, Record, Simulation, Stop};
use crate::stencil::{self, Backend};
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
    /// A simulation of this case, with all its programs planned. Nothing is allocated yet, and the fields are not
    /// [initialised](Self::initialise).
    pub fn simulation<T: Real>(&self, backend: impl Into<Box<dyn Backend>>) -> Result<Simulation<T>> {
        let Schedule { integrator, dt, stop, monitors, monitor_interval, outputs, .. } = &self.schedule;
        let planned = Simulation::new(self.equations.clone(), *integrator, backend).and_then(|mut run| {
            run.stop_when(stop)?;
            run.plan(dt)?;
            run.monitor(monitors.iter().map(|(_, value)| value), *monitor_interval)?;
            self.initial.iter().try_for_each(|(field, value)| run.plan_setting(field, value).map(drop))?;
            outputs.iter().try_for_each(|(_, value)| run.plan_sampling(value))?;
            Ok(run)
        });
        planned.map_err(|error| self.locate(error))
    }

    /// Checks that a simulation of this case will fit in memory.
    pub fn check_memory<T: Real>(&self, run: &mut Simulation<T>) -> Result<()> {
        run.machine().check_memory().map_err(|error| self.locate(error.into()))
    }

    /// Sets the fields to their initial values.
    pub fn initialise<T: Real>(&self, run: &mut Simulation<T>) -> Result<()> {
        self.check_memory(run)?;
        run.machine().prepare()?;
        Ok(self.initial.iter().try_for_each(|(field, value)| run.set(field, value))?)
    }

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

    /// Points to the part of the file that the engine refused.
    fn locate(&self, error: solvers::Error) -> Error {
        let solvers::Error::Stencil(cause) = &error else { return error.into() };
        let span = match cause {
            stencil::Error::Backend(_) => return error.into(),
            stencil::Error::Memory { .. } => &self.cells,
            stencil::Error::Boundary(cause) if matches!(cause.problem, Problem::TooShort { .. }) => &self.cells,
            stencil::Error::Boundary(cause) => {
                self.sides.iter().find(|(side, _)| *side == cause.side).map_or(&self.rates, |(_, span)| span)
            }
            _ => &self.rates,
        };
        span.error(error).into()
    }
}

struct Run<'a, T: Real> {
    case: &'a Case,
    simulation: Simulation<T>,
    results: Results,
    setup: Duration,
    stepping: Duration,
}

impl<'a, T: Real + Sample> Run<'a, T> {
    fn start(case: &'a Case, backend: Box<dyn Backend>, destination: Destination) -> Result<Run<'a, T>> {
        let started = Instant::now();
        let mut simulation = case.simulation(backend)?;
        // Earlier results are only removed once there is a state to replace them with.
        case.initialise(&mut simulation)?;
        simulation.next_step_size(case.goal(), case.time_step())?;
        let columns: Vec<&String> = case.schedule.monitors.iter().map(|(name, _)| name).collect();
        let results = Results::create(destination, case.grid(), &case.text, &columns)?;
        Ok(Run { case, simulation, results, setup: started.elapsed(), stepping: Duration::ZERO })
    }

    fn finish(mut self, report: &mut dyn FnMut(Progress)) -> Result<Summary> {
        let outcome = self.step_to_the_end(report);
        let (steps, time, backend) =
            (self.simulation.steps(), self.simulation.time(), self.simulation.machine().backend());
        let summary = Summary {
            status: *outcome.as_ref().unwrap_or(&Status::Failed),
            steps,
            time,
            backend: backend.name().into(),
            device: backend.device(),
            strategy: backend.strategy().name().into(),
            seconds_setup: self.setup.as_secs_f64(),
            seconds_stepping: self.stepping.as_secs_f64(),
        };
        let written = self.write_records().and(self.results.summarise(&summary).map_err(Error::from));
        outcome.and(written).map(|()| summary)
    }

    fn step_to_the_end(&mut self, report: &mut dyn FnMut(Progress)) -> Result<Status> {
        let Schedule { goal, dt, every, .. } = &self.case.schedule;
        let (mut snapshots, mut stretch, mut stop) = (0.0, 1, Stop::Reached);
        self.simulation.record()?;
        loop {
            let (steps, time) = (self.simulation.steps(), self.simulation.time());
            let ended = steps >= goal.step || time >= goal.time || stop == Stop::Converged;
            // A multiple of the period that differs from the end by rounding alone is the end.
            let due =
                |number: f64| Some(number * every).filter(|&due| due < goal.time * (1.0 - 1e-12)).unwrap_or(goal.time);
            if ended || snapshots == 0.0 || time >= due(snapshots) {
                self.write_snapshot()?;
                snapshots += 1.0;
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

            let started = Instant::now();
            let advanced =
                self.simulation.advance_until(Goal { time: due(snapshots), step: goal.step.min(steps + stretch) }, dt);
            self.stepping += started.elapsed();
            stop = advanced?;
            if self.simulation.steps() == steps + stretch && started.elapsed() < STRETCH {
                stretch *= if 8 * started.elapsed() < STRETCH { 8 } else { 2 };
            }
        }
    }

    fn write_snapshot(&mut self) -> Result<()> {
        if self.case.schedule.outputs.is_empty() {
            return Ok(());
        }
        let mut snapshot = self.results.snapshot(self.simulation.steps(), self.simulation.time())?;
        for (name, value) in &self.case.schedule.outputs {
            snapshot.write(name, self.simulation.sample(value)?.view())?;
        }
        Ok(snapshot.finish().map(drop)?)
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
