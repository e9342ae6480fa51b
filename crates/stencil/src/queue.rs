//! Batches of launches, and which buffer holds which field as they run.
//!
//! A field that is read around the point where it is set goes to a spare buffer, and the two then trade places. The
//! host follows those trades as it submits, without waiting. If the device halts part of the way through, the host
//! goes back to the last known binding and replays the trades of the routines that did run.

use crate::round::{Round, Staging};
use crate::{Action, Backend, Batch, Buffer, Launch, Part, Result, Storage};

/// Long batches are submitted less often, and take longer to record.
const LAUNCHES_PER_BATCH: usize = 256;

/// A list of actions, and the number by which the machine knows it.
pub(crate) type Listed<'a> = (usize, &'a [Action]);

pub(crate) struct Queue {
    pub scalars: Buffer,
    /// The buffer of each field, once all that was submitted has run.
    binding: Vec<Buffer>,
    /// The binding when the device was last waited for.
    settled: Vec<Buffer>,
    recorded: Vec<Recorded>,
    /// The batches submitted since then.
    submitted: Vec<usize>,
    /// The batches that have been made.
    batches: usize,
    staging: Staging,
}

#[derive(Debug)]
struct Recorded {
    lists: Vec<usize>,
    passes: u64,
    /// The binding at the start, and after each list of each pass.
    bindings: Vec<Vec<Buffer>>,
    /// Each batch, and any trade between the ranks that follows it.
    turns: Vec<(Batch, Option<Round>)>,
}

impl Queue {
    pub fn new(scalars: Buffer) -> Queue {
        let (binding, settled, recorded, submitted, batches, staging) = Default::default();
        Queue { scalars, binding, settled, recorded, submitted, batches, staging }
    }

    /// The buffer of each field, by its slot.
    pub fn binding(&self) -> &[Buffer] {
        &self.binding
    }

    pub fn is_idle(&self) -> bool {
        self.submitted.is_empty()
    }

    /// Binds the next slot. The queue must be idle.
    pub fn bind(&mut self, buffer: Buffer) {
        self.binding.push(buffer);
        self.settled.push(buffer);
    }

    /// Has two slots trade their buffers. The queue must be idle.
    pub fn trade(&mut self, one: usize, other: usize) {
        self.binding.swap(one, other);
        self.settled.swap(one, other);
    }

    /// Submits `passes` passes through the `lists`. Once the few batches that this takes are recorded, it allocates nothing.
    pub fn submit<'a>(
        &mut self,
        lists: impl Iterator<Item = Listed<'a>> + Clone,
        mut passes: u64,
        storage: &Storage,
        backend: &mut dyn Backend,
    ) -> Result<()> {
        let actions: usize = lists.clone().map(|(_, actions)| actions.len()).sum();
        let longest = (LAUNCHES_PER_BATCH / actions.max(1)).max(1) as u64;
        while passes > 0 {
            let length = 1 << passes.min(longest).ilog2();
            let fits = |old: &Recorded| {
                old.passes == length
                    && old.bindings[0] == self.binding
                    && lists.clone().map(|list| list.0).eq(old.lists.iter().copied())
            };
            let id = self.recorded.iter().position(fits).unwrap_or_else(|| self.record(lists.clone(), length, storage));
            let Recorded { turns, bindings, .. } = &self.recorded[id];
            for (batch, round) in turns {
                if !batch.launches.is_empty() {
                    backend.submit(batch)?;
                }
                round.iter().try_for_each(|round| round.make(backend, &mut self.staging))?;
            }
            self.binding.copy_from_slice(&bindings[bindings.len() - 1]);
            self.submitted.push(id);
            passes -= length;
        }
        Ok(())
    }

    fn record<'a>(&mut self, lists: impl Iterator<Item = Listed<'a>> + Clone, passes: u64, storage: &Storage) -> usize {
        let mut batch = || {
            self.batches += 1;
            Batch { id: self.batches, scalars: self.scalars, launches: Vec::new(), copies: Vec::new() }
        };
        let (mut binding, mut turns) = (self.binding.clone(), Vec::<(Batch, Option<Round>)>::new());
        let (mut bindings, mut open, mut early) = (vec![binding.clone()], batch(), None);
        for (_, actions) in (0..passes).flat_map(|_| lists.clone()) {
            for action in actions {
                match action {
                    Action::Swap(one, other) => binding.swap(storage.slot(one), storage.slot(other)),
                    Action::Launch { kernel, fields } => {
                        let buffers = fields.iter().map(|field| binding[storage.slot(field)]).collect();
                        let mut launch = Launch { kernel: *kernel, buffers, part: Part::Whole };
                        if let (Some(clear), Some((_, Some(round)))) = (early.take(), turns.last_mut()) {
                            let launches = vec![Launch { part: Part::Within(clear), ..launch.clone() }];
                            (round.meanwhile, launch.part) = (Some(Batch { launches, ..batch() }), Part::Beyond(clear));
                        }
                        open.launches.push(launch);
                    }
                    Action::Trade { trade, clear } => {
                        let round = Round::new(trade, storage, |field| binding[storage.slot(field)], &mut batch);
                        turns.push((std::mem::replace(&mut open, batch()), Some(round)));
                        early = *clear;
                    }
                }
            }
            bindings.push(binding.clone());
        }
        turns.push((open, None));
        self.recorded.push(Recorded { lists: lists.map(|list| list.0).collect(), passes, bindings, turns });
        self.recorded.len() - 1
    }

    /// Takes note that the device is idle: at the end of the queue, or halted after this many lists.
    pub fn settle(&mut self, halted_after: Option<usize>) {
        if let Some(completed) = halted_after {
            let after_each = self.submitted.iter().flat_map(|&id| &self.recorded[id].bindings[1..]);
            self.binding.copy_from_slice(after_each.take(completed).last().unwrap_or(&self.settled));
        }
        self.settled.copy_from_slice(&self.binding);
        self.submitted.clear();
    }
}
