//! What holds on a side.

use std::fmt;
use std::sync::Arc;

use rollwave_expr::{Expr, select};

use crate::{Ghost, Problem, closure};

/// What holds for one field on one side. Its data may vary along the side and in time, and may read fields.
#[derive(Clone)]
pub struct Condition {
    kind: Kind,
    degree: Option<usize>,
}

#[derive(Clone)]
enum Kind {
    Robin([Expr; 3]),
    Even,
    Odd,
    Extrapolate,
    Rule(Arc<dyn Fn(&Ghost) -> Expr + Send + Sync>),
    Patch(Expr, Box<[Condition; 2]>),
}

impl From<Kind> for Condition {
    fn from(kind: Kind) -> Condition {
        Condition { kind, degree: None }
    }
}

impl Condition {
    /// The field takes this value on the side.
    pub fn value(value: impl Into<Expr>) -> Condition {
        Condition::robin(1.0, 0.0, value)
    }

    /// The field has this derivative along the normal that points out of the domain.
    pub fn gradient(outward: impl Into<Expr>) -> Condition {
        Condition::robin(0.0, 1.0, outward)
    }

    /// `a f + b df/dn = c`, with n pointing out of the domain.
    pub fn robin(a: impl Into<Expr>, b: impl Into<Expr>, c: impl Into<Expr>) -> Condition {
        Kind::Robin([a.into(), b.into(), c.into()]).into()
    }

    /// The field continues as its mirror image.
    pub fn even() -> Condition {
        Kind::Even.into()
    }

    /// The field continues as its mirror image, negated.
    pub fn odd() -> Condition {
        Kind::Odd.into()
    }

    /// Nothing is imposed: the field continues as a polynomial, which makes differences one-sided.
    pub fn extrapolate() -> Condition {
        Kind::Extrapolate.into()
    }

    /// A rule of your own, which gives the value of each ghost point. For a field on the faces that the side's axis
    /// crosses, it also gives the point on the wall.
    ///
    /// ```
    /// # use rollwave_boundary::Condition;
    /// # use rollwave_expr::{exp, max};
    /// let decaying = Condition::rule(|ghost| max(ghost.inside(ghost.field(), 0), 0.0) * exp(-ghost.distance()));
    /// ```
    pub fn rule(rule: impl Fn(&Ghost) -> Expr + Send + Sync + 'static) -> Condition {
        Kind::Rule(Arc::new(rule)).into()
    }

    /// This condition on the part of the side where `patch` holds, and `elsewhere` on the rest.
    pub fn within(self, patch: impl Into<Expr>, elsewhere: Condition) -> Condition {
        Kind::Patch(patch.into(), Box::new([self, elsewhere])).into()
    }

    /// The same condition, continued by a polynomial of this degree, kept between 1 and 4. Higher ones are unstable.
    pub fn degree(self, degree: usize) -> Condition {
        Condition { degree: Some(closure::stable(degree)), ..self }
    }

    /// The a, b and c of `a f + b df/dn = c`, for a solver that has a closure of its own. Rules and extrapolation have none.
    pub fn robin_terms(&self) -> Option<[Expr; 3]> {
        match &self.kind {
            Kind::Robin(terms) => Some(terms.clone()),
            Kind::Even => Condition::gradient(0.0).robin_terms(),
            Kind::Odd => Condition::value(0.0).robin_terms(),
            Kind::Extrapolate | Kind::Rule(_) => None,
            Kind::Patch(patch, parts) => {
                let (within, elsewhere) = (parts[0].robin_terms()?, parts[1].robin_terms()?);
                Some([0, 1, 2].map(|term| select(patch, &within[term], &elsewhere[term])))
            }
        }
    }

    /// Whether the point on the wall of a face field comes from the condition, and not from the equation.
    pub(crate) fn sets_wall(&self) -> Result<bool, Problem> {
        match &self.kind {
            Kind::Even | Kind::Extrapolate => Ok(false),
            Kind::Robin(_) | Kind::Odd | Kind::Rule(_) => Ok(true),
            Kind::Patch(_, parts) if parts[0].sets_wall()? == parts[1].sets_wall()? => parts[0].sets_wall(),
            Kind::Patch(..) => Err(Problem::MixedPatches),
        }
    }

    pub(crate) fn value_at(&self, ghost: &Ghost) -> Result<Expr, Problem> {
        let ghost = &self.seen_from(ghost);
        match &self.kind {
            Kind::Robin(data) => closure::through_datum(ghost, data.each_ref().map(|datum| ghost.on_side(datum))),
            Kind::Even => ghost.mirror_image(),
            Kind::Odd if ghost.distance() == 0.0 => Ok(0.0.into()),
            Kind::Odd => Ok(-ghost.mirror_image()?),
            Kind::Extrapolate => closure::extrapolated(ghost),
            Kind::Rule(rule) => Ok(ghost.on_side(rule(ghost))),
            Kind::Patch(patch, parts) => {
                Ok(select(ghost.on_side(patch), parts[0].value_at(ghost)?, parts[1].value_at(ghost)?))
            }
        }
    }

    /// Replaces each datum, as it is on the side, by what `replace` makes of it.
    pub(crate) fn replace_data(&mut self, ghost: &Ghost, replace: &mut impl FnMut(Expr) -> Expr) {
        let ghost = &self.seen_from(ghost);
        match &mut self.kind {
            Kind::Robin(data) => data.iter_mut().for_each(|datum| *datum = replace(ghost.on_side(&*datum))),
            Kind::Patch(_, parts) => parts.iter_mut().for_each(|part| part.replace_data(ghost, replace)),
            Kind::Even | Kind::Odd | Kind::Extrapolate | Kind::Rule(_) => {}
        }
    }

    fn seen_from<'a>(&self, ghost: &Ghost<'a>) -> Ghost<'a> {
        Ghost { degree: self.degree.unwrap_or(ghost.degree), ..*ghost }
    }
}

impl fmt::Debug for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            Kind::Robin(data) => write!(f, "robin{data:?}"),
            Kind::Even => f.write_str("even"),
            Kind::Odd => f.write_str("odd"),
            Kind::Extrapolate => f.write_str("extrapolate"),
            Kind::Rule(_) => f.write_str("rule"),
            Kind::Patch(patch, parts) => write!(f, "{:?} within {patch:?}, else {:?}", parts[0], parts[1]),
        }
    }
}
