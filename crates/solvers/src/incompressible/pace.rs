//! The size of a step.

use rollwave_expr::{Expr, OnGrid, abs, max, select, sqrt, time};
use rollwave_grid::{Axis, Location, Side};
use rollwave_stencil::operators::{maximum, relocate};

use super::Incompressible;

impl Incompressible {
    /// The size of a step at the Courant number `cfl`, which counts all axes together. Diffusion is stable at any.
    pub fn time_step(&self, cfl: f64) -> Expr {
        let (imposed, within) = (self.imposed_pace(cfl, &time()), maximum(self.pace(cfl)));
        let step = 1.0 / max(&imposed, &within);
        // What drives a fluid that is at rest may start from nothing.
        match imposed.fields().contains(&time()) {
            true => 1.0 / max(self.imposed_pace(cfl, &(time() + &step)), 1.0 / step),
            false => step,
        }
    }

    /// The steps that each cell needs in a unit of time.
    pub(super) fn pace(&self, cfl: f64) -> Expr {
        self.crossings(|axis| self.velocity(axis).below(axis), cfl) + self.diffusion_pace(cfl)
    }

    /// The most steps that the sides, the bodies and the body force need at the time `when`.
    fn imposed_pace(&self, cfl: f64, when: &Expr) -> Expr {
        let greatest = |pace: Expr| maximum(pace.substitute([(time().into(), when.clone())]));
        let beside = |side: Side| {
            let placed = |value: &Expr| self.on_side(value, side, Location::CENTRE);
            let own = |axis: Axis| self.patches.pick(side, |boundary| boundary.velocity[axis].clone(), placed);
            greatest(placed(&self.crossings(own, cfl)))
        };
        let of_bodies = |axis: Axis| select(self.is_solid(axis), self.body_velocity(axis), 0.0).below(axis);
        let falling = greatest(self.crossings(|axis| relocate(&self.acceleration[axis], Location::CENTRE), 1.0));
        let all = self.grid.sides().map(beside).chain([greatest(self.crossings(of_bodies, cfl))]);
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
