//! How a field lies in memory.
//!
//! ```text
//!  lead-in         row 0                      row 1
//! |.......gg|iiiiiiiiiiiiiiiiigg...gg|iiiiiiiiiiiiiiiiigg...gg| ...
//!           ^ aligned                ^ aligned
//! ```
//!
//! Each row's interior (`i`) starts on a multiple of 32 elements. One row's right ghosts (`g`) and the next row's left
//! ghosts share the padding between them.

use ndarray::{ArrayD, ArrayViewD, ArrayViewMutD, IxDyn, ShapeBuilder, StrideShape};

use crate::{Axes, Axis, Index, Region, Transposition};

/// Rows start at multiples of this many elements.
pub const ALIGNMENT: usize = 32;

/// The place in memory of each point of a field, ghosts included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    axes: Axes,
    strides: [usize; 3],
    origin: usize,
    len: usize,
}

impl Layout {
    /// Room for `points` and `halo` more on both sides, along `axes`. Sizes too large to address saturate.
    pub fn new(axes: Axes, points: [usize; 3], halo: [usize; 3]) -> Layout {
        Layout::pitched_by(ALIGNMENT, axes, points, halo)
    }

    /// The same with no padding, so that only the first row is aligned.
    pub fn unpadded(axes: Axes, points: [usize; 3], halo: [usize; 3]) -> Layout {
        Layout::pitched_by(1, axes, points, halo)
    }

    fn pitched_by(unit: usize, axes: Axes, points: [usize; 3], halo: [usize; 3]) -> Layout {
        let mut strides = [0; 3];
        let mut len = 1usize;
        for axis in axes.iter() {
            strides[axis] = len;
            let extent = points[axis] + 2 * halo[axis];
            len = len.saturating_mul(if axis == Axis::X { extent.next_multiple_of(unit) } else { extent });
        }
        // A vector that holds one point of a row may start before the row or end after it.
        let margin = halo[Axis::X].max(1).next_multiple_of(ALIGNMENT);
        let origin = [Axis::Y, Axis::Z]
            .iter()
            .fold(margin, |origin, &axis| origin.saturating_add(halo[axis].saturating_mul(strides[axis])));
        Layout { axes, strides, origin, len: len.saturating_add(2 * margin) }
    }

    /// The same memory, with the axes under other names. Its rows need not be contiguous.
    pub fn transposed(self, transposition: Transposition) -> Layout {
        Layout { axes: transposition.axes(self.axes), strides: transposition.each(self.strides), ..self }
    }

    /// The axes that the field spans.
    pub fn axes(&self) -> Axes {
        self.axes
    }

    /// The elements from one point to the next along each axis; 0 along an axis that the field does not span.
    pub fn strides(&self) -> [usize; 3] {
        self.strides
    }

    /// Whether each row starts at a multiple of [`ALIGNMENT`] elements.
    pub fn is_aligned(&self) -> bool {
        !self.axes.contains(Axis::X) || self.strides[1..].iter().all(|stride| stride.is_multiple_of(ALIGNMENT))
    }

    /// The number of elements to allocate.
    pub fn allocation(&self) -> usize {
        self.len
    }

    /// The element that holds the point at `index`.
    pub fn element(&self, index: Index) -> usize {
        self.origin.wrapping_add_signed(self.distance(index) as isize)
    }

    /// The elements between two points that are `offset` apart.
    pub fn distance(&self, offset: Index) -> i64 {
        Axis::ALL.iter().map(|&axis| offset[axis].wrapping_mul(self.strides[axis] as i64)).fold(0, i64::wrapping_add)
    }

    /// The shape of `region` as an array: z, y, x, less the axes that the field does not span.
    pub fn shape(&self, region: &Region) -> Vec<usize> {
        self.axes.iter().rev().map(|axis| region.size()[axis]).collect()
    }

    /// The points of `region` within an allocation.
    ///
    /// # Panics
    /// If `data` is shorter than the allocation, or `region` lies outside it.
    pub fn view<'a, T>(&self, data: &'a [T], region: &Region) -> ArrayViewD<'a, T> {
        ArrayViewD::from_shape(self.pitched(region), &data[self.element(region.start)..]).expect("the region fits")
    }

    /// Like [`view`](Self::view), for writing.
    pub fn view_mut<'a, T>(&self, data: &'a mut [T], region: &Region) -> ArrayViewMutD<'a, T> {
        let data = &mut data[self.element(region.start)..];
        ArrayViewMutD::from_shape(self.pitched(region), data).expect("the region fits")
    }

    /// Turns an allocation into a contiguous array of the points of `region`: in place, unless it is transposed.
    ///
    /// # Panics
    /// As [`view`](Self::view) does.
    pub fn compact<T: Copy>(&self, mut data: Vec<T>, region: &Region) -> ArrayD<T> {
        if !self.axes.iter().map(|axis| self.strides[axis]).is_sorted() {
            return self.view(&data, region).as_standard_layout().into_owned();
        }
        let width = region.size()[Axis::X];
        for (number, row) in region.tiles([width, 1, 1]).enumerate() {
            let start = self.element(row.start);
            data.copy_within(start..start + width, number * width);
        }
        data.truncate(region.len());
        ArrayD::from_shape_vec(self.shape(region), data).expect("the rows fill the shape")
    }

    fn pitched(&self, region: &Region) -> StrideShape<IxDyn> {
        let strides: Vec<usize> = self.axes.iter().rev().map(|axis| self.strides[axis]).collect();
        IxDyn(&self.shape(region)).strides(IxDyn(&strides))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn rows_are_aligned_and_no_two_points_share_an_element() {
        let layout = Layout::new(Axes::ALL, [29, 5, 3], [2, 1, 3]);
        let all = Region { start: [-2, -1, -3], end: [31, 6, 6] };
        let elements: HashSet<usize> = all.tiles([1; 3]).map(|point| layout.element(point.start)).collect();
        assert_eq!(elements.len(), all.len());
        assert!(elements.iter().all(|&element| element < layout.allocation()));
        assert!(
            all.tiles([usize::MAX, 1, 1]).all(|row| layout.element([0, row.start[1], row.start[2]]).is_multiple_of(32))
        );
    }

    #[test]
    fn views_and_compact_arrays_put_x_last() {
        let layout = Layout::new([Axis::X, Axis::Y].into_iter().collect(), [5, 3, 1], [1, 1, 0]);
        let points = Region { start: [0; 3], end: [5, 3, 1] };
        let mut data = vec![0; layout.allocation()];
        layout.view_mut(&mut data, &points)[[2, 4]] = 7;
        assert_eq!(data[layout.element([4, 2, 0])], 7);
        let view = layout.view(&data, &points).to_owned();
        assert_eq!(layout.compact(data, &points), view);
    }
}
