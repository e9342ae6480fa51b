//! The two ways to write the state of a gas.

use rollwave_expr::Expr;
use rollwave_grid::Axis;

use crate::flow::vector;

/// A state in the quantities that one measures. The velocity is 0 along the axes that the grid lacks.
#[derive(Clone, Debug)]
pub struct Primitive {
    /// ρ.
    pub density: Expr,
    /// u, v and w.
    pub velocity: [Expr; 3],
    /// p.
    pub pressure: Expr,
    /// The carried scalars, each for a unit of mass.
    pub scalars: Vec<Expr>,
}

/// A state in the quantities that are conserved, each for a unit of volume. A flux of them has the same form.
#[derive(Clone, Debug)]
pub struct Conserved {
    /// ρ.
    pub mass: Expr,
    /// ρu, ρv and ρw.
    pub momentum: [Expr; 3],
    /// The internal and the kinetic energy together.
    pub energy: Expr,
    /// ρ times each carried scalar.
    pub scalars: Vec<Expr>,
}

macro_rules! part_by_part {
    ($state:ident: $first:ident, $vector:ident, $last:ident) => {
        impl $state {
            /// Each part in turn.
            pub fn parts(&self) -> impl Iterator<Item = &Expr> {
                [&self.$first].into_iter().chain(&self.$vector).chain([&self.$last]).chain(&self.scalars)
            }

            /// The state in which each part is `combine` of the same part of some `states`.
            pub fn zip<const N: usize>(states: [&$state; N], mut combine: impl FnMut([&Expr; N]) -> Expr) -> $state {
                let scalars = 0..states[0].scalars.len();
                $state {
                    $first: combine(states.map(|state| &state.$first)),
                    $vector: Axis::ALL.map(|axis| combine(states.map(|state| &state.$vector[axis]))),
                    $last: combine(states.map(|state| &state.$last)),
                    scalars: scalars.map(|number| combine(states.map(|state| &state.scalars[number]))).collect(),
                }
            }

            /// The state with `change` made to each part.
            pub fn map(&self, mut change: impl FnMut(&Expr) -> Expr) -> $state {
                $state::zip([self], |[part]| change(part))
            }

            /// The state so many `half_cells` further along `axis`.
            pub fn shifted(&self, axis: Axis, half_cells: i64) -> $state {
                self.map(|part| part.shift_half_cells(axis, half_cells))
            }
        }
    };
}

part_by_part!(Primitive: density, velocity, pressure);
part_by_part!(Conserved: mass, momentum, energy);

impl Primitive {
    /// A state with no scalars. The velocity has a component for each axis of the grid, or fewer.
    pub fn new(
        density: impl Into<Expr>,
        velocity: impl IntoIterator<Item = impl Into<Expr>>,
        pressure: impl Into<Expr>,
    ) -> Primitive {
        Primitive {
            density: density.into(),
            velocity: vector(velocity),
            pressure: pressure.into(),
            scalars: Vec::new(),
        }
    }
}

pub(super) fn dot(one: &[Expr; 3], other: &[Expr; 3]) -> Expr {
    one.iter().zip(other).map(|(one, other)| one * other).sum()
}
