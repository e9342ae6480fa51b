//! The size of a step.

use rollwave_expr::{Expr, OnGrid, abs, max, select, sqrt, time};
use rollwave_grid::{Axis, Location, Side};
use rollwave_stencil::operators::{maximum, relocate};

use super::Incompressible;
use crate::flow::is_zero;

const LEAST_STEPS: f64 = 500.0;

impl Incompressible {
    /// The size of a step at the Courant number `cfl`, which counts all axes together. Diffusion is stable at any.
    pub fn time_step(&self, cfl: f64) -> Expr {
        self.time_step_within(cfl, f64::INFINITY)
    }

    /// The same in a run of some `duration`. If any data varies in time, a step is at most a 500th of that, since a fluid
    /// at rest sets no pace of its own.
    pub fn time_step_within(&self, cfl: f64, duration: f64) -> Expr {
        let least = if self.is_timed() { LEAST_STEPS } else { 1.0 } / duration;
        let pace = max(max(self.imposed_pace(cfl, &0.0.into()), maximum(self.pace(cfl))), least);
        // What drives the fluid may start from nothing, so the end of the step counts too.
        let is_buoyant = self.acceleration.iter().any(|part| !part.fields().is_empty());
        1.0 / if self.is_timed() || is_buoyant { max(self.imposed_pace(cfl, &(1.0 / &pace)), pace) } else { pace }
    }

    fn is_timed(&self) -> bool {
        let sides = self.patches.all.iter().map(|patch| (&patch.boundary.velocity, &patch.boundary.scalars));
        let walls = sides.chain(self.bodies.list.iter().map(|body| (&body.velocity, &body.conditions)));
        let on_walls = walls.flat_map(|(velocity, conditions)| {
            conditions.iter().filter_map(|(_, it)| it.robin_terms()).flatten().chain(velocity.iter().cloned())
        });
        let (places, sources) = (self.patches.all.iter().map(|it| &it.place), self.scalars.iter().map(|it| &it.source));
        let others = places.chain(sources).chain(&self.acceleration).chain(self.bulk.iter().flatten()).cloned();
        on_walls.chain(others).any(|datum| datum.fields().contains(&time()))
    }

    /// The steps that each cell needs in a unit of time.
    pub(super) fn pace(&self, cfl: f64) -> Expr {
        self.crossings(|axis| self.velocity(axis).below(axis), cfl) + self.diffusion_pace(cfl)
    }

    /// The most steps that the sides, the bodies and the body force need, some time `later`.
    fn imposed_pace(&self, cfl: f64, later: &Expr) -> Expr {
        let greatest = |pace: Expr| maximum(pace.substitute([(time().into(), time() + later)]));
        let warmed = self.scalars.iter().enumerate().filter(|_| !is_zero(later)).map(|(number, scalar)| {
            let (value, rate) =
                (self.scalar(&scalar.name), self.outside_bodies(self.scalar_rate_with(number, |_| 0.0.into())));
            (Expr::from(&value), value + later * rate)
        });
        let warmed = Vec::from_iter(warmed);
        let force = |axis: Axis| relocate(self.acceleration[axis].substitute(warmed.iter().cloned()), Location::CENTRE);
        let beside = |side: Side| {
            let placed = self.placing_on(side);
            let own = |axis: Axis| self.patches.pick(side, |boundary| boundary.velocity[axis].clone(), placed);
            greatest(placed(&self.crossings(own, cfl)))
        };
        let of_bodies = |axis: Axis| select(self.is_solid(axis), self.body_velocity(axis), 0.0).below(axis);
        let falling = greatest(self.crossings(force, 1.0));
        let held = |axis: Axis| self.bulk[axis].clone().unwrap_or(0.0.into());
        let all = self
            .grid
            .sides()
            .map(beside)
            .chain([self.crossings(of_bodies, cfl), self.crossings(held, cfl)].map(greatest));
        all.fold(sqrt(falling) / cfl, max)
    }

    /// The cells that a `velocity` crosses in a unit of time, over `cfl`.
    fn crossings(&self, velocity: impl Fn(Axis) -> Expr, cfl: f64) -> Expr {
        self.varying_axes().map(|axis| abs(velocity(axis)) * ((1.0 / cfl) / self.grid.spacing(axis))).sum()
    }

    fn diffusion_pace(&self, cfl: f64) -> Expr {
        let own = self.scalars.iter().map(|it| relocate(&it.diffusivity, Location::CENTRE) + self.eddy_diffusivity());
        let stiffness: Expr = self.varying_axes().map(|axis| 2.0 / self.grid.spacing(axis).square()).sum();
        own.fold(self.total_viscosity(), max) * (stiffness / cfl.min(1.0))
    }

    fn varying_axes(&self) -> impl Iterator<Item = Axis> {
        self.grid.axes().filter(|&axis| self.grid.line(axis).cells() > 1)
    }
}
