//! Boundary conditions and their data.

use super::*;

#[test]
fn patches_take_the_first_match_and_may_move() -> Result<()> {
    let (f, [x]) = (plate().field("f"), plate().coordinates());
    let rest = Condition::value(2.0).within(x.lt(1.0), Condition::even());
    let patches = Condition::value(1.0).within(x.lt(0.4 + time()), rest);
    let mut run = simulate(Equations::new(&plate()).boundary(&f, Side::YMin, patches), Integrator::Euler)?;
    run.set(&f, 5.0)?;
    for (time, expected) in [(0.0, [1, 1, 2, 2, 2, 5, 5]), (0.4, [1, 1, 1, 1, 2, 5, 5])] {
        run.advance_to(time, 0.1)?;
        let side = run.sample(on_side(&f, Side::YMin, 2))?;
        (0..7).for_each(|i| assert_abs_diff_eq!(side[[0, i]], f64::from(expected[i]), epsilon = 1e-14));
    }
    Ok(())
}

/// A rod that is held at 2 at one end and radiates from the other settles where 2 - T = T⁴, which is at T = 1.
#[test]
fn data_may_read_the_field_itself() -> Result<()> {
    let grid = Grid::uniform([9], [0.0..1.0])?;
    let (f, [x]) = (grid.field("T"), grid.coordinates());
    let rod = Equations::new(&grid)
        .evolve(&f, laplacian(&f, 2))
        .boundary(&f, Side::XMin, Condition::value(2.0))
        .boundary(&f, Side::XMax, Condition::gradient(-pow(&f, 4.0)));
    let mut run = simulate(rod, Integrator::Rk3)?;
    run.advance_to(5.0, 2e-3)?;
    assert_near(&mut run, &f, 2.0 - x, 1e-10);
    Ok(())
}

#[test]
fn data_may_read_other_fields_reductions_and_coordinates() -> Result<()> {
    let (f, g, [x, y]) = (plate().field("f"), plate().field("g"), plate().coordinates());
    let datum = Condition::value(&g * mean(&g) + &x * time());
    let mut run = simulate(Equations::new(&plate()).boundary(&f, Side::XMax, datum), Integrator::Euler)?;
    run.set(&g, &x + &y)?;
    run.advance_to(2.0, 1.0)?;
    assert_near(&mut run, on_side(&f, Side::XMax, 2), (1.4 + y) * (0.7 + 0.625) + 2.8, 1e-13);
    Ok(())
}

/// Heat enters through one side at the rate t per unit length, so its total is a sum that shows what was held.
#[test]
fn held_data_changes_only_every_so_many_steps() -> Result<()> {
    for (hold, integrator) in [(1, Integrator::Euler), (4, Integrator::Euler), (4, Integrator::Rk3)] {
        let f = plate().field("f");
        let heated = Equations::new(&plate())
            .evolve(&f, laplacian(&f, 2))
            .boundary(&f, Side::XMin, Condition::gradient(time()))
            .boundary_elsewhere(&f, Condition::even())
            .hold_boundary_data(hold);
        let (mut run, dt) = (simulate(heated, integrator)?, 0.005);
        run.advance(6, dt)?;
        run.set(&plate().field("other"), 1.0)?;
        run.advance(8, dt)?;
        let entered: f64 = (0..14).map(|step| 1.25 * (step / hold * hold) as f64 * dt * dt).sum();
        assert_near(&mut run, integral(&f), entered, 1e-16);
    }
    Ok(())
}

#[test]
fn a_rule_of_ones_own_fills_every_layer() -> Result<()> {
    let (f, [x, y]) = (plate().field("f"), plate().coordinates());
    let growing = Condition::rule(|ghost| {
        ghost.inside(ghost.field(), 0) * exp(ghost.side().outward() as f64 * (ghost.distance() + 0.1))
    });
    let counting = Condition::rule(|ghost| (ghost.layer() as f64).into());
    let equations = Equations::new(&plate()).boundary(&f, Side::YMax, counting).boundary_elsewhere(&f, growing);
    let mut run = simulate(equations, Integrator::Euler)?;
    run.set(&f, &y * exp(&x))?;
    for cells in [-3, 2] {
        assert_near(&mut run, f.shift(Axis::X, cells), &y * exp(&x + 0.2 * cells as f64), 1e-14);
    }
    assert_near(&mut run, f.shift(Axis::Y, 5), plate().index(Axis::Y) + 1.0, 0.0);
    Ok(())
}

#[test]
fn the_wall_point_of_a_face_field_follows_its_condition_or_else_its_equation() -> Result<()> {
    let u = plate().face_field("u", Axis::X);
    let walls = [
        (Condition::value(3.0 * time()), 6.0),
        (Condition::odd(), 0.0),
        (Condition::gradient(0.0), 2.0),
        (Condition::rule(|ghost| 2.0 * ghost.inside(ghost.field(), 1)), 4.0),
        (Condition::even(), 2.0),
        (Condition::extrapolate(), 2.0),
    ];
    for (condition, on_wall) in walls {
        let equations = Equations::new(&plate()).evolve(&u, 1.0).boundary_elsewhere(&u, condition);
        let mut run = simulate(equations, Integrator::Rk4)?;
        run.advance_to(2.0, 0.25)?;
        let values = run.read(&u)?;
        assert_eq!(values.shape(), [5, 8]);
        for (point, &value) in values.indexed_iter() {
            assert_abs_diff_eq!(value, if point[1] % 7 == 0 { on_wall } else { 2.0 }, epsilon = 1e-14);
        }
    }
    let ring = plate().periodic([Axis::X]);
    assert_eq!(simulate(Equations::new(&ring), Integrator::Euler)?.read(&ring.face_field("u", Axis::X))?.len(), 35);
    Ok(())
}

/// A skin of unit heat capacity exchanges heat with the plate and conducts along itself, so both end up equally warm.
#[test]
fn a_side_field_evolves_with_the_field_beside_it() -> Result<()> {
    let (f, skin, [_, y]) = (plate().field("f"), plate().side_field("skin", Side::XMax), plate().coordinates());
    let last_cell = f.pin(Axis::X, plate().place_of(Side::XMax) - 1);
    let exchange = 2.0 * (&skin - last_cell);
    let coupled = Equations::new(&plate())
        .evolve(&f, laplacian(&f, 2))
        .evolve(&skin, laplacian(&skin, 2) - &exchange)
        .boundary(&f, Side::XMax, Condition::gradient(exchange))
        .boundary_elsewhere(&f, Condition::even())
        .boundary_elsewhere(&skin, Condition::even());
    let mut run = simulate(coupled, Integrator::Rk3)?;
    run.set(&skin, y)?;
    run.advance_to(20.0, 0.01)?;
    assert_eq!(run.read(&skin)?.shape(), [5]);
    assert_near(&mut run, &f, 0.625 / 2.4, 1e-12);
    assert_near(&mut run, &skin, 0.625 / 2.4, 1e-12);
    Ok(())
}
