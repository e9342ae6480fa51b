//! A grid's fields, coordinates and metrics, as expressions.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rollwave_grid::{Axis, Grid, Line, Location, Side, Stagger, Transposition};

use crate::expr::Kind;
use crate::{Expr, Field, Type, random};

type Formula = dyn Fn(&Line, i64) -> f64 + Send + Sync;

/// A fixed function of the place along one axis.
#[derive(Clone)]
pub(crate) struct Profile {
    pub name: String,
    pub grid: Grid,
    pub axis: Axis,
    formula: Arc<Formula>,
}

impl Profile {
    /// Ghost points of a periodic axis take the value of the point that they stand for, so that the two ends agree
    /// on the flux between them.
    pub fn at(&self, place: i64) -> f64 {
        let line = self.grid.line(self.axis);
        (self.formula)(line, line.wrap(place))
    }

    pub fn transposed(&self, transposition: Transposition) -> Profile {
        Profile { grid: self.grid.transposed(transposition), axis: transposition.axis(self.axis), ..self.clone() }
    }

    pub fn is_coordinate(&self) -> bool {
        self.name == self.axis.name()
    }
}

impl Hash for Profile {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.name, &self.grid, self.axis).hash(state);
    }
}

/// The expressions that a [`Grid`] offers.
///
/// Coordinates and metrics have no location of their own: they are taken wherever the expression around them is.
pub trait OnGrid {
    /// A field at cell centres.
    fn field(&self, name: impl Into<String>) -> Field;

    /// A field on the faces that `axis` crosses.
    fn face_field(&self, name: impl Into<String>, axis: Axis) -> Field;

    /// A field on the corners of the cells.
    fn corner_field(&self, name: impl Into<String>) -> Field;

    /// A field with one value for each cell next to `side`.
    fn side_field(&self, name: impl Into<String>, side: Side) -> Field;

    /// The position along `axis`. It is 0 along an axis that the grid lacks.
    fn coordinate(&self, axis: Axis) -> Expr;

    /// The positions along the first `N` axes: `let [x, y] = grid.coordinates();`
    fn coordinates<const N: usize>(&self) -> [Expr; N] {
        const { assert!(N <= 3, "there are three axes") };
        std::array::from_fn(|axis| self.coordinate(Axis::ALL[axis]))
    }

    /// The local spacing along `axis`: a cell's width, or on a face the distance between the centres beside it.
    fn spacing(&self, axis: Axis) -> Expr;

    /// The index of the cell or face along `axis`.
    fn index(&self, axis: Axis) -> Expr;

    /// A fixed function of the place along `axis`, which counts half cells. It is tabulated before a run.
    /// Profiles of the same name along the same axis are taken to be the same.
    fn profile(&self, name: &str, axis: Axis, formula: impl Fn(&Line, i64) -> f64 + Send + Sync + 'static) -> Expr;

    /// Noise that is uniform on [0, 1), drawn anew each step from the cell, `seed` and `stream`.
    /// Different streams are independent.
    fn random(&self, seed: u32, stream: u32) -> Expr;
}

impl OnGrid for Grid {
    fn field(&self, name: impl Into<String>) -> Field {
        Field::new(name, self, Location::CENTRE, self.span())
    }

    fn face_field(&self, name: impl Into<String>, axis: Axis) -> Field {
        Field::new(name, self, Location::face(axis), self.span())
    }

    fn corner_field(&self, name: impl Into<String>) -> Field {
        Field::new(name, self, self.axes().fold(Location::CENTRE, |it, axis| it.with(axis, Stagger::Face)), self.span())
    }

    fn side_field(&self, name: impl Into<String>, side: Side) -> Field {
        Field::new(name, self, Location::CENTRE, self.span().without(side.axis()))
    }

    fn coordinate(&self, axis: Axis) -> Expr {
        if self.span().contains(axis) { self.profile(axis.name(), axis, Line::position) } else { 0.0.into() }
    }

    fn spacing(&self, axis: Axis) -> Expr {
        match self.line(axis).uniform_width() {
            Some(width) => width.into(),
            None => self.profile(&format!("d{axis}"), axis, |line, place| line.distance(place - 1, place + 1)),
        }
    }

    fn index(&self, axis: Axis) -> Expr {
        self.profile(&format!("{axis} index"), axis, |_, place| place.div_euclid(2) as f64)
    }

    fn profile(&self, name: &str, axis: Axis, formula: impl Fn(&Line, i64) -> f64 + Send + Sync + 'static) -> Expr {
        if !self.span().contains(axis) {
            return formula(self.line(axis), 1).into();
        }
        let profile = Profile { name: name.to_owned(), grid: self.clone(), axis, formula: Arc::new(formula) };
        Expr::leaf(Kind::Profile(profile), Type::F64, Some(self.clone()), axis.into(), [None; 3])
    }

    fn random(&self, seed: u32, stream: u32) -> Expr {
        random::uniform(Axis::ALL.map(|axis| self.index(axis)), seed, stream)
    }
}
