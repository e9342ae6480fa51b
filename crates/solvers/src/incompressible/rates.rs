//! The rates of change of the velocity and the scalars.

use rollwave_expr::{Expr, OnGrid};
use rollwave_grid::{Axis, Location};
use rollwave_stencil::operators::{carried, difference, laplacian, relocate};

use super::Incompressible;
use crate::flow::Scalar;

impl Incompressible {
    /// The rate of change of the velocity along `axis`. It is 0 on the sides.
    pub fn velocity_rate(&self, axis: Axis) -> Expr {
        self.off_sides(self.gripped(self.push(axis) + self.pressure_push(axis), axis), axis)
    }

    /// The rate of change of the scalar with this `number`.
    pub fn scalar_rate(&self, number: usize) -> Expr {
        let name = &self.scalars[number].name;
        self.scalar_rate_with(number, |axis| {
            self.past_walls(carried(self.scalar(name), self.velocity(axis), axis, self.convection), name, axis)
        })
    }

    /// The same, with some `convective` flux across each axis.
    pub(super) fn scalar_rate_with(&self, number: usize, convective: impl Fn(Axis) -> Expr) -> Expr {
        let Scalar { name, diffusivity, source } = &self.scalars[number];
        let (value, diffusivity) = (self.scalar(name), relocate(diffusivity, Location::CENTRE));
        let flux = |axis: Axis| {
            let conductance = relocate(&diffusivity + self.eddy_diffusivity(), Location::face(axis));
            let diffusion = self.aperture(name, axis) * conductance * difference(&value, axis);
            convective(axis) - diffusion
        };
        let outflow: Expr = self.grid.axes().map(|axis| difference(flux(axis), axis)).sum();
        self.heated(self.outside_bodies(relocate(source, Location::CENTRE)) - outflow, name, &diffusivity)
    }

    /// What changes the velocity along `axis`, but for the pressure and the bodies.
    pub(super) fn push(&self, axis: Axis) -> Expr {
        let over_axes =
            |flux: &dyn Fn(Axis) -> Expr| self.grid.axes().map(|across| difference(flux(across), across)).sum();
        let viscosity = self.total_viscosity();
        // Where the viscosity is even, the stress's other half is the gradient of a divergence, which is zero.
        let friction = match viscosity.axes().is_empty() {
            true => viscosity * laplacian(self.velocity(axis), 2),
            false => over_axes(&|across| self.viscous_stress(axis, across)),
        };
        let convection: Expr = over_axes(&|across| self.convective_flux(axis, across));
        friction - convection + relocate(&self.acceleration[axis], Location::face(axis))
    }

    /// What the stored pressure and the bulk force add to that.
    pub(super) fn pressure_push(&self, axis: Axis) -> Expr {
        self.holding(axis) - difference(self.stored_pressure(), axis)
    }

    /// The force that holds any bulk velocity along `axis`.
    pub(super) fn holding(&self, axis: Axis) -> Expr {
        self.bulk[axis].as_ref().map_or(0.0.into(), |_| self.bulk_force(axis).into())
    }

    /// The flux of the momentum along `axis` `across` another.
    ///
    /// The carrier is the mean of two flows of mass, and what it carries a plain mean, so that no energy is made on a
    /// stretched grid either (Verstappen and Veldman 2003).
    pub(super) fn convective_flux(&self, axis: Axis, across: Axis) -> Expr {
        let both = |value: &Expr, along: Axis| value.below(along) + value.above(along);
        let (width, carrier) = (self.grid.spacing(axis), self.velocity(across));
        let carrier = match axis == across || width.as_constant().is_some() {
            true => both(&carrier, axis),
            false => both(&(carrier * &width), axis) * (1.0 / width),
        };
        // In one order, the flux is the same formula for both components.
        let carried = both(&self.velocity(axis), across);
        0.25 * if axis < across { carrier * carried } else { carried * carrier }.rounded()
    }

    /// 2νS.
    pub(super) fn viscous_stress(&self, axis: Axis, across: Axis) -> Expr {
        let (one, other) = (axis.min(across), axis.max(across));
        let strain = difference(self.velocity(one), other) + difference(self.velocity(other), one);
        relocate(self.total_viscosity(), strain.location()) * strain
    }

    pub(super) fn total_viscosity(&self) -> Expr {
        relocate(&self.viscosity, Location::CENTRE) + self.eddy_viscosity()
    }
}
