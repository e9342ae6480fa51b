//! The comparisons with the reference on a real GPU. `make test-gpu` runs them.

#[path = "agreement/suite/mod.rs"]
mod suite;

use rollwave::expr::Fold;
use rollwave::prelude::*;

fn gpu() -> Vec<suite::Contender> {
    suite::cuda(|| Backend::cuda().unwrap().into())
}

suite::tests!(on_the_gpu, gpu(), 8, 2..=16, 2, #[ignore = "needs a GPU"]);

/// Shifting a pattern of whole numbers has an exact answer at every point, which the GPU counts for itself.
#[test]
#[ignore = "needs a GPU with 20 GB of memory"]
fn a_field_of_more_than_two_to_the_31_cells_is_right() -> rollwave::Result<()> {
    let cube = Grid::uniform([1301, 1299, 1303], [0.0..1.0, 0.0..1.0, 0.0..1.0])?;
    // The plane has more tiles along y than one launch takes.
    let plane = Grid::uniform([2051, 1_100_003], [0.0..1.0, 0.0..1.0])?;
    for (grid, strategy) in itertools::iproduct!([cube, plane], Strategy::ALL) {
        let grid = grid.periodic(Axis::ALL);
        assert!(grid.cell_count() > 1 << 31);
        let (u, [i, j, k]) = (grid.field("u"), Axis::ALL.map(|axis| grid.index(axis)));
        let pattern = modulo(i + 3001.0 * j + 1_000_003.0 * k, 65521.0);
        let mix = |f: &Expr| grid.axes().fold(f.clone(), |sum, axis| sum + f.shift(axis, 1) - 2.0 * f.shift(axis, -2));

        let backend = Backend::cuda()?.with_strategy(strategy);
        let mut run = Simulation::<f32>::new(Equations::new(&grid), Integrator::Euler, backend)?;
        run.execute(Program::default().set(&u, &pattern).set(&u, mix(&u)))?;
        assert_eq!(run.evaluate(u.equals(mix(&pattern)).fold(Fold::Sum))?, grid.cell_count() as f64, "{strategy}");

        // The host checks the far end, in case the kernel that counts goes wrong in the same way.
        let size = u.points().end;
        let at =
            |[i, j, k]: [i64; 3]| ((i % size[0] + 3001 * (j % size[1]) + 1_000_003 * (k % size[2])) % 65521) as f32;
        let last = size.map(|cells| cells - 1);
        let near = |axis: Axis, by: i64| at(Axis::ALL.map(|other| last[other] + if other == axis { by } else { 0 }));
        let expected = grid.axes().fold(at(last), |sum, axis| sum + near(axis, 1) - 2.0 * near(axis, -2));
        assert_eq!(run.read(&u)?.last(), Some(&expected), "{strategy}");
    }
    Ok(())
}
