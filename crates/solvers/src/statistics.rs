//! Means over time and over some axes, which add up on the device.

use rollwave_expr::{Expr, Field, Real, Type, clamp, select, time, time_step};
use rollwave_grid::{Axes, Location};
use rollwave_stencil::operators::{mean_along, relocate};
use rollwave_stencil::{Assignment, Program};

use crate::flow::Bodies;
use crate::{Equations, Result, Simulation};

/// The means of some values from a time on, by the trapezoidal rule. Each is taken where its formula is, so that the
/// square of a velocity on faces loses nothing.
#[derive(Clone, Debug)]
pub struct Statistics {
    bodies: Bodies,
    start: f64,
    over: Axes,
    means: Vec<(String, Expr)>,
}

/// The time that has been summed.
fn duration() -> Field {
    Field::scalar("(averaging time)")
}

/// The weight that the present state has from the last step. It gets more from the next.
fn owed() -> Field {
    Field::scalar("(weight owed)")
}

impl Statistics {
    /// The `means` of some named values, from the time `start` on and `over` some axes, in the fluid around `bodies`.
    pub fn new(bodies: &Bodies, start: f64, over: Axes, means: impl IntoIterator<Item = (String, Expr)>) -> Statistics {
        Statistics { bodies: bodies.clone(), start, over, means: means.into_iter().collect() }
    }

    /// The names.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.means.iter().map(|(name, _)| &name[..])
    }

    /// The axes along which the means still vary.
    pub fn axes(&self) -> Axes {
        self.bodies.grid().axes().filter(|&axis| !self.over.contains(axis)).collect()
    }

    /// Makes `equations` add to the means at each step.
    pub fn gather(&self, equations: Equations) -> Equations {
        let (half, mut adding) = (0.5 * clamp(time() + time_step() - self.start, 0.0, time_step()), Program::default());
        let sums =
            (0..self.means.len()).map(|number| Assignment::new(&self.sum(number), self.with(number, owed() + &half)));
        adding.observe(sums).set(&duration(), duration() + 2.0 * &half).set(&owed(), &half);
        equations.before_each_step(Program::default().when(half.gt(0.0), adding))
    }

    /// The time that the means are over so far.
    pub fn duration<T: Real>(&self, run: &mut Simulation<T>) -> Result<f64> {
        Ok(run.machine().scalar(&duration())?)
    }

    /// A field that holds the mean with this `number` so far, until the next is asked for. It is at cell centres and in `f64`.
    /// Before the start it is that of the present state.
    pub fn mean<T: Real>(&self, run: &mut Simulation<T>, number: usize) -> Result<Field> {
        let mean = select(duration().gt(0.0), self.with(number, owed().into()) / duration(), self.present(number));
        let result = Field::new("(mean)", self.bodies.grid(), Location::CENTRE, self.axes()).with_type(Type::F64);
        run.machine().run(Program::default().observe([Assignment::new(&result, relocate(mean, Location::CENTRE))]))?;
        Ok(result)
    }

    fn sum(&self, number: usize) -> Field {
        let (name, value) = &self.means[number];
        Field::new(format!("(sum of {name})"), self.bodies.grid(), value.location(), self.axes()).with_type(Type::F64)
    }

    /// The sum, with the present state added at some `weight`.
    fn with(&self, number: usize, weight: Expr) -> Expr {
        self.sum(number) + weight * self.present(number)
    }

    fn present(&self, number: usize) -> Expr {
        let value = self.means[number].1.cast(Type::F64);
        let weights = if self.over.is_empty() { 1.0.into() } else { self.bodies.fluid_part(value.location()) };
        let weighted = select(weights.gt(0.0), weights.cast(Type::F64) * value, 0.0);
        let [sum, whole] = [weighted, weights].map(|f| self.over.iter().rev().fold(f, mean_along));
        select(whole.gt(0.0), sum / whole, 0.0)
    }
}
