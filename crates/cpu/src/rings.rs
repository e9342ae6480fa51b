//! Where a thread keeps the values that stages share.
//!
//! The layout is the same for every tile, so machine code reaches many rows from one address.

use rollwave_expr::Fold;
use rollwave_grid::{Axes, Axis, Index, Region};
use rollwave_stencil::plan::{Kernel, Sink};

use crate::rows::{Cursor, MOST_LANES, Stream, Vector};
use crate::tile::Walk;

/// A core's first cache has the same set for addresses that are a multiple of this apart.
const SETS: usize = 4096;
/// Each plane starts this much further among the sets than the last, so that a stage's many rows do not evict each other.
const SKEW: usize = 19 * size_of::<Vector>();
/// An instruction can add this many bytes to an address, and its offset along the row too.
const REACH: i64 = 1 << 30;

/// What a ring has to hold.
#[derive(Clone, Copy, PartialEq)]
struct Need {
    /// The stage that makes its value. Those of one stage start at the same point.
    stage: usize,
    /// The most points that it holds at once.
    points: [usize; 3],
    /// The bytes of one.
    size: usize,
}

/// The rings of a kernel, by the numbers of their values.
pub struct Rings {
    list: Vec<Ring>,
    /// The axis along which they wrap around.
    along: Axis,
    /// The room that they take.
    pub bytes: usize,
}

struct Ring {
    need: Need,
    start: usize,
    strides: [i64; 3],
}

impl Rings {
    /// For stages that are computed at some `extents` from a tile. If they take turns, each has one of the `leads`.
    pub fn of(kernel: &Kernel, walk: &Walk, extents: &[Region], leads: Option<&[i64]>) -> Rings {
        let shared = kernel.shared().map(|(stage, ty)| (stage, ty.bytes()));
        if let Some(turns) = &kernel.turns {
            let need = |(_, size)| Need { stage: 0, points: walk.tile, size };
            return Rings::new(shared.skip(turns.variables.len()).map(need), walk.along);
        }
        if let Sink::Sums { .. } | Sink::Folds { .. } = kernel.sink {
            let term = Need { stage: 0, points: [Fold::PIECE, 1, 1], size: size_of::<f64>() };
            return Rings::new(vec![term; kernel.stages[0].outputs.len()], walk.along);
        }
        let makers = Vec::from_iter(kernel.shared().map(|(stage, _)| stage));
        let depths = leads.map(|leads| depths(kernel, &makers, leads, walk.along));
        let need = |(number, (stage, size)): (usize, (usize, usize))| {
            let mut points = Axis::ALL.map(|axis| {
                let across = kernel.walls.iter().filter(|it| makers[it.number] == stage && it.side.axis() == axis);
                let ghosts = across.map(|wall| wall.ghosts.clone().count()).max().unwrap_or(0);
                walk.tile[axis] + extents[stage].size()[axis] - 1 + 2 * ghosts
            });
            points[Axis::X] += MOST_LANES;
            points[walk.along] = depths.as_ref().map_or(points[walk.along], |depths| depths[number] + walk.jam - 1);
            Need { stage, points, size }
        };
        Rings::new(shared.enumerate().map(need), walk.along)
    }

    fn new(needs: impl IntoIterator<Item = Need>, along: Axis) -> Rings {
        let mut bytes = 0;
        let ring = |need @ Need { points: [width, height, depth], size, .. }| {
            let row = (width * size).next_multiple_of(size_of::<Vector>()) + size_of::<Vector>();
            let plane =
                if row * height < SETS { row * height } else { (row * height - SKEW).next_multiple_of(SETS) + SKEW };
            bytes += plane * depth;
            Ring { need, start: bytes - plane * depth, strides: [size, row, plane].map(|stride| stride as i64) }
        };
        Rings { list: needs.into_iter().map(ring).collect(), along, bytes }
    }

    /// The bytes from the first ring to one with this `number`.
    pub fn start(&self, number: usize) -> usize {
        self.list[number].start
    }

    /// The row of a ring that has `point`, if the rings are at `address`. `origins` has each stage's first point.
    pub fn cursor(&self, address: usize, origins: &[Index], number: usize, point: Index) -> Cursor {
        let Ring { need, start, strides } = self.list[number];
        let index = Axis::ALL.map(|axis| match point[axis] - origins[need.stage][axis] {
            index if axis == self.along => i64::from(index as u32 % need.points[axis] as u32),
            index => index,
        });
        Cursor::at(address + start, index, strides)
    }

    /// The stream that `stream` keeps its distance from, along with as many others as may be; and that distance in bytes.
    pub fn anchor(&self, stream: Stream) -> (Stream, i64) {
        match stream {
            Stream::Field { buffer, start, strides } => {
                let bytes = start.rem_euclid(REACH);
                (Stream::Field { buffer, start: start - bytes, strides }, bytes)
            }
            Stream::Ring { number, offset } if (self.bytes as i64) < REACH => {
                let own = &self.list[number];
                let first = self.list.iter().position(|ring| ring.need == own.need).unwrap_or(number);
                let rows = if self.along == Axis::Y { 0 } else { offset[Axis::Y] };
                let bytes = (own.start - self.list[first].start) as i64 + rows * own.strides[Axis::Y];
                (Stream::Ring { number: first, offset: Axes::from(self.along).keep(offset) }, bytes)
            }
            _ => (stream, 0),
        }
    }
}

/// The planes of each shared value that are needed at once, when the stages that are their `makers` take turns.
fn depths(kernel: &Kernel, makers: &[usize], leads: &[i64], along: Axis) -> Vec<usize> {
    let mut depths = vec![1; makers.len()];
    for (reader, number, offset) in kernel.shared_reads() {
        depths[number] = depths[number].max((leads[makers[number]] - leads[reader] - offset[along]) as usize + 1);
    }
    // The ghosts at either end are all made at once.
    for wall in kernel.walls.iter().filter(|wall| wall.side.axis() == along) {
        let kept = if wall.side.is_min() { 0 } else { depths[wall.number] };
        depths[wall.number] = depths[wall.number].max(kept.max(wall.inside().count()) + wall.ghosts.clone().count());
    }
    depths
}
