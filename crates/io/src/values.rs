//! Arrays that need not be in memory all at once.

use std::io;
use std::ops::Range;

use bytemuck::Pod;
use hdf5::{Dataset, H5Type, Hyperslab, SliceOrIndex};
use ndarray::{ArrayD, ArrayViewD, Dimension};

/// Arrays go to a file and come from it in slabs of about this many values, which the cache holds.
const SLAB: usize = 1 << 18;

/// A type that results can have: `f32` or `f64`.
pub trait Sample: Word + Into<f64> {}

impl Sample for f32 {}
impl Sample for f64 {}

/// A type that a checkpoint can have: those, `u32` or `u64`.
pub trait Word: H5Type + Pod {}

impl Word for f32 {}
impl Word for f64 {}
impl Word for u32 {}
impl Word for u64 {}

/// An array that comes in slabs along its first axis. A view is one slab.
pub trait Values<T> {
    /// The shape of it all.
    fn shape(&self) -> Vec<usize>;

    /// Shows `each` slab in order, with the index of its first plane.
    fn slabs(self, each: impl FnMut(usize, ArrayViewD<T>) -> io::Result<()>) -> io::Result<()>;
}

impl<T> Values<T> for ArrayViewD<'_, T> {
    fn shape(&self) -> Vec<usize> {
        self.raw_dim().as_array_view().to_vec()
    }

    fn slabs(self, mut each: impl FnMut(usize, ArrayViewD<T>) -> io::Result<()>) -> io::Result<()> {
        each(0, self)
    }
}

/// The planes in a slab of an array of this `shape`.
pub(crate) fn planes(shape: &[usize]) -> usize {
    (SLAB / shape.iter().skip(1).product::<usize>().max(1)).max(1)
}

pub(crate) fn selection(ranges: impl IntoIterator<Item = Range<usize>>) -> Hyperslab {
    Hyperslab::from(Vec::from_iter(ranges.into_iter().map(SliceOrIndex::from)))
}

/// Reads a dataset slab by slab.
pub(crate) fn slabs_of<T: H5Type>(dataset: &Dataset) -> impl Iterator<Item = hdf5::Result<ArrayD<T>>> {
    let shape = dataset.shape();
    let (length, planes) = (shape.first().copied().unwrap_or(1), planes(&shape));
    (0..length).step_by(planes).map(move |first| match shape.split_first() {
        Some((_, rest)) => {
            let rest = rest.iter().map(|&length| 0..length);
            dataset.read_slice(selection(std::iter::once(first..length.min(first + planes)).chain(rest)))
        }
        None => dataset.read_dyn(),
    })
}
