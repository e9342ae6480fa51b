//! The functions that formulas may call.

use std::ops::Range;

use rollwave_expr::{self as expr, Expr, OnGrid};
use rollwave_grid::{Axis, Grid, Side};
use rollwave_stencil::operators as op;

use crate::syntax::Kind;
use crate::{Formula, FormulaError, Meaning, Scope, suggest};

#[derive(Clone, Copy)]
enum Function {
    One(fn(Expr) -> Expr),
    Two(fn(Expr, Expr) -> Expr),
    /// What its three arguments are, and the function.
    Three(&'static str, fn(Expr, Expr, Expr) -> Expr),
    /// Of two or more arguments.
    Many(fn(Expr, Expr) -> Expr),
    Derivative(Axis),
    SecondDerivative(Axis),
    Laplacian,
    Diffuse,
    Shift,
    Advect,
    DivFlux,
    Random,
    Reduction(fn(Expr) -> Expr),
    Integral,
    At,
    Rate,
}

use Function::*;

#[rustfmt::skip]
const FUNCTIONS: [(&str, Function); 55] = [
    ("abs", One(expr::abs)), ("sign", One(expr::sign)), ("sqrt", One(expr::sqrt)), ("cbrt", One(expr::cbrt)),
    ("floor", One(expr::floor)), ("ceil", One(expr::ceil)), ("round", One(expr::round)), ("mod", Two(expr::modulo)),
    ("exp", One(expr::exp)), ("expm1", One(expr::expm1)), ("pow", Two(expr::pow)), ("hypot", Many(expr::hypot)),
    ("log", One(expr::log)), ("ln", One(expr::log)), ("log2", One(expr::log2)), ("log10", One(expr::log10)),
    ("sin", One(expr::sin)), ("cos", One(expr::cos)), ("tan", One(expr::tan)),
    ("asin", One(expr::asin)), ("acos", One(expr::acos)), ("atan", One(expr::atan)), ("atan2", Two(expr::atan2)),
    ("sinh", One(expr::sinh)), ("cosh", One(expr::cosh)), ("tanh", One(expr::tanh)), ("sech", One(|x| 1.0 / expr::cosh(x))),
    ("erf", One(expr::erf)), ("erfc", One(expr::erfc)), ("min", Many(expr::min)), ("max", Many(expr::max)),
    ("if", Three("condition, a, b", expr::select)), ("clamp", Three("a, low, high", expr::clamp)),
    ("ddx", Derivative(Axis::X)), ("ddy", Derivative(Axis::Y)), ("ddz", Derivative(Axis::Z)),
    ("d2dx", SecondDerivative(Axis::X)), ("d2dy", SecondDerivative(Axis::Y)), ("d2dz", SecondDerivative(Axis::Z)),
    ("lap", Laplacian), ("diffuse", Diffuse), ("shift", Shift), ("advect", Advect), ("div_flux", DivFlux),
    ("mean", Reduction(op::mean)), ("minimum", Reduction(op::minimum)), ("maximum", Reduction(op::maximum)),
    ("integral", Integral), ("at", At), ("ddt", Rate), ("random", Random),
    ("arcsin", One(expr::asin)), ("arccos", One(expr::acos)), ("arctan", One(expr::atan)), ("arctan2", Two(expr::atan2)),
];

impl Function {
    /// Its arguments as the manual writes them. Those in square brackets may be left out.
    fn signature(self, dimensions: usize) -> String {
        let per_axis = |names: [&str; 3]| names[..dimensions].join(", ");
        match self {
            One(_) => "a".into(),
            Two(_) => "a, b".into(),
            Three(names, _) => names.into(),
            Many(_) => "a, b, [...]".into(),
            Derivative(_) | SecondDerivative(_) | Laplacian => "f".into(),
            Diffuse => "f, k".into(),
            Shift => format!("f, {}", per_axis(["i", "j", "k"])),
            Advect => format!("f, {}", per_axis(["u", "v", "w"])),
            DivFlux => format!("q, {}, speed", per_axis(["Fx", "Fy", "Fz"])),
            Random => String::new(),
            Reduction(_) | Integral => "f, [side]".into(),
            At => format!("f, {}", per_axis(["x", "y", "z"])),
            Rate => "field".into(),
        }
    }

    fn takes(self, count: usize, dimensions: usize) -> bool {
        let signature = self.signature(dimensions);
        let needed = signature.split(", ").filter(|name| name.starts_with(char::is_alphabetic)).count();
        count == needed
            || (count > needed && signature.ends_with("...]"))
            || (count == needed + 1 && signature.ends_with(']'))
    }
}

impl Scope {
    pub(crate) fn call(&self, name: &str, arguments: &[Formula], span: &Range<usize>) -> Result<Meaning, FormulaError> {
        let own = span.start..span.start + name.len();
        let Some(&(_, function)) = FUNCTIONS.iter().find(|(known, _)| *known == name) else {
            let help = match self.get(name) {
                Some(_) => format!("`{name}` is a value; a product needs a `*`"),
                None => suggest(name, FUNCTIONS.iter().map(|(known, _)| *known)),
            };
            return Err(FormulaError::new(format!("unknown function `{name}`"), &own).with_help(help));
        };
        let dimensions = self.grid.as_ref().map_or(1, Grid::dimensions);
        if !function.takes(arguments.len(), dimensions) {
            let count = format!("{} argument{}", arguments.len(), if arguments.len() == 1 { "" } else { "s" });
            let help = format!("here it is `{name}({})`", function.signature(dimensions));
            return Err(FormulaError::new(format!("`{name}` does not take {count}"), span).with_help(help));
        }

        let valued = if matches!(function, Reduction(_) | Integral) { 1 } else { arguments.len() };
        let parts =
            arguments[..valued].iter().map(|argument| self.translate(argument)).collect::<Result<Vec<_>, _>>()?;
        let value = |number: usize| parts[number].expr.clone();
        let result = match function {
            One(function) => function(value(0)),
            Two(function) => function(value(0), value(1)),
            Three(_, function) => function(value(0), value(1), value(2)),
            Many(function) => (1..parts.len()).map(value).fold(value(0), function),
            _ => {
                let no_grid = || FormulaError::new(format!("this must be a constant, so it cannot use `{name}`"), &own);
                return self.on_grid(self.grid.as_ref().ok_or_else(no_grid)?, function, &parts, arguments, &own);
            }
        };
        Ok(Meaning::of(result, &parts))
    }

    fn on_grid(
        &self,
        grid: &Grid,
        function: Function,
        parts: &[Meaning],
        arguments: &[Formula],
        own: &Range<usize>,
    ) -> Result<Meaning, FormulaError> {
        let (order, convection, dimensions) = (self.numerics.order, self.numerics.convection, grid.dimensions());
        let values: Vec<&Expr> = parts.iter().map(|part| &part.expr).collect();
        let number = |place: usize, what: &str, valid: fn(f64) -> bool| {
            let constant = values[place].as_constant().filter(|&value| valid(value));
            constant.ok_or_else(|| FormulaError::new(format!("this must be {what}"), &arguments[place].span))
        };
        let differentiated = |expr: Expr, orders: [usize; 3]| {
            let raised = |axis: Axis| {
                parts[0].derivatives[axis]
                    + if parts[0].expr.fields().iter().all(|field| field.is_scalar()) { 0 } else { orders[axis] }
            };
            Meaning::of(expr, parts.iter().chain([&Meaning { derivatives: Axis::ALL.map(raised), ..parts[0].clone() }]))
        };
        let along = |axis: Axis, order: usize| Axis::ALL.map(|other| if other == axis { order } else { 0 });

        Ok(match function {
            Derivative(axis) | SecondDerivative(axis) if !grid.span().contains(axis) => {
                return Err(FormulaError::new(format!("there is no `{axis}` on a grid in {dimensions}D"), own));
            }
            Derivative(axis) => differentiated(op::derivative(values[0], axis, order), along(axis, 1)),
            SecondDerivative(axis) => differentiated(op::second_derivative(values[0], axis, order), along(axis, 2)),
            Laplacian => differentiated(op::laplacian(values[0], order), [2; 3]),
            Diffuse => differentiated(
                op::diffuse_sealed(values[0], values[1], order, &self.sealed(grid, values[0], values[1])),
                [2; 3],
            ),
            Advect => differentiated(op::advect(values[0], values[1..].iter().copied(), convection), [1; 3]),
            DivFlux => {
                let fluxes = values[1..=dimensions].iter().copied();
                let mut whole =
                    differentiated(op::div_flux(values[0], fluxes, values[dimensions + 1], convection), [1; 3]);
                grid.axes().zip(&parts[1..]).for_each(|(axis, flux)| {
                    whole.derivatives[axis] = whole.derivatives[axis].max(flux.derivatives[axis] + 1)
                });
                whole
            }
            Shift => {
                let cells = |place| {
                    number(place, "a whole number of cells, from -32 to 32", |cells| {
                        cells.fract() == 0.0 && cells.abs() <= 32.0
                    })
                };
                let shifted = grid
                    .axes()
                    .zip(1..)
                    .try_fold(values[0].clone(), |f, (axis, place)| Ok(f.shift(axis, cells(place)? as i64)));
                Meaning::of(shifted?, parts)
            }
            Random => grid.random(self.numerics.seed, self.streams.replace(self.streams.get() + 1)).into(),
            Reduction(_) | Integral => {
                let side = arguments.get(1).map(|argument| side(grid, argument)).transpose()?;
                let f = side.map_or_else(|| values[0].clone(), |side| op::on_side(values[0], side, order));
                let size: f64 = grid
                    .axes()
                    .filter(|&axis| side.is_none_or(|side| side.axis() != axis))
                    .map(|axis| grid.line(axis).length())
                    .product();
                Meaning::from(if let Reduction(reduce) = function { reduce(f) } else { size * op::mean(f) })
            }
            At => {
                let point = (1..=dimensions)
                    .map(|place| number(place, "a constant", f64::is_finite))
                    .collect::<Result<Vec<_>, _>>()?;
                Meaning { probes: true, ..op::at(values[0], point, order).into() }
            }
            Rate => self.rates.get(values[0]).cloned().ok_or_else(|| {
                let help = "it takes a field from [equations], and is for [monitor] and [time]";
                FormulaError::new("`ddt` has no rate of change for this", &arguments[0].span).with_help(help)
            })?,
            One(_) | Two(_) | Three(..) | Many(_) => unreachable!("these need no grid"),
        })
    }

    /// The sides about which `f` is even, where `k` might not be.
    fn sealed(&self, grid: &Grid, f: &Expr, k: &Expr) -> Vec<Side> {
        let is_even = |side: &Side| {
            let coordinate = grid.coordinate(side.axis());
            let mirrored =
                |field: &rollwave_expr::Field| field.is_scalar() || self.mirrored.contains(&(field.clone(), *side));
            f.is_pointwise() && f.fields().iter().all(mirrored) && f.substitute([(coordinate, 0.0.into())]) == *f
        };
        grid.sides().filter(|side| self.numerics.order > 2 && k.axes().contains(side.axis())).filter(is_even).collect()
    }
}

fn side(grid: &Grid, argument: &Formula) -> Result<Side, FormulaError> {
    let name = if let Kind::Name(name) = &argument.kind { name } else { "" };
    let sides = || grid.axes().flat_map(Axis::sides);
    sides().find(|side| side.name() == name).ok_or_else(|| {
        FormulaError::new("the second argument of a reduction is a side of the grid", &argument.span)
            .with_help(suggest(name, sides().map(Side::name)))
    })
}
