//! The flux that captures shocks.
//!
//! The state is interpolated to both sides of each face, and a Riemann solver gives the flux there. The difference of
//! two such fluxes is only of second order, so each is blended with the fluxes at the four nearest centres into one whose
//! difference is of sixth, as in the hybrid node and midpoint scheme of Deng, Mao, Tu, Zhang and Zhang (2011).

use rollwave_expr::{Expr, abs, mul_add, tiny};
use rollwave_grid::Axis;
use rollwave_stencil::operators::Interpolation;

use super::gas::Gas;
use super::riemann::{Jump, Riemann};
use super::state::{Conserved, Primitive};

/// The weights of the flux on the face, of the two beside it, and of the two beyond those.
const BLEND: [f64; 3] = [64.0 / 45.0, -13.0 / 60.0, 1.0 / 180.0];

/// The square of the part of the pressure's steps below which a wave counts as smooth.
const UNSEEN: f64 = 0.01;

/// What is interpolated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Variables {
    /// The amplitudes of the waves that run through each cell, which keeps one wave's jump out of the others.
    #[default]
    Characteristic,
    /// Density, velocity and pressure, which is quicker.
    Primitive,
}

/// A scheme that captures shocks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Upwind {
    /// How the state is carried to the faces.
    pub interpolation: Interpolation,
    /// In which variables.
    pub variables: Variables,
    /// What makes a flux of the two states there.
    pub riemann: Riemann,
}

impl Upwind {
    pub(super) fn flux(self, gas: Gas, state: &Primitive, axis: Axis) -> Conserved {
        let on_face = Jump::new(gas, axis, state, self.faces(gas, state, axis).each_ref()).flux(self.riemann);
        if self.interpolation == Interpolation::Muscl {
            return on_face;
        }
        Conserved::zip([&on_face, &gas.flux(state, axis)], |[on_face, at_centres]| {
            let pair = |away: i64| at_centres.shift_half_cells(axis, -away) + at_centres.shift_half_cells(axis, away);
            mul_add(BLEND[0], on_face, mul_add(BLEND[1], pair(1), BLEND[2] * pair(3)))
        })
    }

    /// The state on the lower and the upper face of each cell.
    fn faces(self, gas: Gas, state: &Primitive, axis: Axis) -> [Primitive; 2] {
        let steps = |f: &Expr| [-2, -1, 0, 1].map(|from| f.shift(axis, from + 1) - f.shift(axis, from));
        let plain = [0, 1].map(|face| state.map(|f| self.interpolation.faces(f, &steps(f), &tiny())[face].clone()));
        if self.variables == Variables::Primitive {
            return plain;
        }

        let Primitive { density, velocity, pressure, .. } = state;
        let (sound, compliance) = (gas.sound_speed(state), (1.0 / gas.gamma * (1.0 / pressure)).rounded());
        let impedance = (density * &sound).rounded();
        let (per_impedance, per_sound_squared) = (&sound * &compliance, (density * compliance).rounded());
        let pressure_steps = steps(pressure);
        // A wave that is absent has only the second differences of the others in it, and must not be taken for rough.
        let noise = mul_add(UNSEEN, abs(&pressure_steps[1] * &pressure_steps[2]), tiny());
        let wave = |factor: Expr, of: &Expr| {
            let amplitudes = [0, 1, 2, 3].map(|i| mul_add(&factor, &steps(of)[i], &pressure_steps[i]));
            self.interpolation.faces(&0.0.into(), &amplitudes, &noise)
        };
        let (forward, backward) = (wave(impedance.clone(), &velocity[axis]), wave(-impedance, &velocity[axis]));
        let entropy = wave(-sound.square(), density);

        [0, 1].map(|face| {
            let (mut state, rise) = (plain[face].clone(), (0.5 * (&forward[face] + &backward[face])).rounded());
            state.density = mul_add(&per_sound_squared, &rise - &entropy[face], density);
            state.velocity[axis] = mul_add(0.5 * &per_impedance, &forward[face] - &backward[face], &velocity[axis]);
            state.pressure = pressure + rise;
            state
        })
    }
}
