//! Fifth-order weighted essentially non-oscillatory reconstruction.
//!
//! Three parabolas, each through three of five values, are blended with weights that shun any that crosses a jump.
//! Roughness is measured against its own total, so the result does not depend on the units, and no product leaves
//! the range of `f32`.

use rollwave_expr::{Expr, abs, tiny};

/// The blend that is of fifth order on smooth data.
const IDEAL: [f64; 3] = [1.0, 6.0, 3.0];

/// The value on the face between `f[2]` and `f[3]`, with the weights of Borges, Carmona, Costa and Don (2008).
pub fn weno5z(f: &[Expr; 5]) -> Expr {
    reconstruct(f, 1e-10, |roughness, k| {
        let contrast = abs(&roughness[0] - &roughness[2]);
        (&roughness[k] + contrast) * others(roughness, k)
    })
}

/// The value on the face between `f[2]` and `f[3]`, with the weights of Jiang and Shu (1996).
pub fn weno5(f: &[Expr; 5]) -> Expr {
    reconstruct(f, 1e-6, |roughness, k| others(roughness, k).square())
}

/// The product of the other two stands for one over this one, and saves a division.
fn others(roughness: &[Expr; 3], k: usize) -> Expr {
    &roughness[(k + 1) % 3] * &roughness[(k + 2) % 3]
}

fn reconstruct(f: &[Expr; 5], floor: f64, merit: impl Fn(&[Expr; 3], usize) -> Expr) -> Expr {
    let [a, b, c, d] = [0, 1, 2, 3].map(|i| &f[i + 1] - &f[i]);
    let six_rises = [5.0 * &b - 2.0 * &a, 2.0 * &c + &b, 4.0 * &c - &d];

    let measure = |curvature: Expr, slope: Expr| (13.0 / 3.0) * curvature.square() + slope.square().rounded();
    let raw = [measure(&b - &a, 3.0 * &b - &a), measure(&c - &b, &b + &c), measure(&d - &c, &d - 3.0 * &c)];
    let scale = 1.0 / (&raw[0] + &raw[1] + &raw[2] + tiny());
    let roughness = raw.map(|raw| raw * &scale + floor);

    let weights = [0, 1, 2].map(|k| (IDEAL[k] * merit(&roughness, k)).rounded());
    let blended: Expr = weights.iter().zip(six_rises).map(|(weight, rise)| weight * rise).sum();
    &f[2] + blended / (6.0 * weights.into_iter().sum::<Expr>())
}
