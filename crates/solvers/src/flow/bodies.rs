//! Bodies that are immersed in the grid. All that is known of their shape is a distance at each cell's centre.

use rollwave_boundary::Condition;
use rollwave_expr::{Expr, Field, OnGrid, abs, clamp, max, min, select, sqrt, time, tiny};
use rollwave_grid::{Axis, Grid, Location, Stagger};
use rollwave_stencil::operators::{average, derivative, maximum, relocate};
use rollwave_stencil::{Assignment, Program};

use super::vector;
use crate::Equations;

/// A wall within this part of a cell of a face is taken to cover it, so that rounding does not make it ragged.
const SNAP: f64 = 1e-4;

/// A solid whose shape stays as it is. Its wall may slide along itself, as when it spins.
#[derive(Clone, Debug)]
pub struct Body {
    /// Its name.
    pub name: String,
    /// A formula of the coordinates that is negative inside it, and passes through zero on its wall with some slope.
    pub distance: Expr,
    /// The velocity of the wall, as a formula that also holds inside, and for a cell outside.
    pub velocity: [Expr; 3],
    /// A value, a gradient or a Robin condition for some of the temperature `T` and the scalars. The rest do not pass.
    pub conditions: Vec<(String, Condition)>,
}

impl Body {
    /// An insulated body at rest.
    pub fn new(name: impl Into<String>, distance: impl Into<Expr>) -> Body {
        Body { name: name.into(), distance: distance.into(), velocity: vector([0.0]), conditions: Vec::new() }
    }

    /// The same body, with a wall that moves.
    pub fn sliding(self, velocity: impl IntoIterator<Item = impl Into<Expr>>) -> Body {
        Body { velocity: vector(velocity), ..self }
    }

    /// The same body, with a `condition` for the field of that `name`. Its normal points out of the fluid.
    pub fn with(mut self, name: impl Into<String>, condition: Condition) -> Body {
        self.conditions.push((name.into(), condition));
        self
    }

    /// The a, b and c of `a f + b df/dn = c` for the field of that `name`.
    pub(crate) fn terms(&self, name: &str) -> [Expr; 3] {
        let own = self.conditions.iter().rfind(|(field, _)| field == name);
        own.and_then(|(_, condition)| condition.robin_terms()).unwrap_or_else(|| [0.0, 1.0, 0.0].map(Expr::from))
    }

    /// What is wrong with it, if anything.
    pub fn mistake(&self) -> Option<String> {
        let name = &self.name;
        if self.distance.fields().contains(&time()) {
            return Some(format!("the distance of `{name}` depends on `t`, and a body cannot change its place"));
        }
        let is_open_ended = self.conditions.iter().any(|(_, condition)| condition.robin_terms().is_none());
        is_open_ended.then(|| format!("the wall of `{name}` takes only values, gradients and Robin conditions"))
    }
}

/// The bodies of a flow, of which there may be none.
#[derive(Clone, Debug)]
pub struct Bodies {
    pub(super) grid: Grid,
    pub(crate) list: Vec<Body>,
}

impl Bodies {
    /// These bodies, on `grid`.
    pub fn new(grid: &Grid, list: impl IntoIterator<Item = Body>) -> Bodies {
        Bodies { grid: grid.clone(), list: list.into_iter().collect() }
    }

    /// The grid.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// The bodies, in order.
    pub fn list(&self) -> &[Body] {
        &self.list
    }

    /// The least of their distances, which a flow stores when it starts.
    pub fn distance(&self) -> Field {
        self.grid.field("(distance)")
    }

    /// The unit vector that points away from the nearest body.
    pub fn normal(&self) -> [Expr; 3] {
        let slopes = Axis::ALL.map(|axis| derivative(self.distance(), axis, 2));
        let steepness = sqrt(slopes.iter().map(Expr::square).sum::<Expr>()) + tiny();
        slopes.map(|slope| slope / &steepness)
    }

    /// The place in the list of the body with that distance.
    fn nearest(&self) -> Field {
        self.grid.field("(nearest body)")
    }

    /// The program that stores both.
    pub(crate) fn locate(&self) -> Program {
        let mut program = Program::default();
        let numbered =
            self.list.iter().zip(0..).map(|(body, number)| (self.comparable(&body.distance), Expr::from(number)));
        let nearer = |(least, nearest): (Expr, Expr), (own, number): (Expr, Expr)| {
            (min(&least, &own), select(own.lt(&least), number, nearest))
        };
        if let Some((distance, nearest)) = numbered.reduce(nearer) {
            let several = (self.list.len() > 1).then(|| Assignment::new(&self.nearest(), nearest));
            program.set_together(several.into_iter().chain([Assignment::new(&self.distance(), distance)]));
        }
        program
    }

    /// Among several, a formula whose slope at its wall is far from 1 is scaled. It would lose its own cells to the others.
    fn comparable(&self, distance: &Expr) -> Expr {
        if self.list.len() == 1 || !distance.fields().is_empty() {
            return distance.clone();
        }
        let steepest = |axis: Axis| {
            let (next, last) = (distance.shift(axis, 1), self.grid.line(axis).cells() as f64 - 1.0);
            let crosses = (distance * &next).le(0.0) & self.grid.index(axis).lt(last);
            maximum(select(crosses, abs(next - distance) / self.grid.spacing(axis), 0.0))
        };
        let slope = self.grid.axes().map(steepest).fold(0.0.into(), max);
        distance / select(slope.equals(0.0) | abs(&slope - 1.0).lt(0.5), 1.0, slope)
    }

    /// Mirrors the bodies in the sides, so that no wall lies where one is cut off.
    pub(crate) fn close(&self, equations: Equations) -> Equations {
        let mirrored = |equations: Equations, field| equations.boundary_elsewhere(&field, Condition::even());
        [self.distance(), self.nearest()].into_iter().fold(equations, mirrored)
    }

    /// The distance at `location`. It is zero or less in a body.
    pub(crate) fn distance_at(&self, location: Location) -> Expr {
        self.staggered(location).fold(self.distance().into(), |distance: Expr, axis| {
            let between = average(&distance, axis) - SNAP * abs(distance.above(axis) - distance.below(axis));
            // A plate that is thinner than a cell would lie between two open faces.
            let is_thin = distance.le(0.0) & min(between.below(axis), between.above(axis)).gt(0.0);
            select(is_thin.below(axis) | is_thin.above(axis), 0.0, between)
        })
    }

    /// The part of each cell that is fluid, or of the cell or the face around some other `location`, along `axes`.
    pub(crate) fn open_part(&self, location: Location, axes: impl Iterator<Item = Axis>) -> Expr {
        let distance = self.distance();
        let change = |axis| 0.5 * abs(relocate(distance.shift(axis, 1) - distance.shift(axis, -1), location));
        clamp(0.5 + (self.distance_at(location) - tiny()) / (axes.map(change).sum::<Expr>() + tiny()), 0.0, 1.0)
    }

    /// What `value` makes of the body that is nearest to each point of `location`, given its place in the list too.
    pub(crate) fn pick(&self, location: Location, value: impl Fn(usize, &Body) -> Expr) -> Expr {
        let centres = [self.distance(), self.nearest()].map(Expr::from);
        let [_, nearest] = self.staggered(location).fold(centres, |parts, axis| {
            let is_below = parts[0].below(axis).le(parts[0].above(axis));
            parts.map(|part| select(&is_below, part.below(axis), part.above(axis)))
        });
        let values =
            self.list.iter().enumerate().map(|(number, body)| (number, relocate(value(number, body), location)));
        let chosen = values.reduce(|(_, rest), (number, own)| (0, select(nearest.equals(number as f64), own, rest)));
        chosen.map_or_else(|| 0.0.into(), |(_, chosen)| chosen)
    }

    /// 1 at the points of `location` to which a `body` is the nearest, and 0 at the rest.
    pub(crate) fn is_nearest(&self, body: usize, location: Location) -> Expr {
        self.pick(location, |number, _| f64::from(number == body).into())
    }

    fn staggered(&self, location: Location) -> impl Iterator<Item = Axis> {
        self.grid.axes().filter(move |&axis| location.along(axis) == Stagger::Face)
    }
}
