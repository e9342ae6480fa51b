//! What ranks hand to each other between two kernels.

use std::fmt;

use bytesize::ByteSize;
use indexmap::IndexMap;
use itertools::Itertools;
use rollwave_expr::{Field, Fold, Type};
use rollwave_grid::{Axis, Region};

use crate::{Result, Storage};

/// The seconds that a trade takes to start, and the bytes that it then moves in one. They only rank the ways to tile.
const LATENCY: f64 = 20e-6;
const BANDWIDTH: f64 = 20e9;

/// One round of messages, as one rank sees it.
#[derive(Clone, Debug)]
pub struct Trade {
    /// If it is under a condition, the scalar that says whether that holds.
    pub(crate) due: Option<Field>,
    pub(crate) goods: Goods,
}

#[derive(Clone, Debug)]
pub(crate) enum Goods {
    /// Boxes of points, in a message for each peer. They are packed in the two `rooms`.
    Pieces { pieces: Box<Pieces>, rooms: [Field; 2] },
    /// Scalars that each rank has a part of.
    Partials(Vec<Partial>),
    /// What this rank sends to all, and what it receives from all. Each has a count, and so many entries of some `width`.
    Parcels { parcels: [Field; 2], width: usize },
}

/// Some points of a field, in this rank's indices.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Piece {
    pub field: Field,
    pub points: Region,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Pieces {
    pub sent: IndexMap<usize, Vec<Piece>>,
    pub received: IndexMap<usize, Vec<Piece>>,
    /// Those that stay on this rank: from where, and to where.
    pub kept: Vec<[Piece; 2]>,
    /// Whether all go to halos, so that an update can begin without them.
    pub are_halos: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Partial {
    pub scalar: Field,
    pub fold: Fold,
    /// The ranks that have a part.
    pub ranks: Vec<usize>,
}

impl Piece {
    /// The room that it takes in a message.
    pub fn bytes(&self, storage: &Storage) -> usize {
        (self.points.len() * storage.element(&self.field).bytes()).next_multiple_of(8)
    }
}

impl Pieces {
    /// Adds a piece that goes `from` one rank `to` another, if either is the `own`.
    pub fn add(&mut self, own: usize, (from, source): (usize, Piece), (to, target): (usize, Piece)) {
        match (from == own, to == own) {
            _ if source.points.is_empty() => {}
            (true, true) => self.kept.push([source, target]),
            (true, false) => self.sent.entry(to).or_default().push(source),
            (false, true) => self.received.entry(from).or_default().push(target),
            (false, false) => {}
        }
    }

    /// Makes room for the messages and for where they go. There are no goods if this rank has no part in them.
    pub fn reserve(self, storage: &mut Storage) -> Result<Option<Goods>> {
        if self.sent.is_empty() && self.received.is_empty() && self.kept.is_empty() {
            return Ok(None);
        }
        let arriving = self.received.values().flatten().chain(self.kept.iter().flatten());
        arriving.into_iter().try_for_each(|Piece { field, points }| storage.reserve(field, *points))?;
        // What goes to several peers is packed once.
        let sizes = [bytes(self.sent.values().unique(), storage), bytes(self.received.values(), storage)];
        let [outgoing, incoming] = [("(outgoing)", sizes[0]), ("(incoming)", sizes[1])].map(|(name, bytes)| {
            storage.scratch(name, [(bytes / 8).next_power_of_two(), 1, 1], Axis::X.into(), Type::U64)
        });
        Ok(Some(Goods::Pieces { pieces: self.into(), rooms: [outgoing?, incoming?] }))
    }
}

fn bytes<'a>(messages: impl Iterator<Item = &'a Vec<Piece>>, storage: &Storage) -> usize {
    messages.flatten().map(|piece| piece.bytes(storage)).sum()
}

impl Trade {
    /// Whether it only fills halos.
    pub(crate) fn is_of_halos(&self) -> bool {
        matches!(&self.goods, Goods::Pieces { pieces, .. } if pieces.are_halos)
    }

    /// The field that takes any parcels.
    pub(crate) fn parcel(&self) -> Option<&Field> {
        if let Goods::Parcels { parcels: [_, received], .. } = &self.goods { Some(received) } else { None }
    }

    pub(crate) fn seconds(&self, storage: &Storage) -> f64 {
        let Goods::Pieces { pieces, .. } = &self.goods else { return LATENCY };
        LATENCY + bytes(pieces.sent.values(), storage) as f64 / BANDWIDTH
    }

    /// In words.
    pub(crate) fn describe(&self, storage: &Storage) -> impl fmt::Display {
        fmt::from_fn(move |f| match &self.goods {
            Goods::Partials(partials) => write!(f, "combine {} scalars among the ranks", partials.len()),
            Goods::Parcels { .. } => f.write_str("hand points of a list to the other ranks"),
            Goods::Pieces { pieces, .. } => {
                let Pieces { sent, received, kept, are_halos } = &**pieces;
                let all = sent.values().chain(received.values()).flatten().chain(kept.iter().map(|[from, _]| from));
                let (names, size) = (all.map(|piece| &piece.field).unique().join(", "), bytes(sent.values(), storage));
                let what = if *are_halos { "the halos" } else { "points" };
                write!(f, "trade {what} of {names}, sending {} in {} messages", ByteSize(size as u64), sent.len())
            }
        })
    }
}
