//! Programs that go where ordinary equations seldom do.

use rollwave::expr::{Fold, Precision};
use rollwave::ndarray::Array3;
use rollwave::prelude::*;
use rollwave::solvers::alarm;
use rollwave::stencil::Backend as Engine;

use super::{Contender, Outcome, compare, systems, values_of};

fn periodic<const N: usize>(cells: [usize; N]) -> Grid {
    Grid::uniform(cells, cells.map(|cells| 0.0..cells as f64)).unwrap().periodic(Axis::ALL)
}

/// A simulation with no equations, in which `fields` hold noise.
fn noisy<T: Real>(fields: &[Field], backend: Box<dyn Engine>) -> rollwave::Result<Simulation<T>> {
    let grid = fields[0].grid().unwrap();
    let mut run = Simulation::new(Equations::new(grid), Integrator::Euler, backend)?;
    let noise = |(field, stream)| Assignment::new(field, grid.random(3, stream) - 0.5);
    run.execute(Program::default().set_together(fields.iter().zip(0..).map(noise)))?;
    Ok(run)
}

/// Runs a generic scenario in both precisions.
macro_rules! in_both_precisions {
    ($contenders:expr, $scenario:ident $(, $argument:expr)*) => {
        [
            compare($contenders, "f32", |backend| $scenario::<f32>(backend $(, $argument)*)).unwrap(),
            compare($contenders, "f64", |backend| $scenario::<f64>(backend $(, $argument)*)).unwrap(),
        ]
    };
}

pub fn every_operation(contenders: &[Contender]) {
    const SPECIAL: [f64; 13] =
        [0.0, -0.0, 1.0, -1.0, 0.5, 2.5, -3.7, 1e-42, -1e-310, 5e9, 1e30, f64::INFINITY, f64::NAN];

    fn scenario<T: Real>(backend: Box<dyn Engine>, width: usize) -> rollwave::Result<Outcome> {
        let grid = periodic([width, 13, 13]);
        let [wide_a, wide_b] = ["a", "b"].map(|name| grid.field(name).with_type(Type::F64));
        let mut run = Simulation::<T>::new(Equations::new(&grid), Integrator::Euler, backend)?;
        for (field, period) in [(&wide_a, 1), (&wide_b, 13)] {
            let values = Array3::from_shape_fn((13, 13, width), |(k, j, i)| SPECIAL[((13 * k + j) / period + i) % 13]);
            run.machine().write(field, values.into_dyn().view())?;
        }
        let [a, b] = ["real a", "real b"].map(|name| grid.field(name));
        run.execute(Program::default().set_together([Assignment::new(&a, &wide_a), Assignment::new(&b, &wide_b)]))?;

        let unary = [exp, log, sin, tanh, erf, atan, sqrt, floor, round, abs, sign].map(|function| function(&a));
        let binary = [min, max, pow, hypot, modulo].map(|function| function(&a, &b));
        let fused = [&a * &b - &a, &b - &a * &a, mul_add(-&a, &b, -&b), &a / &b, -&a];
        let narrow = [a.lt(&b), a.le(&b) ^ b.equals(1.0), !a.ge(&b) | time().gt(1.0), select(time().lt(1.0), &a, &b)];
        let mut mixed =
            vec![select(wide_a.lt(&wide_b), &a, &b), select(a.gt(0.0) & wide_b.lt(1.0), &wide_a, exp(&wide_b))];
        for ty in [Type::U32, Type::U64] {
            let (i, j) = ((&wide_a * 1234.5).cast(ty), !b.cast(ty));
            mixed.extend([
                &i * &j,
                &i + &j,
                (&i - &j) >> 3,
                (&i ^ &j) << 7,
                &i & &j,
                i.lt(&j),
                j.le(&i),
                i.equals(!&j),
            ]);
        }

        let mut results = Vec::new();
        for group in [[&unary[..], &binary, &fused, &narrow].concat(), mixed] {
            let fields: Vec<Field> =
                (0..group.len()).map(|number| grid.field(format!("{}", results.len() + number))).collect();
            run.execute(
                Program::default()
                    .set_together(fields.iter().zip(group).map(|(field, value)| Assignment::new(field, value))),
            )?;
            results.extend(fields);
        }
        values_of(&mut run, &results)
    }

    for width in [1, 19] {
        in_both_precisions!(contenders, scenario, width);
    }
}

pub fn gathers(contenders: &[Contender]) {
    fn scenario<T: Real>(backend: Box<dyn Engine>) -> rollwave::Result<Outcome> {
        let (grid, list) = (periodic([21, 7, 5]), periodic([45]));
        let (u, mirrored, picked) = (grid.field("u"), grid.field("mirrored"), list.field("picked"));
        let ([i, j, k], n) = (Axis::ALL.map(|axis| grid.index(axis)), list.index(Axis::X));
        let mut run = noisy::<T>(std::slice::from_ref(&u), backend)?;
        let mut program = Program::default();
        program.set(&mirrored, u.gather([20.0 - &i, j.clone(), k.clone()]));
        program.set(&picked, u.gather([&n - 3.0, modulo(&n, 7.0), 100.0 * &n]) + u.gather([2, 3, 4]));
        program.set(&u, u.gather([&i + 9.0 * &mirrored, 6.0 - j, k]) - u.shift(Axis::Y, 1) + picked.gather([i]));
        let before = run.read(&u)?;
        run.execute(&program)?;
        assert_eq!(run.read(&mirrored)?[[4, 2, 3]], before[[4, 2, 17]]);
        values_of(&mut run, &[u, mirrored, picked])
    }
    in_both_precisions!(contenders, scenario);
}

pub fn gathers_nearby(contenders: &[Contender]) {
    fn scenario<T: Real>(backend: Box<dyn Engine>, periodic: Axis) -> rollwave::Result<Outcome> {
        let grid = Grid::uniform([45, 31], [0.0..1.0, 0.0..1.0])?.periodic([periodic]);
        let [u, v, far] = ["u", "v", "far"].map(|name| grid.field(name));
        let mut run = noisy::<T>(&[u.clone(), v.clone()], backend)?;
        let before = run.read(&u)?;
        run.set(&far, u.gather_near([-99, 99], [4, 19, 0]))?;
        let corner = if periodic == Axis::X { [30, 42] } else { [18, 0] };
        assert_eq!(run.read(&far)?[[30, 1]], before[corner]);
        run.set(&u, u.gather_near([9.0 * &v, 50.0 * &u], [3, 20, 0]))?;
        values_of(&mut run, &[u, far])
    }
    for periodic in [Axis::X, Axis::Y] {
        in_both_precisions!(contenders, scenario, periodic);
    }
}

pub fn updates_in_place(contenders: &[Contender]) {
    fn scenario<T: Real>(backend: Box<dyn Engine>) -> rollwave::Result<Outcome> {
        let grid = periodic([77, 19]);
        let [a, b, c] = ["a", "b", "c"].map(|name| grid.field(name));
        let (profile, count) = (grid.side_field("profile", Side::XMin), Field::scalar("count"));
        let mut run = noisy::<T>(&[a.clone(), b.clone(), c.clone()], backend)?;

        let (mut program, mut sometimes) = (Program::default(), Program::default());
        sometimes.set_together([
            Assignment::new(&c, c.shift(Axis::Y, 1) * &count),
            Assignment::new(&count, &count + mean(&c)),
        ]);
        program.set_together([Assignment::new(&a, &b), Assignment::new(&b, &a)]);
        let part = Region { start: [3, 2, 0], end: [70, 17, 1] };
        program.set_together([Assignment::new(&a, a.shift(Axis::X, -1) + laplacian(&c, 2)).within(part)]);
        program.set(&profile, on_side(&a, Side::XMax, 2) - profile.shift(Axis::Y, 1));
        program.set(&b, &b - b.pin(Axis::X, 5) + &profile).set(&count, &count + 1.0).when(count.gt(1.5), sometimes);
        (0..3).try_for_each(|_| run.execute(&program))?;

        // This reads deeper ghosts than the fields were allocated with.
        run.set(&a, a.shift(Axis::Y, 7) + b.shift(Axis::X, -30))?;
        run.execute(&program)?;
        values_of(&mut run, &[a, b, c, profile])
    }
    in_both_precisions!(contenders, scenario);
}

pub fn halting_mid_batch(contenders: &[Contender]) {
    for integrator in Integrator::ALL {
        let outcome = compare(contenders, integrator.name(), |backend| {
            let grid = periodic([9, 5]);
            let u = grid.field("u");
            let mut run =
                Simulation::<f64>::new(Equations::new(&grid).evolve(&u, laplacian(&u, 2)), integrator, backend)?;
            run.stop_when(modulo(step(), 7.0).equals(0.0))?;
            run.set(&u, grid.random(0, 0))?;
            for _ in 0..4 {
                assert_eq!(run.advance(20, 0.1)?, Stop::Converged);
            }
            values_of(&mut run, &[u])
        });
        assert_eq!(outcome.unwrap()[0].1[0], 28.0);
    }
}

pub fn long_reductions(contenders: &[Contender]) {
    // Rows of several pieces, and then more pieces than one pass folds.
    for cells in [[2500, 3], [3, 1100]] {
        let outcome = compare(contenders, "reductions", |backend| {
            let u = periodic(cells).field("u");
            let mut run = noisy::<f32>(std::slice::from_ref(&u), backend)?;
            let ones = u.gt(-1.0).fold(Fold::Sum);
            run.monitor([ones, mean((&u - mean(&u)).square()), minimum(&u), maximum(sqrt(&u))], Interval::Steps(1))?;
            run.record()?;
            values_of(&mut run, &[])
        });
        let [.., count, variance, least, undefined] = outcome.unwrap()[1].1[..] else {
            panic!("there are four monitors")
        };
        assert_eq!(count, (cells[0] * cells[1]) as f64);
        assert!((variance - 1.0 / 12.0).abs() < 0.005 && (least + 0.5).abs() < 0.005 && undefined.is_nan());
    }
}

/// A sum that steers a run is exact, however small or large its terms, and however much of them cancels.
pub fn exact_sums(contenders: &[Contender]) {
    let outcome = compare(contenders, "exact sums", |backend| {
        let grid = periodic([37, 11]);
        let (u, mut run) =
            (grid.field("u"), Simulation::<f64>::new(Equations::new(&grid), Integrator::Euler, backend)?);
        let [i, j] = [Axis::X, Axis::Y].map(|axis| grid.index(axis));
        let (scale, mut sums) = (Field::scalar("scale"), Vec::new());
        for size in [0.0, 2_f64.powi(-1000), 1.0, 2_f64.powi(900)] {
            run.set(&scale, size)?;
            run.set(&u, &scale * select(j.equals(3.0), (&i - 18.0) * 2_f64.powi(54), 1.0))?;
            sums.push(run.evaluate(u.fold(Fold::Sum))? - 370.0 * size);
        }
        Ok(vec![("the errors".into(), sums)])
    });
    assert_eq!(outcome.unwrap()[0].1, [0.0; 4]);
}

pub fn alarms(contenders: &[Contender]) {
    fn scenario<T: Real>(backend: Box<dyn Engine>) -> rollwave::Result<Outcome> {
        let grid = Grid::uniform([37, 6], [0.0..37.0, 0.0..6.0])?.periodic(Axis::ALL);
        let (u, v, bad) = (grid.field("u"), grid.field("v"), Field::scalar("bad"));
        let mut run = noisy::<T>(std::slice::from_ref(&u), backend)?;
        // Padding is 0, so lanes past the end of a row divide by it, and must raise no alarm.
        let value = 1.0 / u.shift(Axis::X, 1) + u.shift(Axis::Y, 1) / (grid.index(Axis::X) - &bad);
        let mut program = Program::default();
        program.set_watched([Assignment::new(&v, value)], &alarm());
        let mut alarmed = Vec::new();
        for column in [-1.0, 0.0, 17.0, 36.0, 37.0] {
            run.set(&bad, column)?;
            alarmed.push(f64::from(run.execute(&program).is_err()));
        }
        Ok(vec![("alarms".into(), alarmed)])
    }
    for outcome in in_both_precisions!(contenders, scenario) {
        assert_eq!(outcome[0].1, [0.0, 1.0, 1.0, 1.0, 0.0]);
    }
}

pub fn short_periodic_axes(contenders: &[Contender]) {
    for cells in [[1, 1, 1], [1, 2, 3], [3, 1, 2]] {
        let outcome = compare(contenders, "short axes", |backend| {
            let u = periodic(cells).field("u");
            let mut run = noisy::<f64>(std::slice::from_ref(&u), backend)?;
            let before = run.read(&u)?;
            // Six cells is a whole number of turns along each axis.
            let far = Axis::ALL.into_iter().fold(Expr::from(&u), |far, axis| far.shift(axis, -6));
            assert_eq!(run.sample(far)?, before);
            run.set(&u, laplacian(derivative(&u, Axis::X, 8) + &u, 8))?;
            values_of(&mut run, &[u])
        });
        outcome.unwrap();
    }
}

/// In three dimensions a rolling kernel fills the ghosts across x itself. These rows end at awkward places in a strip.
pub fn row_ends(contenders: &[Contender]) {
    fn scenario<T: Real>(
        backend: Box<dyn Engine>,
        width: usize,
        sides: Option<[usize; 2]>,
    ) -> rollwave::Result<Outcome> {
        let grid = Grid::uniform([width, 7, 5], [0.0..width as f64, 0.0..7.0, 0.0..5.0])?;
        let grid = grid.periodic(sides.is_none().then_some(Axis::X));
        let u = grid.field("u");
        let mut equations = Equations::new(&grid).evolve(&u, laplacian(&u, 4));
        for (side, number) in Axis::X.sides().into_iter().zip(sides.into_iter().flatten()) {
            equations = equations.boundary(&u, side, systems::condition(number, &grid));
        }
        let mut run =
            Simulation::<T>::new(equations.boundary_elsewhere(&u, Condition::even()), Integrator::Euler, backend)?;
        run.plan(0.01)?;
        run.set(&u, grid.random(0, 0))?;
        run.advance(2, 0.01)?;
        values_of(&mut run, &[u])
    }
    let rows = [(121, Some([0, 2])), (123, Some([6, 5])), (122, Some([7, 3])), (124, None), (61, None)];
    super::each(&rows, |_, &(width, sides)| {
        in_both_precisions!(contenders, scenario, width, sides);
    });
}

/// Many values alive at once, in stages that feed one another.
pub fn crowded_registers(contenders: &[Contender]) {
    fn scenario<T: Real>(backend: Box<dyn Engine>) -> rollwave::Result<Outcome> {
        let grid = periodic([35, 9, 7]);
        let fields = ["p", "q"].map(|name| grid.field(name));
        let [p, q] = &fields;
        let mut run = noisy::<T>(&fields, backend)?;
        let speed = 1.0 / sqrt(1.0 + p.square() + q.square());
        let terms: Vec<Expr> = (1..40).map(|n| (p + f64::from(n)) * q.shift(Axis::X, i64::from(n % 3))).collect();
        let forwards = terms.iter().fold(Expr::from(0.0), |sum, term| abs(sum) - term.rounded());
        let both_ways = terms.iter().rev().fold(forwards, |sum, term| max(sum * 0.9, term));
        let transport = div_flux(p, [p * &speed, q * &speed, speed.clone()], &speed, Convection::Weno5Z);
        run.execute(Program::default().set_together([Assignment::new(p, transport), Assignment::new(q, both_ways)]))?;
        values_of(&mut run, &fields)
    }
    in_both_precisions!(contenders, scenario);
}

/// A heavy GPU kernel divides in its own way, until it meets an operand near the ends of the range.
pub fn divisions(contenders: &[Contender]) {
    fn scenario<T: Real>(backend: Box<dyn Engine>) -> rollwave::Result<Outcome> {
        let grid = periodic([311, 97]);
        let fields = ["a", "b", "reciprocal", "quotient", "root", "ballast"].map(|name| grid.field(name));
        let [a, b, ..] = &fields;
        let mut run = Simulation::<T>::new(Equations::new(&grid), Integrator::Euler, backend)?;
        let (ulp, least) = match T::PRECISION {
            Precision::F32 => (f64::from(f32::EPSILON), f64::from(f32::MIN_POSITIVE)),
            Precision::F64 => (f64::EPSILON, f64::MIN_POSITIVE),
        };
        let operand = |stream: u32| {
            let [kind, digits, size] = [0, 1, 2].map(|part| grid.random(5, stream + part).cast(Type::F64));
            // Rounding is hardest next to a power of two.
            let digits = select(kind.lt(0.3), 1.0 + ulp / 2.0 * round(8.0 * &digits - 4.0), digits - 0.5);
            let extreme = select(size.lt(0.3), 0.0, select(size.lt(0.6), least / 3.0, 3.0 / least));
            select(kind.gt(0.9997), extreme, digits * pow(2.0, round(60.0 * size - 30.0)))
        };
        run.execute(Program::default().set_together([Assignment::new(a, operand(0)), Assignment::new(b, operand(3))]))?;

        let (a, b) = (a.shift(Axis::X, 1), b.shift(Axis::Y, -1));
        let ballast = (0..60).fold(a.clone(), |sum, _| min(abs(sum - &b), &a));
        let values = [1.0 / &b, select(a.gt(1e6), -0.0, &a) / &b, sqrt(abs(&b)), ballast];
        let results = fields[2..].iter().zip(values).map(|(field, value)| Assignment::new(field, value));
        run.execute(Program::default().set_together(results))?;
        values_of(&mut run, &fields)
    }
    in_both_precisions!(contenders, scenario);
}

/// Rows that are longer than a piece, on a stretched grid and on faces.
pub fn sums_along_axes(contenders: &[Contender]) {
    let grid = Grid::new(
        [Line::uniform(1031, 0.0..1.0), Line::stretched(5, 0.0..1.0, 1.0), Line::uniform(3, 0.0..2.0)]
            .map(Result::unwrap),
    );
    let (grid, [x, y, z]) = (grid.unwrap(), Axis::ALL);
    let outcome = compare(&contenders[..2], "sums along axes", |backend| {
        let (f, mut run) =
            (grid.face_field("f", y), Simulation::<f32>::new(Equations::new(&grid), Integrator::Euler, backend)?);
        run.set(&f, grid.random(0, 0) + grid.coordinate(z))?;
        let whole = run.evaluate(mean(mean_along(mean_along(&f, y), x)) - mean(&f))?;
        let mut outcome = vec![("the difference".to_owned(), vec![whole])];
        for axis in Axis::ALL {
            outcome.push((axis.to_string(), run.sample(f.sum_along(axis))?.into_iter().map(f64::from).collect()));
        }
        Ok(outcome)
    });
    assert!(outcome.unwrap()[0].1[0].abs() < 1e-14);
}
