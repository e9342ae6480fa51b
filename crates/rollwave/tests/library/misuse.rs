//! Each mistake gives an error, and none a panic.

use super::*;

#[track_caller]
fn assert_refused<T>(outcome: std::result::Result<T, impl std::fmt::Display>, words: &str) {
    let message = outcome.err().expect("it is refused").to_string();
    assert!(message.contains(words), "{message}");
}

#[test]
fn mistakes_in_equations_are_errors() {
    let (grid, [x]) = (plate(), plate().coordinates());
    let (f, g, u) = (grid.field("f"), grid.field("g"), grid.face_field("u", Axis::X));
    let (ring, small) = (plate().periodic([Axis::X]), Grid::uniform([3], [0.0..1.0]).unwrap());
    let with_rate = |rate: Expr| Equations::new(&grid).evolve(&f, rate).boundary_elsewhere(&f, Condition::even());
    let with_side = |condition| with_rate(laplacian(&f, 2)).boundary(&f, Side::XMin, condition);
    let short = small.field("f");
    let mistakes = [
        (with_rate(laplacian(&g, 2)), "needs a boundary condition"),
        (with_rate(laplacian(&f, 3)), "order 2, 4, 6 or 8"),
        (with_rate(advect(&f, [1.0, 1.0], Convection::Central(5))), "order 2, 4, 6 or 8"),
        (with_rate(advect(&f, [1.0], Convection::Upwind)), "a component for each"),
        (with_rate(div_flux(&f, [&f; 4], 1.0, Convection::Upwind)), "a component for each"),
        (with_rate(&f + &u), "meets one at faces"),
        (with_rate(diffuse(&f, &u, 4)), "meets one at faces"),
        (with_rate(ring.field("f").into()), "two different grids"),
        (with_rate(f.shift(Axis::X, 40)), "the limit is 32"),
        (with_rate(f.shift(Axis::X, i64::MAX)), "too long"),
        (with_rate(at(&f, [0.5], 2)), "2 coordinates"),
        (with_rate(at(&f, [0.5, f64::NAN], 2)), "outside the grid"),
        (with_rate(0.0.into()).evolve(&Field::scalar("s"), &f), "varies along x"),
        (with_rate(0.0.into()).define(&f, 1.0), "defined by a formula"),
        (with_rate((&g).into()).define(&g, &g + 1.0), "needed to compute itself"),
        (with_rate(0.0.into()).boundary(&f, Side::ZMin, Condition::even()), "does not extend"),
        (with_side(Condition::robin(0.0, 0.0, 1.0)), "determines nothing"),
        (with_side(Condition::value(laplacian(&f, 2))), "its own ghost points"),
        (with_side(Condition::value(&f + &u)), "meets one at faces"),
        (with_side(Condition::rule(|ghost| ghost.inside(ghost.field(), 7))), "not on the grid"),
        (with_side(Condition::rule(|ghost| ghost.inside(ghost.field(), usize::MAX / 2))), "not on the grid"),
        (
            with_rate(0.0.into()).boundary(&u, Side::XMin, Condition::odd().within(x.lt(1.0), Condition::even())),
            "share",
        ),
        (Equations::new(&ring).boundary(&ring.field("f"), Side::XMin, Condition::even()), "periodic"),
        (
            Equations::new(&small)
                .evolve(&short, laplacian(&short, 4))
                .boundary_elsewhere(&short, Condition::value(0.0)),
            "at least 4 cells",
        ),
    ];
    mistakes.into_iter().for_each(|(equations, words)| assert_refused(simulate(equations, Integrator::Rk3), words));
}

#[test]
fn mistakes_in_a_run_are_errors_that_leave_it_usable() -> Result<()> {
    let (mut run, f) = decay(Integrator::Euler)?;
    for dt in [0.0, -0.1, f64::NAN, f64::INFINITY] {
        assert_refused(run.advance(3, dt), "cannot advance");
        assert_refused(run.advance(3, dt * maximum(&f)), "cannot advance");
    }
    assert_refused(run.advance_to(1.0, f64::NAN), "cannot advance");
    assert_refused(run.advance_to(f64::NAN, 0.1), "NaN");
    assert_refused(run.advance(1, &f), "varies over the grid");
    assert_refused(run.evaluate(&f), "varies over the grid");
    assert_refused(run.stop_when(f.lt(0.0)), "varies over the grid");
    assert_refused(run.monitor([&f], Interval::Steps(1)), "varies over the grid");
    assert_refused(run.monitor([at(&f, [9.0, 9.0], 2)], Interval::Steps(1)), "outside the grid");
    for interval in [Interval::Steps(0), Interval::Time(0.0), Interval::Time(f64::NAN)] {
        assert_refused(run.monitor([mean(&f)], interval), "above zero");
    }
    assert_refused(run.write(&f, &Array2::zeros((7, 5))), "shape [5, 7]");
    assert_refused(run.read(&f.with_type(Type::F32)), "holds f32");
    assert_refused(run.read(&time()), "is a scalar");
    assert_refused(run.set(&Field::scalar("s"), &f), "varies along x");
    assert_refused(run.set(&plate().field("g"), log(&f - 1.0)), "`g` is -inf in cell (0, 0)");
    let outside = Assignment::new(&f, 0.0).within(Region::point([7, 0, 0]));
    assert_refused(run.execute(Program::default().set_together([outside])), "not all within");

    run.advance(2, 0.5)?;
    assert_near(&mut run, &f, 0.25, 0.0);
    Ok(())
}

#[test]
fn a_grid_too_large_for_memory_is_an_error() -> Result<()> {
    let grid = Grid::uniform([100_001, 99_999, 9_999], [0.0..1.0, 0.0..1.0, 0.0..1.0])?;
    let f = grid.field("f");
    assert_refused(simulate(Equations::new(&grid).evolve(&f, -&f), Integrator::Euler)?.set(&f, 1.0), "of memory");
    Ok(())
}
