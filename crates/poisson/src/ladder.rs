//! The tridiagonal system of one mode, as a ring of resistors.
//!
//! ```text
//!   link 0      link 1      link 2           Each cell is a node, with a source and a shunt to the ground.
//!  ───/\/──(0)───/\/──(1)───/\/──(2)── ...   Link 0 closes the ring, and is cut unless the axis is periodic.
//!           │          │          │
//! ```
//!
//! The first node is kept, and each of the others in turn hands its shunt and its source to it and to the next. Only
//! positive numbers are added, so the longest waves keep their accuracy in single precision.

use rollwave_grid::{Axis, Line};
use rustdct::num_traits::Float;

/// The axis along which the systems are solved.
#[derive(Clone, Debug, PartialEq)]
pub struct Ladder {
    /// Which it is.
    pub axis: Axis,
    line: Line,
    reflections: Option<[f64; 2]>,
}

impl Ladder {
    pub(crate) fn new(axis: Axis, line: Line, reflections: Option<[f64; 2]>) -> Ladder {
        Ladder { axis, line, reflections }
    }

    /// The number of nodes.
    pub fn cells(&self) -> usize {
        self.line.cells()
    }

    /// The unit of length.
    pub fn unit(&self) -> f64 {
        self.line.length() / self.cells() as f64
    }

    /// For each node: the conductance of the link before it, its width, and its shunt through any side beside it.
    ///
    /// A mode adds its eigenvalue times the width to the shunt. The source is minus the width times the equation's.
    pub fn nodes(&self) -> impl Iterator<Item = [f64; 3]> {
        let (cells, [low, high]) = (self.cells() as i64, self.reflections.unwrap_or([1.0; 2]));
        let link = |face: i64| self.unit() / self.line.distance(2 * face - 1, 2 * face + 1);
        (0..cells).map(move |cell| {
            let ends = [(0, 0, low), (cells - 1, cells, high)].into_iter().filter(|&(end, ..)| end == cell);
            let shunt = ends.fold(0.0, |sum, (_, face, reflection)| sum + link(face) * (1.0 - reflection));
            let is_cut = cell == 0 && self.reflections.is_some();
            [if is_cut { 0.0 } else { link(cell) }, self.line.width(cell) / self.unit(), shunt]
        })
    }

    pub(crate) fn is_sealed(&self) -> bool {
        self.reflections.is_none_or(|reflections| reflections == [1.0; 2])
    }
}

/// The systems that are solved side by side, in the lanes of the vector units.
pub(crate) const LANES: usize = 16;
pub(crate) type Lanes<T> = [T; LANES];

/// Turns the `values` at the `nodes` from sources into solutions, times `scale`. `pivots` is scratch of the same length.
pub(crate) fn solve<T: Float>(
    nodes: &[[T; 3]],
    eigenvalues: &Lanes<T>,
    scale: T,
    values: &mut [Lanes<T>],
    pivots: &mut [Lanes<T>],
) {
    let (count, zero) = (nodes.len(), T::zero());
    let link_after = |node: usize| nodes[if node + 1 == count { 0 } else { node + 1 }][0];
    // The link to the first node dwindles, and subnormal numbers are slow.
    let faded = |link: T| if link < T::epsilon() * T::epsilon() { zero } else { link };

    let [_, width, shunt] = nodes[0];
    let (mut first_shunt, mut first_source) =
        (eigenvalues.map(|value| value * width + shunt), values[0].map(|value| -scale * width * value));
    let (mut to_first, mut handed_shunt, mut handed_source) = ([link_after(0); LANES], [zero; LANES], [zero; LANES]);
    for node in 1..count {
        let ([_, width, shunt], link, values, pivots) =
            (nodes[node], link_after(node), &mut values[node], &mut pivots[node]);
        for lane in 0..LANES {
            let shunt = eigenvalues[lane] * width + shunt + handed_shunt[lane];
            let pivot = (shunt + to_first[lane] + link).recip();
            let source = (handed_source[lane] - scale * width * values[lane]) * pivot;
            first_shunt[lane] = first_shunt[lane] + to_first[lane] * (shunt * pivot);
            first_source[lane] = first_source[lane] + to_first[lane] * source;
            (handed_shunt[lane], handed_source[lane]) = (link * (shunt * pivot), link * source);
            to_first[lane] = faded(to_first[lane] * (link * pivot));
            (values[lane], pivots[lane]) = (source, pivot);
        }
    }

    // With no way to the ground, any level will do.
    let first: Lanes<T> = std::array::from_fn(|lane| match first_shunt[lane] + handed_shunt[lane] {
        shunt if shunt == zero => zero,
        shunt => (first_source[lane] + handed_source[lane]) / shunt,
    });
    (values[0], to_first) = (first, [link_after(0); LANES]);
    for node in 1..count {
        let (link, values, pivots) = (link_after(node), &mut values[node], &mut pivots[node]);
        for lane in 0..LANES {
            values[lane] = values[lane] + to_first[lane] * pivots[lane] * first[lane];
            pivots[lane] = link * pivots[lane];
            to_first[lane] = faded(to_first[lane] * pivots[lane]);
        }
    }
    let mut next = first;
    for (values, shares) in values.iter_mut().zip(pivots).skip(1).rev() {
        next = std::array::from_fn(|lane| values[lane] + shares[lane] * next[lane]);
        *values = next;
    }
}
