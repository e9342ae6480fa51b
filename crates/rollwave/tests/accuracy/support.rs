//! The grids that the tests share, and the measuring of errors and orders.

use std::f64::consts::TAU;

use rollwave::Result;
use rollwave::prelude::*;

/// How the cells of an axis are spaced.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spacing {
    Uniform,
    Tanh,
    Clustered,
    Mapped,
    /// A map that stays smooth where the two ends are joined.
    Wavy,
}

impl Spacing {
    pub const BOUNDED: [Spacing; 4] = [Spacing::Uniform, Spacing::Tanh, Spacing::Clustered, Spacing::Mapped];
    pub const PERIODIC: [Spacing; 2] = [Spacing::Uniform, Spacing::Wavy];

    /// A bounded line from 0 to 1.
    pub fn line(self, cells: usize) -> Line {
        let line = match self {
            Spacing::Uniform => Line::uniform(cells, 0.0..1.0),
            Spacing::Tanh => Line::stretched(cells, 0.0..1.0, 1.5),
            Spacing::Clustered => Line::clustered_at_min(cells, 0.0..1.0, 1.5),
            Spacing::Mapped => Line::mapped(cells, 0.0..1.0, |s| s * (1.5 - 0.5 * s)),
            Spacing::Wavy => Line::mapped(cells, 0.0..1.0, |s| s + 0.3 * ((TAU * s + 1.0).sin() - 1f64.sin()) / TAU),
        };
        line.unwrap()
    }

    /// The unit interval, square or cube, with this spacing along every axis.
    pub fn grid<const N: usize>(self, cells: [usize; N]) -> Grid {
        Grid::new(cells.map(|cells| self.line(cells))).unwrap()
    }
}

pub fn simulate<T: Real>(equations: Equations, integrator: Integrator) -> Result<Simulation<T>> {
    Ok(Simulation::new(equations, integrator, Backend::auto()?)?)
}

/// The largest magnitude of `value` on the grid.
pub fn largest<T: Real>(run: &mut Simulation<T>, value: impl Into<Expr>) -> Result<f64> {
    Ok(run.evaluate(maximum(abs(value)))?)
}

/// The power of the resolution by which `error` falls between two resolutions.
pub fn measured_order([coarse, fine]: [usize; 2], mut error: impl FnMut(usize) -> Result<f64>) -> Result<f64> {
    Ok((error(coarse)? / error(fine)?).ln() / (fine as f64 / coarse as f64).ln())
}

/// Prints measured orders, and checks that none is short of the `stated` one.
#[track_caller]
pub fn assert_orders(what: &str, stated: usize, measured: impl IntoIterator<Item = Result<f64>>) -> Result<()> {
    let measured = measured.into_iter().collect::<Result<Vec<f64>>>()?;
    println!("{what}: order {stated}, measured {measured:.2?}");
    assert!(measured.iter().all(|&order| order > stated as f64 - 0.25), "{what}: {measured:.2?}, not {stated}");
    Ok(())
}
