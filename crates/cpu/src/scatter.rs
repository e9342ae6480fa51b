//! The stores that a loop makes to points that it computes.

use std::ptr::{with_exposed_provenance, with_exposed_provenance_mut};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use rollwave_grid::Layout;
use rollwave_stencil::plan::Kernel;
use rollwave_stencil::{Change, Loop};

/// One effect of a loop.
pub struct Scatter {
    pub buffer: usize,
    layout: Layout,
    change: Change,
    is_wide: bool,
    /// The rings that hold its indices and its value, and that of any ticket.
    indices: std::ops::Range<usize>,
    ticket: Option<usize>,
}

impl Scatter {
    pub fn all(kernel: &Kernel, layouts: &[Layout]) -> Vec<Scatter> {
        let Some(turns) = &kernel.turns else { return Vec::new() };
        let turn = &kernel.stages[1];
        let scatter = |(effect, first, last): (&rollwave_stencil::Effect, usize, usize)| {
            let buffer = kernel.buffer(&effect.field);
            let ticket = if let Change::Take(number) = effect.change { Some(number) } else { None };
            let is_wide = turn.code[turn.outputs[last]].ty.bytes() == 8;
            Scatter { buffer, layout: layouts[buffer], change: effect.change, is_wide, indices: first..last, ticket }
        };
        turns.places().map(scatter).collect()
    }

    /// Makes the stores of some `vectors` in a row of some `width`, to the buffer at `address`. `ring` gives the address of each.
    ///
    /// # Safety
    /// The rings must hold a turn's outputs there. Unless `is_shared`, no other thread may touch the buffer.
    pub unsafe fn apply<const LANES: usize>(
        &self,
        address: usize,
        ring: impl Fn(usize) -> usize,
        (vectors, width): (&[u32], usize),
        is_shared: bool,
    ) {
        let indices = [0, 1, 2].map(|axis| ring((self.indices.start + axis).min(self.indices.end - 1)));
        let [x, y, z] = indices.map(with_exposed_provenance::<u32>);
        // With no ticket, what a point was before an addition goes over the value, which is done with.
        let [values, tickets] = [self.indices.end, self.ticket.unwrap_or(self.indices.end)].map(ring);
        let (origin, [_, row, plane], puts) =
            (self.layout.element([0; 3]), self.layout.strides(), self.change == Change::Put);
        macro_rules! apply {
            ($word:ty, $atomic:ty) => {{
                let [field, values, tickets] = [address, values, tickets].map(with_exposed_provenance_mut::<$word>);
                for first in vectors.iter().map(|&first| first as usize) {
                    // SAFETY: The rings have those vectors, and the loop has checked its indices against the field.
                    unsafe {
                        if *x.add(first).cast::<[u32; LANES]>() == [Loop::NOWHERE; LANES] {
                            continue;
                        }
                        for point in (first..first + LANES).filter(|&it| it < width && *x.add(it) != Loop::NOWHERE) {
                            let further = if row == 0 {
                                0
                            } else {
                                *y.add(point) as usize * row + *z.add(point) as usize * plane
                            };
                            let (target, value) =
                                (field.add(origin + *x.add(point) as usize + further), *values.add(point));
                            match (puts, is_shared) {
                                (true, _) => <$atomic>::from_ptr(target).store(value, Relaxed),
                                (_, true) => {
                                    *tickets.add(point) = <$atomic>::from_ptr(target).fetch_add(value, Relaxed)
                                }
                                _ => *tickets.add(point) = target.replace(value.wrapping_add(*target)),
                            }
                        }
                    }
                }
            }};
        }
        if self.is_wide { apply!(u64, AtomicU64) } else { apply!(u32, AtomicU32) }
    }
}
