//! Fields, their rates of change, and their boundary conditions.

use indexmap::IndexMap;
use rollwave_boundary::Condition;
use rollwave_expr::{Expr, Field, modulo, step};
use rollwave_grid::{Grid, Side};
use rollwave_stencil::{Assignment, Constraints, Error, Program};

use crate::Result;

/// A system ∂f/∂t = rate, with boundary conditions. Mistakes in it are reported when a simulation is made from it.
#[derive(Clone, Debug)]
pub struct Equations {
    grid: Grid,
    rates: IndexMap<Field, Expr>,
    constraints: Constraints,
    order: Option<usize>,
    hold: u64,
    mistake: Option<Error>,
}

impl Equations {
    /// No equations yet.
    pub fn new(grid: &Grid) -> Equations {
        let (rates, constraints) = Default::default();
        Equations { grid: grid.clone(), rates, constraints, order: None, hold: 1, mistake: None }
    }

    /// Makes `rate` the time derivative of `field`, which may also be a side field or a scalar.
    pub fn evolve(mut self, field: &Field, rate: impl Into<Expr>) -> Equations {
        let twice = self
            .rates
            .insert(field.clone(), rate.into())
            .map(|_| Error::Program(format!("`{field}` has two equations")));
        self.mistake = self.mistake.or(twice);
        self
    }

    /// Keeps `field` equal to `value`. Unlike a bare expression it can have boundary conditions, which is what a
    /// fourth-order equation needs at a wall.
    pub fn define(mut self, field: &Field, value: impl Into<Expr>) -> Equations {
        self.constraints.definitions.insert(field.clone(), value.into());
        self
    }

    /// Sets the condition of `field` on `side`.
    pub fn boundary(mut self, field: &Field, side: Side, condition: Condition) -> Equations {
        self.mistake = self.mistake.or(self.constraints.boundaries.set(field, side, condition).err().map(Error::from));
        self
    }

    /// Sets the condition of `field` on each side that is not periodic and has no other.
    pub fn boundary_elsewhere(self, field: &Field, condition: Condition) -> Equations {
        let is_open =
            |side: &Side| field.axes().contains(side.axis()) && self.constraints.boundaries.get(field, *side).is_none();
        let open: Vec<Side> = self.grid.sides().filter(is_open).collect();
        open.into_iter().fold(self, |equations, side| equations.boundary(field, side, condition.clone()))
    }

    /// Continues fields past the sides by polynomials of degree min(`order`, 4).
    ///
    /// By default the degree is 2 if no stencil reaches past the next cell, and 4 otherwise.
    pub fn boundary_order(self, order: usize) -> Equations {
        Equations { order: Some(order), ..self }
    }

    /// Evaluates the data of the boundary conditions only once in so many `steps`, for data that is costly and changes
    /// slowly. Ghost points are still set from it at every stage.
    pub fn hold_boundary_data(self, steps: u64) -> Equations {
        Equations { hold: steps, ..self }
    }

    /// The grid.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// The fields that evolve, and their time derivatives.
    pub fn rates(&self) -> impl Iterator<Item = (&Field, &Expr)> + Clone {
        self.rates.iter()
    }

    /// The constraints, and the program that renews held boundary data when that is due.
    pub(crate) fn settle(&self) -> Result<(Constraints, Program)> {
        if let Some(mistake) = &self.mistake {
            return Err(mistake.clone().into());
        }
        let (mut constraints, mut renewal) = (self.constraints.clone(), Program::default());
        let mut formulas = self.rates.values().chain(constraints.definitions.values());
        let wide = formulas.any(|formula| self.grid.axes().any(|axis| formula.reach(axis) > 2));
        constraints.boundaries.set_order(self.order.unwrap_or(if wide { 4 } else { 2 }));

        if self.hold > 1 {
            let mut renew = Program::default();
            renew.set_together(
                constraints.boundaries.hold_data().iter().map(|(holder, datum)| Assignment::new(holder, datum)),
            );
            renewal.when(modulo(step(), self.hold as f64).equals(0.0), renew);
        }
        Ok((constraints, renewal))
    }
}
