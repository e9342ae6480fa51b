//! What is left of a rank's stretch of each tridiagonal system, for the other ranks to see.
//!
//! A field of seams has a column for each system, and these rows. The rings are such a field with a plane for each rank.

use std::ops::Range;

use bytemuck::Pod;
use ndarray::{ArrayViewMut3, ShapeBuilder, s};
use rollwave_grid::Layout;
use rustdct::num_traits::Float;

use crate::Solver;
use crate::ladder::{self, LANES, Lanes};

/// The shunt and the source of its first node, the same that it hands to the node after its last, and the link between those.
pub const SEGMENT: Range<usize> = 0..5;
/// The solution at those two nodes.
pub const SOLUTION: Range<usize> = 5..7;
/// All the rows.
pub const ROWS: usize = SOLUTION.end;

/// The part of `buffer` that is a field of a `size`, with x first.
pub(crate) fn view<T: Pod>(buffer: &mut [u8], layout: Layout, size: [usize; 3]) -> ArrayViewMut3<'_, T> {
    let values = &mut bytemuck::cast_slice_mut(buffer)[layout.element([0; 3])..];
    ArrayViewMut3::from_shape(size.strides(layout.strides()), values).expect("the field fits")
}

/// Solves the rings in a field of this layout and size.
pub(crate) struct Joiner<T>(pub Layout, pub [usize; 3], pub std::marker::PhantomData<fn(T)>);

impl<T: Float + Pod> Solver for Joiner<T> {
    fn solve(&self, rings: &mut [u8], _: &mut [u8]) {
        let Joiner(layout, size @ [_, _, count], _) = *self;
        let mut segments = vec![[[T::one(); LANES]; SEGMENT.end]; count];
        let (mut values, mut pivots) = (vec![[T::zero(); LANES]; count], vec![[T::zero(); LANES]; count]);
        for mut strip in view::<T>(rings, layout, size).axis_chunks_iter_mut(ndarray::Axis(0), LANES) {
            let lanes = strip.dim().0;
            for (rank, row) in (0..count).flat_map(|rank| SEGMENT.map(move |row| (rank, row))) {
                ndarray::aview_mut1(&mut segments[rank][row][..lanes]).assign(&strip.slice(s![.., row, rank]));
            }
            let link_after = |node: usize| segments[node][4];
            let node = |node: usize, _: &Lanes<T>| {
                let (own, before) = (&segments[node], &segments[(node + count - 1) % count]);
                [0, 1].map(|row| std::array::from_fn(|lane| own[row][lane] + before[2 + row][lane]))
            };
            let first = ladder::close(&ladder::eliminate(node, link_after, &mut values, &mut pivots));
            ladder::substitute([first; 2], link_after, &mut values, &mut pivots);
            for (rank, ahead) in (0..count).flat_map(|rank| [(rank, 0), (rank, 1)]) {
                let solution = ndarray::aview1(&values[(rank + ahead) % count][..lanes]);
                strip.slice_mut(s![.., SOLUTION.start + ahead, rank]).assign(&solution);
            }
        }
    }
}
