//! Exact solutions whose derivatives are known, and the boundary conditions that they meet.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use rollwave::Result;
use rollwave::prelude::*;

use crate::support::{largest, simulate};

/// A kind of boundary condition.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Value,
    Gradient,
    Robin,
    Even,
    Odd,
    Extrapolate,
}

impl Kind {
    /// The condition that a field with this `value` and `outward` derivative meets.
    pub fn met_by(self, value: impl Into<Expr>, outward: impl Into<Expr>) -> Condition {
        match self {
            Kind::Value => Condition::value(value),
            Kind::Gradient => Condition::gradient(outward),
            Kind::Robin => Condition::robin(1.0, 0.3, value.into() + 0.3 * outward.into()),
            Kind::Even => Condition::even(),
            Kind::Odd => Condition::odd(),
            Kind::Extrapolate => Condition::extrapolate(),
        }
    }
}

/// `equations` with the conditions of these kinds at the two ends of x, for zero data.
pub fn between(equations: Equations, f: &Field, [low, high]: [Kind; 2]) -> Equations {
    equations.boundary(f, Side::XMin, low.met_by(0.0, 0.0)).boundary(f, Side::XMax, high.met_by(0.0, 0.0))
}

/// A product of sin(k x + φ) along each axis, which has the symmetry that the sides need, and no other.
pub struct Solution {
    grid: Grid,
    sides: Vec<[Kind; 2]>,
}

impl Solution {
    /// `sides` has the kinds at the two ends of each axis. Periodic axes come last, and are left out.
    pub fn new(grid: &Grid, sides: &[[Kind; 2]]) -> Solution {
        Solution { grid: grid.clone(), sides: sides.to_vec() }
    }

    /// The derivative along each of `axes` in turn.
    pub fn derivative(&self, axes: &[Axis]) -> Expr {
        let factor = |axis: Axis| {
            let phase_at = |kind: Kind, otherwise: f64| match kind {
                Kind::Even => FRAC_PI_2,
                Kind::Odd => 0.0,
                _ => otherwise,
            };
            let [start, end] = match self.sides.get(axis as usize) {
                Some(&[low, high]) => [phase_at(low, 0.6), PI + phase_at(high, 0.9)],
                None => [0.6, 0.6 + TAU],
            };
            let (k, count) = (end - start, axes.iter().filter(|&&other| other == axis).count() as i32);
            k.powi(count) * sin(k * self.grid.coordinate(axis) + (start + f64::from(count) * FRAC_PI_2))
        };
        self.grid.axes().map(factor).fold(1.0.into(), |product, factor| product * factor)
    }

    pub fn value(&self) -> Expr {
        self.derivative(&[])
    }

    pub fn laplacian(&self) -> Expr {
        self.grid.axes().map(|axis| self.derivative(&[axis, axis])).sum()
    }

    /// A simulation of ∂f/∂t = `rate` under this solution's conditions, with `f` set to it.
    pub fn start(&self, f: &Field, rate: Expr, order: usize, integrator: Integrator) -> Result<Simulation<f64>> {
        let mut equations = Equations::new(&self.grid).evolve(f, rate).boundary_order(order);
        for side in self.grid.sides() {
            let kind = self.sides[side.axis() as usize][usize::from(!side.is_min())];
            let outward = side.outward() as f64 * self.derivative(&[side.axis()]);
            equations = equations.boundary(f, side, kind.met_by(self.value(), outward));
        }
        let mut run = simulate(equations, integrator)?;
        run.set(f, self.value())?;
        Ok(run)
    }

    /// How far `f` strays from this solution, which is the exact steady state of a `rate` with diffusivities up to 1.
    pub fn error_of_diffusion(&self, f: &Field, rate: Expr, order: usize) -> Result<f64> {
        let stiffness: f64 = self.grid.axes().map(|axis| self.grid.line(axis).min_width().powi(-2)).sum();
        let mut run = self.start(f, rate, order, Integrator::Euler)?;
        run.advance_to(0.02, 0.2 / stiffness)?;
        largest(&mut run, f - self.value())
    }
}
