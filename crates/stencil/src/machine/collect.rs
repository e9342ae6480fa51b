//! Bringing the ranks' shares of a field together on the host.

use std::ops::Range;

use rollwave_expr::Field;
use rollwave_grid::{Axis, Layout, Region};

use super::{Download, Machine};
use crate::{Error, Result};

/// The most points in a slab, unless one plane has more.
const SLAB: usize = 1 << 22;

impl Machine {
    /// Has the first rank `take` a field in slabs along its slowest axis, so that it never holds all. A rank on its own
    /// takes one slab.
    pub fn download_slabs<E: From<Error>>(
        &mut self,
        field: &Field,
        mut take: impl FnMut(Download) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let (own, all, ranks) = (self.download_share(field)?, field.points(), self.ranks());
        let slowest = field.axes().iter().next_back().filter(|_| !self.storage.share().cuts(field).is_empty());
        let Some(slowest) = slowest else { return if ranks.is_first() { take(own) } else { Ok(()) } };
        let mut size = all.size();
        size[slowest] = (SLAB.min(all.len() / ranks.count()) / (all.len() / size[slowest])).max(1);
        all.tiles(size).try_for_each(|slab| self.collect(field, &own, &slab, 1)?.map_or(Ok(()), &mut take))
    }

    /// Gives the first so many ranks, the `takers`, some `points` of the field that each has its `own` share of.
    pub(super) fn collect(
        &mut self,
        field: &Field,
        own: &Download,
        points: &Region,
        takers: usize,
    ) -> Result<Option<Download>> {
        let (share, element) = (self.storage.share().clone(), own.element().bytes());
        let (ranks, cuts) = (share.ranks(), share.cuts(field));
        // Along an axis that the field does not span, the ranks have copies of it.
        let is_in_line = |&other: &usize| {
            Axis::ALL
                .iter()
                .all(|&axis| cuts.contains(axis) || share.position_of(other)[axis] == share.position()[axis])
        };
        let part_of = |rank: usize| share.points_of(field, rank).intersection(points);

        let (bytes, layout) = own.parts().expect("a field that is cut is no scalar");
        let mut packed = Vec::new();
        rows(share.localised(field, &part_of(ranks.rank())), layout, element)
            .for_each(|row| packed.extend_from_slice(&bytes[row]));
        let sent =
            Vec::from_iter((0..takers).filter(is_in_line).filter(|_| !packed.is_empty()).map(|to| (to, &packed[..])));
        let givers =
            (0..ranks.count()).filter(is_in_line).filter(|&from| ranks.rank() < takers && !part_of(from).is_empty());
        let mut parts = Vec::from_iter(givers.map(|from| (from, vec![0; part_of(from).len() * element])));
        ranks.trade_slices(&sent, &mut Vec::from_iter(parts.iter_mut().map(|(from, part)| (*from, &mut part[..]))));
        if parts.is_empty() {
            return Ok(None);
        }

        let corner = points.start.map(|start| -start);
        let mut whole =
            self.blank(field, Layout::unpadded(field.axes(), points.size(), [0; 3]), points.shifted(corner))?;
        let (bytes, layout) = whole.parts_mut();
        for (from, part) in parts {
            let values = part.chunks(part_of(from).size()[Axis::X] * element);
            rows(part_of(from).shifted(corner), layout, element)
                .zip(values)
                .for_each(|(row, it)| bytes[row].copy_from_slice(it));
        }
        Ok(Some(whole))
    }
}

/// The bytes of each row of some `points`.
fn rows(points: Region, layout: Layout, element: usize) -> impl Iterator<Item = Range<usize>> {
    let starts = points.tiles([usize::MAX, 1, 1]).map(move |row| element * layout.element(row.start));
    starts.map(move |start| start..start + element * points.size()[Axis::X])
}
