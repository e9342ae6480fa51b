//! Where a thread keeps the values that stages share.
//!
//! The layout is the same for every tile, so machine code reaches many rows from one address.

use rollwave_grid::{Axes, Axis, Index};

use crate::rows::{Cursor, Stream, Vector};

/// A core's first cache has the same set for addresses that are a multiple of this apart.
const SETS: usize = 4096;
/// Each plane starts this much further among the sets than the last, so that a stage's many rows do not evict each other.
const SKEW: usize = 19 * size_of::<Vector>();
/// An instruction can add this many bytes to an address, and its offset along the row too.
const REACH: i64 = 1 << 30;

/// What a ring has to hold.
#[derive(Clone, Copy, PartialEq)]
pub struct Need {
    /// The stage that makes its value. Those of one stage start at the same point.
    pub stage: usize,
    /// The most points that it holds at once.
    pub points: [usize; 3],
    /// The bytes of one.
    pub size: usize,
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
    pub fn new(needs: impl IntoIterator<Item = Need>, along: Axis) -> Rings {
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
