//! The stores that a loop makes to points that it computes.

use std::ptr::with_exposed_provenance_mut;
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
        let (before, turn) = (turns.variables.len(), &kernel.stages[1]);
        let scatter = |(effect, first, last): (&rollwave_stencil::Effect, usize, usize)| {
            let buffer = kernel.fields.iter().position(|field| *field == effect.field).expect("the draft lists it");
            let ticket = if let Change::Take(number) = effect.change { Some(before + number) } else { None };
            let is_wide = turn.code[turn.outputs[last]].ty.bytes() == 8;
            Scatter {
                buffer,
                layout: layouts[buffer],
                change: effect.change,
                is_wide,
                indices: before + first..before + last,
                ticket,
            }
        };
        turns.places().map(scatter).collect()
    }

    /// Makes the stores of so many `points`, to the buffer at `address`. `ring` gives the address of each.
    ///
    /// # Safety
    /// The rings must hold a turn's outputs. Unless `is_shared`, no other thread may touch the buffer.
    pub unsafe fn apply(&self, address: usize, ring: impl Fn(usize) -> usize, points: usize, is_shared: bool) {
        macro_rules! apply {
            ($word:ty, $atomic:ty) => {{
                let at = |ring: usize, point: usize| with_exposed_provenance_mut::<$word>(ring).wrapping_add(point);
                let (values, tickets) = (ring(self.indices.end), self.ticket.map(&ring));
                let indices = [0, 1, 2].map(|axis| ring((self.indices.start + axis).min(self.indices.end - 1)));
                let (first, strides) = (self.layout.element([0; 3]), self.layout.strides());
                for point in 0..points {
                    // SAFETY: The rings have that many points, and the loop has checked its indices against the field.
                    unsafe {
                        let index = |axis: usize| *with_exposed_provenance_mut::<u32>(indices[axis]).add(point);
                        if index(0) == Loop::NOWHERE {
                            continue;
                        }
                        let element = first + (0..3).map(|axis| index(axis) as usize * strides[axis]).sum::<usize>();
                        let (target, value) = (<$atomic>::from_ptr(at(address, element)), *at(values, point));
                        if self.change == Change::Put {
                            target.store(value, Relaxed);
                            continue;
                        }
                        let old = if is_shared { target.fetch_add(value, Relaxed) } else { target.load(Relaxed) };
                        if !is_shared {
                            target.store(old.wrapping_add(value), Relaxed);
                        }
                        tickets.into_iter().for_each(|tickets| *at(tickets, point) = old);
                    }
                }
            }};
        }
        if self.is_wide { apply!(u64, AtomicU64) } else { apply!(u32, AtomicU32) }
    }
}
