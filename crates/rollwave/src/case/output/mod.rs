//! `[output]`: snapshots, slices, pictures and checkpoints.

mod points;
mod views;

use std::time::Duration;

use rollwave_formula::Scope;

use self::views::Viewer;
use super::document::Entry;
use super::model::{MAX_FIELDS, Model, Tables};
use super::read::{Read, at_most, entries_of, keys_of};
use super::schedule::Schedule;
use crate::expr::Expr;
use crate::grid::Axes;
use crate::io::{Picture, Series, short};

/// As many as six digits can number.
const MAX_SNAPSHOTS: f64 = 1e6;
const CHECKPOINT_EVERY: Duration = Duration::from_secs(600);
/// Times that differ by less than this part of their size are the same.
const ROUNDING: f64 = 1e-12;

#[derive(Clone, Debug)]
pub(super) struct Output {
    /// The simulated time between snapshots.
    pub every: Period,
    pub streams: Vec<Stream>,
    /// The wall time between checkpoints, if there are any.
    pub checkpoint_every: Option<Duration>,
}

/// A numbered series of files, and the values that go into each.
#[derive(Clone, Debug)]
pub(super) struct Stream {
    pub every: Period,
    pub fields: Vec<(String, Expr)>,
    pub form: Form,
}

#[derive(Clone, Debug)]
pub(super) enum Form {
    Snapshots(Series),
    Pictures(Picture),
    /// Its fields are the x, y, radius and value of each.
    Dots(Picture),
}

impl Output {
    pub fn read(tables: &Tables, model: &Model, schedule: &Schedule, scope: &Scope) -> Read<Output> {
        let [every, chosen, _, pictures, checkpoints, slices, stride, precision, compression, points] = keys_of(
            tables.root.get("output"),
            [
                "every",
                "fields",
                "monitor_every",
                "pictures",
                "checkpoint_every",
                "slices",
                "stride",
                "precision",
                "compression",
                "particles",
            ],
        )?;
        let period =
            |entry: Option<&Entry>, or: Period| entry.map_or(Ok(or), |entry| Period::read(entry, schedule, scope));
        let (every, viewer) = (period(every, Period(f64::INFINITY))?, Viewer { tables, model, scope });
        let whole = Series {
            is_single: precision.map_or(Ok(false), |it| it.choice(&[("f64", false), ("f32", true)]))?,
            is_compressed: compression.map_or(Ok(false), |it| it.choice(&[("none", false), ("gzip", true)]))?,
            ..Series::new(tables.grid)
        };
        let stride = stride.map_or(Ok(1), |stride| stride.count(scope, 1..=1 << 30))? as usize;
        let main = Series { frame: whole.frame.clone().strided(stride), ..whole.clone() };

        let fields = viewer.fields(chosen)?;
        let mut streams = viewer.pictures(pictures, fields.first(), every)?;
        match (&model.cloud, points) {
            (None, Some(list)) => return Err(list.key_span.error("this case has no particles")),
            // A gas is there for its fields, and `fields = []` asks for no snapshots at all.
            (Some(cloud), None)
                if (!cloud.is_carried && !model.fields.is_empty()) || (chosen.is_some() && fields.is_empty()) => {}
            (Some(cloud), _) => {
                streams.push(cloud.snapshots(points, &whole, every)?);
                let first = cloud
                    .pictured()
                    .filter(|_| pictures.is_none() && points.is_none_or(|it| !it.one_or_more().is_empty()));
                streams
                    .extend(first.and_then(|name| {
                        Some(cloud.picture((name.clone(), cloud.value(&name)?.clone()), None, every))
                    }));
            }
            (None, None) => {}
        }
        at_most(MAX_FIELDS, "slices", entries_of(slices)?)?;
        for slice in entries_of(slices)? {
            let chosen = slice.get("fields").or(chosen.filter(|_| !fields.is_empty()));
            streams.push(viewer.slice(slice, chosen, &whole, period(slice.get("every"), every)?)?);
        }
        streams.insert(0, Stream { every, fields, form: Form::Snapshots(main) });
        streams.retain(|stream| !stream.fields.is_empty());
        Ok(Output { every, streams, checkpoint_every: checkpoints.map_or(Ok(Some(CHECKPOINT_EVERY)), interval)? })
    }

    /// The next time to stop at on the way to the `end`, when the last was `landed`. One that is the end but for rounding is the end.
    pub fn next_stop(&self, landed: f64, now: f64, end: f64) -> f64 {
        let periods = self.streams.iter().map(|stream| stream.every).chain([self.every]);
        periods.map(|period| period.next(landed, now)).filter(|&time| time < end * (1.0 - ROUNDING)).fold(end, f64::min)
    }
}

impl Stream {
    pub fn stem(&self) -> String {
        match &self.form {
            Form::Snapshots(series) => series.stem(),
            Form::Pictures(picture) | Form::Dots(picture) => picture.stem(),
        }
    }

    pub fn axes(&self) -> Axes {
        match &self.form {
            Form::Snapshots(Series { frame, .. }) | Form::Pictures(Picture { frame, .. }) => frame.axes(),
            Form::Dots(_) => Axes::ALL,
        }
    }
}

/// A span of simulated time, at whose multiples something is due.
#[derive(Clone, Copy, Debug)]
pub(super) struct Period(f64);

impl Period {
    fn read(entry: &Entry, schedule: &Schedule, scope: &Scope) -> Read<Period> {
        let period = entry.period(schedule.goal, scope)?;
        match schedule.duration().map(|duration| duration / period) {
            Some(count) if count > MAX_SNAPSHOTS => {
                Err(entry.span.error(format!("`every` makes {count:.1e} snapshots, and a run may have a million")))
            }
            _ => Ok(Period(period)),
        }
    }

    /// Three times 0.1 is 0.3 here, so that a run that ends there can be resumed as if it had not.
    fn next(self, landed: f64, now: f64) -> f64 {
        let time = ((now.max(landed * (1.0 + ROUNDING)) / self.0).floor() + 1.0) * self.0;
        short(time, 13)
            .parse()
            .ok()
            .filter(|round: &f64| (round - time).abs() <= 2.0 * f64::EPSILON * time)
            .unwrap_or(time)
    }

    /// Whether a `time` that a run has landed on is a multiple.
    pub fn divides(self, time: f64) -> bool {
        ((time / self.0).round() * self.0 - time).abs() <= ROUNDING * time
    }
}

fn interval(entry: &Entry) -> Read<Option<Duration>> {
    match entry.text().unwrap_or("") {
        text if text.eq_ignore_ascii_case("never") => Ok(None),
        text => wall_time(text).map(Some).map_err(|form| entry.must_be(&format!("\"never\", or {form}"))),
    }
}

/// Reads a span of wall time such as `1h 30m`, or as schedulers write it. The error says what it should be.
pub fn wall_time(text: &str) -> Result<Duration, &'static str> {
    let (days, clock) = text.split_once('-').unwrap_or(("0", text));
    let spelled = match Vec::from_iter(clock.split(':'))[..] {
        [hours, minutes, seconds] => format!("{days}d {hours}h {minutes}m {seconds}s"),
        _ => text.to_lowercase(),
    };
    humantime::parse_duration(&spelled).map_err(|_| "a wall time with its unit, such as 90s, 10m, 2h or 11:30:00")
}
