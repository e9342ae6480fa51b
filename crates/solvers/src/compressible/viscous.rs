//! Stress and heat conduction in a Newtonian gas with no bulk viscosity, and the diffusion of scalars.
//!
//! Derivatives along a face's own axis are compact, so they damp the shortest waves. The others are taken at the centres.

use rollwave_expr::{Expr, max};
use rollwave_grid::Axis;
use rollwave_stencil::operators::{derivative, diffusive_flux, face_flux};

use super::state::{Conserved, dot};
use super::{Compressible, Observed};

impl Compressible {
    /// The flux through the faces across `axis`, down the gradients of `observed`.
    pub(super) fn viscous_flux(&self, observed: &Observed, axis: Axis) -> Conserved {
        let (Observed { velocity, temperature, scalars }, viscosity) = (observed, &self.viscosity);
        let down = |f: &Expr, k: &Expr| -diffusive_flux(f, k, axis, self.order);
        let slope = |of: Axis, along: Axis| match self.axes().any(|other| other == along) {
            true => derivative(&velocity[of], along, self.order),
            false => 0.0.into(),
        };

        // The stress is `stiffness` times μ times the compact derivative of each component, plus the `crossed` terms.
        let stiffness = Axis::ALL.map(|component| if component == axis { 4.0 / 3.0 } else { 1.0 });
        let spreading: Expr = self.axes().filter(|&other| other != axis).map(|other| slope(other, other)).sum();
        let crossed = Axis::ALL.map(|component| {
            viscosity * if component == axis { -2.0 / 3.0 * &spreading } else { slope(axis, component) }
        });

        // The compact terms' work is the flux of a kinetic energy, so that one flux takes it along with the heat.
        let heat_capacity = self.gas.gas_constant * self.gas.gamma / (self.gas.gamma - 1.0);
        let kinetic: Expr = Axis::ALL.iter().map(|&each| 0.5 * stiffness[each] * velocity[each].square()).sum();
        let compact = down(&(heat_capacity / self.prandtl * temperature + kinetic), viscosity);
        let crossed_work = self.off_walls(axis) * face_flux(dot(velocity, &crossed), axis, self.order);

        let density = self.state().density;
        Conserved {
            mass: 0.0.into(),
            momentum: Axis::ALL.map(|each| {
                stiffness[each] * down(&velocity[each], viscosity) - face_flux(&crossed[each], axis, self.order)
            }),
            energy: compact - crossed_work,
            scalars: scalars.iter().zip(&self.scalars).map(|(f, it)| down(f, &(&density * &it.diffusivity))).collect(),
        }
    }

    /// What the Courant condition takes for the speed of diffusion, times a cell's width.
    pub(super) fn diffusion_rate(&self) -> Expr {
        let fastest =
            (4.0_f64 / 3.0).max(self.gas.gamma / self.prandtl) * &self.viscosity * (1.0 / self.state().density);
        let fastest = self.scalars.iter().fold(fastest, |fastest, scalar| max(fastest, &scalar.diffusivity));
        if self.order == 2 { 2.0 * fastest } else { 3.0 * fastest }
    }
}
