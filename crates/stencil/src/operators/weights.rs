//! The weights of central stencils of radius r and order 2r.
//!
//! Diffusion comes from the energy Σ k Σ γ (p')², over the cells and over the r + 1 polynomials p through r + 1
//! neighbouring values that include the cell, where the weights γ blend the p' into the central derivative. That makes
//! the operator compact, and on an even grid symmetric and dissipative for any k ≥ 0, however rough. At fourth order
//! it is the narrow stencil of summation-by-parts schemes.
//!
//! Ghost cells mirror a stretched axis, which puts a kink in its map at the wall. A flux near a wall is therefore taken
//! from values that are interpolated to where the map would smoothly go on.

use itertools::Itertools;
use rollwave_grid::{Line, Polynomial};

/// A stencil stops short of two neighbouring cells whose widths differ by more than this factor. The map is not
/// resolved there, as at the start of s², and wide weights make advection unstable.
const MAX_GROWTH: f64 = 1.5;

/// The weight of f(i + d) - f(i - d) in the first derivative on a grid of unit spacing, for d from 1 to `radius`.
pub fn first_derivative(radius: i64) -> Vec<f64> {
    let weight = |d: i64| binomial(2 * radius, radius + d) / binomial(2 * radius, radius) / d as f64;
    (1..=radius).map(|d| if d % 2 == 1 { weight(d) } else { -weight(d) }).collect()
}

/// The weight of f(i + d) - 2 f(i) + f(i - d) in the second derivative, likewise.
pub fn second_derivative(radius: i64) -> Vec<f64> {
    first_derivative(radius).into_iter().zip(1..).map(|(weight, d)| 2.0 * weight / f64::from(d)).collect()
}

fn binomial(n: i64, k: i64) -> f64 {
    (1..=k).fold(1, |product, i| product * (n + 1 - i) / i) as f64
}

/// The distances, in half cells, from a face to the 2r points of its stencil.
pub fn face_stencil(radius: i64) -> impl Iterator<Item = i64> + Clone {
    (-radius..radius).map(|point| 2 * point + 1)
}

/// The weights of the fluxes through one face.
pub struct Face {
    /// The flux whose difference is dF/dx is the sum of `value[j] F[j]`.
    pub value: Vec<f64>,
    /// The flux whose difference is d(k df/dx)/dx is the sum of `gradient[j][m] k[j] (f[m + 1] - f[m])`.
    pub gradient: Vec<Vec<f64>>,
}

impl Face {
    /// The weights at `place`, which lies between points.
    pub fn new(line: &Line, place: i64, radius: i64) -> Face {
        let widths = face_stencil(radius).map(|away| line.distance(place + away - 1, place + away + 1));
        if radius > 1 && widths.tuple_windows().any(|(a, b)| a.max(b) > MAX_GROWTH * a.min(b)) {
            return Face::new(line, place, radius - 1).padded();
        }

        let count = 2 * radius as usize;
        let points: Vec<f64> = face_stencil(radius).map(|away| line.distance(place, place + away)).collect();
        let interpolants = Polynomial::lagrange_basis(&points);
        let terms = terms(radius);
        let variants = smooth_points(line, place, radius);

        let mut face = Face { value: vec![0.0; count], gradient: vec![vec![0.0; count - 1]; count] };
        for smooth in &variants {
            // Centring the points on the face, a change within the truncation error, makes a linear F exact.
            let centre: f64 = terms.iter().map(|term| term.weight * smooth[term.point]).sum();
            let smooth: Vec<f64> = smooth.iter().map(|position| position - centre).collect();
            for term in &terms {
                let (nodes, at) = (&smooth[term.first..=term.first + radius as usize], smooth[term.point]);
                let slopes: Vec<f64> =
                    Polynomial::lagrange_basis(nodes).iter().map(|basis| basis.slope_at(at)).collect();
                let slope_of = |f: &Polynomial| nodes.iter().zip(&slopes).map(|(&x, slope)| slope * f.at(x)).sum();
                let by_value: Vec<f64> = interpolants.iter().map(slope_of).collect();
                for (j, interpolant) in interpolants.iter().enumerate() {
                    let weight = term.weight * interpolant.at(at) / variants.len() as f64;
                    face.value[j] += weight;
                    for m in 0..count - 1 {
                        face.gradient[j][m] += weight * by_value[m + 1..].iter().sum::<f64>();
                    }
                }
            }
        }
        face
    }

    /// The same weights, on a stencil with one more point at each end.
    fn padded(self) -> Face {
        let pad = |row: &Vec<f64>| [&[0.0], &row[..], &[0.0]].concat();
        let zeros = vec![0.0; self.value.len() + 1];
        let rows = self.gradient.iter().map(pad);
        Face { value: pad(&self.value), gradient: [zeros.clone()].into_iter().chain(rows).chain([zeros]).collect() }
    }
}

/// One term of a face's flux: `weight` times k p' at `point`, for the polynomial p through the points from `first` on.
struct Term {
    first: usize,
    point: usize,
    weight: f64,
}

fn terms(radius: i64) -> Vec<Term> {
    let basis = Polynomial::lagrange_basis(&(0..=radius).map(|node| node as f64).collect::<Vec<_>>());
    let term = |first: i64, node: i64| {
        let blend = binomial(radius, node).powi(2) / binomial(2 * radius, radius);
        let across: f64 = basis[(radius - first) as usize..].iter().map(|above| above.slope_at(node as f64)).sum();
        Term { first: first as usize, point: (first + node) as usize, weight: blend * across }
    };
    (0..radius).flat_map(|first| (0..=radius).map(move |node| term(first, node))).collect()
}

/// The stencil's points as the map would smoothly continue them, measured from the face. On a wall there are two
/// versions, mirror images of each other, so that the mean flux of a mirrored field is zero.
fn smooth_points(line: &Line, place: i64, radius: i64) -> Vec<Vec<f64>> {
    let last = 2 * line.cells() as i64;
    let mirrored = |points: &Vec<f64>| points.iter().rev().map(|position| -position).collect::<Vec<f64>>();
    let mirror_of = |place: i64| smooth_points(line, place, radius).iter().map(mirrored).collect();
    let actual = |point: i64| line.distance(place, point);
    if line.is_periodic() || line.uniform_width().is_some() || line.cells() == 1 {
        return vec![face_stencil(radius).map(|away| actual(place + away)).collect()];
    } else if place < 0 {
        return mirror_of(-place);
    } else if place > last {
        return mirror_of(2 * last - place);
    }

    let continued = |point: i64| {
        if (0..=last).contains(&point) {
            return actual(point);
        }
        let inward = if point < 0 { 2 } else { -2 };
        let inside = (1..).map(|step| point + inward * step).filter(|inside| (0..=last).contains(inside));
        let known: Vec<i64> = inside.take(line.cells().min(5)).collect();
        let basis = Polynomial::lagrange_basis(&known.iter().map(|known| (known - point) as f64).collect::<Vec<_>>());
        basis.iter().zip(known).map(|(basis, known)| basis.at(0.0) * actual(known)).sum()
    };
    let mut points: Vec<f64> = face_stencil(radius).map(|away| continued(place + away)).collect();
    let narrowest =
        face_stencil(radius).map(|away| line.distance(place + away - 1, place + away + 1)).fold(f64::MAX, f64::min);
    if points.windows(2).any(|pair| pair[1] - pair[0] < narrowest / 4.0) {
        // A map that folds back just past the wall, such as s², has no smooth continuation to use.
        points = face_stencil(radius).map(|away| actual(place + away)).collect();
    }
    if place % last == 0 { vec![mirrored(&points), points] } else { vec![points] }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn even_grids_have_the_textbook_weights() {
        assert_relative_eq!(first_derivative(3)[..], [3.0 / 4.0, -3.0 / 20.0, 1.0 / 60.0][..]);
        assert_relative_eq!(second_derivative(4)[..], [8.0 / 5.0, -1.0 / 5.0, 8.0 / 315.0, -1.0 / 560.0][..]);

        let face = Face::new(&Line::uniform(9, 0.0..9.0).unwrap(), 8, 2);
        assert_relative_eq!(face.value[..], [-1.0, 7.0, 7.0, -1.0].map(|w| w / 12.0)[..], epsilon = 1e-14);
        let for_constant_k: Vec<f64> = (0..3).map(|m| face.gradient.iter().map(|row| row[m]).sum()).collect();
        assert_relative_eq!(for_constant_k[..], [-1.0, 14.0, -1.0].map(|w| w / 12.0)[..], epsilon = 1e-14);
    }
}
