//! Weights that make the bonds equally stiff in every direction.
//!
//! With equal bonds, a cubic lattice is some 12% too soft along its axes, and a surface too stiff along itself. A strain along
//! the direction n meets the stiffness
//!
//! ```text
//!   S(n) = Σ weight · length · volume · (n · e)⁴,      e each bond's direction
//! ```
//!
//! Each round divides a bond's weight by that of its two ends along it. Weights stay positive, and the same from both ends.

use itertools::Itertools;
use rollwave_expr::{Expr, Field};
use rollwave_grid::Axis;
use rollwave_stencil::Program;

use crate::store::sum_over;
use crate::{Neighbours, Particles};

/// These leave a bar of six points across within about 1% of its speed of sound.
const ROUNDS: usize = 16;

/// The program that sets each bond's `weight`, from its `length` and each point's `volume`.
pub(super) fn balance(
    particles: &Particles,
    neighbours: &Neighbours,
    [weight, length]: [&Field; 2],
    volume: &Expr,
) -> Program {
    let terms = Vec::from_iter(particles.space().axes().combinations_with_replacement(4));
    let moment =
        |round: usize, term: &[Axis]| particles.attribute(&format!("moment {} {}", term.iter().join(""), round % 2));
    let mut program = Program::default();
    for round in 0..=ROUNDS {
        let (mut each, pair) = neighbours.each();
        let length = length.gather(&pair.slot);
        let direction = &pair.offset * (1.0 / &length);
        let power = |term: &[Axis]| term.iter().fold(Expr::from(1.0), |product, &axis| product * &direction[axis]);
        let stiffness = |term: &Vec<Axis>| {
            let (own, orders) = (moment(round + 1, term), term.iter().permutations(4).unique().count());
            orders as f64 * power(term) * (&own + pair.theirs(&own))
        };
        let new =
            if round == 0 { 1.0.into() } else { weight.gather(&pair.slot) / terms.iter().map(stiffness).sum::<Expr>() };
        for term in &terms {
            let sum = sum_over(&mut each, &new * &length * pair.theirs(volume) * power(term));
            each.finally(&moment(round, term), sum);
            program.scratch(&moment(round, term));
        }
        program.repeat(each.put(true, weight, &pair.slot, new));
    }
    program
}
