//! Measuring a flow: its pressure, the forces on its walls, and its values there.

use itertools::Itertools;
use rollwave_boundary::Condition;
use rollwave_expr::{Expr, Field, rarely, select};
use rollwave_grid::{Axis, Location};
use rollwave_stencil::operators::{mean, on_side};

use super::Incompressible;
use super::boundary::Kind;
use crate::Equations;
use crate::flow::{Bodies, Flow, Surface, is_zero};

impl Incompressible {
    /// The pressure. Its mean is zero over the first side that has an outflow, or else over the fluid.
    pub fn pressure(&self) -> Expr {
        let (stored, outflow) =
            (self.stored_pressure(), self.patches.all.iter().find(|it| it.boundary.kind == Kind::Outflow));
        let level = match outflow {
            Some(patch) => self.mean_over_exits(&on_side(&stored, patch.side, 2), patch.side),
            None => self.bodies.mean(&stored, None, 2),
        };
        stored - level
    }

    /// The fields that have no meaning in a body, each with the condition that a point of it is in the fluid.
    fn fluid_fields(&self) -> Vec<(Field, Expr)> {
        let centred = self.scalars.iter().map(|scalar| self.scalar(&scalar.name)).chain([self.stored_pressure()]);
        let faces = self.grid.axes().map(|axis| (self.velocity(axis), !self.is_solid(axis)));
        faces
            .chain(centred.map(|field| (field, self.bodies.distance().gt(0.0))))
            .filter(|_| self.has_bodies())
            .collect()
    }

    /// Defines each of those anew, with the first layer of points in a body on parabolas from the fluid.
    pub(super) fn continue_into_bodies(&self, mut equations: Equations) -> Equations {
        let steps = self.grid.axes().map(|axis| [-1, 0, 1].map(|cells| (axis, cells))).multi_cartesian_product();
        let directions = Vec::from_iter(steps.filter(|steps| steps.iter().any(|&(_, cells)| cells != 0)));
        for (field, is_fluid) in self.fluid_fields() {
            let guess = |direction: &Vec<(Axis, i64)>| {
                let away = |value: &Expr, times: i64| {
                    direction.iter().fold(value.clone(), |value, &(axis, cells)| value.shift(axis, times * cells))
                };
                let ([near, middle, far], slant) =
                    ([1, 2, 3].map(|times| away(&field, times)), direction.iter().filter(|it| it.1 != 0));
                let bend = select(away(&is_fluid, 3), &near - 2.0 * &middle + far, 0.0);
                // A slanting line is longer, and counts only where there is no other.
                let weight = select(away(&is_fluid, 1) & away(&is_fluid, 2), 1e-3_f64.powi(slant.count() as i32), 0.0);
                (&weight * (2.0 * near - middle + bend), weight)
            };
            let (guesses, weights): (Vec<Expr>, Vec<Expr>) = directions.iter().map(guess).unzip();
            let [guess, weight] = [guesses, weights].map(|terms| terms.into_iter().sum::<Expr>());
            let continued = field.companion("continued");
            equations = equations
                .define(&continued, select(rarely(!is_fluid), select(weight.gt(0.0), guess / weight, &field), &field));
            for side in self.grid.sides() {
                let condition = equations.condition(&field, side).cloned().unwrap_or_else(Condition::extrapolate);
                equations = equations.boundary(&continued, side, condition);
            }
        }
        equations
    }
}

impl Flow for Incompressible {
    fn bodies(&self) -> &Bodies {
        &self.bodies
    }

    fn continued(&self, value: &Expr) -> Expr {
        value.substitute(
            self.fluid_fields().iter().map(|(field, _)| (field.into(), field.companion("continued").into())),
        )
    }

    /// On a body, this is all the momentum that the scheme takes from the fluid's points.
    fn power(&self, surface: Surface, motion: &[Expr; 3]) -> Expr {
        let along = |axis: Axis| {
            let stress = |across: Axis| {
                let viscous = self.viscous_stress(axis, across);
                let carried =
                    if let Surface::Body(_) = surface { self.convective_flux(axis, across) } else { 0.0.into() };
                &motion[axis] * (viscous - carried - f64::from(axis == across) * self.pressure())
            };
            let passed = self.bodies.load(surface, &!self.is_solid(axis), stress);
            let Surface::Body(body) = surface else { return passed };
            let free = self.push(axis) + self.pressure_push(axis);
            let is_own = self.bodies.is_nearest(body, Location::face(axis));
            let taken = self.off_sides(&free - self.gripped(free.clone(), axis), axis);
            let taken = select(rarely(self.is_beside_a_wall(axis)), is_own * &motion[axis] * taken, 0.0);
            let weight = &self.acceleration[axis] + self.holding(axis);
            let buoyancy = self.bodies.lacking_buoyancy(body, &!self.is_solid(axis), &weight, &motion[axis]);
            passed + self.grid.measure(self.grid.span()) * mean(taken) + buoyancy
        };
        self.grid.axes().filter(|&axis| !is_zero(&motion[axis])).map(along).sum()
    }
}
