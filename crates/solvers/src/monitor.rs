//! Values that are recorded as a run goes, into a buffer on the device.

use itertools::Itertools;
use rollwave_expr::{Expr, Field, OnGrid, Type, floor, modulo, select, step, time, time_step};
use rollwave_grid::{Axis, Grid};
use rollwave_stencil::{Assignment, Machine, Program, ProgramId};

use crate::clock::Reading;
use crate::integrator::step_start;
use crate::{Result, refuse};

/// The records that the device holds before the host has to take them.
const CAPACITY: usize = 1024;
/// The step, the time and the step's size.
const CLOCK_COLUMNS: usize = 3;
/// A time that is short of a multiple of the interval by no more than this part of it has reached it.
const SLACK: f64 = 1e-9;

/// How often monitors are recorded. It never changes the steps that a run takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Interval {
    /// After every so many steps.
    Steps(u64),
    /// After the first step that reaches each multiple of this time.
    Time(f64),
}

/// The monitors' values after one step.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// The steps that are complete.
    pub step: u64,
    /// The time.
    pub time: f64,
    /// The size of the step that led here; at the start, of the first one.
    pub dt: f64,
    /// One for each monitor.
    pub values: Vec<f64>,
}

pub(crate) struct Monitor {
    interval: Interval,
    /// It records if that is due, and does nothing a second time for the same step.
    pub program: ProgramId,
    /// While this is set, a record is due.
    pub forced: Field,
    count: Field,
    /// One more than the step of the last record.
    pub recorded: Field,
    columns: Vec<Field>,
    /// How many came before it. Each keeps its own note of the last step that it recorded.
    number: usize,
}

impl Monitor {
    pub fn new(
        machine: &mut Machine,
        values: Vec<Expr>,
        interval: Interval,
        earlier: Option<&Monitor>,
    ) -> Result<Monitor> {
        let due = match interval {
            Interval::Steps(steps) if steps > 0 => modulo(step(), steps as f64).equals(0.0),
            Interval::Time(period) if period > 0.0 => {
                let periods = |time: Field| floor(time / period + SLACK);
                periods(time()).gt(periods(step_start()))
            }
            _ => return refuse(format!("monitors need an interval above zero, not {interval:?}")),
        };
        for (number, value) in values.iter().enumerate() {
            if let Err(error) = value.check() {
                return refuse(format!("monitor {number}, counted from 0: {error}"));
            }
            if !value.axes().is_empty() {
                return refuse(format!(
                    "monitor {number} varies over the grid; reduce it with `mean`, `maximum` or `at`"
                ));
            }
        }

        let number = earlier.map_or(0, |earlier| earlier.number + 1);
        let [forced, count, recorded] =
            ["(record now)", "(records)", &format!("(steps recorded {number})")].map(Field::scalar);
        let values: Vec<Expr> = [step(), time(), time_step()].map(Expr::from).into_iter().chain(values).collect();
        let rows = Grid::uniform([CAPACITY], [0.0..1.0])?;
        let names = || (0..values.len()).map(|number| format!("(monitor {number})"));
        let latest: Vec<Field> = names().map(Field::scalar).collect();
        let columns: Vec<Field> = names().map(|name| rows.field(name).with_type(Type::F64)).collect();

        let mut record = Program::default();
        let counted = [Assignment::new(&count, &count + 1.0), Assignment::new(&recorded, step() + 1.0)];
        record.observe(latest.iter().zip(&values).map(|(latest, value)| Assignment::new(latest, value)).chain(counted));
        let is_newest = (rows.index(Axis::X) + 1.0).equals(&count);
        let appended = columns
            .iter()
            .zip(&latest)
            .map(|(column, latest)| Assignment::new(column, select(&is_newest, latest, column)));
        record.set_together(appended);

        let mut program = Program::default();
        program
            .when((due | forced.gt(0.0)) & !(step() + 1.0).equals(&recorded), record)
            .halt_if(count.ge(CAPACITY as f64));
        Ok(Monitor { interval, program: machine.load(&program)?, forced, count, recorded, columns, number })
    }

    /// Whether it has only the clock's columns. With steps of one size the host can make its records, and no pass has
    /// to end for them.
    pub fn is_bare(&self) -> bool {
        self.columns.len() == CLOCK_COLUMNS
    }

    /// The fewest steps of size `dt` from one record that the device makes to the next.
    pub fn spacing(&self, dt: f64) -> u64 {
        match self.interval {
            _ if self.is_bare() => u64::MAX,
            Interval::Steps(steps) => steps,
            Interval::Time(period) => ((period / dt * (1.0 + SLACK)) as u64).max(1),
        }
    }

    /// How many more steps of size `dt` surely pass with no record due. The time may be a few roundings out.
    pub fn quiet_steps(&self, step: u64, time: f64, dt: f64) -> u64 {
        match self.interval {
            Interval::Steps(steps) => steps - 1 - step % steps,
            Interval::Time(period) => {
                let doubt = 0.5 * SLACK + 16.0 * f64::EPSILON * (time / period).abs();
                let next = (time / period + SLACK - doubt).floor() + 1.0;
                (((next - SLACK - doubt) * period - time) / dt) as u64
            }
        }
    }

    /// Makes the records of a [bare](Self::is_bare) monitor that are due after the first of some `readings`.
    pub fn record_from(
        &self,
        readings: impl Iterator<Item = Reading>,
        machine: &mut Machine,
        records: &mut Vec<Record>,
    ) -> Result<()> {
        let is_due = |(before, after): &(Reading, Reading)| match self.interval {
            Interval::Steps(steps) => after.step % steps == 0,
            Interval::Time(period) => (after.time / period + SLACK).floor() > (before.time / period + SLACK).floor(),
        };
        let known = records.len();
        let due = readings.tuple_windows().filter(is_due);
        records.extend(due.map(|(_, Reading { step, time, dt, .. })| Record { step, time, dt, values: Vec::new() }));
        records[known..].last().map_or(Ok(()), |last| Ok(machine.set_scalar(&self.recorded, (last.step + 1) as f64)?))
    }

    /// Empties the device's buffer.
    pub fn drain(&self, machine: &mut Machine) -> Result<Vec<Record>> {
        let count = machine.scalar(&self.count)? as usize;
        if count == 0 {
            return Ok(Vec::new());
        }
        let columns = self
            .columns
            .iter()
            .map(|column| machine.read::<f64>(column))
            .collect::<std::result::Result<Vec<_>, _>>()?;
        machine.set_scalar(&self.count, 0.0)?;
        let record = |row: usize| {
            let values = columns[CLOCK_COLUMNS..].iter().map(|column| column[row]).collect();
            Record { step: columns[0][row] as u64, time: columns[1][row], dt: columns[2][row], values }
        };
        Ok((0..count).map(record).collect())
    }

    pub fn is_full(&self, machine: &mut Machine) -> Result<bool> {
        Ok(machine.scalar(&self.count)? as usize == CAPACITY)
    }
}
