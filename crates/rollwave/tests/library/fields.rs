//! Face fields, side fields, scalars and defined fields.

use super::*;

#[test]
fn a_scalar_evolves_with_a_field_at_the_full_order() -> Result<()> {
    let (f, s) = (plate().field("f"), Field::scalar("s"));
    let mut run = simulate(Equations::new(&plate()).evolve(&f, &s).evolve(&s, -mean(&f)), Integrator::Rk4)?;
    run.set(&s, 1.0)?;
    run.advance_to(2.0, 0.01)?;
    assert_near(&mut run, &f, 2f64.sin(), 3e-10);
    assert_near(&mut run, &s, 2f64.cos(), 3e-10);
    Ok(())
}

/// A hinged beam has f = f'' = 0 at its ends, and there sin(π x) decays under -∇⁴ at the rate π⁴.
#[test]
fn a_defined_field_gives_a_fourth_order_equation_its_second_condition() -> Result<()> {
    let grid = Grid::uniform([21], [0.0..1.0])?;
    let (f, bend, [x]) = (grid.field("f"), grid.field("bend"), grid.coordinates());
    let beam = Equations::new(&grid)
        .define(&bend, laplacian(&f, 4))
        .evolve(&f, -laplacian(&bend, 4))
        .boundary_elsewhere(&f, Condition::value(0.0))
        .boundary_elsewhere(&bend, Condition::value(0.0));
    let (mut run, exact) = (simulate(beam, Integrator::Rk3)?, sin(PI * x) * exp(-PI.powi(4) * time()));
    run.set(&f, &exact)?;
    run.advance_to(0.005, 2e-7)?;
    assert_near(&mut run, &f, &exact, 2e-5);
    assert_abs_diff_eq!(run.read(&bend)?[10], -PI * PI * (-0.005 * PI.powi(4)).exp(), epsilon = 2e-4);
    Ok(())
}

#[test]
fn a_hook_runs_after_each_stage_at_that_stages_time() -> Result<()> {
    let (f, times) = (plate().field("f"), [0, 1, 2].map(|stage| Field::scalar(format!("time {stage}"))));
    let rising = Equations::new(&plate()).evolve(&f, 1.0);
    let step = Integrator::Rk3.program(&rising, |program, stage| {
        program.set(&times[stage.number], time()).set(&f, min(&f, 0.75));
    });
    let mut run = Simulation::<f64>::with_step(rising, step, Backend::auto()?)?;
    run.advance(3, 0.5)?;
    times.iter().zip([1.5, 1.25, 1.5]).for_each(|(found, exact)| assert_near(&mut run, found, exact, 0.0));
    assert_near(&mut run, &f, 0.75, 0.0);
    Ok(())
}

#[test]
fn a_late_question_that_needs_deeper_ghosts_leaves_the_run_as_it_was() -> Result<()> {
    let grid = Grid::new([Line::uniform(37, 0.0..TAU)?.periodic(), Line::stretched(11, 0.0..1.0, 1.0)?])?;
    let (f, [x, y]) = (grid.field("f"), grid.coordinates());
    let outcome = |ask: bool| -> Result<(ArrayD<f64>, Vec<Record>)> {
        let equations = Equations::new(&grid)
            .evolve(&f, 0.1 * laplacian(&f, 2) + sin(&x) * exp(&y))
            .boundary_elsewhere(&f, Condition::value(sin(&x + time())))
            .hold_boundary_data(4);
        let mut run = simulate(equations, Integrator::Rk3)?;
        run.monitor([mean(f.square())], Interval::Steps(2))?;
        run.advance(7, 1e-3)?;
        if ask {
            let found = run.evaluate(maximum(f.shift(Axis::X, 30) - &f))?;
            let values = run.read(&f)?;
            let rises = values.indexed_iter().map(|(cell, value)| values[[cell[0], (cell[1] + 30) % 37]] - value);
            assert_eq!(found, rises.fold(0.0, f64::max));
            run.evaluate(mean(laplacian(&f, 8)))?;
        }
        run.advance(6, 1e-3)?;
        Ok((run.read(&f)?, run.take_records()?))
    };
    assert_eq!(outcome(true)?, outcome(false)?);
    Ok(())
}

/// Each bound is five standard deviations.
#[test]
fn noise_is_uniform_and_independent_between_cells_steps_seeds_and_streams() -> Result<()> {
    let grid = Grid::uniform([67, 45, 33], [0.0..1.0, 0.0..1.0, 0.0..1.0])?.periodic(Axis::ALL);
    let (noise, earlier) = (grid.random(1, 0), grid.field("earlier"));
    let bound = |variance: f64| 5.0 * (variance / grid.cell_count() as f64).sqrt();
    let mut run = simulate(Equations::new(&grid), Integrator::Euler)?;
    run.set(&earlier, &noise)?;
    assert_near(&mut run, &earlier, &noise, 0.0);
    run.advance(1, 1.0)?;

    let values = run.sample(&noise)?;
    assert!(values.iter().all(|value| (0.0..1.0).contains(value)));
    for tenth in 0..10 {
        let count = values.iter().filter(|&value| (10.0 * value) as i32 == tenth).count();
        assert_abs_diff_eq!(count as f64 / values.len() as f64, 0.1, epsilon = bound(0.09));
    }
    let neighbours = Axis::ALL.map(|axis| noise.shift(axis, 1));
    for other in neighbours.into_iter().chain([earlier.into(), grid.random(2, 0), grid.random(1, 1)]) {
        assert_near(&mut run, mean((&noise - 0.5) * (other - 0.5)), 0.0, bound(1.0 / 144.0));
    }
    Ok(())
}
