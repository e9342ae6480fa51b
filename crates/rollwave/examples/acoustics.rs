//! A pulse of sound spreads from the corner of a box with three rigid walls, and leaves through the open fourth side.
//!
//! ∂p/∂t = -∇·u and ∂u/∂t = -∇p, on a staggered grid: p at cell centres, and each velocity on its own faces.
//!
//! A plane wave that meets the open side at an angle θ has u = p cos θ. Sommerfeld's condition, u = p, is right only
//! head-on. That of Engquist and Majda takes cos θ ≈ 1 - sin² θ / 2, which needs a memory on the side:
//!
//! u = p + φ, with ∂φ/∂t = ∂v/∂y / 2.
//!
//! Run it with `cargo run --release --example acoustics`.

use rollwave::prelude::*;

const PULSE_WIDTH: f64 = 0.08;

#[derive(Clone, Copy, Debug)]
enum End {
    Rigid,
    Sommerfeld,
    EngquistMajda,
}

/// The pulse in free space, Re a² s / (s² + r²)^(3/2) with s = a + i t. Its symmetry fits the walls through its centre.
fn exact_pressure(grid: &Grid) -> Expr {
    let (a, t, [x, y]) = (PULSE_WIDTH, time(), grid.coordinates());
    let (real, imaginary) = (a * a - t.square() + x.square() + y.square(), 2.0 * a * &t);
    let (size, angle) = (pow(hypot(&real, &imaginary), 1.5), 1.5 * atan2(imaginary, real));
    a * a * (a * cos(&angle) + t * sin(angle)) / size
}

/// The echo that the end leaves behind the pulse, as a share of the pulse that reached it.
fn echo(end: End) -> rollwave::Result<f64> {
    let grid = Grid::uniform([151, 301], [0.0..1.0, 0.0..2.0])?;
    let (p, u, v) = (grid.field("p"), grid.face_field("u", Axis::X), grid.face_field("v", Axis::Y));
    let memory = grid.side_field("phi", Side::XMax);

    let outflow = match end {
        End::Rigid => Condition::value(0.0),
        End::Sommerfeld => Condition::value(&p),
        End::EngquistMajda => Condition::value(&p + &memory),
    };
    let sound = Equations::new(&grid)
        .evolve(&p, -difference(&u, Axis::X) - difference(&v, Axis::Y))
        .evolve(&u, -difference(&p, Axis::X))
        .evolve(&v, -difference(&p, Axis::Y))
        .evolve(&memory, 0.5 * on_side(difference(&v, Axis::Y), Side::XMax, 2))
        .boundary(&u, Side::XMax, outflow)
        .boundary(&v, Side::XMax, Condition::extrapolate())
        .boundary_elsewhere(&u, Condition::value(0.0))
        .boundary_elsewhere(&v, Condition::value(0.0));

    let mut run = Simulation::<f64>::new(sound, Integrator::Rk4, Backend::auto()?)?;
    let (exact, dt) = (exact_pressure(&grid), 0.6 * grid.spacing(Axis::X));
    run.set(&p, &exact)?;
    run.advance_to(1.0, &dt)?;
    let pulse = run.evaluate(maximum(&exact))?;

    run.advance_to(1.6, &dt)?;
    let behind_the_pulse = grid.coordinate(Axis::Y).lt(0.8);
    Ok(run.evaluate(maximum(select(behind_the_pulse, abs(&p - exact), 0.0)))? / pulse)
}

fn main() -> rollwave::Result<()> {
    for end in [End::Rigid, End::Sommerfeld, End::EngquistMajda] {
        println!("{end:?}: the error is {:.2}% of the pulse", 100.0 * echo(end)?);
    }
    Ok(())
}

#[test]
fn the_pulse_leaves_with_little_reflection() -> rollwave::Result<()> {
    assert!(echo(End::Rigid)? > 0.7);
    assert!((0.03..0.1).contains(&echo(End::Sommerfeld)?));
    assert!(echo(End::EngquistMajda)? < 0.01);
    Ok(())
}
