//! Copies between a strip of the field and the contiguous memory in which it is worked on.

use ndarray::{ArrayViewMut2, aview_mut2, aview2, s};

use crate::ladder::{LANES, Lanes};

/// The lines across x that are turned together.
pub const LINES: usize = 8;
/// The rows of them that are taken at once.
const ROWS: usize = 4;

/// Has `copy` go between each value of a `strip` and its place in the `lines` across x. It visits each of the strip's cache
/// lines once, because their strides often put them all in a few sets.
#[inline(always)]
pub fn turn<T>(strip: &mut ArrayViewMut2<T>, lines: &mut [T], copy: impl Fn(&mut T, &mut T)) {
    let cells = strip.ncols();
    let mut rows = strip.axis_iter_mut(ndarray::Axis(1)).map(|row| row.into_slice().expect("x is contiguous"));
    let squares = if lines.len() == LINES * cells { cells / ROWS } else { 0 };
    for first in (0..squares).map(|square| square * ROWS) {
        let mut next = || rows.next().and_then(|row| row.as_mut_array::<LINES>()).expect("the strip is whole");
        let mut rows: [&mut [T; LINES]; ROWS] = std::array::from_fn(|_| next());
        for line in 0..LINES {
            let turned = &mut lines[line * cells + first..][..ROWS];
            rows.iter_mut().zip(turned).for_each(|(row, turned)| copy(&mut row[line], turned));
        }
    }
    for (row, cell) in rows.zip(squares * ROWS..) {
        row.iter_mut().enumerate().for_each(|(line, value)| copy(value, &mut lines[line * cells + cell]));
    }
}

/// Whether each row of a `strip` is one piece of memory that fills the lanes.
fn is_whole<T>(strip: &ArrayViewMut2<T>) -> bool {
    strip.ncols() == LANES && strip.strides()[1] == 1
}

/// Copies each row of a `strip` to its lanes.
#[inline(always)]
pub fn to_lanes<T: Copy>(strip: &ArrayViewMut2<T>, rows: &mut [Lanes<T>]) {
    if !is_whole(strip) {
        return aview_mut2(rows).slice_mut(s![.., ..strip.ncols()]).assign(strip);
    }
    for (row, lanes) in strip.outer_iter().zip(rows) {
        *lanes = *row.as_slice().and_then(<[T]>::as_array).expect("it is whole");
    }
}

/// The reverse.
#[inline(always)]
pub fn from_lanes<T: Copy>(rows: &[Lanes<T>], strip: &mut ArrayViewMut2<T>) {
    if !is_whole(strip) {
        return aview2(rows).slice(s![.., ..strip.ncols()]).assign_to(strip);
    }
    for (mut row, lanes) in strip.outer_iter_mut().zip(rows) {
        *row.as_slice_mut().and_then(<[T]>::as_mut_array).expect("it is whole") = *lanes;
    }
}
