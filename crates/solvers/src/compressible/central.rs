//! The flux with no dissipation, and the sensor that tells where it will not do.
//!
//! It is a sum of fluxes between pairs of cells (Pirozzoli 2010). Each is the split form of Shima, Kuya, Tamaki and Kawai
//! (2021), whose convection makes no kinetic energy and keeps an even pressure and velocity even.

use rollwave_expr::{Expr, abs, max, mul_add};
use rollwave_grid::Axis;
use rollwave_stencil::operators::derivative_weights;

use super::gas::{Gas, carried_by};
use super::state::{Conserved, Primitive, dot};

/// A cell is rough where the second difference of density, pressure or a scalar is this part of the value.
const ROUGH: f64 = 0.008;

pub(super) fn flux(gas: Gas, state: &Primitive, axis: Axis, order: usize) -> Conserved {
    let mut total = gas.flux(state, axis).map(|_| 0.0.into());
    for (weight, span) in derivative_weights(order).into_iter().zip(1..) {
        let eightfold = eightfold_flux(gas, [state, &state.shifted(axis, 2 * span)], axis);
        total = Conserved::zip([&total, &eightfold], |[total, eightfold]| {
            let across_the_face = (0..span).map(|back| eightfold.shift_half_cells(axis, -1 - 2 * back));
            mul_add(weight / 4.0, across_the_face.sum::<Expr>(), total)
        });
    }
    total
}

/// The flux between two cells. It is written in sums and not in means, which saves the halving.
fn eightfold_flux(gas: Gas, [one, other]: [&Primitive; 2], axis: Axis) -> Conserved {
    let sum = Primitive::zip([one, other], |[one, other]| one + other);
    let mass = (&sum.density * &sum.velocity[axis]).rounded();
    let work = &one.velocity[axis] * &other.pressure + &other.velocity[axis] * &one.pressure;
    let thermal = mul_add(2.0 / (gas.gamma - 1.0), &sum.pressure * &sum.velocity[axis], 4.0 * work);
    let energy = mul_add(&mass, dot(&one.velocity, &other.velocity), thermal);
    Conserved { mass: 2.0 * &mass, ..carried_by(mass, &sum, axis, &(4.0 * &sum.pressure), energy) }
}

/// The condition that one of the four cells around a face is rough, by the sensor of Jameson, Schmidt and Turkel (1981).
pub(super) fn is_near_a_jump(state: &Primitive, axis: Axis) -> Expr {
    let excess = |f: &Expr| mul_add(-ROUGH, abs(f), abs(mul_add(-2.0, f, f.shift(axis, -1) + f.shift(axis, 1))));
    let roughness = state.scalars.iter().map(excess).fold(max(excess(&state.density), excess(&state.pressure)), max);
    let [far_left, left, right, far_right] = [-3, -1, 1, 3].map(|away| roughness.shift_half_cells(axis, away));
    max(max(far_left, left), max(right, far_right)).gt(0.0)
}
