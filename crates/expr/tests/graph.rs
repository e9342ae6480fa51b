//! What the graph makes of the expressions that it is given.

use rollwave_expr::*;
use rollwave_grid::Axis::{X, Y};
use rollwave_grid::{Grid, Stagger};

fn grid() -> Grid {
    Grid::uniform([7, 5], [0.0..1.0, 0.0..1.0]).unwrap()
}

#[test]
fn a_formula_of_shifted_values_is_the_shifted_formula() {
    let (u, x) = (grid().field("u"), grid().coordinate(X));
    let flux = |u: &Expr, x: &Expr| sqrt(u * u.shift(Y, 1) + x) / u.shift(X, -1);
    assert_eq!(flux(&u.shift(X, 2), &x.shift(X, 2)), flux(&u, &x).shift(X, 2));
    assert_ne!(flux(&u.shift(X, 2), &x), flux(&u, &x).shift(X, 2));
}

#[test]
fn mixing_locations_names_both() {
    let (p, u) = (grid().field("p"), grid().face_field("u", Y));
    let error = exp(&p + &u).check().unwrap_err();
    assert_eq!(error, ExprError::Location { axis: Y, one: Stagger::Centre, other: Stagger::Face });
    assert_eq!((&p + u.above(Y) * grid().coordinate(Y)).stagger(Y), Some(Stagger::Centre));
    assert_eq!((p.below(Y) + &u).stagger(Y), Some(Stagger::Face));
}

#[test]
fn geometry_and_time_stay_double_until_they_meet_a_field() {
    let wave = sin(grid().coordinate(X) - time());
    assert_eq!(wave.value_type(), Type::F64);
    assert_eq!((wave * grid().field("u")).value_type(), Type::Real);
    assert!(matches!((grid().field("u") + 1u32).check(), Err(ExprError::Type { .. })));
}

#[test]
fn one_product_fuses_and_two_do_not() {
    let [a, b, c] = ["a", "b", "c"].map(|name| grid().field(name));
    assert_eq!(&c + time_step() * (2.0 * &a), mul_add(time_step() * 2.0, &a, &c));
    let x = Field::scalar("x");
    let cancelled = (&x * 0.1 - 0.1 * &x).function_of(&x, Precision::F64).unwrap();
    assert_eq!(cancelled(0.3), 0.0);
    assert_eq!(-(&a * &b) + &a * &c, &a * &c - &a * &b);
    assert_eq!(&a * &b - &c, mul_add(&a, &b, -&c));
}

#[test]
fn two_grids_and_endless_chains_are_refused() {
    let other = Grid::uniform([7, 6], [0.0..1.0, 0.0..1.0]).unwrap();
    assert_eq!((grid().field("u") + other.field("u")).check(), Err(ExprError::Grids));
    let chain = (0..100_000).fold(Expr::from(grid().field("u")), |chain, _| abs(chain));
    assert_eq!(chain.check(), Err(ExprError::TooDeep));
}
