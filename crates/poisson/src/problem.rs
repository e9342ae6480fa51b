//! Which axes are transformed, and which one is left to the tridiagonal systems.

use std::fmt;
use std::ops::Range;

use rollwave_grid::{Axis, Grid, Side, Transposition};

use crate::{Ladder, Modes, Transform};

/// ∇²f = source, with sides that have no data. Lengths count in the mean width of a cell along the ladder.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    /// The grid.
    pub grid: Grid,
    /// The transformed axes, with any that has a single cell last.
    pub transforms: [Transform; 2],
    /// The third axis.
    pub ladder: Ladder,
    /// How much of the solve this is.
    pub phase: Phase,
    /// The reflections at the two sides of each axis that is not periodic.
    ends: [Option<[f64; 2]>; 3],
}

/// A part of a solve. On several ranks, messages pass between the three that are not whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// All of it.
    Whole,
    /// The transforms, and the reduction of this rank's nodes to [seams](crate::seam).
    Eliminate,
    /// The solution of the rings that the ranks' seams make.
    Join,
    /// The solution at this rank's nodes from that at the seams, and the transforms back.
    Substitute,
}

/// Two axes that no transform suits.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error(
    "the direct Poisson solver takes only one axis that is stretched or has a Robin condition, and here both {0} and {1} do"
)]
pub struct Inseparable(pub Axis, pub Axis);

impl Problem {
    /// The reflection of a side with no gradient.
    pub const EVEN: f64 = 1.0;
    /// The reflection of a side on which the value is zero.
    pub const ODD: f64 = -1.0;

    /// Beyond each side that is not periodic, the first ghost is its `reflection` times the cell beside it.
    pub fn new(grid: &Grid, reflection: impl Fn(Side) -> f64) -> Result<Problem, Inseparable> {
        let ends = Axis::ALL.map(|axis| (!grid.line(axis).is_periodic()).then(|| axis.sides().map(&reflection)));
        Problem::between(grid, ends)
    }

    /// The same on the transposed grid.
    pub fn transposed(&self, transposition: Transposition) -> Problem {
        let (grid, ends) = (self.grid.transposed(transposition), transposition.each(self.ends));
        Problem::between(&grid, ends).expect("as many axes suit a transform")
    }

    fn between(grid: &Grid, ends: [Option<[f64; 2]>; 3]) -> Result<Problem, Inseparable> {
        let modes = Axis::ALL.map(|axis| grid.line(axis).uniform_width().and_then(|_| Modes::between(ends[axis])));
        // The ladder spares the costliest transform, but along x it has to turn its rows round.
        let gain = |&axis: &Axis| match modes[axis] {
            None => 4,
            Some(_) if axis == Axis::X || grid.line(axis).cells() == 1 => 0,
            Some(Modes::Fourier) => 1,
            Some(Modes::Cosine | Modes::Sine) => 2,
            Some(Modes::QuarterCosine | Modes::QuarterSine) => 3,
        };
        let along = grid.axes().max_by_key(gain).expect("a grid has an axis");
        let ladder = Ladder::new(along, grid.line(along).clone(), ends[along]);

        let transform = |axis: Axis| {
            let (line, modes) = (grid.line(axis), modes[axis].ok_or(Inseparable(axis, along))?);
            Ok(Transform { axis, cells: line.cells(), modes, width: line.width(0) / ladder.unit() })
        };
        let [first, second] = along.others().map(transform);
        let mut transforms = [first?, second?];
        transforms.sort_by_key(|transform| transform.cells == 1);
        Ok(Problem { grid: grid.clone(), transforms, ladder, phase: Phase::Whole, ends })
    }

    /// A `phase` of the solve, for the rank that has some of the ladder's `nodes`.
    pub fn part(&self, nodes: Range<usize>, phase: Phase) -> Problem {
        Problem { ladder: self.ladder.part(nodes), phase, ..self.clone() }
    }

    /// The number of tridiagonal systems, on the host.
    pub fn columns(&self) -> usize {
        self.transforms.iter().map(|transform| transform.cells).product()
    }

    /// Whether no side fixes the level. The source must then have no mean, and the solution is one of many.
    pub fn is_singular(&self) -> bool {
        self.ladder.is_sealed() && self.transforms.iter().all(|transform| transform.eigenvalue(0) == 0.0)
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Transform { axis, modes, .. } in self.transforms.iter().filter(|transform| transform.cells > 1) {
            write!(f, "{modes} along {axis}, ")?;
        }
        let phase = ["", ", up to the seams", ", joining the seams", ", from the seams on"][self.phase as usize];
        write!(f, "tridiagonal along {}{phase}", self.ladder.axis)
    }
}
