//! A stage as a function of rows: the terms on which the sweeps and the machine code meet.

use bytemuck::{Pod, Zeroable};
use rollwave_grid::{Axes, Axis, Index};
use rollwave_stencil::plan::{Target, Wall};

/// Room for the widest vector, aligned.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Vector(pub [u64; 8]);

/// The most numbers that it holds.
pub const MOST_LANES: usize = size_of::<Vector>() / size_of::<f32>();

impl Vector {
    /// `bits` in every lane of `size` bytes.
    pub fn splat(bits: u64, size: usize) -> Vector {
        Vector([if size == 4 { bits << 32 | bits } else { bits }; 8])
    }
}

/// A row of memory that a stage reads or writes, relative to the row that it computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stream {
    /// A row of a field.
    Field {
        /// The kernel's number for its buffer.
        buffer: usize,
        /// The bytes from the start of the buffer, when the point (0, 0, 0) is computed.
        start: i64,
        /// The bytes that it moves with each point along each axis.
        strides: [i64; 3],
    },
    /// A row of a ring, which holds a shared value or the terms of a reduction.
    Ring {
        /// The number of the stage output that it holds.
        number: usize,
        /// From the point that is computed.
        offset: Index,
    },
    /// A row of a ring at a fixed index along one axis.
    Beside { number: usize, axis: Axis, index: i64 },
    /// Lanes of this many bytes, which are set within the row and clear beyond it. Only a row's tail may read them.
    TailMask(usize),
}

/// A vector that is the same in all lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Splat {
    /// A step of the kernel's uniform code.
    Uniform(usize),
    /// These bits, in lanes of this many bytes.
    Constant(u64, usize),
    /// But for this one, which has the number of each lane of this many bytes.
    Lanes(usize),
}

/// Where a [`Stream`] is, and the bytes from one row to the next.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Cursor {
    pub address: usize,
    pub step: isize,
}

impl Cursor {
    /// The row at `index` of what starts at `address`.
    pub fn at(address: usize, index: Index, strides: [i64; 3]) -> Cursor {
        let bytes: i64 = Axis::ALL.iter().map(|&axis| index[axis] * strides[axis]).sum();
        Cursor { address: address.wrapping_add_signed(bytes as isize), step: strides[Axis::Y] as isize }
    }
}

/// What one call computes.
#[derive(Clone, Copy, Debug)]
pub enum Points<'a> {
    Rows {
        width: usize,
        rows: usize,
    },
    /// The whole vectors that start so far along one row.
    Listed(&'a [u32]),
}

/// Where a stage's results go.
#[derive(Clone, Copy, Debug)]
pub enum Destination<'a> {
    /// To these targets. Any further outputs go to the next points `along` an axis.
    Fields { targets: &'a [Target], along: Axis },
    /// To the ghosts of a shared value.
    Wall(&'a Wall),
    /// To `count` rings with the numbers from `first` on, and further outputs likewise.
    Rings { first: usize, count: usize, along: Axis },
}

impl Destination<'_> {
    /// For one of a stage's outputs: which result of its point it is, and how far along that point is.
    pub fn place(&self, output: usize) -> (usize, Index) {
        let (count, along) = match *self {
            Destination::Fields { targets, along } => (targets.len(), along),
            Destination::Rings { count, along, .. } => (count, along),
            Destination::Wall(_) => return (output, [0; 3]),
        };
        (output % count, Axes::from(along).keep([(output / count) as i64; 3]))
    }
}

/// How a stage's results leave it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mode {
    /// Rows are one point long, so whole vectors would be wasted.
    pub single: bool,
    /// Its points are [listed](Points::Listed).
    pub listed: bool,
    /// The fields come from memory, not from the cache.
    pub prefetch: bool,
    /// The results are aligned, and too many to stay in the cache, so they should go around it.
    pub bypass_cache: bool,
    /// The caller wants to know if a result is not finite.
    pub watch: bool,
}
