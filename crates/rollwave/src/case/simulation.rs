//! From a case to a simulation, with each of the engine's refusals pointed at the part of the file that caused it.

use std::collections::HashMap;

use bytesize::ByteSize;

use super::Case;
use super::document::Entry;
use super::error::{CaseError, Span};
use super::model::Requirement;
use super::read::check_moves_clock;
use crate::boundary::{BoundaryError, Problem};
use crate::expr::{Expr, Real, step, time};
use crate::grid::Side;
use crate::io::Subject;
use crate::operators::maximum;
use crate::solvers::{self, Goal, Simulation};
use crate::stencil::{self, Backend};
use crate::{Error, Ranks, Result};

/// Planning gives the exact need for memory, but fails on a grid that is far too large. Up to this size it is tried.
const ALWAYS_PLANNED: ByteSize = ByteSize::tib(1);
/// Past this, the planner's counts of tiles could overflow.
const MAX_CELLS: f64 = 1e15;

/// Where to point when the engine refuses a case.
#[derive(Clone, Debug)]
pub(super) struct Places {
    cells: Span,
    equations: Span,
    time: Span,
    dt: Span,
    monitor: Span,
    output: Span,
    /// By the field's name and the side.
    conditions: HashMap<(String, Side), Span>,
}

impl Places {
    pub fn new(root: &Entry, cells: &Entry, model: &Entry, conditions: HashMap<(String, Side), Span>) -> Places {
        let heading = |table: &str| root.get(table).unwrap_or(root).key_span.clone();
        let dt = root.get("time").and_then(|time| time.get("dt"));
        Places {
            cells: cells.span.clone(),
            equations: model.key_span.clone(),
            time: heading("time"),
            dt: dt.map_or(heading("time"), |dt| dt.span.clone()),
            monitor: heading("monitor"),
            output: heading("output"),
            conditions,
        }
    }
}

impl Case {
    /// A simulation of this case, with all its programs planned. Nothing is allocated yet, and the fields are not
    /// [initialised](Self::initialise).
    pub fn simulation<T: Real>(&self, backend: impl Into<Box<dyn Backend>>) -> Result<Simulation<T>> {
        let (mut backend, Subject { case, settings, .. }) = (backend.into(), &self.subject);
        if !Ranks::current()?.agree((case.clone(), settings.clone())) {
            return Err(
                CaseError::new("the ranks have different cases, or different files for it: give all the same").into()
            );
        }
        if self.particles().is_some() && Ranks::current()?.count() > 1 {
            return Err(self
                .places
                .equations
                .error("this model runs on one rank: launch it without `mpirun`, and it takes all the cores")
                .into());
        }
        let cells: f64 = self.grid().axes().map(|axis| self.grid().line(axis).cells() as f64).product();
        let fields = self.fields().filter(|field| field.axes() == self.grid().span());
        let least = cells * (fields.count() * size_of::<T>()) as f64 / Ranks::current()?.count() as f64;
        // A backend that only plans has no memory to run short of.
        let available = backend.memory().available().ok();
        match available.filter(|&available| least > available as f64) {
            Some(available) if least > ALWAYS_PLANNED.0 as f64 => Err(self.too_large(least, available)),
            Some(available) => self.plan(backend).map_err(|_| self.too_large(least, available)),
            None if cells > MAX_CELLS => Err(self.places.cells.error("this grid is too large to plan").into()),
            None => self.plan(backend),
        }
    }

    fn plan<T: Real>(&self, backend: Box<dyn Backend>) -> Result<Simulation<T>> {
        let (schedule, places) = (&self.schedule, &self.places);
        let mut run = Simulation::new(self.equations.clone(), schedule.integrator, backend)
            .map_err(self.blame(&places.equations))?;
        self.fields().try_for_each(|field| run.plan_sampling(field)).map_err(self.blame(&places.equations))?;
        run.stop_when(&schedule.stop).map_err(self.blame(&places.time))?;
        run.monitor(schedule.monitors.iter().map(|(_, value)| value), schedule.monitor_interval)
            .map_err(self.blame(&places.monitor))?;
        let is_plain = schedule.dt.as_constant().is_some() && schedule.stop.as_constant().is_some();
        run.plan(&schedule.dt).map_err(self.blame(if is_plain { &places.equations } else { &places.time }))?;
        for (program, place) in &self.start {
            run.machine().load_occasional(program).map_err(solvers::Error::from).map_err(self.blame(place))?;
        }
        for stream in &self.output.streams {
            let planned = stream.fields.iter().try_for_each(|(_, value)| run.plan_download(value, stream.axes()));
            planned.map_err(self.blame(&places.output))?;
        }
        Ok(run)
    }

    /// Checks that a simulation of this case will fit in memory.
    pub fn check_memory<T: Real>(&self, run: &mut Simulation<T>) -> Result<()> {
        run.machine().check_memory().map_err(solvers::Error::from).map_err(self.blame(&self.places.cells))
    }

    /// Sets the fields to their initial values.
    pub fn initialise<T: Real>(&self, run: &mut Simulation<T>) -> Result<()> {
        self.check_memory(run)?;
        run.machine().prepare()?;
        self.set_fields(run).map_err(|(error, place)| match error {
            solvers::Error::NotFinite { .. } => Error::Initial(place.error(error)),
            _ => error.into(),
        })?;
        // One look tells that all is well.
        let faults: Expr = self.requirements.iter().map(|requirement| maximum(!&requirement.holds)).sum();
        if self.requirements.is_empty() || run.evaluate(faults)? == 0.0 {
            return Ok(());
        }
        for Requirement { holds, span, message, help } in &self.requirements {
            if let Some(place) = run.locate(!holds)? {
                let placed = format!("{message}, and it is not{place} at the start");
                return Err(span.error(if help.is_some() { message } else { &placed }).with_any_help(*help).into());
            }
        }
        Ok(())
    }

    /// Puts a simulation that has taken steps back to its start.
    pub(crate) fn restart<T: Real>(&self, run: &mut Simulation<T>) -> solvers::Result<()> {
        let evolving = self.equations.rates().map(|(field, _)| field);
        [time(), step()].iter().chain(evolving).try_for_each(|field| run.set(field, 0.0))?;
        self.set_fields(run).map_err(|(error, _)| error)
    }

    fn set_fields<T: Real>(&self, run: &mut Simulation<T>) -> std::result::Result<(), (solvers::Error, &Span)> {
        self.start.iter().try_for_each(|(program, place)| run.execute(program).map_err(|error| (error, place)))
    }

    /// The step size that the case asks for in its initial state. One that is not positive and finite is bad input.
    pub fn first_time_step<T: Real>(&self, run: &mut Simulation<T>) -> Result<f64> {
        // A goal in time would cut an infinite step down to the length of the run.
        let dt = run.next_step_size(Goal::step(1), self.time_step())?;
        if self.time_step().as_constant().is_some() {
            // This waits until now because the usual cause is a huge grid, and the memory is the better thing to report.
            check_moves_clock("dt", &self.places.dt, dt, self.goal())?;
        }
        if dt > 0.0 && dt.is_finite() {
            return Ok(dt);
        }
        let error = self.places.dt.error(format!("`dt` must be above zero and finite, and at the start it is {dt:?}"));
        let help = (dt == f64::INFINITY).then_some("give it a ceiling, as in `min(0.01, ...)`");
        Err(error.with_any_help(help).into())
    }

    fn too_large(&self, least: f64, available: u64) -> Error {
        let needed =
            if least < u64::MAX as f64 { ByteSize(least as u64).to_string() } else { format!("{least:.1e} bytes") };
        let message = format!("the fields need more than {needed} of memory, and {} is available", ByteSize(available));
        self.places.cells.error(message).into()
    }

    /// Points an error to `place`, unless its cause is plainly elsewhere.
    fn blame<'a>(&'a self, place: &'a Span) -> impl Fn(solvers::Error) -> Error + 'a {
        move |error| match &error {
            solvers::Error::Stencil(stencil::Error::Backend(_)) => error.into(),
            solvers::Error::Stencil(stencil::Error::Memory { .. }) => self.places.cells.error(error).into(),
            solvers::Error::Stencil(stencil::Error::Boundary(cause)) => self.blame_boundary(cause, place),
            _ => place.error(error).into(),
        }
    }

    fn blame_boundary(&self, cause: &BoundaryError, fallback: &Span) -> Error {
        let BoundaryError { field, side, problem } = cause;
        let place = self.places.conditions.get(&(field.clone(), *side)).unwrap_or(fallback);
        let error = match problem {
            Problem::TooShort { .. } => self.places.cells.error(cause),
            Problem::Missing => place.error(cause).with_help(format!("add one, as in `{side} = {{ {field} = 0 }}`")),
            Problem::Circular => {
                place.error(format!("`{field}` on {side}: the condition reads values that it has to give itself"))
            }
            _ => place.error(cause),
        };
        error.into()
    }
}
