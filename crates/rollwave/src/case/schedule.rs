//! `[time]`, `[monitor]` and `[output]`: how far a case runs, and what it writes on the way.

use rollwave_formula::{Scope, is_name, suggest};

use super::document::Entry;
use super::read::{Read, keys_of};
use crate::expr::{Expr, time_step};
use crate::io::{check_column_name, check_field_name};
use crate::solvers::{Goal, Integrator, Interval};

/// The rows of `monitor.csv` by default, without a probe and with one.
const ROWS: [u64; 2] = [200, 20_000];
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
    /// The simulated time between snapshots.
    pub every: f64,
    pub outputs: Vec<(String, Expr)>,
}

impl Schedule {
    /// `fields` are written unless the case chooses among them and the `derived` names.
    pub fn read(
        time: &Entry,
        monitors: &[Entry],
        output: Option<&Entry>,
        fields: &[Entry],
        derived: &[Entry],
        mut scope: Scope,
    ) -> Read<Schedule> {
        let [every, chosen, monitor_every] = keys_of(output, ["every", "fields", "monitor_every"])?;
        let outputs = outputs(chosen, fields, derived, &scope)?;

        let (mut columns, mut probes) = (Vec::new(), false);
        for entry in monitors {
            check_column_name(&entry.key).map_err(|error| entry.key_span.error(error))?;
            let meaning = entry.meaning(&scope)?;
            columns.push((entry.key.clone(), single(entry, meaning.expr.clone())?));
            probes |= meaning.probes;
            if is_name(&entry.key) && scope.get(&entry.key).is_none() {
                scope.define(&entry.key, meaning);
            }
        }

        let [end, steps, dt, integrator, stop_when] = time.keys(["end", "steps", "dt", "integrator", "stop_when"])?;
        let rows = ROWS[usize::from(probes)];
        let (goal, default_interval) = match (end, steps) {
            (Some(_), Some(steps)) => return Err(steps.key_span.error("[time] takes `end` or `steps`, not both")),
            (None, Some(steps)) => steps
                .count(&scope, 0..=MAX_STEPS)
                .map(|steps| (Goal::step(steps), Interval::Steps(steps.div_ceil(rows).max(1))))?,
            _ => match time.needs(end, "end = 1")?.number(&scope)? {
                ..0.0 => return Err(time.needs(end, "")?.must_be("zero or more")),
                end => (Goal::time(end), Interval::Time((end / rows as f64).max(f64::MIN_POSITIVE))),
            },
        };
        Ok(Schedule {
            goal,
            dt: step_size(time.needs(dt, "dt = 0.001")?, goal, &scope)?,
            integrator: integrator.map_or(Ok(Integrator::default()), |name| {
                name.choice(&Integrator::ALL.map(|each| (each.name(), each)))
            })?,
            stop: stop_when.map_or(Ok(false.into()), |entry| single(entry, entry.meaning(&scope)?.expr))?,
            monitors: columns,
            monitor_interval: monitor_every
                .map_or(Ok(default_interval), |period| period.positive(&scope).map(Interval::Time))?,
            every: every.map_or(Ok(f64::INFINITY), |period| period_within(period, goal, &scope))?,
            outputs,
        })
    }
}

/// A positive constant that is not lost in the rounding of the time.
fn period_within(entry: &Entry, goal: Goal, scope: &Scope) -> Read<f64> {
    let period = entry.positive(scope)?;
    if goal.time.is_finite() && goal.time + period == goal.time {
        return Err(entry.must_be(&format!("long enough to move the clock at t = {}, and it is {period:e}", goal.time)));
    }
    Ok(period)
}

fn step_size(entry: &Entry, goal: Goal, scope: &Scope) -> Read<Expr> {
    let dt = single(entry, entry.meaning(scope)?.expr)?;
    if dt.fields().contains(&time_step()) {
        return Err(entry.span.error("`dt` depends on itself"));
    }
    if dt.as_constant().is_some() { period_within(entry, goal, scope).map(Expr::from) } else { Ok(dt) }
}

fn single(entry: &Entry, value: Expr) -> Read<Expr> {
    let help =
        "reduce it with `mean`, `integral`, `minimum`, `maximum` or `at`; the smallest spacing is `dx_min`".to_owned();
    if value.axes().is_empty() {
        Ok(value)
    } else {
        Err(entry.must_be("one number, and it varies over the grid").with_help(help))
    }
}

fn outputs(chosen: Option<&Entry>, fields: &[Entry], derived: &[Entry], scope: &Scope) -> Read<Vec<(String, Expr)>> {
    let known = || fields.iter().chain(derived).map(|entry| &entry.key[..]);
    let names: Vec<(&str, &Entry)> = match chosen {
        Some(list) => list.one_or_more().iter().map(|item| Ok((item.text()?, item))).collect::<Read<_>>()?,
        None => fields.iter().map(|entry| (&entry.key[..], entry)).collect(),
    };
    let mut outputs: Vec<(String, Expr)> = Vec::new();
    for (name, entry) in names {
        let unknown = || entry.span.error(format!("unknown field `{name}`")).with_help(suggest(name, known()));
        let meaning = scope.get(name).filter(|_| known().any(|known| known == name)).ok_or_else(unknown)?;
        check_field_name(name).map_err(|error| entry.span.error(error))?;
        if outputs.iter().any(|(earlier, _)| earlier == name) {
            return Err(entry.span.error(format!("`{name}` is listed twice")));
        }
        outputs.push((name.to_owned(), meaning.expr.clone()));
    }
    Ok(outputs)
}
