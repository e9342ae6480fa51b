//! The flux limiter of Hu, Adams and Shu (2013), which keeps density and pressure above zero and conserves all.
//!
//! A forward Euler step leaves a cell in a weighted mean of trial states, each of which one of its faces decides alone.
//! Rusanov's flux keeps those positive up to a Courant number of 1/2, so each face moves as far towards it as its two trial
//! states need. A stage of a strong-stability-preserving method is a mean of such steps.

use rollwave_expr::{Expr, is_finite, max, min, mul_add, rarely, select};
use rollwave_grid::Axis;

use super::gas::Gas;
use super::riemann::{Jump, Riemann};
use super::state::{Conserved, Primitive, dot};

/// A trial state keeps this part of its cell's density and pressure, which sets no scale.
const FLOOR: f64 = 0.1;

/// Rusanov's, between the two cells beside each face.
pub(super) fn safe_flux(gas: Gas, state: &Primitive, axis: Axis) -> Conserved {
    Jump::new(gas, axis, state, [state; 2]).flux(Riemann::Rusanov)
}

/// `flux`, limited. `reach` is the step over a cell's width, divided by the weight of a face across `axis` in that mean.
pub(super) fn limit(gas: Gas, state: &Primitive, axis: Axis, reach: &Expr, [safe, flux]: [&Conserved; 2]) -> Conserved {
    let cells = [-1, 1].map(|away| Cell {
        gas,
        axis,
        state: state.shifted(axis, away),
        gain: away as f64 * reach.shift_half_cells(axis, away),
    });
    let is_unsafe = rarely(!(cells[0].can_take(flux) & cells[1].can_take(flux)));

    // Density is linear in the flux. Where it is positive, pressure is concave, so a straight line errs on the safe side.
    let dense = towards(safe, flux, &cells, |state| state.density.clone());
    let mut limited = towards(safe, &dense, &cells, |state| state.pressure.clone());
    // A Riemann solver that fails spoils the mass too. Energy alone is spoilt by bad data, which must not be hidden.
    limited.energy = select(is_finite(&flux.energy) | !is_finite(&flux.mass), &limited.energy, &flux.energy);
    Conserved::zip([&limited, flux], |[limited, flux]| select(&is_unsafe, limited, flux))
}

/// A cell beside a face.
struct Cell {
    gas: Gas,
    axis: Axis,
    state: Primitive,
    /// What a unit of flux through the face adds to its trial state.
    gain: Expr,
}

impl Cell {
    fn trial(&self, flux: &Conserved) -> Conserved {
        let (now, own) = (self.gas.conserved(&self.state), self.gas.flux(&self.state, self.axis));
        Conserved::zip([&now, &own, flux], |[now, own, flux]| mul_add(&self.gain, flux - own, now))
    }

    /// This test divides nothing, and a NaN fails it.
    fn can_take(&self, flux: &Conserved) -> Expr {
        let Conserved { mass, momentum, energy, .. } = self.trial(flux);
        let spare_energy = mul_add(-FLOOR / (self.gas.gamma - 1.0), &self.state.pressure, energy);
        mass.ge(FLOOR * &self.state.density) & (mass * spare_energy).ge(0.5 * dot(&momentum, &momentum))
    }
}

/// The flux that goes as far from `safe` to `wanted` as keeps a `quantity` above its floor in both `cells`.
fn towards(
    safe: &Conserved,
    wanted: &Conserved,
    cells: &[Cell; 2],
    quantity: impl Fn(&Primitive) -> Expr,
) -> Conserved {
    let [left, right] = cells.each_ref().map(|cell| {
        let [safe, wanted] = [safe, wanted].map(|flux| quantity(&cell.gas.primitive(&cell.trial(flux))));
        let floor = (FLOOR * quantity(&cell.state)).rounded();
        select(wanted.ge(&floor), 1.0, min(max((&safe - floor) / (safe - &wanted), 0.0), 1.0))
    });
    let share = min(left, right);
    Conserved::zip([safe, wanted], |[safe, wanted]| select(share.gt(0.0), mul_add(&share, wanted - safe, safe), safe))
}
