//! The exact solution of a Riemann problem between its two outer waves, for a gas with γ = 1.4.

const GAMMA: f64 = 1.4;

/// Density, velocity and pressure.
pub type State = [f64; 3];

pub struct Star {
    pub pressure: f64,
    pub velocity: f64,
    /// The speeds of the region's two ends.
    pub ends: [f64; 2],
}

pub fn star(left: State, right: State) -> Star {
    let (mut low, mut high) = (1e-30_f64, 1e30_f64);
    for _ in 0..200 {
        let middle = (low * high).sqrt();
        let gap = wave(left, middle).0 + wave(right, middle).0 + right[1] - left[1];
        *if gap > 0.0 { &mut high } else { &mut low } = middle;
    }
    let ((slowing, back), (_, forth)) = (wave(left, low), wave(right, low));
    let velocity = left[1] - slowing;
    Star { pressure: low, velocity, ends: [velocity - back, velocity + forth] }
}

/// For the wave that takes a state to the pressure `behind`: the velocity that it adds, and its speed away from the gas
/// that it leaves.
fn wave([density, _, pressure]: State, behind: f64) -> (f64, f64) {
    if behind > pressure {
        let mass_flux = (density * ((GAMMA + 1.0) * behind + (GAMMA - 1.0) * pressure) / 2.0).sqrt();
        let added = (behind - pressure) / mass_flux;
        return (added, mass_flux / density - added);
    }
    let sound = (GAMMA * pressure / density).sqrt();
    let slower = sound * (behind / pressure).powf((GAMMA - 1.0) / (2.0 * GAMMA));
    (2.0 * (slower - sound) / (GAMMA - 1.0), slower)
}

/// The values are those of Toro (2009), chapter 4.
#[test]
fn it_gives_the_published_values() {
    let Star { pressure, velocity, .. } = star([1.0, 0.0, 1000.0], [1.0, 0.0, 0.01]);
    assert!((pressure - 460.894).abs() < 1e-3 && (velocity - 19.5975).abs() < 1e-4);
    assert!((star([1.0, -2.0, 0.4], [1.0, 2.0, 0.4]).pressure - 0.00189).abs() < 1e-5);
}
