//! Reductions, probes and loads.

use rollwave_expr::Expr;
use rollwave_grid::{Axis, Side};
use rollwave_solvers::flow::{Bodies, Flow, Surface};
use rollwave_stencil::operators as op;

use crate::call::Call;
use crate::functions::Reduction;
use crate::syntax::Kind;
use crate::{FormulaError, Meaning, Translated, suggest};

impl Call<'_> {
    pub fn reduction(&self, function: Reduction) -> Translated {
        let (bodies, Meaning { expr: f, probes, .. }) = (self.bodies()?, self.argument(0)?);
        // Particles are on a list of their own, which has no sides and no bodies.
        let bodies = f.grid().filter(|grid| *grid != bodies.grid()).map_or(bodies, |list| Bodies::new(list, []));
        let (over, order) =
            ((self.arguments.len() > 1).then(|| self.surface(1)).transpose()?, self.scope.numerics.order);
        let f = if let Some(Surface::Body(_)) = over { self.continued(&f) } else { f };
        let value = match function {
            Reduction::Mean => bodies.mean(&f, over, order),
            Reduction::Integral => bodies.integral(&f, over, order),
            Reduction::Extreme(fold) => bodies.extreme(fold, &f, over, order),
        };
        Ok(Meaning { probes, ..value.into() })
    }

    pub fn probe(&self) -> Translated {
        let (point, f) = (self.point(self.grid()?.axes())?, self.continued(&self.argument(0)?.expr));
        let point = point.into_iter().take(self.grid()?.dimensions());
        Ok(Meaning { probes: true, ..op::at(f, point, self.scope.numerics.order).into() })
    }

    pub fn force(&self, axis: Axis) -> Translated {
        let force = self.flow([axis])?.force(self.surface(0)?, axis);
        Ok(Meaning { probes: true, ..force.into() })
    }

    pub fn torque(&self, axis: Axis) -> Translated {
        let across = axis.others().into_iter();
        let torque = self.flow(across.clone())?.torque(self.surface(0)?, axis, self.point(across)?);
        Ok(Meaning { probes: true, ..torque.into() })
    }

    /// The point whose coordinates along `axes` are the arguments after the first. A third may follow two.
    fn point(&self, axes: impl Iterator<Item = Axis>) -> Translated<[f64; 3]> {
        let (axes, mut point) =
            (if self.arguments.len() > 3 { Axis::ALL.into() } else { Vec::from_iter(axes) }, [0.0; 3]);
        for (axis, place) in axes.into_iter().zip(1..) {
            point[axis] = self.constant(place, "a constant", f64::is_finite)?;
        }
        Ok(point)
    }

    /// The flow, provided that its grid has these `axes`.
    fn flow(&self, axes: impl IntoIterator<Item = Axis>) -> Translated<&dyn Flow> {
        let grid = self.grid()?;
        if axes.into_iter().any(|axis| !grid.span().contains(axis)) {
            return Err(FormulaError::not_on_grid(self.name, grid, &self.name_span));
        }
        let message = format!("`{}` needs a flow model, and is for [monitor], [derived] and [time]", self.name);
        self.scope.flow.as_deref().ok_or_else(|| FormulaError::new(message, &self.name_span))
    }

    fn bodies(&self) -> Translated<Bodies> {
        let none = Bodies::new(self.grid()?, []);
        Ok(self.scope.flow.as_ref().map_or(none, |flow| flow.bodies().clone()))
    }

    fn continued(&self, f: &Expr) -> Expr {
        self.scope.flow.as_ref().map_or_else(|| f.clone(), |flow| flow.continued(f))
    }

    /// An argument that names a side or a body.
    fn surface(&self, place: usize) -> Translated<Surface> {
        let (grid, bodies, argument) = (self.grid()?, self.bodies()?, &self.arguments[place]);
        let name = if let Kind::Name(name) = &argument.kind { name } else { "" };
        let names = bodies.list().iter().map(|body| &body.name[..]);
        match (Side::ALL.into_iter().find(|side| side.name() == name), names.clone().position(|own| own == name)) {
            (Some(side), _) if grid.span().contains(side.axis()) => Ok(Surface::Side(side)),
            (Some(_), _) => Err(FormulaError::not_on_grid(name, grid, &argument.span)),
            (None, Some(body)) => Ok(Surface::Body(body)),
            (None, None) => Err(FormulaError::new("this must be a side of the grid, or a body", &argument.span)
                .with_help(suggest(
                    name,
                    names.chain(grid.axes().flat_map(Axis::sides).map(|side| -> &str { side.name() })),
                ))),
        }
    }
}
