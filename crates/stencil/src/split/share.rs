//! Which cells each rank has.

use std::ops::Range;
use std::{env, fmt};

use itertools::{Itertools, iproduct};
use rollwave_expr::Field;
use rollwave_grid::{Axes, Axis, Grid, Index, Location, Region};
use rollwave_ranks::Ranks;

use crate::{Error, Result};

/// What a point on a face between two ranks costs, in cells. A face across x cuts every row, and is packed point by point.
const FACE_COST: [f64; 3] = [12.0, 3.2, 3.0];
/// Slabs of fewer planes than this have more halo than it would cost to move a field to them and back.
const THINNEST_SLAB: usize = 4;
/// Beyond any ghost.
const FAR: i64 = 1 << 40;

/// How a grid is cut among the ranks. Each rank has a whole copy of the fields on any other grid.
#[derive(Clone, Debug)]
pub struct Share {
    ranks: Ranks,
    grid: Option<Grid>,
    counts: [usize; 3],
}

impl Share {
    /// All of every grid, for a rank on its own.
    pub const WHOLE: Share = Share { ranks: Ranks::ALONE, grid: None, counts: [1; 3] };

    /// The cut that makes the largest share and its faces least, or one into `slabs` along an axis if those are thick
    /// enough. `ROLLWAVE_SPLIT=2x1x4` overrides both.
    pub(crate) fn new(ranks: Ranks, grid: &Grid, slabs: Option<Axis>) -> Result<Share> {
        let (count, cells) = (ranks.count(), grid.points(Location::CENTRE, grid.span()).size());
        if count == 1 {
            return Ok(Share::WHOLE);
        }
        let divisors = (1..=count).filter(|divisor| count.is_multiple_of(*divisor));
        let cuts = iproduct!(divisors.clone(), divisors).map(|(x, y)| [x, y, count / (x * y)]);
        let mut cuts =
            cuts.filter(|counts| counts.iter().product::<usize>() == count).filter(|counts| fits(counts, &cells));
        let cost = |counts: &[usize; 3]| {
            let sides = Axis::ALL.map(|axis| cells[axis].div_ceil(counts[axis]) as f64);
            let faces = |axis: Axis| 2.0 * f64::from(counts[axis] > 1) * FACE_COST[axis] / sides[axis];
            let is_slabs = slabs.is_some_and(|axis| counts[axis] == count && cells[axis] >= THINNEST_SLAB * count);
            if is_slabs {
                0.0
            } else {
                sides.iter().product::<f64>() * (1.0 + Axis::ALL.map(faces).iter().sum::<f64>())
            }
        };
        let (size, asked) = (
            cells[..grid.dimensions()].iter().join(" x "),
            ranks.first(env::var("ROLLWAVE_SPLIT").ok().filter(|it| !it.is_empty())),
        );
        let counts = match asked {
            Some(asked) => cuts.find(|counts| counts[..grid.dimensions()].iter().join("x") == asked).ok_or(format!(
                "ROLLWAVE_SPLIT={asked} does not cut {size} cells among {count} ranks: give the ranks along each axis, as in 2x4"
            )),
            None => cuts.min_by(|one, other| cost(one).total_cmp(&cost(other))).ok_or(format!(
                "{size} cells cannot be cut into {count} boxes: use fewer ranks, or a number with smaller factors"
            )),
        };
        Ok(Share { ranks, grid: Some(grid.clone()), counts: counts.map_err(Error::Program)? })
    }

    /// The ranks.
    pub fn ranks(&self) -> Ranks {
        self.ranks
    }

    /// How many lie along each axis.
    pub fn counts(&self) -> [usize; 3] {
        self.counts
    }

    /// The axes along which there are several.
    pub fn axes(&self) -> Axes {
        Axis::ALL.into_iter().filter(|&axis| self.counts[axis] > 1).collect()
    }

    /// The axes along which `field` is cut.
    pub fn cuts(&self, field: &Field) -> Axes {
        field.axes().iter().filter(|&axis| self.counts[axis] > 1 && self.has(field)).collect()
    }

    /// The points of `field` that this rank has.
    pub fn points(&self, field: &Field) -> Region {
        self.points_of(field, self.ranks.rank())
    }

    /// Whether `field` is on the grid that is cut.
    pub(crate) fn has(&self, field: &Field) -> bool {
        self.grid.is_some() && field.grid() == self.grid.as_ref()
    }

    pub(crate) fn points_of(&self, field: &Field, rank: usize) -> Region {
        let (all, position) = (field.points(), self.position_of(rank));
        all.intersection(
            &self.cuts(field).iter().fold(all, |own, axis| own.with(axis, self.owned(axis, position[axis]))),
        )
    }

    /// The point of `field` that this rank counts its indices from.
    pub(crate) fn corner(&self, field: &Field) -> Index {
        self.cuts(field).keep(self.start())
    }

    /// Some points of `field`, in this rank's indices.
    pub(crate) fn localised(&self, field: &Field, points: &Region) -> Region {
        points.shifted(self.corner(field).map(|start| -start))
    }

    /// This rank's first cell.
    pub(crate) fn start(&self) -> Index {
        Axis::ALL.map(|axis| self.cells(axis, self.position()[axis]).start)
    }

    pub(crate) fn position(&self) -> [usize; 3] {
        self.position_of(self.ranks.rank())
    }

    /// Each way from one of the first so many ranks or positions to another, that starts or ends at the `own`.
    pub(crate) fn ways(own: usize, count: usize) -> impl Iterator<Item = (usize, usize)> {
        (0..count).flat_map(move |other| [(other, own), (own, other)]).unique()
    }

    pub(crate) fn position_of(&self, rank: usize) -> [usize; 3] {
        let [x, y, _] = self.counts;
        [rank % x, rank / x % y, rank / (x * y)]
    }

    pub(crate) fn rank_at(&self, [x, y, z]: [usize; 3]) -> usize {
        x + self.counts[Axis::X] * (y + self.counts[Axis::Y] * z)
    }

    /// All the cells along `axis`.
    pub(crate) fn length(&self, axis: Axis) -> i64 {
        self.grid.as_ref().map_or(1, |grid| grid.line(axis).cells() as i64)
    }

    pub(crate) fn is_periodic(&self, axis: Axis) -> bool {
        self.grid.as_ref().is_some_and(|grid| grid.line(axis).is_periodic())
    }

    /// The cells of the ranks at a `position` along `axis`.
    pub(crate) fn cells(&self, axis: Axis, position: usize) -> Range<i64> {
        even_part(self.length(axis), self.counts[axis], position)
    }

    /// Those, and all that is beyond a wall beside them.
    pub(crate) fn owned(&self, axis: Axis, position: usize) -> Range<i64> {
        let (Range { start, end }, is_bounded) = (self.cells(axis, position), !self.is_periodic(axis));
        let start = if is_bounded && start == 0 { -FAR } else { start };
        start..if is_bounded && end == self.length(axis) { FAR } else { end }
    }

    /// The position that owns `index` along `axis`, and the index that it has there.
    pub(crate) fn owner(&self, axis: Axis, index: i64) -> (usize, i64) {
        let length = self.length(axis);
        let index = if self.is_periodic(axis) { index.rem_euclid(length) } else { index };
        ((((index.clamp(0, length - 1) + 1) * self.counts[axis] as i64 - 1) / length) as usize, index)
    }
}

fn fits(counts: &[usize; 3], cells: &[usize; 3]) -> bool {
    Axis::ALL.iter().all(|&axis| counts[axis] <= cells[axis])
}

/// One of so many `parts` of a `length`, which differ by at most 1.
pub(super) fn even_part(length: i64, parts: usize, number: usize) -> Range<i64> {
    let start = |number: usize| length * number as i64 / parts as i64;
    start(number)..start(number + 1)
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let axes = || self.grid.iter().flat_map(Grid::axes);
        let largest = |axis: Axis| (self.length(axis) as usize).div_ceil(self.counts[axis]);
        let (counts, cells) = (axes().map(|axis| self.counts[axis]).join(" x "), axes().map(largest).join(" x "));
        write!(f, "{counts}, with up to {cells} cells each")
    }
}
