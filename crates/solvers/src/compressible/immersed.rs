//! The walls of bodies, through ghost cells inside them.
//!
//! After each stage, a cell near a wall takes the state that continues the flow from a probe on its normal. The probe is
//! its mirror image, or as much further out as leaves it among cells of the fluid.
//!
//! ```text
//!   body    ghost x-------|-------o probe    fluid
//!                   depth    gap
//! ```

use itertools::Itertools;
use rollwave_expr::{Expr, Field, OnGrid, abs, clamp, exp, floor, max, min, rarely, select, sqrt, tiny};
use rollwave_grid::{Axis, Location};
use rollwave_stencil::operators::{average, difference};
use rollwave_stencil::{Assignment, Program};

use super::state::dot;
use super::{Compressible, Conserved, Primitive};
use crate::flow::{Bodies, Body, Flow, Surface, is_zero, vector};

/// No stencil of the fluid reaches deeper than this many cells.
const DEEPEST: f64 = 6.0;
/// A ghost has at least this part of its probe's temperature.
const COLDEST: f64 = 0.2;
/// From this Mach number across a wall on, the gas is mirrored in full.
const HARD: f64 = 0.5;

/// The way from a cell in a body to the fluid.
struct Way {
    normal: [Expr; 3],
    depth: Expr,
    gap: Expr,
}

impl Compressible {
    /// The program that sets the cells in the bodies.
    pub(super) fn fill_bodies(&self) -> Program {
        let mut program = Program::default();
        if self.bodies.list.is_empty() {
            return program;
        }
        let (way, widest) = (self.way(), self.axes().map(|axis| self.grid.spacing(axis)).fold(0.0.into(), max));
        let (ghost, is_deep) = (self.gas.conserved(&self.ghost(&way)), !way.depth.le(DEEPEST * widest));
        let (ghost, is_solid) = (Vec::from_iter(ghost.parts()), rarely(self.bodies.distance().le(0.0)));
        program.set_together(self.fields().iter().map(|(part, field)| {
            Assignment::new(field, select(&is_solid, select(&is_deep, resting(field), ghost[*part]), field))
        }));
        program
    }

    /// The program that finds the bodies, and the state deep within them: the fluid's mean, at rest.
    pub(super) fn place_bodies(&self) -> Program {
        let (mut program, state) = (self.bodies.locate(), self.state());
        if !self.bodies.list.is_empty() {
            let mean = Primitive { velocity: vector([0.0]), ..state }.map(|part| self.bodies.mean(part, None, 2));
            let values = Vec::from_iter(self.gas.conserved(&mean).parts().cloned());
            program.set_together(
                self.fields().iter().map(|(part, field)| Assignment::new(&resting(field), &values[*part])),
            );
        }
        program.append(&self.fill_bodies()).clone()
    }

    fn way(&self) -> Way {
        let distance = self.bodies.distance();
        // On a ridge of the distance, as in the middle of a plate, the nearer wall is on the steeper side.
        let slopes = Axis::ALL.map(|axis| {
            let slope = difference(&distance, axis);
            let (below, above) = (slope.below(axis), slope.above(axis));
            select((&below * &above).gt(0.0), average(&slope, axis), select(abs(&below).gt(abs(&above)), below, above))
        });
        let steepness = sqrt(dot(&slopes, &slopes)) + tiny();
        let (normal, depth) = (slopes.map(|slope| slope / &steepness), -distance / steepness);
        let clear: Expr = self.grid.axes().map(|axis| abs(&normal[axis]) * self.grid.spacing(axis)).sum();
        Way { gap: max(&depth, clear), normal, depth }
    }

    /// The state at the probe, between the cells around it.
    fn probed(&self, Way { normal, depth, gap }: &Way) -> Conserved {
        let widest = self.axes().map(|axis| self.grid.line(axis).max_width()).fold(0.0, f64::max);
        let reach = Axis::ALL.map(|axis| (2.0 * DEEPEST * widest / self.grid.line(axis).min_width() + 2.0) as u32);
        let neighbours = self.grid.axes().map(|axis| {
            let cells = &normal[axis] * (depth + gap) / self.grid.spacing(axis);
            let part = &cells - floor(&cells);
            [(floor(&cells), 1.0 - &part), (floor(&cells) + 1.0, part)]
        });
        let corners = Vec::from_iter(neighbours.multi_cartesian_product());
        self.conserved().map(|part| {
            let Some(field) = part.fields().pop() else { return part.clone() };
            let term = |corner: &Vec<(Expr, Expr)>| {
                let weight = corner.iter().fold(Expr::from(1.0), |product, (_, weight)| product * weight);
                weight * field.gather_near(corner.iter().map(|(offset, _)| offset), reach)
            };
            corners.iter().map(term).sum()
        })
    }

    fn ghost(&self, way @ Way { normal, depth, gap }: &Way) -> Primitive {
        let (probe, length) = (self.gas.primitive(&self.probed(way)), depth + gap);
        let foot = |axis: Axis| (self.grid.coordinate(axis), self.grid.coordinate(axis) + &normal[axis] * depth);
        let on_wall = |value: Expr| {
            let at_foot = value.substitute(self.grid.axes().map(foot));
            if value.fields().iter().all(Field::is_scalar) { at_foot } else { value }
        };
        let datum = |value: &dyn Fn(&Body) -> Expr| self.bodies.pick(Location::CENTRE, |_, body| on_wall(value(body)));
        let continued = |name: &str, value: &Expr| {
            let [a, b, c] = [0, 1, 2].map(|term| datum(&|body| body.terms(name)[term].clone()));
            value + &length * (c - &a * value) / (a * gap + b)
        };

        let slip = Axis::ALL.map(|axis| &probe.velocity[axis] - datum(&|body| body.velocity[axis].clone()));
        // A gas that runs into the wall at a good part of the speed of sound meets its whole mirror image. Anything less
        // would let it pass, since no wave could get back upstream.
        let impact = min((dot(&slip, normal) * (1.0 / HARD) / self.gas.sound_speed(&probe)).square(), 1.0);
        let reflection = &length / gap + impact * (2.0 - &length / gap);
        let stopped = if self.is_viscous() { slip } else { normal.each_ref().map(|part| part * dot(&slip, normal)) };
        let weight = dot(normal, &self.acceleration) * &probe.density / &probe.pressure;
        let pressure = &probe.pressure * exp(clamp(-&length * weight, -1.0, 1.0));
        let temperature = self.gas.temperature(&probe);
        Primitive {
            density: self.gas.density(&pressure, &max(continued("T", &temperature), COLDEST * temperature)),
            velocity: Axis::ALL.map(|axis| &probe.velocity[axis] - &reflection * &stopped[axis]),
            scalars: self.scalars.iter().zip(&probe.scalars).map(|(it, value)| continued(&it.name, value)).collect(),
            pressure,
        }
    }

    /// The condition that the flux through a face across `axis` reads a cell in a body.
    pub(super) fn is_near_a_body(&self, axis: Axis) -> Expr {
        let cells = (-7..=7).step_by(2).map(|away| self.bodies.distance().shift_half_cells(axis, away));
        cells.fold(1.0.into(), min).le(0.0)
    }
}

fn resting(field: &Field) -> Field {
    Field::scalar(format!("({field} in a body)"))
}

impl Flow for Compressible {
    fn bodies(&self) -> &Bodies {
        &self.bodies
    }

    fn continued(&self, value: &Expr) -> Expr {
        value.clone()
    }

    fn power(&self, surface: Surface, motion: &[Expr; 3]) -> Expr {
        let fluid = self.bodies.distance().gt(0.0);
        let along = |axis: Axis| {
            let passed = self.bodies.load(surface, &fluid, |across| {
                let pressure = f64::from(axis == across) * average(self.state().pressure, across);
                -&motion[axis] * (pressure + &self.viscous_flux(&self.observed(), across).momentum[axis])
            });
            let Surface::Body(body) = surface else { return passed };
            let weight = self.state().density * &self.acceleration[axis];
            passed + self.bodies.lacking_buoyancy(body, &fluid, &weight, &motion[axis])
        };
        self.grid.axes().filter(|&axis| !is_zero(&motion[axis])).map(along).sum()
    }
}
