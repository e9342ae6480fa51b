//! Explicit Runge-Kutta methods.
//!
//! Every stage is written as the starting value plus an increment. Weights that are rounded one by one would not sum
//! to 1, and a single-precision field would drift a little at every step.

use rollwave_expr::{Expr, Field, Type, time, time_step};
use rollwave_stencil::{Assignment, Program};

use crate::Equations;

/// How a step is taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Integrator {
    /// Forward Euler, of first order.
    Euler,
    /// Heun's method, of second order. It preserves strong stability.
    Rk2,
    /// The third-order method of Shu and Osher. It preserves strong stability.
    #[default]
    Rk3,
    /// The classical method of fourth order.
    Rk4,
}

/// A stage that has just been taken.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stage {
    /// Counted from 0.
    pub number: usize,
    /// Whether it ends the step.
    pub is_last: bool,
    /// The part of the step after which its result stands. [`time`] is there already.
    pub reached: f64,
    /// The part of the step for which its rate acts.
    pub weight: f64,
}

impl Stage {
    /// What a method that preserves strong stability makes of a value that is `now` changing at `rate`, and that the
    /// step found at `start`.
    pub fn blend(self, start: &Expr, now: &Expr, rate: &Expr) -> Expr {
        match self.number {
            0 => now + time_step() * rate,
            _ => start + self.weight * (now - start + time_step() * rate),
        }
    }
}

/// The scalar that stops a simulation when a step sets it, through [`Program::set_watched`].
pub fn alarm() -> Field {
    Field::scalar("(alarm)")
}

/// The time at which the current step began.
pub fn step_start() -> Field {
    time().companion("start")
}

impl Integrator {
    /// Every integrator.
    pub const ALL: [Integrator; 4] = [Integrator::Euler, Integrator::Rk2, Integrator::Rk3, Integrator::Rk4];

    /// The name in case files.
    pub fn name(self) -> &'static str {
        ["euler", "rk2", "rk3", "rk4"][self as usize]
    }

    /// The stages of a step.
    pub fn stages(self) -> impl Iterator<Item = Stage> {
        let parts: &[(f64, f64)] = match self {
            Integrator::Euler => &[(1.0, 1.0)],
            Integrator::Rk2 => &[(1.0, 1.0), (1.0, 1.0 / 2.0)],
            Integrator::Rk3 => &[(1.0, 1.0), (0.5, 1.0 / 4.0), (1.0, 2.0 / 3.0)],
            Integrator::Rk4 => &[(0.5, 0.5), (0.5, 0.5), (1.0, 1.0), (1.0, 1.0 / 6.0)],
        };
        let stage =
            |(number, &(reached, weight))| Stage { number, is_last: number + 1 == parts.len(), reached, weight };
        parts.iter().enumerate().map(stage)
    }

    /// One step of `equations`, of size [`time_step`]. `after_stage` may add to it, to project or to limit.
    pub fn program(self, equations: &Equations, mut after_stage: impl FnMut(&mut Program, Stage)) -> Program {
        let mut program = Program::default();
        program.set(&step_start(), time());
        for companion in equations.rates().flat_map(|(field, _)| self.companions(field)) {
            program.scratch(&companion);
        }
        for stage in self.stages() {
            let assignments = equations.rates().flat_map(|(field, rate)| self.assignments(stage, field, rate));
            if stage.is_last {
                program.set_watched(assignments, &alarm());
            } else {
                program.set_together(assignments);
            }
            program.set(&time(), step_start() + stage.reached * time_step()).append(&equations.after_stage);
            after_stage(&mut program, stage);
        }
        program
    }

    /// The fields that hold something of `u` from one stage to the next.
    pub fn companions(self, u: &Field) -> Vec<Field> {
        match self {
            Integrator::Euler => Vec::new(),
            Integrator::Rk2 | Integrator::Rk3 => vec![u.companion("start")],
            Integrator::Rk4 => vec![u.companion("start"), u.companion("sum")],
        }
    }

    /// What one `stage` does to a field `u` that changes at `rate`, and to its [companions](Self::companions).
    pub fn assignments(self, stage: Stage, u: &Field, rate: &Expr) -> Vec<Assignment> {
        // Left to itself, a sum of two precisions would be rounded to the narrower.
        let rate = &if u.value_type() == Type::F64 { rate.cast(Type::F64) } else { rate.clone() };
        let (start, sum, part) = (u.companion("start"), u.companion("sum"), stage.weight * time_step());
        let set = |field: &Field, value: Expr| Assignment::new(field, value).like(u);
        let mut assignments = match (self, stage.number) {
            (Integrator::Rk4, 0) => vec![set(u, u + part * rate), set(&sum, rate.clone())],
            (Integrator::Rk4, 1 | 2) => vec![set(u, &start + part * rate), set(&sum, &sum + 2.0 * rate)],
            (Integrator::Rk4, _) => vec![set(u, &start + part * (&sum + rate))],
            _ => vec![set(u, stage.blend(&start, u, rate))],
        };
        if stage.number == 0 && !stage.is_last {
            assignments.push(set(&start, u.into()));
        }
        assignments
    }
}
