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
use rollwave_expr::{Expr, sqrt};
use rollwave_grid::Axis;
use rollwave_stencil::Program;

use super::Bonds;
use crate::store::sum_over;

/// These leave a bar of six points across within about 1% of its speed of sound.
const ROUNDS: usize = 16;

impl Bonds<'_> {
    /// The program that sets each spring to its weight.
    pub(super) fn balance(&self) -> Program {
        let terms = Vec::from_iter(self.particles.space().axes().combinations_with_replacement(4));
        let moment = |round: usize, term: &[Axis]| {
            self.particles.attribute(&format!("moment {} {}", term.iter().join(""), round % 2))
        };
        let mut program = Program::default();
        for round in 0..=ROUNDS {
            let (mut each, pair) = self.neighbours.each();
            let length = sqrt(self.square(&pair));
            let direction = &pair.offset * (self.horizon.recip() / &length);
            let power =
                |term: &[Axis]| &direction[term[0]] * &direction[term[1]] * (&direction[term[2]] * &direction[term[3]]);
            let stiffness = |sum: Expr, term: &Vec<Axis>| {
                let own = moment(round + 1, term);
                sum + power(term) * (&own + pair.theirs(&own))
            };
            let weight = if round == 0 {
                1.0.into()
            } else {
                self.present(&mut each) / terms.iter().fold(0.0.into(), stiffness)
            };
            for term in &terms {
                let sum = sum_over(&mut each, &weight * &length * pair.theirs(&self.volume) * power(term));
                each.finally(&moment(round, term), term.iter().permutations(4).unique().count() as f64 * sum);
                program.scratch(&moment(round, term));
            }
            program.repeat(each.put(true, &self.spring, &pair.slot, weight));
        }
        program
    }
}
