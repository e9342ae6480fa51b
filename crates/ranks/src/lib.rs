//! The processes that run one simulation together, and the few things that they say to each other.
//!
//! Every rank runs the same program, and makes the calls of [`Ranks`] in the same order. A process that was not launched
//! as one of several is alone, and those calls then cost nothing.
//!
//! ```
//! let ranks = rollwave_ranks::Ranks::current()?;
//! if ranks.is_first() {
//!     println!("running on {} ranks", ranks.count());
//! }
//! assert_eq!(ranks.gather(&[ranks.rank()]), Vec::from_iter(0..ranks.count()));
//! # Ok::<(), rollwave_ranks::LaunchError>(())
//! ```

mod launch;
#[cfg(feature = "mpi")]
mod mpi;

use std::cell::Cell;
use std::fmt::Debug;

use bytemuck::Pod;
pub use launch::LaunchError;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// This process among those that were launched with it.
#[derive(Clone, Copy, Debug)]
pub struct Ranks {
    own: Place,
    on_node: Place,
    network: Option<&'static dyn Network>,
}

/// One of several.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    /// Which, from 0.
    pub rank: usize,
    /// Of how many.
    pub count: usize,
}

/// Some bytes for another rank, or the room for some from it. Their number is a multiple of 4.
#[derive(Clone, Copy, Debug)]
pub struct Message {
    /// That rank.
    pub peer: usize,
    /// Where they are.
    pub address: usize,
    /// How many there are.
    pub bytes: usize,
}

trait Network: Debug + Sync {
    fn gather(&self, own: &[u8], all: &mut [u8]);
    fn broadcast(&self, bytes: &mut [u8]);
    /// # Safety
    /// As for [`Ranks::trade`].
    unsafe fn trade(&self, sent: &[Message], received: &[Message], meanwhile: &mut dyn FnMut());
    fn reaches_gpus(&self) -> bool;
    fn part(&self, status: u8) -> Option<&[u8]>;
}

thread_local! {
    static IS_ALONE: Cell<bool> = const { Cell::new(false) };
}

impl Ranks {
    /// A process on its own.
    pub const ALONE: Ranks =
        Ranks { own: Place { rank: 0, count: 1 }, on_node: Place { rank: 0, count: 1 }, network: None };

    /// The ranks that this process was launched with. The first call starts MPI, which then ends with the process.
    pub fn current() -> Result<Ranks, LaunchError> {
        match launch::world() {
            world if IS_ALONE.get() => {
                Ok(world.map_or(Ranks::ALONE, |it| Ranks { on_node: it.on_node, ..Ranks::ALONE }))
            }
            world => world,
        }
    }

    /// Has this rank do some `work` for itself. The simulations and results that are made in it are not shared. It still
    /// takes its own GPU and its part of the node.
    pub fn alone<R>(work: impl FnOnce() -> R) -> R {
        struct Outer(bool);
        impl Drop for Outer {
            fn drop(&mut self) {
                IS_ALONE.set(self.0);
            }
        }
        let _outer = Outer(IS_ALONE.replace(true));
        work()
    }

    /// The number of this one, from 0.
    pub fn rank(self) -> usize {
        self.own.rank
    }

    /// How many there are.
    pub fn count(self) -> usize {
        self.own.count
    }

    /// Whether this is rank 0, which writes the results.
    pub fn is_first(self) -> bool {
        self.own.rank == 0
    }

    /// Its place among those that share a host's memory.
    pub fn on_node(self) -> Place {
        self.on_node
    }

    /// The values of every rank, in order. Each gives as many.
    pub fn gather<T: Pod>(self, own: &[T]) -> Vec<T> {
        let mut all = own.repeat(self.count());
        if let Some(network) = self.network {
            network.gather(bytemuck::cast_slice(own), bytemuck::cast_slice_mut(&mut all));
        }
        all
    }

    /// The same, where each gives any number of words.
    pub fn join(self, own: &[u64]) -> Vec<u64> {
        let mut parts = Vec::from_iter(self.gather(&[own.len()]).into_iter().map(|length| vec![0; length]));
        let others = |peer: usize, length: usize| peer != self.rank() && length > 0;
        let sent =
            (0..self.count()).filter(|&peer| others(peer, own.len())).map(|peer| (peer, bytemuck::cast_slice(own)));
        let received = parts.iter_mut().enumerate().filter(|(peer, part)| others(*peer, part.len()));
        let received = received.map(|(peer, part)| (peer, bytemuck::cast_slice_mut(part)));
        self.trade_slices(&Vec::from_iter(sent), &mut Vec::from_iter(received));
        parts[self.rank()].copy_from_slice(own);
        parts.concat()
    }

    /// Whether something `holds` on every rank.
    pub fn all(self, holds: bool) -> bool {
        if self.count() == 1 { holds } else { !self.gather(&[u8::from(holds)]).contains(&0) }
    }

    /// Whether it holds on any.
    pub fn any(self, holds: bool) -> bool {
        !self.all(!holds)
    }

    /// The largest of the ranks' values.
    pub fn largest(self, own: f64) -> f64 {
        if self.count() == 1 { own } else { self.gather(&[own]).into_iter().fold(own, f64::max) }
    }

    /// Whether all ranks have the same value.
    pub fn agree<T: Serialize + DeserializeOwned + PartialEq + Clone>(self, own: T) -> bool {
        self.all(self.first(own.clone()) == own)
    }

    /// The first rank's value, in which any number must be finite.
    pub fn first<T: Serialize + DeserializeOwned>(self, own: T) -> T {
        let Some(network) = self.network else { return own };
        let mut text = serde_json::to_vec(&own).expect("it is plain data");
        let mut length = text.len().to_le_bytes();
        network.broadcast(&mut length);
        text.resize(usize::from_le_bytes(length), 0);
        network.broadcast(&mut text);
        serde_json::from_slice(&text).expect("every rank runs the same program")
    }

    /// Sends and receives messages, and does something `meanwhile`. Only the ranks that they name take part.
    ///
    /// # Safety
    /// The messages must lie in memory that nothing else changes until this returns, and nothing may read those that are
    /// `received`. It is the host's memory, or a GPU's if this [reaches](Self::reaches_gpus) that.
    pub unsafe fn trade(self, sent: &[Message], received: &[Message], mut meanwhile: impl FnMut()) {
        match self.network {
            // SAFETY: The caller vouches for the memory.
            Some(network) => unsafe { network.trade(sent, received, &mut meanwhile) },
            None => meanwhile(),
        }
    }

    /// [`trade`](Self::trade), with slices on the host, each beside its peer.
    pub fn trade_slices(self, sent: &[(usize, &[u8])], received: &mut [(usize, &mut [u8])]) {
        let sent = Vec::from_iter(sent.iter().map(|(peer, slice)| Message {
            peer: *peer,
            address: slice.as_ptr().expose_provenance(),
            bytes: slice.len(),
        }));
        let received = Vec::from_iter(received.iter_mut().map(|(peer, slice)| Message {
            peer: *peer,
            address: slice.as_mut_ptr().expose_provenance(),
            bytes: slice.len(),
        }));
        // SAFETY: The slices stay borrowed.
        unsafe { self.trade(&sent, &received, || ()) }
    }

    /// Whether MPI takes messages from a GPU's memory.
    pub fn reaches_gpus(self) -> bool {
        self.network.is_some_and(Network::reaches_gpus)
    }

    /// Says that this rank is about to exit with a `status`, and returns the first that fails, if any does, with its own.
    ///
    /// A rank that fails waits a few seconds for the rest. If they do not come, the lowest that has failed is the one, and
    /// its exit ends them all.
    pub fn part(self, status: u8) -> Option<(usize, u8)> {
        match self.network.and_then(|network| network.part(status)) {
            Some(all) => all.iter().copied().enumerate().find(|&(_, status)| status != 0),
            None => (status != 0).then_some((self.rank(), status)),
        }
    }
}
