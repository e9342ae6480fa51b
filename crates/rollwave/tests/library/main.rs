//! The library as its users meet it, against answers that are worked out by hand.

mod allocation;
mod boundaries;
mod fields;
mod misuse;
mod monitors;
mod particles;
mod recovery;
mod stepping;
mod transposed;

use std::f64::consts::{PI, TAU};

use approx::assert_abs_diff_eq;
use rollwave::Result;
use rollwave::ndarray::{Array2, ArrayD};
use rollwave::prelude::*;
use rollwave::solvers::{Error, Record};

/// Cells of 0.2 by 0.25.
fn plate() -> Grid {
    Grid::uniform([7, 5], [0.0..1.4, 0.0..1.25]).unwrap()
}

fn simulate(equations: Equations, integrator: Integrator) -> Result<Simulation<f64>> {
    Ok(Simulation::new(equations, integrator, Backend::auto()?)?)
}

/// ∂f/∂t = -f, from f = 1.
fn decay(integrator: Integrator) -> Result<(Simulation<f64>, Field)> {
    let f = plate().field("f");
    let mut run = simulate(Equations::new(&plate()).evolve(&f, -&f), integrator)?;
    run.set(&f, 1.0)?;
    Ok((run, f))
}

#[track_caller]
fn assert_near(run: &mut Simulation<f64>, found: impl Into<Expr>, exact: impl Into<Expr>, tolerance: f64) {
    let error = run.evaluate(maximum(abs(found.into() - exact))).unwrap();
    assert!(error <= tolerance, "off by {error:e}");
}
