//! Several steps in one pass, under every kind of condition.

use std::cell::Cell;

use rollwave::prelude::*;
use rollwave::stencil::Backend as Engine;

use super::{Contender, Outcome, compare, each, systems, values_of};

/// The contenders that block in time, with passes of at most `depth` levels.
fn at_depth(contenders: &[Contender], depth: usize) -> Vec<Contender> {
    let temporal = contenders.iter().filter(|contender| contender.tiling.strategy == Strategy::Temporal);
    temporal
        .map(|contender| Contender { tiling: Tiling { depth: Some(depth), ..contender.tiling }, ..contender.clone() })
        .collect()
}

#[derive(Clone, Copy, Debug)]
struct Setting {
    cells: &'static [usize],
    /// The condition on each side, or on the axes past the end of this list, none.
    sides: &'static [usize],
    order: usize,
    integrator: Integrator,
    /// Whether there are two fields, a nonlinear term, a source in time, and a coefficient that is a field.
    is_coupled: bool,
    /// Whether the equation is of fourth order, through a defined field with conditions of its own.
    is_nested: bool,
    depth: usize,
}

fn run<T: Real>(setting: Setting, backend: Box<dyn Engine>, passes: &Cell<usize>) -> rollwave::Result<Outcome> {
    let line = |(axis, &cells): (usize, &usize)| {
        let line = Line::stretched(cells, 0.0..cells as f64, if setting.is_coupled && axis == 1 { 0.5 } else { 0.0 });
        line.map(|line| if 2 * axis < setting.sides.len() { line } else { line.periodic() })
    };
    let grid = Grid::new(setting.cells.iter().enumerate().map(line).collect::<Result<Vec<_>, _>>()?)?;
    let [u, v, k, inner] = ["u", "v", "k", "inner"].map(|name| grid.field(name));
    let mut equations = Equations::new(&grid).boundary_order(setting.order);
    equations = match setting.is_coupled {
        false if setting.is_nested => equations
            .define(&inner, u.square() - 0.1 * laplacian(&u, setting.order))
            .boundary_elsewhere(&inner, Condition::gradient(0.25))
            .evolve(&u, laplacian(&inner, setting.order)),
        false => equations.evolve(&u, laplacian(&u, setting.order)),
        true => equations.evolve(&u, &k * laplacian(&u, setting.order) - &u * v.square()).evolve(&v, &u + sin(time())),
    };
    for (side, &number) in Side::ALL.into_iter().zip(setting.sides) {
        equations = equations.boundary(&u, side, systems::condition(number, &grid));
    }

    let (mut run, dt) = (Simulation::<T>::new(equations, setting.integrator, backend)?, 0.02);
    run.plan(dt)?;
    // No backend makes a pass on shares that are thinner than its reach, or than a wall's closure.
    let (counts, reach) = (run.machine().storage().share().counts(), (setting.depth * setting.order / 2).max(6));
    let is_thin = setting.cells.iter().zip(counts).any(|(cells, ranks)| ranks > 1 && cells / ranks < reach);
    passes.set(passes.get() + usize::from(is_thin || run.tiling().strategy == Strategy::Temporal));
    run.execute(Program::default().set_together(
        [&u, &v, &k].into_iter().zip(0..).map(|(field, stream)| Assignment::new(field, grid.random(0, stream))),
    ))?;
    // A number of steps that is no multiple of the depth, and then a time that takes a short step to land on.
    run.advance(2 * setting.depth as u64 + 1, dt)?;
    run.advance_to(run.time() + (setting.depth as f64 + 2.5) * dt, dt)?;
    values_of(&mut run, &[u, if setting.is_nested { inner } else { v }])
}

const PLAIN: Setting = Setting {
    cells: &[131, 29],
    sides: &[0, 1, 2, 3],
    order: 2,
    integrator: Integrator::Euler,
    is_coupled: false,
    is_nested: false,
    depth: 2,
};
const CUBE: Setting = Setting { cells: &[61, 43, 11], sides: &[0, 2, 6, 1, 7, 0], ..PLAIN };

pub fn every_depth(contenders: &[Contender], depths: impl IntoIterator<Item = usize>) {
    let settings = depths.into_iter().flat_map(|depth| [Setting { depth, ..PLAIN }, Setting { depth, ..CUBE }]);
    check(contenders, &Vec::from_iter(settings.filter(|setting| setting.cells.len() == 2 || setting.depth <= 4)));
}

pub fn every_kind(contenders: &[Contender]) {
    let settings = [
        Setting { cells: &[77], sides: &[2, 0], depth: 5, ..PLAIN },
        Setting { integrator: Integrator::Rk4, depth: 2, is_coupled: true, ..PLAIN },
        Setting { order: 4, sides: &[4, 6, 0, 7], depth: 4, ..PLAIN },
        Setting { order: 4, sides: &[2, 5], depth: 3, is_coupled: true, ..PLAIN },
        Setting { cells: &[3, 2], sides: &[], order: 4, depth: 3, ..PLAIN },
        Setting { integrator: Integrator::Rk3, depth: 6, ..PLAIN },
        Setting { integrator: Integrator::Rk4, depth: 4, is_coupled: true, ..PLAIN },
        Setting { order: 4, sides: &[1, 0, 0, 2, 2, 4], ..CUBE },
        Setting { sides: &[3, 0], is_coupled: true, ..CUBE },
        Setting { sides: &[], integrator: Integrator::Rk2, ..CUBE },
        Setting { sides: &[2, 1], is_nested: true, depth: 4, ..PLAIN },
        Setting { integrator: Integrator::Rk3, is_nested: true, depth: 4, ..PLAIN },
        // Wide and tall enough that some blocks are at no wall.
        Setting { cells: &[1031, 23], depth: 3, ..PLAIN },
        Setting { cells: &[171, 93, 9], ..CUBE },
    ];
    check(contenders, &settings);
}

fn check(contenders: &[Contender], settings: &[Setting]) {
    each(settings, |number, &setting| {
        let (contenders, passes) = (at_depth(contenders, setting.depth), Cell::new(0));
        let run = if number % 2 == 0 { run::<f64> } else { run::<f32> };
        compare(&contenders, &format!("{setting:?}"), |backend| run(setting, backend, &passes)).unwrap();
        // Left to choose its patch, a GPU declines a pass that would not fit in its registers.
        assert!(passes.get() + 1 >= contenders.len().max(2), "too few contenders blocked {setting:?}");
    });
}

/// A pass cannot stop in the middle, and still the report and the state are those of single steps.
pub fn blow_up(contenders: &[Contender]) {
    let outcome = compare(&at_depth(contenders, 5), "a blow-up", |backend| {
        let grid = Grid::uniform([37, 11], [0.0..37.0, 0.0..11.0])?.periodic(Axis::ALL);
        let u = grid.field("u");
        let mut run =
            Simulation::<f32>::new(Equations::new(&grid).evolve(&u, laplacian(&u, 2)), Integrator::Euler, backend)?;
        run.set(&u, grid.random(0, 0))?;
        let report = run.advance(1000, 2.0).unwrap_err().to_string();
        let mut outcome = values_of(&mut run, &[u])?;
        outcome.push(("the report".into(), report.bytes().map(f64::from).collect()));
        Ok(outcome)
    });
    assert!(outcome.unwrap()[0].1[0] % 5.0 != 0.0, "it should fall within a pass");
}
