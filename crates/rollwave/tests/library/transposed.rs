//! A grid with short rows is transposed in memory, which nobody should notice.

use rollwave::expr::Fold;
use rollwave::grid::{Region, Transposition};
use rollwave::ndarray::Array3;
use rollwave::stencil::Loop;

use super::*;

fn code([i, j, k]: [usize; 3]) -> f64 {
    (i + 1000 * j + 1_000_000 * k) as f64
}

fn each_grid(check: impl Fn(&Grid, &mut Simulation<f64>, Array3<f64>) -> Result<()>) -> Result<()> {
    for (cells @ [x, y, z], long) in [([3, 131, 5], Axis::Y), ([3, 5, 131], Axis::Z)] {
        let grid = Grid::uniform(cells, [0.0..1.0, 0.0..2.0, 0.0..3.0])?;
        let mut run = simulate(Equations::new(&grid), Integrator::Euler)?;
        assert_eq!(run.machine().transposition(), Transposition(long));
        check(&grid, &mut run, Array3::from_shape_fn((z, y, x), |(k, j, i)| code([i, j, k])))?;
    }
    Ok(())
}

#[test]
fn arrays_keep_their_order_going_in_and_coming_out() -> Result<()> {
    each_grid(|grid, run, codes| {
        let ([i, j, k], written) = (Axis::ALL.map(|axis| grid.index(axis)), grid.field("written"));
        let at = |point: Region| code(point.start.map(|index| index as usize));
        let given = Field::given("given", grid, move |points| Ok(points.tiles([1; 3]).map(at).collect()));
        run.machine().write(&written, codes.view().into_dyn())?;
        for field in [written, given] {
            assert_near(run, &field, &i + 1e3 * &j + 1e6 * &k, 0.0);
            assert_eq!(run.read(&field)?.as_slice(), codes.as_slice());
            assert_eq!(run.machine().download(&field)?.view::<f64>(), codes.view().into_dyn());
        }
        Ok(())
    })
}

#[test]
fn sums_gathers_and_loops_go_by_the_given_axes() -> Result<()> {
    each_grid(|grid, run, codes| {
        let (u, list) = (grid.field("u"), Grid::uniform([2], [0.0..1.0])?);
        run.machine().write(&u, codes.view().into_dyn())?;
        for (axis, dimension) in Axis::ALL.into_iter().zip([2, 1, 0]) {
            let along = rollwave::ndarray::Axis(dimension);
            assert_eq!(run.sample(u.sum_along(axis))?.index_axis_move(along, 0), codes.sum_axis(along).into_dyn());
        }
        assert_eq!(run.evaluate(u.fold(Fold::Sum))?, codes.sum());
        assert_eq!(run.sample(u.gather_near([9, 9, 9], [1, 2, 3]))?[[0, 0, 0]], code([1, 2, 3]));

        let (mut each, n) = (Loop::over(&list), list.index(Axis::X));
        each.put(true, &u, &[n.clone(), 2.0.into(), 4.0.into()], -u.gather([&n + 1.0, 3.0.into(), 1.0.into()]));
        each.put(false, &u, &[n.clone(), n.clone(), n.clone()], 7.0);
        each.put(true, &u, &[&n + 3.0, n.clone(), n.clone()], 7.0);
        run.execute(Program::default().repeat(&each))?;
        let mut changed = codes.into_dyn();
        (changed[[4, 2, 0]], changed[[4, 2, 1]]) = (-code([1, 3, 1]), -code([2, 3, 1]));
        assert_eq!(run.read(&u)?, changed);
        Ok(())
    })
}

/// Each step reads the corners, where the two walls' conditions do not agree.
#[test]
fn passes_leave_corners_to_the_same_walls() -> Result<()> {
    let grid = Grid::uniform([12, 140], [0.0..12.0, 0.0..140.0])?;
    let u = grid.field("u");
    let heat = Equations::new(&grid)
        .evolve(&u, laplacian(&u, 2) + 0.1 * derivative(derivative(&u, Axis::X, 2), Axis::Y, 2))
        .boundary(&u, Side::XMin, Condition::value(3.0))
        .boundary_elsewhere(&u, Condition::value(-1.0));
    let [plain, blocked] = [Strategy::Direct, Strategy::Temporal].map(|strategy| {
        let backend = Backend::auto()?.with_strategy(strategy);
        let mut run = Simulation::<f64>::new(heat.clone(), Integrator::Euler, backend)?;
        run.advance(24, 0.1)?;
        Result::Ok(run.read(&u)?)
    });
    assert_eq!(plain?, blocked?);
    Ok(())
}
