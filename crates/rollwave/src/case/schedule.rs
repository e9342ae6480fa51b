//! `[time]` and `[monitor]`: how far a case runs, and what it records on the way.

use rollwave_formula::{Scope, is_name};

use super::document::Entry;
use super::model::Model;
use super::read::{Read, at_most};
use crate::expr::{Expr, time_step};
use crate::io::check_column_name;
use crate::solvers::{Goal, Integrator, Interval};

/// The rows of `monitor.csv` by default.
const ROWS: u64 = 200;
const ROWS_WITH_A_PROBE: u64 = 20_000;
const MAX_MONITORS: usize = 1000;
/// Counts above this are not exact in a double.
const MAX_STEPS: u64 = 1 << 53;

#[derive(Clone, Debug)]
pub(super) struct Schedule {
    pub goal: Goal,
    pub dt: Expr,
    pub integrator: Integrator,
    pub stop: Expr,
    pub monitors: Vec<(String, Expr)>,
    pub monitor_interval: Interval,
}

impl Schedule {
    /// Reads both tables, and gives `scope` the monitors' names. With no `time`, there are only the steps that the model sets.
    pub fn read(
        time: Option<&Entry>,
        monitors: &[Entry],
        monitor_every: Option<&Entry>,
        model: &Model,
        scope: &mut Scope,
    ) -> Read<Schedule> {
        let (monitors, has_probe) = read_monitors(monitors, model, scope)?;
        let Some(time) = time else {
            let (goal, integrator, monitor_interval) =
                (Goal::step(model.steps.unwrap_or(0)), Integrator::default(), Interval::Steps(1));
            return Ok(Schedule { goal, dt: 1.0.into(), integrator, stop: false.into(), monitors, monitor_interval });
        };
        let [end, steps, dt, cfl, integrator, stop] =
            time.keys(["end", "steps", "dt", "cfl", "integrator", "stop_when"])?;
        let goal = match (end, steps) {
            (Some(_), Some(steps)) => return Err(steps.key_span.error("[time] takes `end` or `steps`, not both")),
            (None, Some(steps)) => Goal::step(steps.count(scope, 0..=MAX_STEPS)?),
            _ => Goal::time(end_time(time.needs(end, "end = 1")?, scope)?),
        };
        let monitor_interval = match monitor_every {
            Some(period) => Interval::Time(period.period(goal, scope)?),
            None => spread(if has_probe { ROWS_WITH_A_PROBE } else { ROWS }, goal),
        };
        let dt = match (dt, cfl, &model.adaptive_step) {
            (_, Some(cfl), None) => {
                return Err(cfl.key_span.error("`cfl` applies only to a flow; give `dt` a formula"));
            }
            (Some(_), Some(cfl), _) => return Err(cfl.key_span.error("[time] takes `dt` or `cfl`, not both")),
            (None, cfl, Some(step)) => step(
                cfl.map(|cfl| cfl.positive(scope)).transpose()?,
                if goal.time > 0.0 { goal.time } else { f64::INFINITY },
            ),
            _ => step_size(time.needs(dt, "dt = 0.001")?, scope)?,
        };
        let integrators = Vec::from_iter(model.equations.integrators().map(|each| (each.name(), each)));
        Ok(Schedule {
            goal,
            dt,
            integrator: integrator.map_or(Ok(Integrator::default()), |name| name.choice(&integrators))?,
            stop: stop.map_or(Ok(false.into()), |entry| single(entry, entry.condition(scope)?))?,
            monitors,
            monitor_interval,
        })
    }

    /// The simulated time that a run takes, if that is known beforehand.
    pub fn duration(&self) -> Option<f64> {
        self.stop.as_constant()?;
        if self.goal.time.is_finite() {
            Some(self.goal.time)
        } else {
            Some(self.dt.as_constant()? * self.goal.step as f64)
        }
    }
}

/// The columns, and whether any has a probe in it.
fn read_monitors(entries: &[Entry], model: &Model, scope: &mut Scope) -> Read<(Vec<(String, Expr)>, bool)> {
    at_most(MAX_MONITORS, "monitors", entries)?;
    let (mut columns, mut has_probe) = (Vec::new(), false);
    for (place, entry) in entries.iter().enumerate() {
        check_column_name(&entry.key).map_err(|error| entry.key_span.error(error))?;
        let is_known = |name: &str| scope.get(name).is_some() || model.bodies.list().iter().any(|it| it.name == name);
        let is_later = |name: &&str| !is_known(name) && entries[place..].iter().any(|later| later.key == *name);
        if let Some(name) = entry.formula()?.names().into_iter().find(is_later) {
            return Err(entry.span.error(format!("a monitor can use only those above it, and `{name}` is not")));
        }
        let meaning = entry.meaning(scope)?;
        columns.push((entry.key.clone(), single(entry, meaning.expr.clone())?));
        has_probe |= meaning.probes;
        if is_name(&entry.key) && scope.get(&entry.key).is_none() {
            scope.define(&entry.key, meaning);
        }
    }
    Ok((columns, has_probe))
}

fn end_time(entry: &Entry, scope: &Scope) -> Read<f64> {
    let end = entry.number(scope)?;
    if end >= 0.0 { Ok(end) } else { Err(entry.must_be("zero or more")) }
}

/// The interval that gives about so many `rows`.
fn spread(rows: u64, goal: Goal) -> Interval {
    if goal.time.is_finite() {
        Interval::Time((goal.time / rows as f64).max(f64::MIN_POSITIVE))
    } else {
        Interval::Steps(goal.step.div_ceil(rows).max(1))
    }
}

fn step_size(entry: &Entry, scope: &Scope) -> Read<Expr> {
    let dt = single(entry, entry.meaning(scope)?.expr)?;
    if dt.fields().contains(&time_step()) {
        return Err(entry.span.error("`dt` depends on itself"));
    }
    if dt.as_constant().is_some() { entry.positive(scope).map(Expr::from) } else { Ok(dt) }
}

fn single(entry: &Entry, value: Expr) -> Read<Expr> {
    if value.axes().is_empty() {
        return Ok(value);
    }
    let help = "reduce it with `mean`, `integral`, `minimum`, `maximum` or `at`; the smallest spacing is `dx_min`";
    Err(entry.must_be("one number, and it varies over the grid").with_help(help))
}
