//! Interpolation through points that need not be evenly spaced.

/// A polynomial in one variable. Stencil weights are values and derivatives of its Lagrange basis.
///
/// It is held by its coefficients, so measure positions from a nearby point.
#[derive(Clone, Debug)]
pub struct Polynomial(Vec<f64>);

impl Polynomial {
    /// The product of `x - root` over the `roots`.
    pub fn with_roots(roots: impl IntoIterator<Item = f64>) -> Polynomial {
        let mut coefficients = vec![1.0];
        for root in roots {
            coefficients.insert(0, 0.0);
            for power in 1..coefficients.len() {
                coefficients[power - 1] -= root * coefficients[power];
            }
        }
        Polynomial(coefficients)
    }

    /// For each of the `nodes`, the polynomial that is 1 there and 0 at the others.
    pub fn lagrange_basis(nodes: &[f64]) -> Vec<Polynomial> {
        let basis = |own: usize| {
            let others = || (0..nodes.len()).filter(move |&other| other != own).map(|other| nodes[other]);
            let scale: f64 = others().map(|other| nodes[own] - other).product();
            Polynomial(Polynomial::with_roots(others()).0.iter().map(|coefficient| coefficient / scale).collect())
        };
        (0..nodes.len()).map(basis).collect()
    }

    /// The value at `x`.
    pub fn at(&self, x: f64) -> f64 {
        self.0.iter().rev().fold(0.0, |sum, coefficient| sum * x + coefficient)
    }

    /// The derivative at `x`.
    pub fn slope_at(&self, x: f64) -> f64 {
        self.0
            .iter()
            .enumerate()
            .skip(1)
            .rev()
            .fold(0.0, |sum, (power, coefficient)| sum * x + power as f64 * coefficient)
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn the_basis_reproduces_a_cubic() {
        let nodes = [-1.0, 0.2, 0.5, 2.0];
        let basis = Polynomial::lagrange_basis(&nodes);
        let fit = |weight: &dyn Fn(&Polynomial) -> f64| -> f64 {
            basis.iter().zip(nodes).map(|(polynomial, x)| weight(polynomial) * x * x * x).sum()
        };
        assert_relative_eq!(fit(&|polynomial| polynomial.at(3.0)), 27.0, epsilon = 1e-12);
        assert_relative_eq!(fit(&|polynomial| polynomial.slope_at(-2.0)), 12.0, epsilon = 1e-12);
    }
}
