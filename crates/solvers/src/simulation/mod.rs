//! Equations on a backend, with a state and a clock.

mod advance;
mod candidates;
mod state;
mod stepping;
mod timing;

use std::marker::PhantomData;
use std::time::Duration;

pub use advance::Stop;
use rollwave_expr::{Expr, Real};
use rollwave_grid::Grid;
use rollwave_stencil::{Backend, Machine, Program, ProgramId};
pub use timing::Timing;

use crate::clock::Clock;
use crate::monitor::Monitor;
use crate::{Equations, Fault, Integrator, Interval, Record, Result, refuse};

/// Equations on a backend, in the precision `T`. Every field starts at zero, and so does the time.
///
/// Memory is checked and allocated, and kernels are compiled, when they are first needed. If the program was launched as
/// several ranks, they share the grid, and each must make the same calls.
pub struct Simulation<T: Real> {
    machine: Machine,
    grid: Grid,
    /// One step, without its control.
    body: Program,
    /// Whether that is an integrator's with no hook, in which a value that is not finite stays so.
    is_built_in: bool,
    /// Renews what is held, if that is due.
    renewal: Program,
    pace: Option<Expr>,
    faults: Vec<Fault>,
    /// Whether the state was set from outside since `renewal` last ran.
    disturbed: bool,
    clock: Clock,
    stop: Expr,
    /// There is none until the kind of step size is known.
    stepping: Option<stepping::Stepping>,
    /// Whether other tilings may be tried, and the time that has gone on preparing them.
    is_tuning: bool,
    tuning: Duration,
    /// Room for a list of programs, so that stepping allocates nothing.
    list: Vec<ProgramId>,
    monitor: Option<Monitor>,
    records: Vec<Record>,
    /// The step and the time, as of the last wait.
    now: (u64, f64),
    precision: PhantomData<T>,
}

impl<T: Real> Simulation<T> {
    /// A simulation that steps `equations` with `integrator`.
    pub fn new(
        equations: Equations,
        integrator: Integrator,
        backend: impl Into<Box<dyn Backend>>,
    ) -> Result<Simulation<T>> {
        let step = match &equations.own_step {
            None => integrator.program(&equations, |_, _| {}),
            Some((own, step)) if *own == integrator => step.clone(),
            Some((own, _)) => return refuse(format!("these equations take only the integrator `{}`", own.name())),
        };
        let hooks = [&equations.before_step, &equations.after_stage, &equations.after_step];
        let is_built_in = equations.own_step.is_none() && hooks.iter().all(|hook| hook.is_empty());
        Ok(Simulation { is_built_in, ..Simulation::with_step(equations, step, backend)? })
    }

    /// A simulation with a step of your own, such as an [`Integrator::program`] with a hook. The step reads its size
    /// from [`time_step`](rollwave_expr::time_step), and the simulation moves the clock after it.
    pub fn with_step(
        equations: Equations,
        step: Program,
        backend: impl Into<Box<dyn Backend>>,
    ) -> Result<Simulation<T>> {
        for (field, rate) in equations.rates() {
            let place = || format!("the equation for `{field}`");
            (field + rate).check().map_err(|error| rollwave_stencil::Error::Expr { place: place(), error })?;
        }
        let ((constraints, renewal), step) =
            (equations.settle()?, equations.before_step.clone().append(&step).append(&equations.after_step).clone());
        Ok(Simulation {
            machine: Machine::shared(backend.into(), T::PRECISION, constraints, (equations.grid(), &step))?,
            grid: equations.grid().clone(),
            body: step,
            is_built_in: false,
            renewal,
            disturbed: true,
            clock: Clock::new(equations.pace.is_some()),
            pace: equations.pace,
            faults: equations.faults,
            stop: false.into(),
            stepping: None,
            is_tuning: true,
            tuning: Duration::ZERO,
            list: Vec::new(),
            monitor: None,
            records: Vec::new(),
            now: (0, 0.0),
            precision: PhantomData,
        })
    }

    /// The grid.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// The number of steps taken.
    pub fn steps(&self) -> u64 {
        self.now.0
    }

    /// The simulated time.
    pub fn time(&self) -> f64 {
        self.now.1
    }

    /// The machine underneath: its backend, its memory, and its plans.
    pub fn machine(&mut self) -> &mut Machine {
        &mut self.machine
    }

    /// From now on, advancing stops after any step at whose end `condition` holds.
    pub fn stop_when(&mut self, condition: impl Into<Expr>) -> Result<()> {
        self.stop = same_everywhere(condition.into(), "the condition for stopping")?;
        self.stepping = None;
        Ok(())
    }

    /// From now on, records `values` at each `interval`, in place of any earlier monitors. The host does not wait for them.
    pub fn monitor(&mut self, values: impl IntoIterator<Item = impl Into<Expr>>, interval: Interval) -> Result<()> {
        self.collect_records()?;
        self.monitor = Some(Monitor::new(
            &mut self.machine,
            values.into_iter().map(Into::into).collect(),
            interval,
            self.monitor.as_ref(),
        )?);
        self.stepping = None;
        Ok(())
    }

    /// Records the monitors now, unless that has been done for this step.
    pub fn record(&mut self) -> Result<()> {
        self.renew()?;
        let Some(Monitor { forced, program, .. }) = &self.monitor else { return Ok(()) };
        self.machine.set_scalar(forced, 1.0)?;
        self.machine.submit(&[*program], 1)?;
        self.machine.set_scalar(forced, 0.0)?;
        self.collect_records()
    }

    /// The records made since this was last called.
    pub fn take_records(&mut self) -> Result<Vec<Record>> {
        self.collect_records()?;
        Ok(std::mem::take(&mut self.records))
    }

    fn collect_records(&mut self) -> Result<()> {
        if let Some(monitor) = &self.monitor {
            self.records.extend(monitor.drain(&mut self.machine)?);
        }
        Ok(())
    }

    fn renew(&mut self) -> Result<()> {
        if std::mem::take(&mut self.disturbed) && !self.renewal.is_empty() {
            self.machine.run(&self.renewal)?;
            self.machine.set_scalar(&self.clock.longest, 0.0)?;
        }
        Ok(())
    }
}

fn same_everywhere(value: Expr, what: &str) -> Result<Expr> {
    value.check().map_err(|error| rollwave_stencil::Error::Expr { place: what.into(), error })?;
    if value.axes().is_empty() {
        Ok(value)
    } else {
        refuse(format!("{what} varies over the grid; reduce it with `mean`, `minimum`, `maximum` or `at`"))
    }
}
