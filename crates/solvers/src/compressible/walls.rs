//! No slip, and the conditions on temperature and scalars.
//!
//! The conserved fields mirror a wall as if the flow slipped along it, which keeps their ghosts positive and lets nothing
//! through. Only the values that diffuse are corrected in the ghost cells, so that the straight line from each to its
//! mirror image meets the condition on the wall.

use rollwave_boundary::Condition;
use rollwave_expr::{Expr, OnGrid, mul_add, select};
use rollwave_grid::Axis;

use super::{Compressible, Wall};
use crate::Equations;

/// The values that diffuse, which meet the walls' conditions. Within the domain they are those of the state.
#[derive(Clone, Debug)]
pub struct Observed {
    /// u, v and w.
    pub velocity: [Expr; 3],
    /// T.
    pub temperature: Expr,
    /// The carried scalars.
    pub scalars: Vec<Expr>,
}

impl Compressible {
    /// The values to differentiate or to probe near a wall, as for its shear stress and its heat flux.
    pub fn observed(&self) -> Observed {
        self.observe(&mut Equations::new(&self.grid))
    }

    /// The same, with the data that they read added to `equations`.
    pub(super) fn observe(&self, equations: &mut Equations) -> Observed {
        let state = self.state();
        let mut continued = |name: String, value: &Expr, condition: &dyn Fn(&Wall, Axis) -> Option<Condition>| {
            self.continued(&name, value, condition, equations)
        };
        let velocity = Axis::ALL.map(|component| {
            continued(format!("velocity along {component}"), &state.velocity[component], &|wall, normal| {
                let sticks = self.is_viscous() && component != normal && self.grid.span().contains(component);
                wall.velocity.as_ref().filter(|_| sticks).map(|velocity| Condition::value(&velocity[component]))
            })
        });
        let temperature =
            continued("T".into(), &self.gas.temperature(&state), &|wall, _| Some(above_zero(&wall.temperature)));
        let scalar = |(number, value): (usize, &Expr)| {
            continued(format!("scalar {number}"), value, &|wall, _| wall.scalars.get(number).cloned())
        };
        Observed { velocity, temperature, scalars: state.scalars.iter().enumerate().map(scalar).collect() }
    }

    /// `value`, with its ghosts corrected wherever a wall across some axis has a `condition` for it.
    fn continued(
        &self,
        name: &str,
        value: &Expr,
        condition: &dyn Fn(&Wall, Axis) -> Option<Condition>,
        equations: &mut Equations,
    ) -> Expr {
        self.grid.sides().fold(value.clone(), |value, side| {
            let [a, b, c] = [0, 1, 2].map(|term| {
                let whole = self.by_patch(side, |boundary| {
                    let terms = boundary.as_wall().and_then(|wall| condition(wall, side.axis())?.robin_terms());
                    terms.map_or_else(|| f64::from(term == 1).into(), |terms| terms[term].clone())
                });
                self.datum(&format!("term {term} of {name}"), &whole, side, true, equations)
            });
            let wall = self.grid.place_of(side);
            let beyond = self.grid.profile(&format!("beyond {side}"), side.axis(), move |line, place| {
                line.distance(wall, place) * side.outward() as f64
            });
            let gain = select(beyond.gt(0.0), 2.0 * &beyond / mul_add(&a, &beyond, b), 0.0);
            mul_add(gain, c - a * &value, &value)
        })
    }
}

/// A wall's temperature has no value once it falls to zero, which stops the run.
fn above_zero(temperature: &Condition) -> Condition {
    match temperature.robin_terms() {
        Some([a, b, c]) if b.as_constant() == Some(0.0) => Condition::value(select((&c / &a).gt(0.0), c / a, f64::NAN)),
        _ => temperature.clone(),
    }
}
