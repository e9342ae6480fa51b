//! The direct Poisson solver, on its own.

use ndarray::{ArrayD, AsArray, Dimension};
use rollwave_boundary::Condition;
use rollwave_expr::{Field, OnGrid, Real};
use rollwave_grid::{Grid, Side};
use rollwave_stencil::Backend;

use crate::{Equations, Integrator, Result, Simulation};

/// Solves ∇²φ = source for arrays. To solve within a simulation, with no copy to the host, see [`Equations::poisson`].
///
/// ```
/// use rollwave_boundary::Condition;
/// use rollwave_grid::{Axis, Grid};
/// use rollwave_solvers::Poisson;
///
/// let grid = Grid::uniform([15, 7], [0.0..1.0, 0.0..1.0])?.periodic([Axis::X]);
/// let mut poisson = Poisson::<f64>::new(&grid, |_| Condition::value(0.0), rollwave_reference::Reference::default())?;
/// let solution = poisson.solve(&ndarray::Array2::from_elem((7, 15), -8.0))?;
/// assert!((solution[[3, 0]] - 50.0 / 49.0).abs() < 1e-14);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Poisson<T: Real> {
    run: Simulation<T>,
    source: Field,
    solution: Field,
}

impl<T: Real> Poisson<T> {
    /// A solver with a `condition` on each side that is not periodic, as [`Equations::poisson`] allows them.
    pub fn new(
        grid: &Grid,
        condition: impl Fn(Side) -> Condition,
        backend: impl Into<Box<dyn Backend>>,
    ) -> Result<Poisson<T>> {
        let (source, solution) = (grid.field("source"), grid.field("solution"));
        let equations = Equations::new(grid).poisson(&solution, &source);
        let equations = grid.sides().fold(equations, |all, side| all.boundary(&solution, side, condition(side)));
        let mut run = Simulation::new(equations, Integrator::Euler, backend)?;
        run.plan_sampling(&solution)?;
        Ok(Poisson { run, source, solution })
    }

    /// The solution for a `source` of shape (nz, ny, nx), less the axes that the grid lacks.
    pub fn solve<'a, D: Dimension>(&mut self, source: impl AsArray<'a, T, D>) -> Result<ArrayD<T>>
    where
        T: 'a,
    {
        self.run.write(&self.source, source)?;
        self.run.read(&self.solution)
    }
}
