//! The functions that formulas may call, and the arguments that each takes.

use rollwave_expr::{self as expr, Expr, Fold};
use rollwave_grid::Axis;

#[derive(Clone, Copy)]
pub(crate) enum Function {
    Pointwise(Pointwise),
    Stencil(Stencil),
    Reduction(Reduction),
    Probe,
    Force(Axis),
    Torque(Axis),
    Rate,
    Random,
}

/// A function of values at one point. These alone need no grid.
#[derive(Clone, Copy)]
pub(crate) enum Pointwise {
    One(fn(Expr) -> Expr),
    Two(fn(Expr, Expr) -> Expr),
    /// What its three arguments are, and the function.
    Three(&'static str, fn(Expr, Expr, Expr) -> Expr),
    /// Of two or more arguments.
    Many(fn(Expr, Expr) -> Expr),
}

/// A function that reads neighbouring cells.
#[derive(Clone, Copy)]
pub(crate) enum Stencil {
    Derivative(Axis),
    SecondDerivative(Axis),
    Laplacian,
    Diffuse,
    Shift,
    Advect,
    DivFlux,
}

/// One number from the whole grid, or from a side or a body.
#[derive(Clone, Copy)]
pub(crate) enum Reduction {
    Mean,
    Integral,
    Extreme(Fold),
}

const fn one(function: fn(Expr) -> Expr) -> Function {
    Function::Pointwise(Pointwise::One(function))
}

const fn two(function: fn(Expr, Expr) -> Expr) -> Function {
    Function::Pointwise(Pointwise::Two(function))
}

const fn many(function: fn(Expr, Expr) -> Expr) -> Function {
    Function::Pointwise(Pointwise::Many(function))
}

const FUNCTIONS: &[(&str, Function)] = &[
    ("abs", one(expr::abs)),
    ("sign", one(expr::sign)),
    ("floor", one(expr::floor)),
    ("ceil", one(expr::ceil)),
    ("round", one(expr::round)),
    ("mod", two(expr::modulo)),
    ("min", many(expr::min)),
    ("max", many(expr::max)),
    ("clamp", Function::Pointwise(Pointwise::Three("a, low, high", expr::clamp))),
    ("if", Function::Pointwise(Pointwise::Three("condition, a, b", expr::select))),
    ("sqrt", one(expr::sqrt)),
    ("cbrt", one(expr::cbrt)),
    ("pow", two(expr::pow)),
    ("hypot", many(expr::hypot)),
    ("exp", one(expr::exp)),
    ("expm1", one(expr::expm1)),
    ("log", one(expr::log)),
    ("ln", one(expr::log)),
    ("log2", one(expr::log2)),
    ("log10", one(expr::log10)),
    ("sin", one(expr::sin)),
    ("cos", one(expr::cos)),
    ("tan", one(expr::tan)),
    ("asin", one(expr::asin)),
    ("acos", one(expr::acos)),
    ("atan", one(expr::atan)),
    ("atan2", two(expr::atan2)),
    ("arcsin", one(expr::asin)),
    ("arccos", one(expr::acos)),
    ("arctan", one(expr::atan)),
    ("arctan2", two(expr::atan2)),
    ("sinh", one(expr::sinh)),
    ("cosh", one(expr::cosh)),
    ("tanh", one(expr::tanh)),
    ("sech", one(|x| 1.0 / expr::cosh(x))),
    ("erf", one(expr::erf)),
    ("erfc", one(expr::erfc)),
    ("random", Function::Random),
    ("ddx", Function::Stencil(Stencil::Derivative(Axis::X))),
    ("ddy", Function::Stencil(Stencil::Derivative(Axis::Y))),
    ("ddz", Function::Stencil(Stencil::Derivative(Axis::Z))),
    ("d2dx", Function::Stencil(Stencil::SecondDerivative(Axis::X))),
    ("d2dy", Function::Stencil(Stencil::SecondDerivative(Axis::Y))),
    ("d2dz", Function::Stencil(Stencil::SecondDerivative(Axis::Z))),
    ("lap", Function::Stencil(Stencil::Laplacian)),
    ("diffuse", Function::Stencil(Stencil::Diffuse)),
    ("shift", Function::Stencil(Stencil::Shift)),
    ("advect", Function::Stencil(Stencil::Advect)),
    ("div_flux", Function::Stencil(Stencil::DivFlux)),
    ("mean", Function::Reduction(Reduction::Mean)),
    ("minimum", Function::Reduction(Reduction::Extreme(Fold::Min))),
    ("maximum", Function::Reduction(Reduction::Extreme(Fold::Max))),
    ("integral", Function::Reduction(Reduction::Integral)),
    ("at", Function::Probe),
    ("force_x", Function::Force(Axis::X)),
    ("force_y", Function::Force(Axis::Y)),
    ("force_z", Function::Force(Axis::Z)),
    ("torque_x", Function::Torque(Axis::X)),
    ("torque_y", Function::Torque(Axis::Y)),
    ("torque_z", Function::Torque(Axis::Z)),
    ("ddt", Function::Rate),
];

/// The name of every function that a formula may call.
pub fn function_names() -> impl Iterator<Item = &'static str> {
    FUNCTIONS.iter().map(|(name, _)| *name)
}

impl Function {
    pub fn named(name: &str) -> Option<Function> {
        FUNCTIONS.iter().find(|(known, _)| *known == name).map(|(_, function)| *function)
    }

    /// Its arguments as the manual writes them. Those in square brackets may be left out.
    pub fn signature(self, dimensions: usize) -> String {
        let per_axis = |names: [&str; 3]| names[..dimensions].join(", ");
        match self {
            Function::Pointwise(Pointwise::One(_)) => "a".into(),
            Function::Pointwise(Pointwise::Two(_)) => "a, b".into(),
            Function::Pointwise(Pointwise::Three(names, _)) => names.into(),
            Function::Pointwise(Pointwise::Many(_)) => "a, b, [...]".into(),
            Function::Stencil(Stencil::Derivative(_) | Stencil::SecondDerivative(_) | Stencil::Laplacian) => "f".into(),
            Function::Stencil(Stencil::Diffuse) => "f, k".into(),
            Function::Stencil(Stencil::Shift) => format!("f, {}", per_axis(["i", "j", "k"])),
            Function::Stencil(Stencil::Advect) => format!("f, {}", per_axis(["u", "v", "w"])),
            Function::Stencil(Stencil::DivFlux) => format!("q, {}, speed", per_axis(["Fx", "Fy", "Fz"])),
            Function::Reduction(_) => "f, [side or body]".into(),
            Function::Force(_) => "side or body".into(),
            Function::Torque(axis) => format!("side or body, {}", ["y, z", "x, z", "x, y"][axis]),
            Function::Probe => format!("f, {}", per_axis(["x", "y", "z"])),
            Function::Rate => "field".into(),
            Function::Random => String::new(),
        }
    }

    pub fn takes(self, count: usize, dimensions: usize) -> bool {
        let needed =
            self.signature(dimensions).split(", ").filter(|name| name.starts_with(char::is_alphabetic)).count();
        match self {
            Function::Pointwise(Pointwise::Many(_)) => count >= needed,
            Function::Reduction(_) | Function::Torque(_) => count == needed || count == needed + 1,
            _ => count == needed,
        }
    }
}
