//! What a run hands to its writer, and takes back from a checkpoint.

use ndarray::aview0;

use super::writer::{Writer, with_next};
use super::{Run, Totals};
use crate::Result;
use crate::case::output::{Form, Stream};
use crate::expr::{Real, Type, step, time};
use crate::io::{Checkpoint, OutputError, Sample, Status};

/// The names that a checkpoint has for a run's own [`Totals`].
const TOTALS: [&str; 2] = ["(last output time)", "(seconds of stepping)"];

impl<T: Real + Sample> Run<'_, T> {
    fn now(&self) -> (u64, f64) {
        (self.simulation.steps(), self.simulation.time())
    }

    pub(super) fn write_stream(&mut self, stream: &Stream, writer: &mut Writer) -> Result<()> {
        let (now, form) = (self.now(), stream.form.clone());
        let names = Vec::from_iter(stream.fields.iter().map(|(name, _)| name.clone()));
        writer.post(move |results, feed| match form {
            Form::Pictures(picture) => with_next!(feed, results.picture(&picture, now)),
            Form::Dots(picture) => {
                let mut parts = [(); 4].map(|()| Vec::new());
                parts.iter_mut().try_for_each(|part| with_next!(feed, picture.collect(part)))?;
                Ok(results.picture(&picture, now, picture.dots(&parts).view())?)
            }
            Form::Snapshots(series) => {
                let mut snapshot = results.snapshot(&series, now.0, now.1)?;
                names.iter().try_for_each(|name| with_next!(feed, snapshot.write(name)))?;
                Ok(snapshot.finish().map(drop)?)
            }
        })?;
        stream.fields.iter().try_for_each(|(_, value)| {
            let field = self.simulation.sampled(value, stream.axes())?;
            writer.feed(self.simulation.machine(), &field)
        })
    }

    /// Writes the means so far, if they have begun.
    pub(super) fn write_statistics(&mut self, has_ended: bool, writer: &mut Writer) -> Result<()> {
        let Some(statistics) = &self.case.statistics else { return Ok(()) };
        let (now, axes, duration) = (self.now(), statistics.axes(), statistics.duration(&mut self.simulation)?);
        if duration == 0.0 && !has_ended {
            return Ok(());
        }
        let names = Vec::from_iter(statistics.names().map(String::from));
        let mut numbers = 0..names.len();
        writer.post(move |results, feed| {
            let mut file = results.statistics(axes, now, duration)?;
            names.iter().try_for_each(|name| with_next!(feed, file.write(name)))?;
            Ok(file.finish().map(drop)?)
        })?;
        numbers.try_for_each(|number| {
            let mean = statistics.mean(&mut self.simulation, number)?;
            writer.feed(self.simulation.machine(), &mean)
        })
    }

    pub(super) fn write_records(&mut self, writer: &Writer) -> Result<()> {
        let rows = self.simulation.take_records()?;
        writer.post(move |results, _| Ok(results.monitor(&rows)?))
    }

    pub(super) fn refresh_report(&mut self, writer: &Writer) -> Result<()> {
        let so_far = self.summary(Status::Running);
        writer.post(move |results, _| Ok(results.refresh(&so_far)?))
    }

    pub(super) fn write_checkpoint(&mut self, writer: &mut Writer) -> Result<()> {
        let (now, carried) = (self.now(), self.simulation.carried(self.case.time_step())?);
        let names = Vec::from_iter(carried.iter().map(|field| field.name().to_owned()));
        let totals = [self.totals.landed, self.totals.stepping];
        writer.post(move |results, feed| {
            let mut checkpoint = results.checkpoint(now.0, now.1)?;
            TOTALS
                .iter()
                .zip(&totals)
                .try_for_each(|(name, total)| checkpoint.write(name, aview0(total).into_dyn()))?;
            names.iter().try_for_each(|name| {
                feed.next(|field| match field.first.element() {
                    Type::F32 => checkpoint.write::<f32>(name, field),
                    Type::U32 => checkpoint.write::<u32>(name, field),
                    Type::U64 => checkpoint.write::<u64>(name, field),
                    _ => checkpoint.write::<f64>(name, field),
                })
            })?;
            Ok(checkpoint.finish()?)
        })?;
        carried.iter().try_for_each(|field| writer.feed(self.simulation.machine(), field))
    }

    /// What the checkpoint lacks is new since then, as statistics may be, and keeps its first value.
    pub(super) fn restore(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        for field in self.simulation.carried(self.case.time_step())? {
            let (run, name) = (&mut self.simulation, field.name());
            let own = run.machine().storage().share().points(&field);
            let own = Vec::from_iter(field.axes().iter().rev().map(|it| own.start[it] as usize..own.end[it] as usize));
            let restored = match field.value_type().resolve(T::PRECISION) {
                Type::F32 => checkpoint.read_box::<f32>(name, &own)?.map(|values| run.restore(&field, values.view())),
                Type::U32 => checkpoint.read_box::<u32>(name, &own)?.map(|values| run.restore(&field, values.view())),
                Type::U64 => checkpoint.read_box::<u64>(name, &own)?.map(|values| run.restore(&field, values.view())),
                _ => checkpoint.read_box::<f64>(name, &own)?.map(|values| run.restore(&field, values.view())),
            };
            if restored.transpose()?.is_none() && self.case.fields().chain(&[time(), step()]).any(|own| *own == field) {
                return Err(OutputError::Damaged {
                    path: checkpoint.path().into(),
                    cause: format!("it has no `{name}`"),
                }
                .into());
            }
        }
        let [landed, stepping] =
            TOTALS.map(|name| checkpoint.read::<f64>(name).map(|it| it.map_or(0.0, |it| it.sum())));
        self.totals = Totals { landed: landed?, stepping: stepping? };
        Ok(())
    }
}
