//! Stepping allocates nothing.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use super::*;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: It passes every call on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: The caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: The caller keeps the same contract.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The grid is too small to be shared among threads, so this one does all the work.
#[test]
fn many_steps_allocate_no_more_than_a_few() -> Result<()> {
    let grid = plate();
    let u = grid.field("u");
    let heat = Equations::new(&grid).evolve(&u, laplacian(&u, 2)).boundary_elsewhere(&u, Condition::value(sin(time())));
    let (mut run, dt) = (simulate(heat, Integrator::Rk3)?, 1e-5 / (1.0 + maximum(abs(&u))));
    let mut allocations = |steps| {
        let before = ALLOCATIONS.get();
        run.advance(steps, &dt).map(|_| ALLOCATIONS.get() - before)
    };
    let [_, _, few, many] = [256, 2, 2, 256].map(&mut allocations);
    assert_eq!(many?, few?);
    Ok(())
}
