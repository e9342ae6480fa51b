//! Step sizes, goals and stopping.

use super::*;

/// With dt = 0.1 / f, each Euler step of ∂f/∂t = f² multiplies f by 1.1.
#[test]
fn an_adaptive_step_follows_the_latest_state() -> Result<()> {
    let f = plate().field("f");
    let mut run = simulate(Equations::new(&plate()).evolve(&f, f.square()), Integrator::Euler)?;
    run.set(&f, 1.0)?;
    run.advance(30, 0.1 / maximum(&f))?;
    assert_near(&mut run, &f, 1.1f64.powi(30), 1e-12);
    assert_abs_diff_eq!(run.time(), 1.1 * (1.0 - 1.1f64.powi(-30)), epsilon = 1e-14);
    Ok(())
}

#[test]
fn a_run_lands_on_its_time_with_no_sliver_of_a_step() -> Result<()> {
    let (mut run, f) = decay(Integrator::Euler)?;
    run.advance_to(1.0, 0.3)?;
    assert_eq!((run.steps(), run.time()), (4, 1.0));
    assert_near(&mut run, &f, 0.7 * 0.7 * 0.7 * 0.9, 1e-15);

    for tenths in 11..=40 {
        run.advance_to(f64::from(tenths) / 10.0, 0.001)?;
    }
    assert_eq!((run.steps(), run.time()), (3004, 4.0));
    assert_eq!((run.advance_to(3.0, 0.1)?, run.advance(0, 0.1)?, run.steps()), (Stop::Reached, Stop::Reached, 3004));

    run.advance_to(5.001, 0.25 + 1e-30 * maximum(&f))?;
    assert_eq!((run.steps(), run.time()), (3009, 5.001));
    assert_near(&mut run, time_step(), 0.1255, 1e-14);
    Ok(())
}

#[test]
fn a_run_stops_at_the_first_step_that_meets_its_condition() -> Result<()> {
    let (mut run, f) = decay(Integrator::Euler)?;
    run.stop_when(maximum(&f).lt(1e-3))?;
    assert_eq!(run.advance(500, 0.01)?, Stop::Reached);
    assert_eq!(run.advance_to(f64::INFINITY, 0.01)?, Stop::Converged);
    assert_eq!(run.steps() as f64, (1e-3f64.ln() / 0.99f64.ln()).ceil());
    let exact = 0.99f64.powi(run.steps() as i32);
    assert_near(&mut run, &f, exact, 1e-16);

    run.stop_when(false)?;
    assert_eq!((run.advance(12, 0.01)?, run.steps()), (Stop::Reached, 700));
    Ok(())
}

/// One cell doubles at each step, and so passes the largest `f32` at step 128.
#[test]
fn a_blow_up_is_reported_with_its_field_cell_and_step() -> Result<()> {
    let (calm, wild) = (plate().field("calm"), plate().field("wild"));
    let equations = Equations::new(&plate()).evolve(&calm, 1.0).evolve(&wild, &wild);
    let mut run = Simulation::<f32>::new(equations, Integrator::Euler, Backend::auto()?)?;
    run.write(&wild, &Array2::from_shape_fn((5, 7), |cell| if cell == (3, 4) { -1.0 } else { 1e-9 }))?;
    run.monitor([mean(&calm)], Interval::Steps(1))?;

    let error = run.advance(1000, 1.0).unwrap_err();
    assert_eq!(error.to_string(), "`wild` is -inf in cell (4, 3), where x = 0.9, y = 0.875, at step 128 (t = 128.0)");
    assert_eq!((run.read(&calm)?[[0, 0]], run.take_records()?.len()), (128.0, 127));
    Ok(())
}

#[test]
fn a_nan_is_found_in_any_kind_of_field_and_from_any_stage() -> Result<()> {
    let fields = [plate().face_field("u", Axis::Y), plate().side_field("s", Side::XMin), Field::scalar("a")];
    for (f, integrator) in itertools::iproduct!(fields, Integrator::ALL) {
        let rate = select(step().equals(300.0) & time().lt(300.25), f64::NAN, 1.0);
        let mut run = simulate(Equations::new(&plate()).evolve(&f, rate), integrator)?;
        let error = run.advance(1000, 1.0).unwrap_err();
        assert!(matches!(&error, Error::NotFinite { field, step: 301, .. } if field == f.name()), "{error}");
    }
    Ok(())
}
