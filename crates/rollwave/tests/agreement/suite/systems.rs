//! Random systems of equations, on random grids, under random boundary conditions.

use proptest::prelude::{Just, any, prop_oneof};
use proptest::strategy::{Strategy as Random, ValueTree};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use proptest::{array, collection, sample};
use rollwave::prelude::*;
use rollwave::stencil::Backend as Engine;

use super::{Contender, Outcome, compare, values_of};

/// A formula. Its numbers stand for fields and axes, modulo how many there are.
#[derive(Clone, Debug)]
enum Term {
    Field(usize),
    Coordinate(usize),
    Time,
    Noise,
    Shifted(Box<Term>, [i64; 3]),
    /// The same costly value at two places, which the planner shares.
    Jump(Box<Term>, [i64; 3]),
    Derivative(Box<Term>, usize),
    Laplacian(Box<Term>),
    Mean(Box<Term>),
    Sum(Box<[Term; 2]>),
    Product(Box<[Term; 2]>),
    Larger(Box<[Term; 2]>),
    Diffused(Box<[Term; 2]>),
}

#[derive(Clone, Debug)]
struct Unknown {
    /// The axis on whose faces it is, if the grid has that axis.
    face: usize,
    rate: Term,
    conditions: [usize; 6],
}

/// The cells of an axis, and whether it is periodic and whether stretched.
type Cells = (usize, bool, bool);

#[derive(Clone, Debug)]
struct System {
    lines: Vec<Cells>,
    unknowns: Vec<Unknown>,
    order: usize,
    integrator: Integrator,
    single: bool,
    adaptive: bool,
    hold: u64,
}

fn term() -> impl Random<Value = Term> {
    let offset = || array::uniform3(prop_oneof![2 => Just(0), 3 => -1..=1i64, 1 => -3..=3i64]);
    let leaf = prop_oneof![
        6 => (0..3usize, offset()).prop_map(|(field, by)| Term::Shifted(Box::new(Term::Field(field)), by)),
        4 => (0..3usize).prop_map(Term::Field),
        1 => (0..3usize).prop_map(Term::Coordinate),
        1 => sample::select(vec![Term::Time, Term::Time, Term::Noise]),
    ];
    let tree = leaf.prop_recursive(3, 8, 2, move |inner| {
        let (one, two) = (inner.clone().prop_map(Box::new), array::uniform2(inner).prop_map(Box::new));
        prop_oneof![
            6 => (one.clone(), offset()).prop_map(|(inner, by)| Term::Jump(inner, by)),
            2 => (one.clone(), 0..3usize).prop_map(|(inner, axis)| Term::Derivative(inner, axis)),
            2 => one.clone().prop_map(Term::Laplacian),
            1 => one.prop_map(Term::Mean),
            3 => two.clone().prop_map(Term::Sum),
            2 => two.clone().prop_map(Term::Product),
            1 => two.clone().prop_map(Term::Larger),
            1 => two.prop_map(Term::Diffused),
        ]
    });
    array::uniform2(tree).prop_map(|both| Term::Sum(Box::new(both)))
}

fn line(longest: usize) -> impl Random<Value = Cells> {
    let periodic = (prop_oneof![1..4usize, 4..longest], Just(true), any::<bool>());
    prop_oneof![1 => periodic, 2 => (9..longest, Just(false), any::<bool>())]
}

fn usual_lines() -> impl Random<Value = Vec<Cells>> {
    prop_oneof![
        1 => line(700).prop_map(|x| vec![x]),
        2 => (line(280), line(30)).prop_map(|(x, y)| vec![x, y]),
        2 => (line(70), line(36), line(12)).prop_map(|(x, y, z)| vec![x, y, z]),
    ]
}

/// A machine transposes these.
fn lines_with_short_rows() -> impl Random<Value = Vec<Cells>> {
    let long = || (128..150usize, any::<bool>(), any::<bool>());
    prop_oneof![
        2 => (line(20), long()).prop_map(|(x, y)| vec![x, y]),
        1 => (line(11), long(), line(10)).prop_map(|(x, y, z)| vec![x, y, z]),
        1 => (line(11), line(10), long()).prop_map(|(x, y, z)| vec![x, y, z]),
    ]
}

fn system(lines: impl Random<Value = Vec<Cells>>) -> impl Random<Value = System> {
    let unknown = (0..10usize, term(), array::uniform6(0..8usize)).prop_map(|(face, rate, conditions)| Unknown {
        face,
        rate,
        conditions,
    });
    let choices =
        (sample::select(vec![2, 2, 4, 4, 6]), sample::select(Integrator::ALL.to_vec()), any::<[bool; 2]>(), 1..3u64);
    (lines, collection::vec(unknown, 1..4), choices).prop_map(
        |(lines, unknowns, (order, integrator, [single, adaptive], hold))| System {
            lines,
            unknowns,
            order,
            integrator,
            single,
            adaptive,
            hold,
        },
    )
}

impl System {
    fn grid(&self) -> Grid {
        // Cells about 1 wide keep every derivative of order 1.
        let line = |&(cells, periodic, stretched): &Cells| {
            let line = Line::stretched(cells, -1.0..cells as f64, if stretched { 0.6 } else { 0.0 }).unwrap();
            if periodic { line.periodic() } else { line }
        };
        Grid::new(self.lines.iter().map(line)).unwrap()
    }

    fn formula(&self, term: &Term, grid: &Grid, fields: &[Field]) -> Expr {
        let of = |term: &Term| self.formula(term, grid, fields);
        let axis = |number: usize| Axis::ALL[number % grid.dimensions()];
        let shifted =
            |value: &Expr, by: &[i64; 3]| grid.axes().fold(value.clone(), |value, axis| value.shift(axis, by[axis]));
        match term {
            Term::Field(number) => moved(fields[number % fields.len()].clone().into(), Location::CENTRE),
            Term::Coordinate(number) => sin(grid.coordinate(axis(*number))),
            Term::Time => cos(3.0 * time()),
            Term::Noise => grid.random(7, 0),
            Term::Shifted(inner, by) => shifted(&of(inner), by),
            Term::Jump(inner, by) => shifted(&tanh(of(inner)), by) - 0.5 * tanh(of(inner)),
            Term::Derivative(inner, number) => derivative(of(inner), axis(*number), self.order),
            Term::Laplacian(inner) => 0.1 * laplacian(of(inner), self.order),
            Term::Mean(inner) => mean(of(inner)),
            Term::Sum(both) => of(&both[0]) - 0.7 * of(&both[1]),
            Term::Product(both) => of(&both[0]) * of(&both[1]),
            Term::Larger(both) => select(of(&both[0]).gt(0.1), of(&both[1]), max(of(&both[0]), of(&both[1]))),
            Term::Diffused(both) => 0.1 * diffuse(of(&both[0]), 1.0 + of(&both[1]).square(), self.order),
        }
    }

    /// The simulation's own grid is `home`. Fields on any other are neither shared nor transposed.
    fn run(&self, home: &Grid, backend: Box<dyn Engine>) -> rollwave::Result<Outcome> {
        if self.single { self.run_in::<f32>(home, backend) } else { self.run_in::<f64>(home, backend) }
    }

    fn run_in<T: Real>(&self, home: &Grid, backend: Box<dyn Engine>) -> rollwave::Result<Outcome> {
        let grid = self.grid();
        let field = |(number, unknown): (usize, &Unknown)| match grid.axes().nth(unknown.face) {
            Some(axis) => grid.face_field(format!("f{number}"), axis),
            None => grid.field(format!("f{number}")),
        };
        let fields: Vec<Field> = self.unknowns.iter().enumerate().map(field).collect();
        let mut equations = Equations::new(home).boundary_order(self.order).hold_boundary_data(self.hold);
        for (field, unknown) in fields.iter().zip(&self.unknowns) {
            equations = equations.evolve(field, moved(self.formula(&unknown.rate, &grid, &fields), field.location()));
            for side in grid.sides() {
                equations = equations.boundary(field, side, condition(unknown.conditions[side as usize], &grid));
            }
        }

        let mut run = Simulation::<T>::new(equations, self.integrator, backend)?;
        let first = moved(fields[0].clone().into(), Location::CENTRE);
        let corner = grid.axes().map(|axis| grid.line(axis).range().start + 0.2);
        run.monitor([integral(&first), minimum(&fields[0]), at(&first, corner, self.order)], Interval::Steps(2))?;
        let dt = if self.adaptive { 0.02 / (1.0 + maximum(abs(&fields[0]))) } else { 0.01.into() };
        run.plan(&dt)?;
        for (field, stream) in fields.iter().zip(1..) {
            run.set(field, grid.random(1, stream) - 0.5)?;
        }
        run.advance(3, dt)?;
        values_of(&mut run, &fields)
    }
}

fn moved(value: Expr, to: Location) -> Expr {
    let elsewhere = |value: &Expr, axis: Axis| value.stagger(axis).is_some_and(|stagger| stagger != to.along(axis));
    Axis::ALL.into_iter().fold(value, |value, axis| if elsewhere(&value, axis) { average(value, axis) } else { value })
}

pub fn condition(number: usize, grid: &Grid) -> Condition {
    let [x, y, z] = grid.coordinates();
    let wave = sin(0.3 * &x + 0.4 * &y - z + 5.0 * time());
    match number {
        0 => Condition::value(wave),
        1 => Condition::gradient(0.25),
        2 => Condition::robin(2.0 + wave, 0.5, 0.1),
        3 => Condition::even(),
        4 => Condition::odd(),
        5 => Condition::extrapolate(),
        6 => Condition::value(0.5).within((x + y).lt(4.0 + 100.0 * time()), Condition::gradient(wave)),
        _ => Condition::rule(|ghost| 0.5 * ghost.inside(ghost.field().square(), 1) - ghost.distance()),
    }
}

/// Compares `count` systems from one of several fixed sequences.
pub fn check(contenders: &[Contender], sequence: u8, count: usize) {
    check_each(system(usual_lines()), sequence, count, |what, system| {
        compare(contenders, what, |backend| system.run(&system.grid(), backend))
    });
}

/// Likewise on grids that are transposed, which must change no field.
pub fn transposed(contenders: &[Contender], count: usize) {
    check_each(system(lines_with_short_rows()), 9, count, |what, system| {
        let outcome = compare(contenders, what, |backend| system.run(&system.grid(), backend))?;
        let elsewhere = Grid::uniform([1], [0.0..1.0]).unwrap();
        let plain = Ranks::alone(|| system.run(&elsewhere, Backend::reference().into())).unwrap();
        assert!(outcome[2..] == plain[2..], "{what}");
        Ok(outcome)
    });
}

fn check_each(
    random: impl Random<Value = System>,
    sequence: u8,
    count: usize,
    check: impl Fn(&str, &System) -> Result<Outcome, String> + Sync,
) {
    let seeded = TestRng::from_seed(RngAlgorithm::ChaCha, &[sequence; 32]);
    let mut runner = TestRunner::new_with_rng(Config::default(), seeded);
    let systems = Vec::from_iter((0..count).map(|_| random.new_tree(&mut runner).unwrap().current()));
    let failures = super::each(&systems, |number, system| check(&format!("system {number}: {system:?}"), system).err());
    let failed = Vec::from_iter(failures.into_iter().flatten());
    // A few blow up, or reach further than a short axis can mirror. Those had to fail alike on every backend.
    assert!(failed.len() <= count / 4, "{failed:#?}");
}
