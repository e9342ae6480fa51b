//! Poisson's equation on a grid that is cut.
//!
//! Each rank takes a slab of whole planes along the ladder, so that its transforms need no other. It reduces its stretch
//! of each tridiagonal system to a seam. The seams of one system make a short ring, and each rank solves a part of those.
//!
//! ```text
//!   transform, eliminate  --5 planes-->  join the rings  --2 planes-->  substitute, transform back
//! ```

use std::sync::Arc;

use rollwave_expr::Field;
use rollwave_expr::graph::{Access, Source};
use rollwave_grid::{Axes, Axis, Region};
use rollwave_poisson::{Phase, Problem, seam};

use super::rewrite::Rewriter;
use super::share::even_part;
use super::trade::Pieces;
use super::{Divider, Piece, Share};
use crate::{Purpose, Result, Work};

impl Divider<'_> {
    pub(super) fn solve(&mut self, field: &Field, problem: &Problem, rewriter: &mut Rewriter) -> Result<()> {
        let (share, along, ty) = (rewriter.share, problem.ladder.axis, field.value_type());
        let (own, count) = (share.ranks().rank(), share.ranks().count());
        let members = count.min(problem.ladder.cells());
        let slab_of = |rank: usize| {
            field
                .points()
                .with(along, if rank < members { even_part(share.length(along), members, rank) } else { 0..0 })
        };

        let (nodes, is_moved) = (slab_of(own).along(along), share.counts()[along] < count);
        let size = slab_of(own).size().map(|length| length.max(1));
        let slab = if is_moved { rewriter.storage.scratch("(slab)", size, field.axes(), ty)? } else { field.clone() };
        let [mut there, mut back] = [Pieces::default(), Pieces::default()];
        for (holder, solver) in Share::ways(own, count).filter(|_| is_moved) {
            let points = share.points_of(field, holder).intersection(&slab_of(solver));
            let held = (holder, Piece { field: field.clone(), points: share.localised(field, &points) });
            let corner = slab_of(solver).start.map(|start| -start);
            let solved = (solver, Piece { field: slab.clone(), points: points.shifted(corner) });
            there.add(own, held.clone(), solved.clone());
            back.add(own, solved, held);
        }
        self.send(there, rewriter)?;

        if own < members {
            let width = (self.columns)(problem).div_ceil(members);
            let seams = rewriter.storage.scratch("(seams)", [width * members, seam::ROWS, 1], Axes::ALL, ty)?;
            let rings = rewriter.storage.scratch("(rings)", [width, seam::ROWS, members], Axes::ALL, ty)?;
            let [mut reduced, mut solved] = [Pieces::default(), Pieces::default()];
            for (holder, joiner) in Share::ways(own, members) {
                let ends = |rows: std::ops::Range<usize>| {
                    let part =
                        Region::ORIGIN.with(Axis::X, 0..width as i64).with(Axis::Y, rows.start as i64..rows.end as i64);
                    let at = |field: &Field, corner| Piece { field: field.clone(), points: part.shifted(corner) };
                    ((holder, at(&seams, [(joiner * width) as i64, 0, 0])), (joiner, at(&rings, [0, 0, holder as i64])))
                };
                let ((from, to), (home, away)) = (ends(seam::SEGMENT), ends(seam::SOLUTION));
                reduced.add(own, from, to);
                solved.add(own, away, home);
            }
            let part = |phase| problem.part(nodes.start as usize..nodes.end as usize, phase);
            self.phase(&slab, part(Phase::Eliminate), Some(&seams), rewriter);
            self.send(reduced, rewriter)?;
            self.phase(&rings, part(Phase::Join), None, rewriter);
            self.send(solved, rewriter)?;
            self.phase(&slab, part(Phase::Substitute), Some(&seams), rewriter);
        }
        self.send(back, rewriter)
    }

    fn phase(&mut self, field: &Field, problem: Problem, seams: Option<&Field>, rewriter: &mut Rewriter) {
        let source = rewriter.graph.add(Source::Read(Access::here(field)), rewriter.storage.element(field), Vec::new());
        let (region, seams) = (rewriter.storage.points(field), seams.cloned());
        self.push(
            Purpose::Solve,
            Work::Solve { field: field.clone(), source, region, problem: Arc::new(problem), seams },
        );
    }
}
