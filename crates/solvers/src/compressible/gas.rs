//! The perfect gas.

use rollwave_expr::{Expr, mul_add, sqrt};
use rollwave_grid::Axis;

use super::state::{Conserved, Primitive, dot};

/// A gas with p = ρRT and constant specific heats.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gas {
    /// The ratio of the specific heats.
    pub gamma: f64,
    /// R. It matters only where a temperature is given or asked for.
    pub gas_constant: f64,
}

impl Gas {
    /// Dry air, in SI units.
    pub const AIR: Gas = Gas { gamma: 1.4, gas_constant: 287.05 };

    /// T.
    pub fn temperature(self, state: &Primitive) -> Expr {
        (1.0 / self.gas_constant) * (&state.pressure * (1.0 / &state.density))
    }

    /// The density at a `pressure` and a `temperature`.
    pub fn density(self, pressure: &Expr, temperature: &Expr) -> Expr {
        pressure / (self.gas_constant * temperature)
    }

    /// The pressure at a `density` and a `temperature`.
    pub fn pressure(self, density: &Expr, temperature: &Expr) -> Expr {
        self.gas_constant * (density * temperature)
    }

    /// c.
    pub fn sound_speed(self, state: &Primitive) -> Expr {
        sqrt(self.gamma * (&state.pressure * (1.0 / &state.density)))
    }

    /// The speed over that of sound.
    pub fn mach_number(self, state: &Primitive) -> Expr {
        sqrt(dot(&state.velocity, &state.velocity)) / self.sound_speed(state)
    }

    /// The same state in conserved quantities.
    pub fn conserved(self, state: &Primitive) -> Conserved {
        let carried = |part: &Expr| (&state.density * part).rounded();
        Conserved {
            mass: state.density.clone(),
            momentum: state.velocity.each_ref().map(carried),
            energy: self.enthalpy(state) - &state.pressure,
            scalars: state.scalars.iter().map(carried).collect(),
        }
    }

    /// The same state in measured quantities.
    pub fn primitive(self, state: &Conserved) -> Primitive {
        let specific = |part: &Expr| (part * (1.0 / &state.mass)).rounded();
        let velocity = state.momentum.each_ref().map(specific);
        let internal_energy = mul_add(-0.5, dot(&state.momentum, &velocity), &state.energy);
        Primitive {
            density: state.mass.clone(),
            velocity,
            pressure: ((self.gamma - 1.0) * internal_energy).rounded(),
            scalars: state.scalars.iter().map(specific).collect(),
        }
    }

    /// The rate of change of a `state`, given that of its conserved quantities.
    pub fn primitive_rates(self, state: &Primitive, rates: &Conserved) -> Primitive {
        let specific = |rate: &Expr, part: &Expr| (rate - part * &rates.mass) / &state.density;
        let kinetic = dot(&state.velocity, &rates.momentum) - 0.5 * dot(&state.velocity, &state.velocity) * &rates.mass;
        Primitive {
            density: rates.mass.clone(),
            velocity: Axis::ALL.map(|axis| specific(&rates.momentum[axis], &state.velocity[axis])),
            pressure: (self.gamma - 1.0) * (&rates.energy - kinetic),
            scalars: rates.scalars.iter().zip(&state.scalars).map(|(rate, part)| specific(rate, part)).collect(),
        }
    }

    /// The flux of the Euler equations along `axis`.
    pub fn flux(self, state: &Primitive, axis: Axis) -> Conserved {
        let speed = &state.velocity[axis];
        carried_by((&state.density * speed).rounded(), state, axis, &state.pressure, self.enthalpy(state) * speed)
    }

    /// The total enthalpy in a unit of volume, E + p.
    pub(super) fn enthalpy(self, state: &Primitive) -> Expr {
        let thermal = self.gamma / (self.gamma - 1.0) * &state.pressure;
        mul_add(0.5 * &state.density, dot(&state.velocity, &state.velocity), thermal)
    }
}

/// The flux in which `mass` carries the velocity and the scalars of a `state`, and a `force` acts along `axis`.
pub(super) fn carried_by(mass: Expr, state: &Primitive, axis: Axis, force: &Expr, energy: Expr) -> Conserved {
    let mut momentum = state.velocity.each_ref().map(|component| &mass * component);
    momentum[axis] = mul_add(&mass, &state.velocity[axis], force);
    Conserved { momentum, energy, scalars: state.scalars.iter().map(|scalar| &mass * scalar).collect(), mass }
}
