//! The library as its users meet it, against answers that are worked out by hand.

use std::f64::consts::{PI, TAU};

use approx::assert_abs_diff_eq;
use rollwave::Result;
use rollwave::ndarray::{Array2, ArrayD};
use rollwave::prelude::*;
use rollwave::solvers::{Error, Record};

/// Cells of 0.2 by 0.25.
fn plate() -> Grid {
    Grid::uniform([7, 5], [0.0..1.4, 0.0..1.25]).unwrap()
}

fn simulate(equations: Equations, integrator: Integrator) -> Result<Simulation<f64>> {
    Ok(Simulation::new(equations, integrator, Backend::auto()?)?)
}

/// ∂f/∂t = -f, from f = 1.
fn decay(integrator: Integrator) -> Result<(Simulation<f64>, Field)> {
    let f = plate().field("f");
    let mut run = simulate(Equations::new(&plate()).evolve(&f, -&f), integrator)?;
    run.set(&f, 1.0)?;
    Ok((run, f))
}

#[track_caller]
fn assert_near(run: &mut Simulation<f64>, found: impl Into<Expr>, exact: impl Into<Expr>, tolerance: f64) {
    let error = run.evaluate(maximum(abs(found.into() - exact))).unwrap();
    assert!(error <= tolerance, "off by {error:e}");
}

mod boundaries {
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
}

mod fields {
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
}

mod stepping {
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
        assert_eq!(
            (run.advance_to(3.0, 0.1)?, run.advance(0, 0.1)?, run.steps()),
            (Stop::Reached, Stop::Reached, 3004)
        );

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
        assert_eq!(error.to_string(), "`wild` is -inf in cell (4, 3), where x = 0.9, y = 0.875, at step 128 (t = 128)");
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
}

mod monitors {
    use super::*;

    /// The records of 6000 steps that are taken so many `at_once`.
    fn records(interval: Interval, dt: &Expr, at_once: u64) -> Result<Vec<Record>> {
        let (mut run, f) = decay(Integrator::Euler)?;
        run.monitor([mean(&f), 2.0 * time()], interval)?;
        while run.steps() < 6000 {
            run.advance(at_once.min(6000 - run.steps()), dt)?;
        }
        Ok(run.take_records()?)
    }

    /// The same steps, taken on the host.
    fn every_step(dt: impl Fn(f64) -> f64) -> Vec<Record> {
        let (mut time, mut f) = (0.0, 1.0);
        let take = |step| {
            let dt = dt(f);
            (time, f) = (time + dt, f - dt * f);
            Record { step, time, dt, values: vec![f, 2.0 * time] }
        };
        (1..=6000).map(take).collect()
    }

    #[test]
    fn rows_come_at_the_right_steps_however_a_run_is_cut_up() -> Result<()> {
        let fixed = (Expr::from(1e-3), every_step(|_| 1e-3));
        let adaptive = (1e-3 / (1.0 + maximum(plate().field("f"))), every_step(|f| 1e-3 / (1.0 + f)));
        let by_time = [0.0004, 0.003, 0.005, 0.0057, 0.1, 0.7371].map(Interval::Time);
        let intervals = [1, 2, 5, 7, 1000].map(Interval::Steps).into_iter().chain(by_time);
        for ((dt, all), interval) in itertools::iproduct!([&fixed, &adaptive], intervals) {
            let is_due = |row: &&Record| match interval {
                Interval::Steps(steps) => row.step.is_multiple_of(steps),
                Interval::Time(period) => {
                    ((row.time + 1e-11) / period).floor() > ((row.time - row.dt + 1e-11) / period).floor()
                }
            };
            let (found, expected) = (records(interval, dt, 6000)?, Vec::from_iter(all.iter().filter(is_due)));
            assert!(found.iter().map(|row| row.step).eq(expected.iter().map(|row| row.step)), "{interval:?}, {dt:?}");
            for (found, expected) in found.iter().zip(expected) {
                let numbers = |row: &Record| [row.time, row.dt, row.values[0], row.values[1]];
                assert_abs_diff_eq!(numbers(found)[..], numbers(expected)[..], epsilon = 1e-11);
            }
            for at_once in [1, 37, 1024, 1025] {
                assert!(records(interval, dt, at_once)? == found, "{interval:?}, {dt:?}, {at_once} at once");
            }
        }
        Ok(())
    }

    #[test]
    fn a_shortened_step_neither_loses_a_row_nor_doubles_one() -> Result<()> {
        let (mut run, f) = decay(Integrator::Rk4)?;
        run.monitor([mean(&f)], Interval::Time(0.1))?;
        for end in [0.0, 0.1, 0.2999, 0.3, 0.555, 1.0] {
            run.advance_to(end, 0.007)?;
            if end == 0.0 || end == 1.0 {
                run.record()?;
            }
        }
        let rows = run.take_records()?;
        assert_eq!(rows.len(), 11);
        for (row, tenths) in rows.iter().zip(0..) {
            assert!((-1e-12..0.007).contains(&(row.time - f64::from(tenths) / 10.0)), "{row:?}");
            assert_abs_diff_eq!(row.values[0], (-row.time).exp(), epsilon = 1e-10);
        }
        assert!(run.take_records()?.is_empty());
        Ok(())
    }

    #[test]
    fn the_step_that_stops_a_run_is_recorded_even_if_it_fills_the_buffer() -> Result<()> {
        for last in [1023, 1024, 1025] {
            let (mut run, f) = decay(Integrator::Euler)?;
            run.monitor([mean(&f)], Interval::Steps(1))?;
            run.stop_when(step().ge(last))?;
            assert_eq!(run.advance(5000, 1e-3)?, Stop::Converged);
            assert!(run.take_records()?.iter().map(|row| row.step).eq(1..=last as u64));
        }
        Ok(())
    }
}

mod misuse {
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
}
