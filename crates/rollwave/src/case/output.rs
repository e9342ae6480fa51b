//! `[output]`: the snapshots.

use rollwave_formula::{Scope, suggest};

use super::document::Entry;
use super::model::Model;
use super::read::{Read, keys_of};
use super::schedule::Schedule;
use crate::expr::Expr;
use crate::grid::Location;
use crate::io::check_field_name;
use crate::operators::relocate;

/// As many as six digits can number.
const MAX_SNAPSHOTS: f64 = 1e6;

#[derive(Clone, Debug)]
pub(super) struct Output {
    /// The simulated time between snapshots.
    pub every: f64,
    pub fields: Vec<(String, Expr)>,
}

impl Output {
    /// The model's fields are written, unless the case chooses among them and the predefined and `derived` names.
    pub fn read(
        table: Option<&Entry>,
        model: &Model,
        derived: &[Entry],
        schedule: &Schedule,
        scope: &Scope,
    ) -> Read<Output> {
        let [every, chosen, _, pictures, checkpoints] =
            keys_of(table, ["every", "fields", "monitor_every", "pictures", "checkpoint_every"])?;
        if let Some(pictures) = pictures.filter(|list| !list.one_or_more().is_empty()) {
            return Err(pictures.must_be("[], because this version writes no pictures"));
        }
        if let Some(checkpoints) = checkpoints.filter(|entry| entry.choice(&[("never", ())]).is_err()) {
            return Err(checkpoints.must_be("\"never\", because this version writes no checkpoints"));
        }
        Ok(Output {
            every: every.map_or(Ok(f64::INFINITY), |entry| period(entry, schedule, scope))?,
            fields: read_fields(chosen, model, derived, scope)?,
        })
    }

    /// The time of a snapshot after the first. A multiple of the period that is the `end` but for rounding is the end.
    pub fn time_of(&self, number: u64, end: f64) -> f64 {
        let time = number as f64 * self.every;
        if time < end * (1.0 - 1e-12) { time } else { end }
    }
}

fn period(entry: &Entry, schedule: &Schedule, scope: &Scope) -> Read<f64> {
    let period = entry.period(schedule.goal, scope)?;
    match schedule.duration().map(|duration| duration / period) {
        Some(count) if count > MAX_SNAPSHOTS => {
            Err(entry.span.error(format!("`every` makes {count:.1e} snapshots, and a run may have a million")))
        }
        _ => Ok(period),
    }
}

fn read_fields(chosen: Option<&Entry>, model: &Model, derived: &[Entry], scope: &Scope) -> Read<Vec<(String, Expr)>> {
    let fields = || model.fields.iter().map(|(name, span)| (&name[..], span));
    let derived = derived.iter().map(|entry| &entry.key[..]).chain(model.predefined.iter().copied());
    let known = || fields().map(|(name, _)| name).chain(derived.clone());
    let names: Vec<_> = match chosen {
        Some(list) => list.one_or_more().iter().map(|item| Ok((item.text()?, &item.span))).collect::<Read<_>>()?,
        None => fields().collect(),
    };
    let mut outputs: Vec<(String, Expr)> = Vec::new();
    for (name, span) in names {
        let help = || scope.why_withheld(name).unwrap_or_else(|| suggest(name, known()));
        let unknown = || span.error(format!("unknown field `{name}`")).with_help(help());
        let meaning = scope.get(name).filter(|_| known().any(|known| known == name)).ok_or_else(unknown)?;
        check_field_name(name).map_err(|error| span.error(error))?;
        if outputs.iter().any(|(earlier, _)| earlier == name) {
            return Err(span.error(format!("`{name}` is listed twice")));
        }
        outputs.push((name.to_owned(), relocate(&meaning.expr, Location::CENTRE)));
    }
    Ok(outputs)
}
