//! Values on a cell's faces that do not overshoot at a jump, for a Riemann solver to take.

use rollwave_expr::{Expr, max, min};

use super::weno::Weno;

/// How values at cell centres are carried to the faces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Interpolation {
    /// Fifth-order WENO with the Z weights of Borges, Carmona, Costa and Don (2008).
    #[default]
    Weno5Z,
    /// Fifth-order WENO with the weights of Jiang and Shu (1996), which are more dissipative.
    Weno5,
    /// The fifth-order targeted scheme of Fu, Hu and Adams (2016), which is linear wherever the data is smooth.
    Teno5,
    /// A straight line with the monotonised central limiter of van Leer (1977), of second order.
    Muscl,
}

impl Interpolation {
    /// The values on the lower and the upper face of a cell, from that at its `centre` and the four `steps` between the
    /// five points around it. The points are taken to be evenly spaced.
    ///
    /// Steps whose squares are well below `noise` count as smooth. It is at least [`tiny`](rollwave_expr::tiny).
    pub fn faces(self, centre: &Expr, steps: &[Expr; 4], noise: &Expr) -> [Expr; 2] {
        match self {
            Interpolation::Weno5Z => Weno::Z.interpolate(centre, steps, noise),
            Interpolation::Weno5 => Weno::JiangShu.interpolate(centre, steps, noise),
            Interpolation::Teno5 => Weno::Targeted.interpolate(centre, steps, noise),
            Interpolation::Muscl => {
                let [_, below, above, _] = steps;
                let rise = minmod(0.25 * (below + above), minmod(below, above));
                [centre - &rise, centre + &rise]
            }
        }
    }
}

/// The one that is nearer to zero, or zero if they differ in sign.
pub fn minmod(a: impl Into<Expr>, b: impl Into<Expr>) -> Expr {
    let (a, b) = (a.into(), b.into());
    max(min(&a, &b), min(max(a, b), 0.0))
}
