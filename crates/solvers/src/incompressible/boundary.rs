//! What a side does to the flow, and the conditions that follow for each field.

use rollwave_boundary::Condition;
use rollwave_expr::Expr;
use rollwave_grid::{Axis, Location, Side, Stagger};
use rollwave_stencil::operators::relocate;

use super::Incompressible;
use crate::Equations;
use crate::flow::{beside, is_zero, vector};

/// What holds on a side, or on a patch of one. Its data may vary along the side and in time.
#[derive(Clone, Debug)]
pub struct Boundary {
    pub(super) kind: Kind,
    pub(super) velocity: [Expr; 3],
    pub(super) scalars: Vec<(String, Condition)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Wall,
    Slip,
    Inflow,
    Outflow,
}

impl Boundary {
    /// A wall at rest, which the fluid sticks to. No scalar passes it.
    pub fn wall() -> Boundary {
        Boundary::sliding([0.0])
    }

    /// Such a wall that moves in its own plane.
    pub fn sliding(velocity: impl IntoIterator<Item = impl Into<Expr>>) -> Boundary {
        Boundary { kind: Kind::Wall, velocity: vector(velocity), scalars: Vec::new() }
    }

    /// A wall that exerts no shear, which is also a plane of symmetry.
    pub fn slip() -> Boundary {
        Boundary { kind: Kind::Slip, ..Boundary::wall() }
    }

    /// The fluid has this velocity on the side. Its scalars are 0.
    pub fn inflow(velocity: impl IntoIterator<Item = impl Into<Expr>>) -> Boundary {
        Boundary { kind: Kind::Inflow, ..Boundary::sliding(velocity) }
    }

    /// The flow is carried out, and as much of it leaves as enters elsewhere.
    pub fn outflow() -> Boundary {
        Boundary { kind: Kind::Outflow, ..Boundary::wall() }
    }

    /// The same boundary, with a `condition` for the scalar of that `name`.
    pub fn with(mut self, name: impl Into<String>, condition: Condition) -> Boundary {
        self.scalars.push((name.into(), condition));
        self
    }

    /// What is wrong with having this on `side`, if anything.
    pub fn contradiction(&self, side: Side) -> Option<String> {
        let crosses = self.kind == Kind::Wall && !is_zero(&self.velocity[side.axis()]);
        crosses
            .then(|| format!("a wall on `{side}` cannot move along {}, across itself; make it an inflow", side.axis()))
    }

    fn condition_for(&self, name: &str) -> Condition {
        match self.scalars.iter().rfind(|(scalar, _)| scalar == name) {
            Some((_, condition)) => condition.clone(),
            None if self.kind == Kind::Inflow => Condition::value(0.0),
            None => Condition::even(),
        }
    }
}

impl Incompressible {
    /// `value` on `side`, at the points of a field at `location`.
    pub fn on_side(&self, value: &Expr, side: Side, location: Location) -> Expr {
        relocate(beside(&self.grid, value, side), location)
    }

    /// What puts a value on `side`, at the middle of each of its faces.
    pub(super) fn placing_on(&self, side: Side) -> impl Fn(&Expr) -> Expr + Copy {
        move |value| self.on_side(value, side, Location::CENTRE)
    }

    /// The condition that `own` makes of each patch of `side`, for a field at `location`.
    pub(super) fn joined(&self, side: Side, location: Location, own: impl Fn(&Boundary) -> Condition) -> Condition {
        let within =
            |place: &Expr, own: Condition, elsewhere| own.within(self.on_side(place, side, location), elsewhere);
        self.patches.join(side, own, within).unwrap_or_else(Condition::even)
    }

    /// Gives every field its conditions.
    pub(super) fn close(&self, mut equations: Equations) -> Equations {
        for (side, axis) in itertools::iproduct!(Vec::from_iter(self.grid.sides()), self.grid.axes()) {
            let provisional = self.velocity_condition(side, axis, &self.on_wall(&self.excess(axis), side));
            equations = equations.boundary(&self.provisional(axis), side, provisional);
            equations =
                equations.boundary(&self.velocity(axis), side, self.velocity_condition(side, axis, &0.0.into()));
        }
        for (side, scalar) in itertools::iproduct!(Vec::from_iter(self.grid.sides()), &self.scalars) {
            let condition = self.joined(side, Location::CENTRE, |boundary| boundary.condition_for(&scalar.name));
            equations = equations.boundary(&self.scalar(&scalar.name), side, condition);
        }
        self.hold_leaving_speed(equations.boundary_elsewhere(&self.potential(), Condition::even()))
    }

    /// The condition for a field that has some `excess` over the velocity along `axis`.
    pub(super) fn velocity_condition(&self, side: Side, axis: Axis, excess: &Expr) -> Condition {
        if axis == side.axis() {
            return Condition::value(self.crossing(side, self.through(side)));
        }
        self.joined(side, Location::face(axis), |boundary| match boundary.kind {
            Kind::Wall | Kind::Inflow => {
                Condition::value(self.on_side(&boundary.velocity[axis], side, Location::face(axis)) + excess)
            }
            Kind::Slip | Kind::Outflow => Condition::even(),
        })
    }

    /// `value` on `side`, by the parabola that is level there. Its mirror image then lies on that parabola too.
    fn on_wall(&self, value: &Expr, side: Side) -> Expr {
        let (axis, wall) = (side.axis(), self.grid.place_of(side));
        if value.stagger(axis) == Some(Stagger::Face) {
            return 0.0.into();
        }
        let places = [1, 3].map(|depth| wall - depth * side.outward());
        let [near, far] = places.map(|place| value.pin(axis, place));
        let [near_square, far_square] = places.map(|place| self.grid.line(axis).distance(wall, place).powi(2));
        &near + near_square / (far_square - near_square) * (&near - far)
    }
}
