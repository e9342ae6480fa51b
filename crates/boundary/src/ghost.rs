//! The view from one layer of ghost points.

use rollwave_expr::{Expr, ExprError, Field, OnGrid};
use rollwave_grid::{Grid, Line, Side, Stagger};

use crate::{Problem, closure};

/// The layer of ghost points that a [rule](crate::Condition::rule) is asked for.
#[derive(Clone, Copy, Debug)]
pub struct Ghost<'a> {
    pub(crate) field: &'a Field,
    pub(crate) grid: &'a Grid,
    pub(crate) side: Side,
    /// Half cells beyond the side.
    pub(crate) beyond: i64,
    pub(crate) degree: usize,
}

impl Ghost<'_> {
    /// The field that is being set.
    pub fn field(&self) -> &Field {
        self.field
    }

    /// The side.
    pub fn side(&self) -> Side {
        self.side
    }

    /// 1 for the first layer beyond the side, 2 for the next, and 0 for a face field's point on the wall.
    pub fn layer(&self) -> usize {
        (self.beyond as usize).div_ceil(2)
    }

    /// How far beyond the side the layer is.
    pub fn distance(&self) -> f64 {
        self.outward_distance(-self.beyond)
    }

    /// `value` at its `number`th point counted inwards from the side. Number 0 is the cell next to the side, or for a
    /// value on the faces that the side's axis crosses, the wall itself.
    pub fn inside(&self, value: impl Into<Expr>, number: usize) -> Expr {
        let value = value.into();
        let cells = self.line().cells();
        let depth = value.location().along(self.side.axis()).place(number.min(cells + 1) as i64);
        if depth > 2 * cells as i64 {
            return Expr::invalid(ExprError::Argument(format!("point {number} from the side is not on the grid")));
        }
        self.at_depth(&value, depth)
    }

    /// `value` on the side itself. Fields at cell centres are extrapolated to it from within.
    pub fn on_side(&self, value: impl Into<Expr>) -> Expr {
        let (value, axis) = (value.into(), self.side.axis());
        let at_centres = |value: &Expr| value.stagger(axis) == Some(Stagger::Centre);
        if !at_centres(&value) {
            self.at_depth(&value, 0)
        } else if value.is_pointwise() {
            let fields = value.fields().into_iter().filter(|field| at_centres(field));
            let coordinate = self.grid.coordinate(axis);
            let on_side = fields.map(|field| ((&field).into(), closure::extrapolated_to_side(self, &field)));
            value.substitute(on_side.chain([(coordinate.clone(), self.at_depth(&coordinate, 0))]))
        } else {
            closure::extrapolated_to_side(self, &value)
        }
    }

    pub(crate) fn line(&self) -> &Line {
        self.grid.line(self.side.axis())
    }

    pub(crate) fn stagger(&self) -> Stagger {
        self.field.location().along(self.side.axis())
    }

    fn place(&self, depth: i64) -> i64 {
        self.grid.place_of(self.side) - self.side.outward() * depth
    }

    /// `value` at `depth` half cells in from the side.
    pub(crate) fn at_depth(&self, value: &Expr, depth: i64) -> Expr {
        value.pin(self.side.axis(), self.place(depth))
    }

    /// The position of the point at `depth`, measured from the side along its outward normal.
    pub(crate) fn outward_distance(&self, depth: i64) -> f64 {
        self.line().distance(self.place(0), self.place(depth)) * self.side.outward() as f64
    }

    /// Checks that the point at `depth` is short of the far side.
    pub(crate) fn require(&self, depth: i64) -> Result<(), Problem> {
        let (needed, cells) = (depth as usize / 2 + 1, self.line().cells());
        if needed <= cells { Ok(()) } else { Err(Problem::TooShort { needed, cells }) }
    }

    pub(crate) fn mirror_image(&self) -> Result<Expr, Problem> {
        self.require(self.beyond)?;
        Ok(self.at_depth(self.field, self.beyond))
    }
}
