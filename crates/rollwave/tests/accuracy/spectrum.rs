//! The eigenvalues of linear equations, as a simulation evaluates them.

use std::fmt::Debug;

use nalgebra::{Complex, DMatrix, DVector};
use rollwave::Result;
use rollwave::ndarray::ArrayD;
use rollwave::prelude::*;

use crate::support::simulate;

pub struct Spectrum(Vec<Complex<f64>>);

impl Spectrum {
    pub fn of(equations: Equations) -> Result<Spectrum> {
        Spectrum::within(&mut simulate(equations.clone(), Integrator::Euler)?, &equations)
    }

    /// Applies the rates to each unit vector in turn, which gives their matrix with every closure in it.
    pub fn within(run: &mut Simulation<f64>, equations: &Equations) -> Result<Spectrum> {
        let (mut entries, mut is_free) = (Vec::new(), Vec::new());
        for (field, _) in equations.rates() {
            let zeros = ArrayD::zeros(run.read(field)?.shape());
            for point in 0..zeros.len() {
                let mut unit = zeros.clone();
                unit.as_slice_mut().unwrap()[point] = 1.0;
                run.write(field, &unit)?;
                // A point on a wall that its condition sets is no unknown.
                is_free.push(run.read(field)? == unit);
                for (_, rate) in equations.rates() {
                    entries.extend(run.sample(rate)?);
                }
            }
            run.write(field, &zeros)?;
        }
        let free: Vec<usize> = (0..is_free.len()).filter(|&point| is_free[point]).collect();
        let matrix = DMatrix::from_vec(is_free.len(), is_free.len(), entries);
        Ok(Spectrum(eigenvalues(matrix.select_rows(&free).select_columns(&free))))
    }

    /// The spectrum of ∂²f/∂t² = L f, given that of L. A root would magnify the rounding of a zero, so those go.
    pub fn of_waves(&self) -> Spectrum {
        let zero = 1e-13 * self.radius();
        let roots = self.0.iter().filter(|value| value.norm() > zero).map(|value| value.sqrt());
        Spectrum(roots.flat_map(|root| [root, -root]).collect())
    }

    /// Checks that no mode grows, beyond the rounding of the eigenvalues.
    #[track_caller]
    pub fn assert_stable(&self, what: impl Debug) {
        let (growth, radius) = (self.growth(), self.radius());
        assert!(growth <= 1e-12 * radius, "{what:?} has a mode that grows at {growth:e}, in a radius of {radius:e}");
    }

    /// The largest step at which `integrator` amplifies no mode.
    pub fn stable_step(&self, integrator: Integrator) -> f64 {
        // With as many stages as its order, a method multiplies a mode by that much of the series of exp.
        let stages = integrator as u32 + 1;
        let gain = |z: Complex<f64>| (1..=stages).rev().fold(Complex::ONE, |sum, n| 1.0 + z * sum / f64::from(n));
        let is_stable = |dt: f64| self.0.iter().all(|value| gain(value * dt).norm() < 1.0 + 1e-9);
        let halve = |(low, high): (f64, f64), _| {
            let middle = low.midpoint(high);
            if is_stable(middle) { (middle, high) } else { (low, middle) }
        };
        (0..40).fold((0.0, 3.0 / self.radius()), halve).0
    }

    /// The fastest rate at which any mode grows.
    pub fn growth(&self) -> f64 {
        self.0.iter().map(|value| value.re).fold(f64::MIN, f64::max)
    }

    /// The largest magnitude.
    fn radius(&self) -> f64 {
        self.0.iter().map(|value| value.norm()).fold(0.0, f64::max)
    }
}

/// The QR iteration can stall on a matrix as regular as a stencil's, so it gets a reflected and shifted one.
fn eigenvalues(matrix: DMatrix<f64>) -> Vec<Complex<f64>> {
    let (size, scale) = (matrix.nrows(), matrix.amax());
    let (identity, normal) = (DMatrix::identity(size, size), DVector::from_fn(size, |i, _| (i as f64).exp().sin()));
    let mirror = &identity - 2.0 / normal.norm_squared() * &normal * normal.transpose();
    let disguised = &mirror * (matrix / scale) * &mirror + 3.0 * identity;
    let schur = disguised.try_schur(4.0 * f64::EPSILON, 100_000).expect("the QR iteration converges");
    schur.complex_eigenvalues().iter().map(|value| (value - 3.0) * scale).collect()
}
