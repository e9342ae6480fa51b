//! Each integrator shows its order. The solutions are quadratic in space, so all of the error comes from the steps.

use rollwave::Result;
use rollwave::prelude::*;

use crate::manufactured::Kind;
use crate::support::{Spacing, assert_orders, largest, measured_order, simulate};

const KAPPA: f64 = 0.02;

fn assert_each_order(what: &str, equations: &Equations, f: &Field, exact: &Expr) -> Result<()> {
    for (integrator, order) in Integrator::ALL.into_iter().zip(1..) {
        let error = |dt: Expr| {
            let mut run = simulate::<f64>(equations.clone(), integrator)?;
            run.set(f, exact)?;
            run.advance_to(1.0, dt)?;
            largest(&mut run, f - exact)
        };
        let fixed = measured_order([80, 160], |steps| error((1.0 / steps as f64).into()));
        let varying = measured_order([80, 160], |steps| error((1.0 + 0.5 * sin(5.0 * time())) / steps as f64));
        assert_orders(&format!("{}, {what}", integrator.name()), order, [fixed, varying])?;
    }
    Ok(())
}

#[test]
fn with_boundary_data_that_changes() -> Result<()> {
    let grid = Spacing::Uniform.grid([7, 5]);
    let (f, [x, y], growth) = (grid.field("f"), grid.coordinates(), exp(2.0 * time()));
    let exact = &growth * ((&x + 0.3).square() + (&y + 0.2).square() + 4.0 * KAPPA * time());
    let gradient = [2.0 * &growth * (x + 0.3), 2.0 * &growth * (y + 0.2)];

    let mut equations = Equations::new(&grid).evolve(&f, KAPPA * laplacian(&f, 2) + 2.0 * &f);
    for (side, kind) in grid.sides().zip([Kind::Value, Kind::Gradient, Kind::Robin, Kind::Value]) {
        let outward = side.outward() as f64 * &gradient[side.axis() as usize];
        equations = equations.boundary(&f, side, kind.met_by(&exact, outward));
    }
    assert_each_order("boundary data", &equations, &f, &exact)
}

#[test]
fn with_a_source_that_changes_and_a_nonlinear_term() -> Result<()> {
    let grid = Spacing::Uniform.grid([7, 5]).periodic([Axis::Y]);
    let (f, [x]) = (grid.field("f"), grid.coordinates());
    let (shape, size) = (4.0 * &x * (1.0 - &x), 1.0 + sin(3.0 * time()));
    let exact = &shape * &size;
    let source = shape * 3.0 * cos(3.0 * time()) + 8.0 * KAPPA * size + exact.square();

    let equations = Equations::new(&grid)
        .evolve(&f, KAPPA * laplacian(&f, 2) - f.square() + source)
        .boundary_elsewhere(&f, Condition::value(0.0));
    assert_each_order("source", &equations, &f, &exact)
}
