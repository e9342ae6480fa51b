//! A simulation goes on after something is refused, and rounds nothing that it need not.

use super::*;

#[test]
fn fields_outlive_a_program_that_is_refused() -> Result<()> {
    let (mut run, u) = decay(Integrator::Rk2)?;
    run.advance(3, 0.1)?;
    let before = run.read(&u)?;
    run.monitor([mean(&u)], Interval::Steps(1))?;

    let vast = Grid::uniform([1 << 20; 2], [0.0..1.0, 0.0..1.0])?.field("vast");
    assert!(run.read(&vast).unwrap_err().to_string().contains("TiB"));
    assert_eq!(run.read(&u)?, before);

    // Each statement is within the limit on operations, and the planner's merging of the two is not.
    let (s, wrapped) = (Field::scalar("s"), plate().periodic(Axis::ALL).field("wrapped"));
    let long = |f: &Expr| (1..20_000).map(|term| abs(f + f64::from(term))).sum::<Expr>();
    run.set(&wrapped, 1.0)?;
    let refused = run
        .execute(Program::default().set(&s, long(&s)).set(&wrapped, &s * long(&wrapped) + wrapped.shift(Axis::Y, 2)));
    assert!(refused.unwrap_err().to_string().contains("operations"));
    assert!(run.read(&wrapped)?.iter().all(|&value| value == 1.0));

    run.advance(2, 0.1)?;
    assert_eq!(run.take_records()?.len(), 2);
    Ok(())
}

#[test]
fn a_step_may_halt_the_run() -> Result<()> {
    let u = plate().field("u");
    let equations = Equations::new(&plate()).evolve(&u, 1.0);
    let step = Integrator::Euler.program(&equations, |program, _| _ = program.halt_if(maximum(&u).gt(0.35)));
    let mut run = Simulation::<f64>::with_step(equations, step, Backend::auto()?)?;
    assert_eq!((run.advance(10, 0.1)?, run.steps()), (Stop::Halted, 4));
    Ok(())
}

#[test]
fn new_monitors_record_a_step_that_the_old_ones_did() -> Result<()> {
    let (mut run, u) = decay(Integrator::Euler)?;
    for value in [mean(&u), maximum(&u)] {
        run.monitor([value], Interval::Steps(1))?;
        run.record()?;
    }
    assert_eq!(run.take_records()?.len(), 2);
    Ok(())
}

#[test]
fn single_precision_keeps_double_state_and_extreme_factors() -> Result<()> {
    let (u, s) = (plate().field("u"), Field::scalar("s"));
    let centre = plate().axes().map(|axis| plate().line(axis).centres()[2]);
    let equations = Equations::new(&plate()).evolve(&s, at(&u, centre, 2));
    let mut run = Simulation::<f32>::new(equations, Integrator::Euler, Backend::auto()?)?;
    run.set(&u, 1.0)?;
    run.set(&s, 1000.0)?;
    run.advance(1000, 1e-5)?;
    assert_abs_diff_eq!(run.evaluate(&s)?, 1000.01, epsilon = 1e-9);

    run.set(&u, 1e28)?;
    assert_abs_diff_eq!(run.evaluate(mean(&u * 1e-25 * 1e-25))?, 1e-22, epsilon = 1e-28);
    Ok(())
}

#[test]
fn a_side_is_integrated_over_its_own_area() -> Result<()> {
    let grid = Grid::uniform([9, 5], [0.0..4.0, 0.0..1.5])?;
    let (mut run, u) = (simulate(Equations::new(&grid), Integrator::Euler)?, grid.field("u"));
    run.set(&u, 2.0)?;
    assert_abs_diff_eq!(run.evaluate(side_integral(&u, Side::XMin, 2))?, 3.0, epsilon = 1e-14);
    assert!(run.evaluate(integral(on_side(&u, Side::XMin, 2))).is_err());
    assert!(run.evaluate(side_integral(&u, Side::ZMin, 2)).is_err());
    Ok(())
}
