//! The thread that writes results while the solver goes on.

use std::io;
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};
use std::thread;

use ndarray::ArrayViewD;

use crate::expr::Field;
use crate::io::{OutputError, Results, Values, Word};
use crate::stencil::{Download, Machine};
use crate::{Error, Ranks, Result};

/// The most jobs that may wait.
const JOBS: usize = 64;

/// It fails with no error if the solver gave up before it had fed the job.
pub type Done = std::result::Result<(), Option<OutputError>>;
type Job = Box<dyn FnOnce(&mut Results, &Feed) -> Done + Send>;

/// The solver's end. It posts a job, and then feeds that its fields one by one.
pub struct Writer {
    /// Only the first rank has any.
    jobs: Option<SyncSender<Job>>,
    fields: Sender<Download>,
    freed: Receiver<usize>,
    /// The bytes of the fields that are not written yet, and how many more than that make the solver wait.
    pending: usize,
    budget: usize,
}

/// The other end.
pub struct Feed {
    fields: Receiver<Download>,
    freed: Sender<usize>,
}

/// Runs `solve` with a writer, and waits until all is written.
pub fn beside<R>(
    results: &mut Results,
    (ranks, budget): (Ranks, usize),
    solve: impl FnOnce(&mut Writer) -> Result<R>,
) -> Result<R> {
    let ((jobs, posted), (fields, fed), (free, freed)) = (sync_channel::<Job>(JOBS), channel(), channel());
    let feed = Feed { fields: fed, freed: free };
    thread::scope(|scope| {
        let thread = scope.spawn(move || posted.into_iter().try_for_each(|job| job(results, &feed)));
        let solved = solve(&mut Writer { jobs: ranks.is_first().then_some(jobs), fields, freed, pending: 0, budget });
        let written = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        written.err().flatten().map_or(solved, |error| Err(error.into()))
    })
}

/// The writer's own error takes the place of this.
fn gone<E>(_: E) -> Error {
    OutputError::File { action: "write", path: "the results".into(), cause: io::ErrorKind::BrokenPipe.into() }.into()
}

impl Writer {
    pub fn post(&self, job: impl FnOnce(&mut Results, &Feed) -> Done + Send + 'static) -> Result<()> {
        self.jobs.as_ref().map_or(Ok(()), |jobs| jobs.send(Box::new(job)).map_err(gone))
    }

    /// Hands on a `field` of a `machine`, slab by slab as there is room.
    pub fn feed(&mut self, machine: &mut Machine, field: &Field) -> Result<()> {
        self.wait_for_room()?;
        let is_cut = machine.ranks().count() > 1;
        machine.download_slabs(field, |slab| {
            self.pending += slab.bytes();
            self.fields.send(slab).map_err(gone)?;
            if is_cut { self.wait_for_room() } else { Ok(()) }
        })
    }

    fn wait_for_room(&mut self) -> Result<()> {
        self.pending -= self.freed.try_iter().sum::<usize>();
        while self.pending > self.budget {
            self.pending -= self.freed.recv().map_err(gone)?;
        }
        Ok(())
    }
}

impl Feed {
    /// Gives `write` the next field.
    pub fn next(&self, write: impl FnOnce(Slabs) -> std::result::Result<(), OutputError>) -> Done {
        let (first, mut is_starved) = (self.fields.recv().map_err(|_| None)?, false);
        let written = write(Slabs { first, feed: self, is_starved: &mut is_starved });
        written.map_err(|error| (!is_starved).then_some(error))
    }
}

/// A field, of which the first slab has come.
pub struct Slabs<'a> {
    pub first: Download,
    feed: &'a Feed,
    is_starved: &'a mut bool,
}

impl<T: Word> Values<T> for Slabs<'_> {
    fn shape(&self) -> Vec<usize> {
        self.first.whole_shape()
    }

    fn slabs(self, mut each: impl FnMut(usize, ArrayViewD<T>) -> io::Result<()>) -> io::Result<()> {
        let planes = |shape: &[usize]| shape.first().copied().unwrap_or(1);
        let (all, mut done) = (planes(&self.first.whole_shape()), 0);
        for slab in std::iter::once(self.first).chain(&self.feed.fields) {
            each(done, slab.view())?;
            done += planes(slab.view::<T>().shape());
            let bytes = slab.bytes();
            drop(slab);
            _ = self.feed.freed.send(bytes);
            if done == all {
                return Ok(());
            }
        }
        *self.is_starved = true;
        Err(io::ErrorKind::BrokenPipe.into())
    }
}

/// Calls a method that is generic over the precision of the next field in a feed, with that as its last argument.
macro_rules! with_next {
    ($feed:expr, $writer:ident.$write:ident($($argument:expr),*)) => {
        $feed.next(|field| match field.first.element() {
            $crate::expr::Type::F32 => $writer.$write::<f32>($($argument,)* field),
            _ => $writer.$write::<f64>($($argument,)* field),
        })
    };
}
pub(super) use with_next;
