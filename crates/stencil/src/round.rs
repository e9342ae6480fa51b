//! A trade between ranks, bound to buffers and ready to be made.
//!
//! ```text
//!   device    pack | the points that need no halo .................... | unpack | the rest
//!   host           | to pinned memory, send and receive, to the device |
//! ```
//!
//! The two copies are left out where the memory is the host's, or where MPI reaches the GPU's.

use indexmap::IndexMap;
use rollwave_expr::Field;
use rollwave_grid::Axis;
use rollwave_ranks::{Message, Ranks};

use crate::routine::control;
use crate::split::{Goods, Partial, Piece};
use crate::{Backend, Batch, Block, Buffer, HostBuffer, Memory, Result, Spot, Storage, Trade};

#[derive(Debug)]
pub(crate) struct Round {
    ranks: Ranks,
    scalars: Buffer,
    /// The slots of the scalars that say whether the machine has halted, and whether this is due.
    condition: Option<[usize; 2]>,
    cargo: Cargo,
    /// What the device does while the messages are under way.
    pub meanwhile: Option<Batch>,
}

#[derive(Debug)]
enum Cargo {
    /// Each with its slot.
    Partials(Vec<(usize, Partial)>),
    /// The way out, and the way in.
    Pieces([Lane; 2]),
    /// The buffers for both ways, the element at which they start, and the words in an entry.
    Parcels { buffers: [Buffer; 2], start: usize, width: usize },
}

/// A room for messages, whose addresses count from its start, and the copies that fill it or empty it.
#[derive(Debug)]
struct Lane {
    room: Buffer,
    bytes: usize,
    messages: Vec<Message>,
    copies: Batch,
}

/// Pinned memory for both lanes. It grows to the largest need and stays.
#[derive(Default)]
pub(crate) struct Staging([Option<HostBuffer>; 2]);

impl Round {
    /// `buffer` finds a field's, and `batch` makes an empty one.
    pub fn new(
        trade: &Trade,
        storage: &Storage,
        buffer: impl Fn(&Field) -> Buffer,
        mut batch: impl FnMut() -> Batch,
    ) -> Round {
        let (out, back) = (batch(), batch());
        let scalars = out.scalars;
        let spot = |Piece { field, points }: &Piece| {
            let (layout, element) = (storage.layout(field), storage.element(field).bytes());
            let strides = [Axis::Y, Axis::Z].map(|axis| element * layout.strides()[axis]);
            match field.is_scalar() {
                true => Spot { buffer: scalars, start: 8 * storage.slot(field), strides },
                false => Spot { buffer: buffer(field), start: element * layout.element(points.start), strides },
            }
        };
        let block = |piece: &Piece, ends| Block {
            ends,
            size: piece.points.size(),
            element: storage.element(&piece.field).bytes(),
        };
        let lane = |room: &Field, messages: &IndexMap<usize, Vec<Piece>>, copies: Batch, is_outgoing: bool| {
            let mut lane = Lane { room: buffer(room), bytes: 0, messages: Vec::new(), copies };
            for (number, (&peer, pieces)) in messages.iter().enumerate() {
                if let Some(same) = messages.values().take(number).position(|earlier| is_outgoing && earlier == pieces)
                {
                    lane.messages.push(Message { peer, ..lane.messages[same] });
                    continue;
                }
                let address = lane.bytes;
                for piece in pieces {
                    let ([width, rows, _], element) = (piece.points.size(), storage.element(&piece.field).bytes());
                    let packed = Spot {
                        buffer: lane.room,
                        start: lane.bytes,
                        strides: [width * element, rows * width * element],
                    };
                    lane.copies
                        .copies
                        .push(block(piece, if is_outgoing { [spot(piece), packed] } else { [packed, spot(piece)] }));
                    lane.bytes += piece.bytes(storage);
                }
                lane.messages.push(Message { peer, address, bytes: lane.bytes - address });
            }
            lane
        };
        let cargo = match &trade.goods {
            Goods::Partials(all) => {
                Cargo::Partials(all.iter().map(|it| (storage.slot(&it.scalar), it.clone())).collect())
            }
            Goods::Parcels { parcels, width } => {
                let start = storage.layout(&parcels[0]).element([0; 3]);
                Cargo::Parcels { buffers: parcels.each_ref().map(&buffer), start, width: *width }
            }
            Goods::Pieces { pieces, rooms: [outgoing, incoming] } => {
                let mut out = lane(outgoing, &pieces.sent, out, true);
                out.copies.copies.extend(pieces.kept.iter().map(|[from, to]| block(from, [spot(from), spot(to)])));
                Cargo::Pieces([out, lane(incoming, &pieces.received, back, false)])
            }
        };
        let condition = trade.due.as_ref().map(|due| [&control::halted(), due].map(|scalar| storage.slot(scalar)));
        Round { ranks: storage.share().ranks(), scalars, condition, cargo, meanwhile: None }
    }

    pub fn make(&self, backend: &mut dyn Backend, staging: &mut Staging) -> Result<()> {
        if let Some([halted, due]) = self.condition {
            let scalars = self.scalars_up_to(halted.max(due), backend.memory())?;
            if scalars[halted] != 0.0 || scalars[due] == 0.0 {
                return Ok(());
            }
        }
        match &self.cargo {
            Cargo::Partials(partials) => self.combine(partials, backend.memory()),
            Cargo::Parcels { buffers, start, width } => self.pool(*buffers, *start, *width, backend.memory()),
            Cargo::Pieces(lanes @ [out, back]) => {
                backend.submit(&out.copies)?;
                backend.memory().wait()?;
                self.carry(lanes, backend, staging)?;
                backend.submit(&back.copies)
            }
        }
    }

    fn scalars_up_to(&self, slot: usize, memory: &mut dyn Memory) -> Result<Vec<f64>> {
        let mut scalars = vec![0.0; slot + 1];
        memory.download(self.scalars, bytemuck::cast_slice_mut(&mut scalars)).map(|()| scalars)
    }

    fn combine(&self, partials: &[(usize, Partial)], memory: &mut dyn Memory) -> Result<()> {
        let mut scalars = self.scalars_up_to(partials.iter().map(|(slot, _)| *slot).max().unwrap_or(0), memory)?;
        let all = self.ranks.gather(&Vec::from_iter(partials.iter().map(|(slot, _)| scalars[*slot])));
        for (number, (slot, Partial { fold, ranks, .. })) in partials.iter().enumerate() {
            scalars[*slot] =
                fold.finish(&mut Vec::from_iter(ranks.iter().map(|rank| all[rank * partials.len() + number])));
        }
        memory.upload(self.scalars, 0, bytemuck::cast_slice(&scalars))
    }

    fn pool(&self, [sent, received]: [Buffer; 2], start: usize, width: usize, memory: &mut dyn Memory) -> Result<()> {
        let mut words = vec![0_u64; start + 1];
        memory.download(sent, bytemuck::cast_slice_mut(&mut words))?;
        words.resize(start + 1 + width * words[start] as usize, 0);
        memory.download(sent, bytemuck::cast_slice_mut(&mut words))?;
        let entries = self.ranks.join(&words[start + 1..]);
        memory.upload(
            received,
            8 * start,
            bytemuck::cast_slice(&[&[(entries.len() / width) as u64], &entries[..]].concat()),
        )
    }

    fn carry(&self, lanes @ [out, back]: &[Lane; 2], backend: &mut dyn Backend, staging: &mut Staging) -> Result<()> {
        let work = |backend: &mut dyn Backend| self.meanwhile.iter().try_for_each(|batch| backend.submit(batch));
        let trade = |starts: [usize; 2], meanwhile: &mut dyn FnMut()| {
            let placed = |lane: &Lane, start: usize| {
                Vec::from_iter(lane.messages.iter().map(|it| Message { address: start + it.address, ..*it }))
            };
            // SAFETY: The messages lie within the rooms or their staging, which no kernel touches.
            unsafe { self.ranks.trade(&placed(out, starts[0]), &placed(back, starts[1]), meanwhile) }
        };
        if backend.memory().is_host() || self.ranks.reaches_gpus() {
            let (starts, mut worked) =
                (lanes.each_ref().map(|lane| backend.memory().address(lane.room) as usize), Ok(()));
            trade(starts, &mut || worked = work(backend));
            return worked;
        }

        for (pinned, lane) in staging.0.iter_mut().zip(lanes) {
            if pinned.as_ref().is_none_or(|pinned| pinned.len() < lane.bytes) {
                *pinned = Some(backend.memory().allocate_on_host(lane.bytes.next_power_of_two())?);
            }
        }
        let [Some(sent), Some(received)] = &mut staging.0 else { unreachable!("both were just made") };
        work(backend)?;
        backend.memory().download_meanwhile(out.room, &mut sent[..out.bytes])?;
        trade([sent.as_mut_ptr(), received.as_mut_ptr()].map(|start| start.expose_provenance()), &mut || ());
        backend.memory().upload_meanwhile(back.room, &received[..back.bytes])
    }
}
