//! What names mean, and the translation of a formula's tree.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use rollwave_expr::{Expr, Field, OnGrid, Type, pow, time, time_step, with_stack};
use rollwave_grid::{Axis, Grid, Location, Side};
use rollwave_solvers::flow::Flow;
use rollwave_stencil::operators::{Convection, relocate};

use crate::functions::Function;
use crate::syntax::{Kind, Operator};
use crate::{Formula, FormulaError, suggest};

/// The choices that formulas leave open.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Numerics {
    /// Of central differences and interpolation.
    pub order: usize,
    /// For `advect` and `div_flux`.
    pub convection: Convection,
    /// For `random`.
    pub seed: u32,
}

impl Default for Numerics {
    fn default() -> Numerics {
        Numerics { order: 2, convection: Convection::default(), seed: 0 }
    }
}

/// What a formula or a name stands for.
#[derive(Clone, Debug)]
pub struct Meaning {
    /// The value.
    pub expr: Expr,
    /// The highest derivative of a field in it, along each axis. A side's conditions carry no more than two.
    pub derivatives: [usize; 3],
    /// Whether it has a probe in it, whose value may swing much faster than an integral's.
    pub probes: bool,
}

impl<T: Into<Expr>> From<T> for Meaning {
    fn from(expr: T) -> Meaning {
        Meaning { expr: expr.into(), derivatives: [0; 3], probes: false }
    }
}

impl Meaning {
    /// A value that is made from `parts`.
    pub(crate) fn of<'a>(expr: Expr, parts: impl IntoIterator<Item = &'a Meaning>) -> Meaning {
        parts.into_iter().fold(expr.into(), |whole: Meaning, part| Meaning {
            derivatives: Axis::ALL.map(|axis| whole.derivatives[axis].max(part.derivatives[axis])),
            probes: whole.probes || part.probes,
            expr: whole.expr,
        })
    }
}

/// The names that formulas may use. At first there is only `pi`; a grid brings coordinates, time and derivatives.
#[derive(Clone, Debug)]
pub struct Scope {
    names: BTreeMap<String, Meaning>,
    /// Names that a case might expect, and why they have no meaning.
    withheld: HashMap<String, String>,
    pub(crate) grid: Option<Grid>,
    pub(crate) numerics: Numerics,
    pub(crate) flow: Option<Arc<dyn Flow>>,
    pub(crate) rates: HashMap<Expr, Meaning>,
    pub(crate) mirrored: HashSet<(Field, Side)>,
    /// The occurrences of `random` so far.
    pub(crate) streams: Cell<u32>,
}

impl Default for Scope {
    fn default() -> Scope {
        let names = BTreeMap::from([("pi".to_owned(), std::f64::consts::PI.into())]);
        let (withheld, grid, numerics, flow, rates, mirrored, streams) = Default::default();
        Scope { names, withheld, grid, numerics, flow, rates, mirrored, streams }
    }
}

impl Scope {
    /// The names that a case may not give to something of its own.
    pub const RESERVED: [&str; 11] = ["pi", "t", "x", "y", "z", "dx", "dy", "dz", "dx_min", "dy_min", "dz_min"];

    /// Lets formulas vary in space and time.
    pub fn set_grid(&mut self, grid: &Grid, numerics: Numerics) {
        self.define("t", time().into());
        self.names.entry("dt".into()).or_insert(time_step().into());
        for axis in grid.axes() {
            self.define(axis.name(), grid.coordinate(axis).into());
            self.define(&format!("d{axis}"), grid.spacing(axis).into());
            self.define(&format!("d{axis}_min"), grid.line(axis).min_width().into());
        }
        (self.grid, self.numerics) = (Some(grid.clone()), numerics);
    }

    /// Lets formulas measure `flow`, and keeps their reductions out of its bodies.
    pub fn set_flow(&mut self, flow: Arc<dyn Flow>) {
        self.flow = Some(flow);
    }

    /// Gives `name` a meaning, in place of any other.
    pub fn define(&mut self, name: &str, meaning: Meaning) {
        self.names.insert(name.to_owned(), meaning);
    }

    /// Takes away any meaning of `name`. A formula that uses it is told the `reason`.
    pub fn withhold(&mut self, name: &str, reason: &str) {
        self.names.remove(name);
        self.withheld.insert(name.to_owned(), reason.to_owned());
    }

    /// The reason that was given when `name` was withheld.
    pub fn why_withheld(&self, name: &str) -> Option<String> {
        self.withheld.get(name).cloned()
    }

    /// What `name` means.
    pub fn get(&self, name: &str) -> Option<&Meaning> {
        self.names.get(name)
    }

    /// The names that have a meaning.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.keys().map(String::as_str)
    }

    /// Makes `rate` the value of `ddt(value)`.
    pub fn set_rate(&mut self, value: &Expr, rate: Meaning) {
        self.rates.insert(value.clone(), rate);
    }

    /// Takes note that `field` is even about `side`, so that `diffuse` lets none of it through.
    pub fn set_mirrored(&mut self, field: &Field, side: Side) {
        self.mirrored.insert((field.clone(), side));
    }

    /// What `formula` means.
    pub fn translate(&self, formula: &Formula) -> Result<Meaning, FormulaError> {
        let operand = |operand: &Formula| with_stack(|| self.translate(operand));
        let meaning = match &formula.kind {
            Kind::Number(value) if value.is_finite() => Meaning::from(*value),
            Kind::Number(_) => return Err(FormulaError::new("this number is too large", &formula.span)),
            Kind::Name(name) => self.get(name).cloned().ok_or_else(|| self.unknown(name, &formula.span))?,
            Kind::Call(name, start, arguments) => with_stack(|| self.call(name, *start, arguments, &formula.span))?,
            Kind::Negative(inner) => operand(inner).map(|inner| Meaning::of(-&inner.expr, [&inner]))?,
            Kind::Not(inner) => operand(inner).map(|inner| Meaning::of(!inner.expr.cast(Type::Bool), [&inner]))?,
            Kind::Chain(first, rest) => {
                let mut whole = operand(first)?;
                let mut previous = None;
                for (operator, next) in rest {
                    let next = operand(next)?;
                    whole = Meaning::of(join(&whole.expr, *operator, &next.expr, previous.as_ref()), [&whole, &next]);
                    previous = Some(next.expr);
                }
                whole
            }
        };
        meaning.expr.check().map_err(|error| FormulaError::new(error.to_string(), &formula.span))?;
        Ok(meaning)
    }

    /// The axes that a function takes an argument for.
    pub(crate) fn dimensions(&self) -> usize {
        self.grid.as_ref().map_or(1, Grid::dimensions)
    }

    fn unknown(&self, name: &str, span: &Range<usize>) -> FormulaError {
        let unknown = FormulaError::new(format!("unknown name `{name}`"), span);
        match (&self.grid, Function::named(name)) {
            (None, _) if Scope::RESERVED.contains(&name) => FormulaError::not_constant(name, span),
            (Some(grid), _) if Scope::RESERVED.contains(&name) => FormulaError::not_on_grid(name, grid, span),
            (_, Some(function)) => {
                unknown.with_help(format!("there is a function `{name}({})`", function.signature(self.dimensions())))
            }
            (_, None) => unknown.with_help(self.why_withheld(name).unwrap_or_else(|| suggest(name, self.names()))),
        }
    }
}

/// Values that can meet. They stay where they are if that is one place, and otherwise go to the cell centres, so that a
/// formula of one component of a staggered velocity is evaluated on its own faces.
pub(crate) fn together<'a>(values: impl IntoIterator<Item = &'a Expr> + Clone) -> Vec<Expr> {
    let agree = |axis: &Axis| {
        let mut staggers = values.clone().into_iter().filter_map(|value| value.stagger(*axis));
        staggers.next().is_none_or(|first| staggers.all(|other| other == first))
    };
    let is_one_place = Axis::ALL.iter().all(agree);
    values.into_iter().map(|value| if is_one_place { value.clone() } else { centred(value) }).collect()
}

/// A condition holds at a centre if it does on most of the faces.
fn centred(value: &Expr) -> Expr {
    match relocate(value, Location::CENTRE) {
        mean if mean.value_type() != value.value_type() && value.value_type() == Type::Bool => mean.gt(0.5),
        mean => mean,
    }
}

/// Carries a chain on by one operand. In `0 < x < 1`, the second comparison is with the `previous` operand.
fn join(so_far: &Expr, operator: Operator, next: &Expr, previous: Option<&Expr>) -> Expr {
    let values = together([so_far, next, previous.unwrap_or(so_far)]);
    let (so_far, next, left) = (&values[0], &values[1], &values[2]);
    let comparison = match operator {
        Operator::Or => return so_far.cast(Type::Bool) | next.cast(Type::Bool),
        Operator::And => return so_far.cast(Type::Bool) & next.cast(Type::Bool),
        Operator::Add => return so_far + next,
        Operator::Subtract => return so_far - next,
        Operator::Multiply => return so_far * next,
        Operator::Divide => return so_far / next,
        Operator::Power => return pow(so_far, next),
        Operator::Less => left.lt(next),
        Operator::LessOrEqual => left.le(next),
        Operator::Greater => left.gt(next),
        Operator::GreaterOrEqual => left.ge(next),
        Operator::Equal => left.equals(next),
        Operator::NotEqual => !left.equals(next),
    };
    if previous.is_some() { so_far & comparison } else { comparison }
}
