//! Closed sides keep the integral to rounding. The fields are noise, so that no smoothness can help.

use itertools::iproduct;
use rollwave::Result;
use rollwave::prelude::*;

use crate::support::{Spacing, largest, simulate};

const ORDERS: [usize; 4] = [2, 4, 6, 8];

/// Even cells, smooth stretching, and a map whose first cells are too unlike for a wide stencil.
fn grids() -> Result<[Grid; 3]> {
    let abrupt = Grid::new([Line::mapped(17, 0.0..1.0, |s| s * s)?, Spacing::Wavy.line(13)])?;
    Ok([Spacing::Uniform.grid([17, 13]), Grid::new([Spacing::Tanh.line(17), Spacing::Mapped.line(13)])?, abrupt])
}

/// Sums on the host, with the widths between the faces.
fn total(run: &mut Simulation<f64>, f: &Field) -> Result<f64> {
    let [x, y] = [Axis::X, Axis::Y].map(|axis| run.grid().line(axis).faces());
    let area = |j: usize, i: usize| (x[i + 1] - x[i]) * (y[j + 1] - y[j]);
    Ok(run.read(f)?.indexed_iter().map(|(cell, value)| value * area(cell[0], cell[1])).sum())
}

fn assert_conserves(mut run: Simulation<f64>, f: &Field, dt: f64, what: &str) -> Result<()> {
    let noise = run.grid().random(7, 0);
    run.set(f, 1.0 + noise)?;
    let (before, start) = (total(&mut run, f)?, run.read(f)?);
    run.advance(50, dt)?;
    let change = total(&mut run, f)? - before;
    assert!(change.abs() < 1e-14, "{what} changes the integral by {change:e}");
    assert!(largest(&mut run, integral(f) - before)? < 1e-14, "{what}");
    assert!((run.read(f)? - start).iter().any(|change| change.abs() > 0.1), "{what} does nothing");
    Ok(())
}

fn narrowest(grid: &Grid) -> f64 {
    grid.axes().map(|axis| grid.line(axis).min_width()).fold(f64::MAX, f64::min)
}

#[test]
fn diffusion_conserves_between_periodic_even_and_insulated_sides() -> Result<()> {
    for ((number, grid), order) in iproduct!(grids()?.iter().enumerate(), ORDERS) {
        let closed = [(grid.clone().periodic(Axis::ALL), Condition::even()), (grid.clone(), Condition::even())];
        let insulated = (order == 2).then(|| (grid.clone(), Condition::gradient(0.0)));
        for (grid, condition) in closed.into_iter().chain(insulated) {
            let (f, [x, y], sides) = (grid.field("f"), grid.coordinates(), Vec::from_iter(grid.sides()));
            let (k, layered) = (0.2 * &f + 0.3 * x * &y, select(y.lt(0.1), 1.0, 0.001));
            let varying = if order == 2 { diffuse(&f, k, order) } else { diffuse_sealed(&f, k, order, &sides) };
            // A coefficient that is as even as the field needs no sealing.
            let rate = laplacian(&f, order) + varying + diffuse(&f, 0.2 * f.square(), order);
            let rate = rate + diffuse_sealed(&f, layered, order, &sides);

            let what = format!("order {order} on grid {number}, with {condition:?} on {sides:?}");
            let equations = Equations::new(&grid).evolve(&f, rate).boundary_elsewhere(&f, condition);
            assert_conserves(simulate(equations, Integrator::Rk3)?, &f, 0.03 * narrowest(&grid).powi(2), &what)?;
        }
    }
    Ok(())
}

#[test]
fn diffusion_in_a_case_conserves_between_even_sides_for_any_coefficient() -> Result<()> {
    let text = r#"
        grid = { cells = [17, 13], x = { range = [0, 1], stretch = 1.5 }, y = [0, 1] }
        equations = { f = "diffuse(f, 0.2 * f + 0.5 * x + 0.3 * y)" }
        boundary = { others = { f = "even" } }
        time = { steps = 1, dt = 1 }
    "#;
    for order in ORDERS {
        let case = Case::parse("sealed", text, &[&format!("numerics.order={order}")])?;
        let (run, dt) = (case.simulation(Backend::auto()?)?, 0.1 * narrowest(case.grid()).powi(2));
        assert_conserves(run, &case.grid().field("f"), dt, &format!("a case of order {order}"))?;
    }
    Ok(())
}

/// At a wall the field is even and the velocity odd, which is what makes the flux through it zero.
#[test]
fn transport_conserves_between_periodic_sides_and_mirrors() -> Result<()> {
    let schemes = ORDERS.map(Convection::Central).into_iter();
    let schemes = schemes.chain([Convection::Upwind, Convection::Weno5, Convection::Weno5Z]);
    for ((number, grid), scheme, periodic) in iproduct!(grids()?.iter().enumerate(), schemes, [Axis::X, Axis::Y]) {
        let grid = grid.clone().periodic([periodic]);
        let (f, u) = (grid.field("f"), grid.field("u"));
        let flux = 0.5 * &u * f.square();
        let divergence = match scheme {
            Convection::Central(order) => derivative(&flux, Axis::X, order) + derivative(&flux, Axis::Y, order),
            _ => div_flux(&f, [&flux, &flux], &u * &f, scheme),
        };
        let equations = Equations::new(&grid)
            .evolve(&f, -divergence)
            .boundary_elsewhere(&f, Condition::even())
            .boundary_elsewhere(&u, Condition::odd());

        let mut run = simulate(equations, Integrator::Rk3)?;
        run.set(&u, 0.5 + 0.2 * grid.random(7, 1))?;
        let what = format!("{scheme:?} on grid {number}, periodic along {periodic}");
        assert_conserves(run, &f, 0.02 * narrowest(&grid), &what)?;
    }
    Ok(())
}
