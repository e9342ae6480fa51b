//! The walls of bodies.
//!
//! Points in a body take its values. Where a link of the Laplacian's stencil crosses a wall, the straight line from the
//! fluid's point through the wall's value stands for the neighbour. That only adds to the point's own weight, its *grip*,
//! which may be huge and is taken implicitly. So the wall is of second order, and does not shorten the step.
//!
//! ```text
//!   fluid   o-----|--x   body        A wall at the part θ of a link of length h adds (1 - θ) / (θ h²).
//!              θh
//! ```

use rollwave_boundary::Condition;
use rollwave_expr::{Expr, Field, OnGrid, max, rarely, select, sqrt};
use rollwave_grid::{Axis, Location};
use rollwave_stencil::operators::{difference, relocate};
use rollwave_stencil::{Assignment, Program};

use super::Incompressible;
use super::step::relaxation;
use crate::Equations;
use crate::flow::{Body, is_zero};

/// The grip of a point in a body.
const SOLID: f64 = -1.0;
/// A wall is at least this part of a link from a point of the fluid.
const NEAREST: f64 = 1e-6;

/// Whether a body holds a scalar at a value, and not its gradient.
fn fixes(body: &Body, name: &str) -> bool {
    is_zero(&body.terms(name)[1])
}

impl Incompressible {
    pub(super) fn has_bodies(&self) -> bool {
        !self.bodies.list.is_empty()
    }

    fn grip(&self, location: Location) -> Field {
        Field::new("(grip)", &self.grid, location, self.grid.span())
    }

    /// The part of each face across `axis` that is fluid.
    fn open_part(&self, axis: Axis) -> Field {
        self.grid.face_field("(open part)", axis)
    }

    /// The condition that a face across `axis` is in a body.
    pub(super) fn is_solid(&self, axis: Axis) -> Expr {
        if self.has_bodies() { self.grip(Location::face(axis)).equals(SOLID) } else { false.into() }
    }

    /// The condition that it is in the fluid, and has a neighbour that is not.
    pub(super) fn is_beside_a_wall(&self, axis: Axis) -> Expr {
        self.grip(Location::face(axis)).gt(0.0)
    }

    pub(super) fn body_velocity(&self, axis: Axis) -> Expr {
        self.bodies.pick(Location::face(axis), |_, body| body.velocity[axis].clone())
    }

    /// `value` at the centres, and 0 in the bodies.
    pub(super) fn outside_bodies(&self, value: Expr) -> Expr {
        if self.has_bodies() { select(self.bodies.distance().gt(0.0), value, 0.0) } else { value }
    }

    /// Whether any body holds any scalar at a value, and whether any does not.
    fn scalar_walls(&self) -> [bool; 2] {
        let pairs = || itertools::iproduct!(&self.bodies.list, &self.scalars);
        [true, false].map(|wanted| pairs().any(|(body, scalar)| fixes(body, &scalar.name) == wanted))
    }

    /// The program that stores all that is needed of the bodies' shapes.
    pub(super) fn place_bodies(&self) -> Program {
        let (mut program, [fixed, free]) = (self.bodies.locate(), self.scalar_walls());
        let faces = self.grid.axes().filter(|_| self.has_bodies()).map(Location::face);
        for location in faces.chain(fixed.then_some(Location::CENTRE)) {
            program.set(&self.grip(location), self.grip_of(&self.bodies.distance_at(location)));
        }
        program.set_together(self.open_sides().filter(|_| self.has_bodies()).map(|side| self.set_gain(side)));
        for axis in self.grid.axes().filter(|_| free) {
            let within_face = self.grid.axes().filter(|&other| other != axis);
            program.set(&self.open_part(axis), self.bodies.open_part(Location::face(axis), within_face));
        }
        program
    }

    fn grip_of(&self, distance: &Expr) -> Expr {
        let link = |(axis, sign): (Axis, i64)| {
            let (beyond, width) = (distance.shift(axis, sign), self.grid.spacing(axis));
            let weight = 1.0 / (width.shift_half_cells(axis, sign) * &width);
            select(beyond.le(0.0), weight * -&beyond / max(distance, NEAREST * -&beyond), 0.0)
        };
        select(distance.gt(0.0), itertools::iproduct!(self.grid.axes(), [-1, 1]).map(link).sum::<Expr>(), SOLID)
    }

    pub(super) fn immerse(&self, equations: Equations) -> Equations {
        let faces = self.grid.axes().flat_map(|axis| [self.grip(Location::face(axis)), self.open_part(axis)]);
        let mirrored = |equations: Equations, field| equations.boundary_elsewhere(&field, Condition::even());
        self.continue_into_bodies(faces.fold(self.bodies.close(equations), mirrored))
    }

    /// The `rate` of a `field` that diffuses, once walls hold it at the value `wall`.
    fn held(&self, rate: &Expr, field: &Field, wall: &Expr, diffusivity: &Expr) -> Expr {
        let (grip, gap) = (self.grip(field.location()), field - wall);
        let pull = relocate(diffusivity, field.location()) * &grip;
        let near = select(
            grip.equals(SOLID),
            (-1.0 / relaxation()) * &gap,
            (rate - &pull * &gap) / (1.0 + relaxation() * &pull),
        );
        select(rarely(!grip.equals(0.0)), near, rate)
    }

    /// The `rate` of the velocity along `axis`, with the bodies' part added.
    pub(super) fn gripped(&self, rate: Expr, axis: Axis) -> Expr {
        if self.has_bodies() {
            self.held(&rate, &self.velocity(axis), &self.body_velocity(axis), &self.viscosity)
        } else {
            rate
        }
    }

    /// The part of each face across `axis` through which a scalar diffuses.
    pub(super) fn aperture(&self, name: &str, axis: Axis) -> Expr {
        let own = |_, body: &Body| if fixes(body, name) { 1.0.into() } else { self.open_part(axis).into() };
        if self.has_bodies() { self.bodies.pick(Location::face(axis), own) } else { 1.0.into() }
    }

    /// The convective `flux` of a scalar across `axis`. What flows through a cell that a body holds at its own value must
    /// not pick that up, so it has the value of the fluid beside it.
    pub(super) fn past_walls(&self, flux: Expr, name: &str, axis: Axis) -> Expr {
        let (value, is_fluid) = (self.scalar(name), self.bodies.distance().gt(0.0));
        let is_held = self.bodies.pick(Location::face(axis), |_, body| f64::from(fixes(body, name)).into()).gt(0.0);
        let beside = select(is_fluid.below(axis), value.below(axis), value.above(axis));
        match is_held.as_constant() {
            Some(0.0) => flux,
            _ => select(is_held & !(is_fluid.below(axis) & is_fluid.above(axis)), self.velocity(axis) * beside, flux),
        }
    }

    /// The `rate` of a scalar, with the bodies' part added. A given gradient acts over the area of wall in each cell.
    pub(super) fn heated(&self, rate: Expr, name: &str, diffusivity: &Expr) -> Expr {
        let (value, bodies) = (self.scalar(name), &self.bodies.list);
        let term = |number: usize| self.bodies.pick(Location::CENTRE, |_, body| body.terms(name)[number].clone());
        let [a, b, c] = [0, 1, 2].map(term);
        let area = sqrt(self.grid.axes().map(|axis| difference(self.open_part(axis), axis).square()).sum::<Expr>());
        let gain = diffusivity * area / &b;
        let free = (&rate + &gain * (&c - &a * &value)) / (1.0 + relaxation() * gain * &a);
        let fixed = self.held(&rate, &value, &(c / a), diffusivity);
        match bodies.iter().filter(|body| fixes(body, name)).count() {
            _ if bodies.is_empty() => rate,
            0 => free,
            count if count == bodies.len() => fixed,
            _ => select(b.equals(0.0), fixed, free),
        }
    }

    /// Starts a scalar at `value`, or at that of a body that holds it.
    pub(super) fn first_scalar(&self, name: &str, value: Expr) -> Assignment {
        let inside = self.bodies.pick(Location::CENTRE, |_, body| match body.terms(name) {
            [a, _, c] if fixes(body, name) => c / a,
            _ => value.clone(),
        });
        let is_solid = if self.has_bodies() { self.bodies.distance().le(0.0) } else { false.into() };
        Assignment::new(&self.scalar(name), select(is_solid, inside, value))
    }
}
