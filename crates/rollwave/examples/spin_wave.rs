//! A spin wave in a ferromagnet, with a hook that keeps every spin at unit length.
//!
//! ∂m/∂t = m × ∇²m conserves |m|, but a Runge-Kutta step does not. So each step ends by scaling m back.
//!
//! Run it with `cargo run --release --example spin_wave`.

use std::f64::consts::TAU;

use rollwave::prelude::*;

const TILT: f64 = 0.6;

/// The largest errors in the spins and in their lengths.
fn errors(renormalise: bool) -> rollwave::Result<[f64; 2]> {
    let grid = Grid::uniform([33, 21], [0.0..TAU, 0.0..TAU])?.periodic([Axis::X, Axis::Y]);
    let (m, [x, y]) = (["mx", "my", "mz"].map(|name| grid.field(name)), grid.coordinates());
    let length = sqrt(m.iter().map(|part| part.square()).sum::<Expr>());

    // The spins precess on a cone, at the rate k² cos(tilt).
    let phase = 2.0 * x + y - 5.0 * TILT.cos() * time();
    let exact = [TILT.sin() * cos(&phase), TILT.sin() * sin(&phase), TILT.cos().into()];

    let mut precession = Equations::new(&grid);
    for [i, j, k] in [[0, 1, 2], [1, 2, 0], [2, 0, 1]] {
        precession = precession.evolve(&m[i], &m[j] * laplacian(&m[k], 8) - &m[k] * laplacian(&m[j], 8));
    }
    let step = Integrator::Rk3.program(&precession, |program, stage| {
        if renormalise && stage.is_last {
            program.set_together(m.iter().map(|part| Assignment::new(part, part / &length)));
        }
    });

    let mut run = Simulation::<f64>::with_step(precession, step, Backend::auto()?)?;
    m.iter().zip(&exact).try_for_each(|(part, exact)| run.set(part, exact))?;
    run.advance_to(2.0, 0.005)?;

    let distance = sqrt(m.iter().zip(&exact).map(|(part, exact)| (part - exact).square()).sum::<Expr>());
    Ok([run.evaluate(maximum(distance))?, run.evaluate(maximum(abs(length - 1.0)))?])
}

fn main() -> rollwave::Result<()> {
    for (name, renormalise) in [("without the hook", false), ("with the hook", true)] {
        let [spin, length] = errors(renormalise)?;
        println!("{name}: the error is {spin:.1e} in the spins, and {length:.1e} in their lengths");
    }
    Ok(())
}

#[test]
fn the_hook_keeps_the_length_and_the_wave() -> rollwave::Result<()> {
    let ([_, drift], [spin, length]) = (errors(false)?, errors(true)?);
    assert!(drift > 1e-7 && length < 1e-15 && spin < 1e-5);
    Ok(())
}
