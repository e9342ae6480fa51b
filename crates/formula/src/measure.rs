//! Reductions and probes.

use rollwave_grid::{Axis, Grid, Side};
use rollwave_stencil::operators as op;

use crate::call::Call;
use crate::functions::Reduction;
use crate::syntax::Kind;
use crate::{Formula, FormulaError, Meaning, Translated, suggest};

impl Call<'_> {
    pub fn reduction(&self, function: Reduction) -> Translated {
        let (grid, Meaning { expr: f, probes, .. }) = (self.grid()?, self.argument(0)?);
        let (f, axes) = match self.arguments.get(1).map(|argument| side(grid, argument)).transpose()? {
            Some(side) => (op::on_side(f, side, self.scope.numerics.order), grid.span().without(side.axis())),
            None => (f, grid.span()),
        };
        let value = match function {
            Reduction::Of(reduce) => reduce(f),
            // Going by the mean serves for a constant too, which has no grid of its own.
            Reduction::Integral => grid.measure(axes) * op::mean(f),
        };
        Ok(Meaning { probes, ..value.into() })
    }

    pub fn probe(&self) -> Translated {
        let (grid, f) = (self.grid()?, self.argument(0)?.expr);
        let coordinates = (1..=grid.dimensions()).map(|place| self.constant(place, "a constant", f64::is_finite));
        let point = coordinates.collect::<Translated<Vec<f64>>>()?;
        Ok(Meaning { probes: true, ..op::at(f, point, self.scope.numerics.order).into() })
    }
}

fn side(grid: &Grid, argument: &Formula) -> Translated<Side> {
    let name = if let Kind::Name(name) = &argument.kind { name } else { "" };
    match Side::ALL.into_iter().find(|side| side.name() == name) {
        Some(side) if grid.span().contains(side.axis()) => Ok(side),
        Some(_) => Err(FormulaError::not_on_grid(name, grid, &argument.span)),
        None => Err(FormulaError::new("the second argument of a reduction is a side of the grid", &argument.span)
            .with_help(suggest(name, grid.axes().flat_map(Axis::sides).map(Side::name)))),
    }
}
