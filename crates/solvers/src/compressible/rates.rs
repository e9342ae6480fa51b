//! The equations of a flow, and the size of its steps.

use rollwave_expr::{Expr, Field, OnGrid, abs, max, rarely, select, time_step};
use rollwave_grid::Axis;
use rollwave_stencil::operators::{difference, maximum};

use super::state::dot;
use super::{Boundary, Compressible, Conserved, Observed, Scheme, central, positivity};
use crate::flow::Body;
use crate::{Equations, Result, refuse};

impl Compressible {
    /// The equations to simulate. Positivity needs an integrator that preserves strong stability, such as the default.
    pub fn equations(&self) -> Result<Equations> {
        if let Some(mistake) = self.mistake() {
            return refuse(mistake);
        }
        let mut equations = self.bodies.close(Equations::new(&self.grid)).after_each_stage(&self.fill_bodies());
        let rates: Vec<Expr> = self.rates_from(&self.observe(&mut equations)).parts().cloned().collect();
        for (part, field) in self.fields() {
            equations = equations.evolve(&field, &rates[part]);
        }
        for side in self.grid.sides() {
            equations = self.close(side, equations);
        }
        for axis in self.axes() {
            equations = equations.hold(&stored_pace(axis), self.greatest_pace(axis), 1);
        }
        Ok(equations.paced_by(self.axes().map(|axis| self.pace(axis)).sum::<Expr>()))
    }

    /// The size of a step at the Courant number `cfl`, which counts convection and diffusion along all axes together.
    pub fn time_step(&self, cfl: f64) -> Expr {
        cfl / self.total_pace()
    }

    /// The rate of change of each conserved quantity.
    pub fn rates(&self) -> Conserved {
        self.rates_from(&self.observed())
    }

    fn rates_from(&self, observed: &Observed) -> Conserved {
        let Conserved { mass, momentum, .. } = self.conserved();
        let sources = Conserved {
            mass: 0.0.into(),
            momentum: self.acceleration.each_ref().map(|acceleration| &mass * acceleration),
            energy: dot(&momentum, &self.acceleration),
            scalars: self.scalars.iter().map(|scalar| &mass * &scalar.source).collect(),
        };
        let net_inflow = self.axes().fold(sources.map(|_| 0.0.into()), |sum, axis| {
            let flux = self.flux(observed, axis);
            let sum = Conserved::zip([&sum, &flux], |[sum, flux]| sum - difference(flux, axis));
            Conserved { energy: &sum.energy + self.further_work(&flux, axis), ..sum }
        });
        Conserved::zip([&net_inflow, &sources], |[inflow, source]| inflow + source)
    }

    /// The whole flux through the faces across `axis`.
    fn flux(&self, observed: &Observed, axis: Axis) -> Conserved {
        let parts = [&self.sealed(self.convective_flux(axis), axis), &self.viscous_flux(observed, axis)];
        let flux = Conserved::zip(parts, |[convective, viscous]| convective + viscous);
        // Each axis counts in a cell's update as it does in the step's size, and each of its two faces for half of that.
        let reach = 2.0 * time_step() * self.total_pace() / stored_pace(axis) * (1.0 / self.grid.spacing(axis));
        let safe = self.sealed(positivity::safe_flux(self.gas, &self.state(), axis), axis);
        positivity::limit(self.gas, &self.state(), axis, &reach, [&safe, &flux])
    }

    fn convective_flux(&self, axis: Axis) -> Conserved {
        let (Scheme::Upwind(upwind) | Scheme::Central(upwind) | Scheme::Hybrid(upwind)) = self.scheme;
        let state = self.state();
        let fluxes = [&upwind.flux(self.gas, &state, axis), &central::flux(self.gas, &state, axis, self.order)];
        let is_upwind = rarely(self.is_upwind(axis));
        Conserved::zip(fluxes, |[upwind, central]| select(&is_upwind, upwind, central))
    }

    /// The condition that a face across `axis` takes the flux that captures shocks.
    pub(super) fn is_upwind(&self, axis: Axis) -> Expr {
        match self.scheme {
            Scheme::Upwind(_) => true.into(),
            Scheme::Central(_) => self.is_near_rough_ghosts(axis),
            Scheme::Hybrid(_) => self.is_near_rough_ghosts(axis) | central::is_near_a_jump(&self.state(), axis),
        }
    }

    /// The cells that a signal crosses along `axis` in a unit of time. A body force must not add a speed of sound in one step.
    fn pace(&self, axis: Axis) -> Expr {
        let (state, per_width) = (self.state(), 1.0 / self.grid.spacing(axis));
        let sound = self.gas.sound_speed(&state);
        let speed = abs(&state.velocity[axis]) + &sound + &per_width * self.diffusion_rate();
        per_width * speed + abs(&self.acceleration[axis]) * (1.0 / sound)
    }

    /// A state that is given on a side may be much faster than any within.
    fn greatest_pace(&self, axis: Axis) -> Expr {
        let imposing = self.patches.all.iter().filter(|patch| {
            matches!(patch.boundary, Boundary::Fixed(_) | Boundary::Inflow(_) | Boundary::InflowAtTemperature(_))
        });
        let (pace, sides) = (self.pace(axis), imposing.map(|patch| patch.side));
        let beyond = sides.map(|side| maximum(pace.pin(side.axis(), self.grid.place_of(side) + side.outward())));
        beyond.fold(maximum(&pace), |greatest, beyond| max(beyond, greatest))
    }

    fn total_pace(&self) -> Expr {
        self.axes().map(|axis| stored_pace(axis).into()).sum()
    }

    fn mistake(&self) -> Option<String> {
        let least = [("gamma", self.gas.gamma, 1.0), ("the gas constant", self.gas.gas_constant, 0.0)];
        let mut least = least.into_iter().chain([("the Prandtl number", self.prandtl, 0.0)]);
        if let Some((name, value, least)) = least.find(|(_, value, least)| !(value > least && value.is_finite())) {
            return Some(format!("{name} must be above {least}, and it is {value}"));
        }
        if ![2, 4, 6, 8].contains(&self.order) {
            return Some(format!("central differences are of order 2, 4, 6 or 8, not {}", self.order));
        }
        (self.patches.mistake())
            .or_else(|| self.patches.all.iter().find_map(|patch| patch.boundary.contradiction(patch.side)))
            .or_else(|| self.bodies.list.iter().find_map(Body::mistake))
    }
}

/// The greatest pace along `axis`, as of the start of the step.
pub(super) fn stored_pace(axis: Axis) -> Field {
    Field::scalar(format!("(pace along {axis})"))
}
