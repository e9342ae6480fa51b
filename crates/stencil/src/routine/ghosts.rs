//! Which ghost points an operation reads, and the fills that set them.
//!
//! Ghost widths follow from the reads; nobody declares them. A corner belongs to the later of its two axes, whose
//! condition is applied to the ghosts of the earlier one:
//!
//! ```text
//!   y y | y y y y | y y
//!   ----+---------+----
//!   x x | . . . . | x x
//!   x x | . . . . | x x
//!   ----+---------+----
//!   y y | y y y y | y y
//! ```
//!
//! Periodic axes come last, so that their ghosts are exact copies even at a wall.

use indexmap::IndexMap;
use itertools::Itertools;
use rollwave_boundary::{Boundaries, Problem};
use rollwave_expr::Field;
use rollwave_expr::graph::Access;
use rollwave_grid::{Axis, Region, Side};

use super::Purpose;
use super::elaborate::{Elaboration, Wanted};
use crate::{Error, Result};

/// The farthest that a stencil may read beyond a side, in cells.
const MAX_REACH: i64 = 32;
/// A corner nests three fills, and conditions that read other fields a few more. Beyond this they go in a circle.
const MAX_NESTED_FILLS: usize = 16;

/// Ghost points of a field that one side's condition sets.
pub(super) struct Slab {
    field: Field,
    side: Side,
    points: Region,
}

impl Elaboration<'_> {
    /// Sets the ghost points among `reads` that are out of date.
    pub(super) fn fill_ghosts(&mut self, reads: &[(Field, Region)]) -> Result<()> {
        let mut needed: IndexMap<(Field, Side), Region> = IndexMap::new();
        for (field, region) in reads {
            for Slab { field, side, points } in self.slabs(field, *region)? {
                needed.entry((field, side)).and_modify(|hull| *hull = hull.hull(&points)).or_insert(points);
            }
        }

        let mut slabs = needed.into_iter().map(|((field, side), points)| Slab { field, side, points }).collect_vec();
        slabs.sort_by_key(|slab| turn(&slab.field, slab.side.axis()));
        for together in slabs.chunk_by(|a, b| (a.field.grid(), a.side.axis()) == (b.field.grid(), b.side.axis())) {
            self.fill(together)?;
        }
        Ok(())
    }

    /// The parts of `region` that are beyond the free points of `field`.
    fn slabs(&self, field: &Field, mut region: Region) -> Result<Vec<Slab>> {
        let (free, mut slabs) = (self.constraints.boundaries.free_points(field), Vec::new());
        for axis in field.axes().iter().sorted_by_key(|&axis| turn(field, axis)).rev() {
            let (read, own) = (region.along(axis), free.along(axis));
            let reach = (own.start - read.start).max(read.end - own.end);
            if reach > MAX_REACH {
                let message =
                    format!("a stencil reads `{field}` {reach} cells away along {axis}; the limit is {MAX_REACH}");
                return Err(Error::Program(message));
            }
            let beyond = [read.start..read.end.min(own.start), read.start.max(own.end)..read.end];
            let sides = axis.sides().into_iter().zip(beyond);
            slabs.extend(sides.map(|(side, layers)| Slab {
                field: field.clone(),
                side,
                points: region.with(axis, layers),
            }));
            region = region.with(axis, read.start.max(own.start)..read.end.min(own.end));
        }
        slabs.retain(|slab| !slab.points.is_empty() && field.table().is_none());
        Ok(slabs)
    }

    /// Sets slabs that lie across one axis, in one operation.
    fn fill(&mut self, slabs: &[Slab]) -> Result<()> {
        let is_filled =
            |slab: &Slab| self.filled.iter().any(|old| old.field == slab.field && old.points.contains(&slab.points));
        let stale = slabs.iter().filter(|slab| !is_filled(slab)).collect_vec();
        let Some(first) = stale.first() else { return Ok(()) };
        if self.nested_fills == MAX_NESTED_FILLS {
            return Err(Problem::Circular.on(&first.field, first.side).into());
        }

        let ghost = if self.observing { Boundaries::ghost_or_extrapolated } else { Boundaries::ghost };
        let (axis, mut wanted) = (first.side.axis(), Vec::new());
        for Slab { field, side, points } in &stale {
            for layer in points.along(axis) {
                let mut target = Access::here(field);
                target.pins[axis] = Some(layer);
                let value = ghost(&self.constraints.boundaries, field, *side, layer)?;
                wanted.push(Wanted { target, value, region: points.with(axis, 0..1), replaces: false });
            }
        }
        self.nested_fills += 1;
        self.store(Purpose::Ghosts(axis), wanted, None)?;
        self.nested_fills -= 1;
        self.filled.extend(stale.iter().map(|slab| Slab { field: slab.field.clone(), ..**slab }));
        Ok(())
    }
}

/// The place of `axis` in the order of filling.
fn turn(field: &Field, axis: Axis) -> (bool, Axis) {
    (field.grid().is_some_and(|grid| grid.line(axis).is_periodic()), axis)
}
