//! The thread that writes results while the solver goes on.

use std::io;
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};
use std::thread;

use crate::io::{OutputError, Results};
use crate::stencil::Download;
use crate::{Error, Result};

/// The most jobs that may wait.
const JOBS: usize = 64;

/// It fails with no error if the solver gave up before it had fed the job.
pub type Done = std::result::Result<(), Option<OutputError>>;
type Job = Box<dyn FnOnce(&mut Results, &Feed) -> Done + Send>;

/// The solver's end. It posts a job, and then feeds that its fields one by one.
pub struct Writer {
    jobs: SyncSender<Job>,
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
pub fn beside<R>(results: &mut Results, budget: usize, solve: impl FnOnce(&mut Writer) -> Result<R>) -> Result<R> {
    let ((jobs, posted), (fields, fed), (free, freed)) = (sync_channel::<Job>(JOBS), channel(), channel());
    let feed = Feed { fields: fed, freed: free };
    thread::scope(|scope| {
        let thread = scope.spawn(move || posted.into_iter().try_for_each(|job| job(results, &feed)));
        let solved = solve(&mut Writer { jobs, fields, freed, pending: 0, budget });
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
        self.jobs.send(Box::new(job)).map_err(gone)
    }

    /// Waits for room, and then hands on what `download` gives.
    pub fn feed<E: Into<Error>>(&mut self, download: impl FnOnce() -> std::result::Result<Download, E>) -> Result<()> {
        self.pending -= self.freed.try_iter().sum::<usize>();
        while self.pending > self.budget {
            self.pending -= self.freed.recv().map_err(gone)?;
        }
        let field = download().map_err(Into::into)?;
        self.pending += field.bytes();
        self.fields.send(field).map_err(gone)
    }
}

impl Feed {
    /// Gives `write` the next field.
    pub fn next(&self, write: impl FnOnce(&Download) -> std::result::Result<(), OutputError>) -> Done {
        let field = self.fields.recv().map_err(|_| None)?;
        let (written, bytes) = (write(&field), field.bytes());
        drop(field);
        _ = self.freed.send(bytes);
        Ok(written?)
    }
}

/// Evaluates an expression of the `values` of the next field in a feed, in their own precision.
macro_rules! with_next {
    ($feed:expr, |$values:ident| $write:expr) => {
        $feed.next(|field| match field.element() {
            $crate::expr::Type::F32 => (|$values| $write)(field.view::<f32>()),
            _ => (|$values| $write)(field.view::<f64>()),
        })
    };
}
pub(super) use with_next;
