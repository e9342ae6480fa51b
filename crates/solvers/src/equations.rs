//! Fields, their rates of change, and their boundary conditions.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use rollwave_boundary::Condition;
use rollwave_expr::{Expr, Field, modulo, step};
use rollwave_grid::{Grid, Side};
use rollwave_stencil::{Assignment, Constraints, Error, Program};

use crate::{Fault, Integrator, Result};

/// A system ∂f/∂t = rate, with boundary conditions. Mistakes in it are reported when a simulation is made from it.
#[derive(Clone, Debug)]
pub struct Equations {
    grid: Grid,
    rates: IndexMap<Field, Expr>,
    constraints: Constraints,
    order: Option<usize>,
    hold: u64,
    /// By the steps for which they are held.
    held: BTreeMap<u64, Vec<Assignment>>,
    pub(crate) pace: Option<Expr>,
    pub(crate) before_step: Program,
    pub(crate) after_stage: Program,
    pub(crate) after_step: Program,
    pub(crate) faults: Vec<Fault>,
    pub(crate) own_step: Option<(Integrator, Program)>,
    mistake: Option<Error>,
}

impl Equations {
    /// No equations yet.
    pub fn new(grid: &Grid) -> Equations {
        let (rates, constraints, order, held, pace, before_step, after_stage, own_step, mistake) = Default::default();
        Equations {
            grid: grid.clone(),
            rates,
            constraints,
            order,
            hold: 1,
            held,
            pace,
            before_step,
            after_stage,
            after_step: Program::default(),
            faults: Vec::new(),
            own_step,
            mistake,
        }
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

    /// Keeps the second-order Laplacian of `field` equal to `source`, by a direct solver, whenever it is read.
    ///
    /// Each side takes a value or a gradient, beyond which the field continues as a straight line. One axis may be
    /// stretched, or have Robin conditions. If no side holds the value, the field has no mean, and that of the source is
    /// left out.
    pub fn poisson(mut self, field: &Field, source: impl Into<Expr>) -> Equations {
        self.constraints.potentials.insert(field.clone());
        self.define(field, source)
    }

    /// Runs `program` at the start of each step, whose size it may read.
    pub fn before_each_step(mut self, program: &Program) -> Equations {
        self.before_step.append(program);
        self
    }

    /// Runs `program` after each stage of an integrator.
    pub fn after_each_stage(mut self, program: &Program) -> Equations {
        self.after_stage.append(program);
        self
    }

    /// Runs `program` at the end of each step, when the fields have their new values.
    pub fn after_each_step(mut self, program: &Program) -> Equations {
        self.after_step.append(program);
        self
    }

    /// Ends the run with the error of `fault` after any step or program that raises it.
    pub fn failing_on(mut self, fault: &Fault) -> Equations {
        self.faults.push(fault.clone());
        self
    }

    /// Makes `step` stand for a step of `integrator`, which is then the only one that a simulation takes.
    pub fn stepped_by(self, integrator: Integrator, step: Program) -> Equations {
        Equations { own_step: Some((integrator, step)), ..self }
    }

    /// Sets `field` to `value` before every so many `steps`. All the stages of a step, and the formula for its size, then
    /// see one value.
    pub fn hold(mut self, field: &Field, value: impl Into<Expr>, steps: u64) -> Equations {
        self.held.entry(steps.max(1)).or_default().push(Assignment::new(field, value));
        self
    }

    /// Names a local rate that is greatest where an adaptive step is limited. A step that shrinks to a millionth of the
    /// longest so far then ends the run, with an error that gives the place.
    pub fn paced_by(self, rate: impl Into<Expr>) -> Equations {
        Equations { pace: Some(rate.into()), ..self }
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

    /// The integrators that can step them.
    pub fn integrators(&self) -> impl Iterator<Item = Integrator> {
        Integrator::ALL.into_iter().filter(|each| self.own_step.as_ref().is_none_or(|(own, _)| own == each))
    }

    /// The condition of `field` on `side`, if it has one.
    pub fn condition(&self, field: &Field, side: Side) -> Option<&Condition> {
        self.constraints.boundaries.get(field, side)
    }

    /// The fields that evolve, and their time derivatives.
    pub fn rates(&self) -> impl Iterator<Item = (&Field, &Expr)> + Clone {
        self.rates.iter()
    }

    /// The constraints, and the program that renews what is held when that is due.
    pub(crate) fn settle(&self) -> Result<(Constraints, Program)> {
        if let Some(mistake) = &self.mistake {
            return Err(mistake.clone().into());
        }
        let (mut constraints, mut renewal) = (self.constraints.clone(), Program::default());
        let mut formulas = self.rates.values().chain(constraints.definitions.values());
        let wide = formulas.any(|formula| self.grid.axes().any(|axis| formula.reach(axis) > 2));
        constraints.boundaries.set_order(self.order.unwrap_or(if wide { 4 } else { 2 }));
        self.constraints.potentials.iter().for_each(|field| constraints.boundaries.straighten(field));

        let mut held = self.held.clone();
        if self.hold > 1 {
            let data = constraints.boundaries.hold_data();
            held.entry(self.hold)
                .or_default()
                .extend(data.iter().map(|(holder, datum)| Assignment::new(holder, datum)));
        }
        // What is renewed more often may read what is renewed less often.
        for (steps, assignments) in held.into_iter().rev() {
            let renew = Program::default().set_together(assignments).clone();
            match steps {
                1 => renewal.append(&renew),
                _ => renewal.when(modulo(step(), steps as f64).equals(0.0), renew),
            };
        }
        Ok((constraints, renewal))
    }
}
