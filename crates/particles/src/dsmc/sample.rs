//! The fields, from sums over each cell's particles and over time.

use itertools::Itertools;
use rollwave_expr::{Expr, Field, OnGrid, Type, max, select, time, time_step};
use rollwave_grid::Axis;
use rollwave_stencil::{Loop, Program};

use super::{BOLTZMANN, Dsmc};
use crate::system::VELOCITY;
use crate::{Cells, Particles, Vector};

pub(super) struct Samples<'a> {
    gas: &'a Dsmc,
    particles: &'a Particles,
    cells: &'a Cells,
    velocity: &'a [Field; 3],
    /// How many are in the sums, and whether those are a mean that goes on.
    count: Field,
    is_averaging: Field,
}

impl<'a> Samples<'a> {
    pub fn new(gas: &'a Dsmc, particles: &'a Particles, cells: &'a Cells, velocity: &'a [Field; 3]) -> Samples<'a> {
        let [count, is_averaging] = ["(samples)", "(is averaging)"].map(Field::scalar);
        Samples { gas, particles, cells, velocity, count, is_averaging }
    }

    fn sum(&self, of: &str) -> Field {
        self.cells.list().field(format!("(sum of {of})")).with_type(Type::F64)
    }

    /// The program that adds a sample. The one `at_the_start` is never part of a mean.
    pub fn take(&self, at_the_start: bool) -> Program {
        let mut each = Loop::over(self.cells.list());
        let place = each.variable(&self.cells.first);
        each.as_long_as(place.lt(&self.cells.first + &self.cells.size)).next(&place, &place + 1_u32);
        let velocity =
            Vector::of(self.velocity.iter().map(|part| part.gather([self.cells.member(&place)]).cast(Type::F64)));
        let parts = Axis::ALL.map(|axis| (VELOCITY[axis].to_owned(), velocity[axis].clone()));
        let crossed = planes().map(|(one, other)| (format!("{one}{other}"), &velocity[one] * &velocity[other]));

        let kept = |sum: &Field| if at_the_start { 0.0.into() } else { select(self.is_averaging.gt(0.0), sum, 0.0) };
        for (name, term) in [("squares".to_owned(), velocity.square()), ("ones".to_owned(), 1.0.into())]
            .into_iter()
            .chain(parts)
            .chain(crossed)
        {
            let sum = each.variable(Expr::from(0.0).cast(Type::Real).cast(Type::F64));
            each.next(&sum, &sum + term).finally(&self.sum(&name), kept(&self.sum(&name)) + sum);
        }
        let is_averaging = (time() + time_step()).ge(self.gas.sample_from) & !at_the_start;
        Program::default()
            .repeat(&each)
            .set(&self.count, kept(&self.count) + 1.0)
            .set(&self.is_averaging, is_averaging)
            .clone()
    }

    /// Each with its name, on the grid. An empty cell has zeros.
    pub fn fields(&self) -> Vec<(String, Expr)> {
        let space = self.particles.space();
        let cell = self.cells.number(Axis::ALL.map(|axis| space.index(axis).cast(Type::U32)));
        let (sum, mass) = (|of: &str| self.sum(of).gather([&cell]), self.gas.molecule.mass);
        let (mean, count) = (|of: &str| sum(of) / max(sum("ones"), 1.0), sum("ones"));
        let (density, velocity) =
            (self.gas.density_of_one(self.particles) * &count / &self.count, Vector::of(VELOCITY.map(mean)));
        // A mean velocity that is taken from the same few particles hides a part of their variance.
        let unbiased = &count / max(&count - 1.0, 1.0);
        let temperature =
            max(mean("squares") - velocity.square(), 0.0) * &unbiased / (3.0 * self.gas.molecule.gas_constant());
        let stress = |(one, other): (Axis, Axis)| {
            (
                format!("stress_{one}{other}"),
                mass * &density * &unbiased * (&velocity[one] * &velocity[other] - mean(&format!("{one}{other}"))),
            )
        };
        let plain = [
            ("n", density.clone()),
            ("rho", mass * &density),
            ("p", BOLTZMANN * &density * &temperature),
            ("T", temperature),
        ];
        let plain = plain
            .into_iter()
            .chain(VELOCITY.into_iter().zip(velocity.0.clone()))
            .map(|(name, value)| (name.to_owned(), value));
        plain.chain(planes().map(stress)).collect()
    }
}

fn planes() -> impl Iterator<Item = (Axis, Axis)> {
    Axis::ALL.into_iter().array_combinations().map(|[one, other]| (one, other))
}
