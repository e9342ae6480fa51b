//! Derivatives, shifts and transport.

use rollwave_expr::{Expr, Field, OnGrid};
use rollwave_grid::{Axis, Grid, Side, Stagger};
use rollwave_stencil::operators as op;

use crate::call::Call;
use crate::functions::Stencil;
use crate::scope::together;
use crate::{FormulaError, Meaning, Numerics, Translated};

impl Call<'_> {
    pub fn stencil(&self, function: Stencil) -> Translated {
        let (grid, Numerics { order, convection, .. }) = (self.grid()?, self.scope.numerics);
        let parts = self.all_arguments()?;
        let values = together(parts.iter().map(|part| &part.expr));
        let (f, rest) = (&values[0], values[1..].iter());

        let (value, orders) = match function {
            Stencil::Derivative(axis) | Stencil::SecondDerivative(axis) if !grid.span().contains(axis) => {
                return Err(FormulaError::not_on_grid(axis.name(), grid, &self.name_span));
            }
            Stencil::Derivative(axis) if f.stagger(axis) == Some(Stagger::Face) => {
                (op::difference(f, axis), along(axis, 1))
            }
            Stencil::Derivative(axis) => (op::derivative(f, axis, order), along(axis, 1)),
            Stencil::SecondDerivative(axis) => (op::second_derivative(f, axis, order), along(axis, 2)),
            Stencil::Laplacian => (op::laplacian(f, order), [2; 3]),
            Stencil::Diffuse => {
                let k = &values[1];
                (op::diffuse_sealed(f, k, order, &self.sealed_sides(grid, f, k)), [2; 3])
            }
            Stencil::Shift => (self.shifted(grid, f)?, [0; 3]),
            Stencil::Advect => (op::advect(f, rest, convection), [1; 3]),
            Stencil::DivFlux => {
                let speed = &values[grid.dimensions() + 1];
                (op::div_flux(f, rest.take(grid.dimensions()), speed, convection), [1; 3])
            }
        };

        let mut whole = Meaning::of(value, &parts);
        differentiate(&mut whole, &parts[0], orders);
        match function {
            Stencil::Diffuse => differentiate(&mut whole, &parts[1], [1; 3]),
            Stencil::DivFlux => {
                for (axis, flux) in grid.axes().zip(&parts[1..]) {
                    differentiate(&mut whole, flux, along(axis, 1));
                }
            }
            _ => {}
        }
        Ok(whole)
    }

    fn shifted(&self, grid: &Grid, f: &Expr) -> Translated<Expr> {
        let is_valid = |cells: f64| cells.fract() == 0.0 && cells.abs() <= 32.0;
        grid.axes().zip(1..).try_fold(f.clone(), |f, (axis, place)| {
            let cells = self.constant(place, "a whole number of cells, from -32 to 32", is_valid)?;
            Ok(f.shift(axis, cells as i64))
        })
    }

    /// The sides about which `f` is even, where `k` might not be.
    fn sealed_sides(&self, grid: &Grid, f: &Expr, k: &Expr) -> Vec<Side> {
        let is_even = |side: &Side| {
            let is_mirrored =
                |field: &Field| field.is_scalar() || self.scope.mirrored.contains(&(field.clone(), *side));
            let lacks_coordinate = f.substitute([(grid.coordinate(side.axis()), 0.0.into())]) == *f;
            f.is_pointwise() && f.fields().iter().all(is_mirrored) && lacks_coordinate
        };
        let may_leak = |side: &Side| self.scope.numerics.order > 2 && k.axes().contains(side.axis());
        grid.sides().filter(may_leak).filter(is_even).collect()
    }
}

fn along(axis: Axis, order: usize) -> [usize; 3] {
    Axis::ALL.map(|other| if other == axis { order } else { 0 })
}

/// Takes note that `whole` has derivatives of these `orders` of `part`. Only those of fields need boundary conditions.
fn differentiate(whole: &mut Meaning, part: &Meaning, orders: [usize; 3]) {
    if part.expr.fields().iter().any(|field| !field.is_scalar()) {
        whole.derivatives = Axis::ALL.map(|axis| whole.derivatives[axis].max(part.derivatives[axis] + orders[axis]));
    }
}
