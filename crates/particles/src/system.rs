//! What each kind of particles comes to.

use rollwave_expr::{Expr, Real};
use rollwave_solvers::{Equations, Fault, Integrator, Result, Simulation};
use rollwave_stencil::{Backend, Program};

use crate::{Particles, Vector};

/// Particles, with all that it takes to run them and look at them.
#[derive(Clone, Debug)]
pub struct System {
    /// The particles.
    pub particles: Particles,
    /// Their equations, with those of any flow that carries them.
    pub equations: Equations,
    /// The program that sets them up.
    pub start: Program,
    /// The step size that suits them.
    pub time_step: Expr,
    /// Values by name: of each particle, of each cell of the grid, and of the whole.
    pub values: Vec<(String, Expr)>,
}

impl System {
    /// A system that takes its own `step`, and has no values yet.
    pub(crate) fn new<'a>(
        particles: &Particles,
        [start, step]: [Program; 2],
        time_step: Expr,
        faults: impl IntoIterator<Item = &'a Fault>,
    ) -> System {
        let equations = Equations::new(particles.space()).stepped_by(Integrator::default(), step);
        let equations = faults.into_iter().fold(equations, Equations::failing_on);
        System { particles: particles.clone(), equations, start, time_step, values: Vec::new() }
    }

    /// The same, with more values.
    pub(crate) fn with(mut self, values: impl IntoIterator<Item = (impl ToString, impl Into<Expr>)>) -> System {
        self.values.extend(values.into_iter().map(|(name, value)| (name.to_string(), value.into())));
        self
    }

    /// The same, with the first of some `parts` under the first of their `names`, one for each axis of the space.
    pub(crate) fn with_vector(self, names: [&str; 3], parts: &Vector) -> System {
        let dimensions = self.particles.space().dimensions();
        self.with(names.into_iter().zip(&parts.0).take(dimensions))
    }

    /// The value of that `name`.
    pub fn value(&self, name: &str) -> Option<&Expr> {
        self.values.iter().find(|(own, _)| own == name).map(|(_, value)| value)
    }

    /// A simulation of it, at its start.
    pub fn simulation<T: Real>(&self, backend: impl Into<Box<dyn Backend>>) -> Result<Simulation<T>> {
        let mut run = Simulation::new(self.equations.clone(), Integrator::default(), backend)?;
        run.plan(&self.time_step)?;
        run.execute(&self.start).map(|()| run)
    }
}

/// The names of a position's parts, and of a velocity's.
pub(crate) const POSITION: [&str; 3] = ["x", "y", "z"];
pub(crate) const VELOCITY: [&str; 3] = ["u", "v", "w"];
