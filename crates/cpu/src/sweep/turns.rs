//! Taking a tile's points through a loop, in step.
//!
//! The first rings hold the variables, which each turn overwrites, and the next the effects' indices and values. A vector drops
//! out once all its points have stopped.

use rollwave_grid::Region;
use rollwave_stencil::Turns;

use super::{Sweep, Workspace};
use crate::compile::Compiled;
use crate::rows::{Points, Stream};
use crate::tile::MOST_IN_STEP;

impl Sweep<'_> {
    pub(super) fn repeat<const LANES: usize>(&self, turns: &Turns, tile: Region, workspace: &mut Workspace) {
        let ([first, Compiled { function, splats }, ..], variables) = (&self.code.stages[..], turns.variables.len())
        else {
            unreachable!("a loop has first values and a turn")
        };
        workspace.prepare(self.code, [tile.start]);
        self.rows(first, tile, workspace);
        let (flags, width) = (self.code.rings.start(variables - 1), tile.len());
        workspace.contents[flags..][4 * width..4 * width.next_multiple_of(LANES)].fill(0);
        self.aim(function, tile, workspace);

        let (mut list, rows) = ([0; MOST_IN_STEP / 4], turns.rows());
        let mut running = &mut list[..width.div_ceil(LANES)];
        running.iter_mut().zip((0..).step_by(LANES)).for_each(|(vector, first)| *vector = first);
        for turn in 1.. {
            running = still_running::<LANES>(running, bytemuck::cast_slice(&workspace.contents[flags..]));
            if running.is_empty() {
                break;
            }
            // SAFETY: As for any rows. Those of the tables stop at their last.
            unsafe { function.call(splats, Points::Listed(running), &mut workspace.frame) };
            if turn < rows {
                let fields = function.prepare(&mut workspace.frame).filter(|it| matches!(it.0, Stream::Field { .. }));
                fields.for_each(|(_, cursor)| cursor.address = cursor.address.wrapping_add_signed(cursor.step));
            }
            let contents = workspace.contents.as_mut_ptr().expose_provenance();
            for scatter in &self.code.scatters {
                let (address, ring) =
                    (self.addresses[scatter.buffer], |number: usize| contents + self.code.rings.start(number));
                // SAFETY: The turn has just filled those vectors, and other threads run only if the walk is parallel.
                unsafe { scatter.apply::<LANES>(address, ring, (running, width), self.walk.parallel) };
            }
            if turns.is_single {
                break;
            }
        }
        self.code.stages.get(2).into_iter().for_each(|results| _ = self.rows(results, tile, workspace));
    }
}

/// The `vectors` in which one of the `flags` is set. It takes no branch that a core could guess wrong.
fn still_running<'a, const LANES: usize>(vectors: &'a mut [u32], flags: &[u32]) -> &'a mut [u32] {
    let (flags, mut kept) = (flags.as_chunks::<LANES>().0, 0);
    for place in 0..vectors.len() {
        let first = vectors[place];
        vectors[kept] = first;
        kept += usize::from(flags[first as usize / LANES] != [0; LANES]);
    }
    &mut vectors[..kept]
}
