//! From the points that each rank reads to the pieces that bring them from their owners.

use std::ops::Range;

use indexmap::IndexMap;
use itertools::iproduct;
use rollwave_expr::Field;
use rollwave_grid::{Axis, Index, Region};

use super::cover::Cover;
use super::trade::Pieces;
use super::{Piece, Share};

/// Points of a field that the ranks read.
#[derive(Clone, Debug)]
pub(super) struct Need {
    pub field: Field,
    pub points: Cover,
    /// Where they are to be: in the field's own halo, or in a copy that may span fewer axes.
    pub holder: Field,
}

/// Indices along one axis that go from one position to another, and how much further on they are there.
#[derive(Clone)]
struct Run {
    positions: [usize; 2],
    indices: Range<i64>,
    wrap: i64,
}

impl Need {
    pub fn meets(&self, other: &Need) -> bool {
        self.field == other.field && self.holder == other.holder && self.points.contains(&other.points)
    }

    fn runs(&self, share: &Share, axis: Axis) -> Vec<Run> {
        let mut runs = Vec::new();
        for (reader, wanted) in self.points.positions(axis) {
            if !share.cuts(&self.field).contains(axis) {
                runs.push(Run { positions: [reader; 2], indices: wanted.clone(), wrap: 0 });
                continue;
            }
            let mut next = wanted.start;
            while next < wanted.end {
                let (owner, start) = share.owner(axis, next);
                let (end, wrap) = (share.owned(axis, owner).end.min(start + wanted.end - next), next - start);
                runs.push(Run { positions: [owner, reader], indices: start..end, wrap });
                next = end + wrap;
            }
        }
        runs.retain(|run| run.positions.contains(&share.position()[axis]));
        runs
    }
}

/// Corners go straight to the diagonal neighbours, so one round brings all.
pub(super) fn pieces(needs: &[Need], share: &Share) -> Pieces {
    let mut boxes: IndexMap<([usize; 2], &Field, &Field, Index), Region> = IndexMap::new();
    for need @ Need { field, holder, .. } in needs {
        let [xs, ys, zs] = Axis::ALL.map(|axis| need.runs(share, axis));
        for (z, y, x) in iproduct!(&zs, &ys, &xs) {
            let ranks = [0, 1].map(|end| share.rank_at([x, y, z].map(|run| run.positions[end])));
            let points =
                Region { start: [x, y, z].map(|it| it.indices.start), end: [x, y, z].map(|it| it.indices.end) };
            let wrap = [x, y, z].map(|run| run.wrap);
            if ranks[0] != ranks[1] || holder != field || wrap != [0; 3] {
                boxes.entry((ranks, field, holder, wrap)).and_modify(|all| *all = all.hull(&points)).or_insert(points);
            }
        }
    }

    let mut pieces = Pieces { are_halos: needs.iter().all(|need| need.holder == need.field), ..Pieces::default() };
    for (([from, to], field, holder, wrap), points) in boxes {
        let piece =
            |field: &Field, points: Region| Piece { field: field.clone(), points: share.localised(field, &points) };
        let target = piece(holder, points.shifted(wrap).projected(holder.axes()));
        pieces.add(share.ranks().rank(), (from, piece(field, points)), (to, target));
    }
    pieces
}
