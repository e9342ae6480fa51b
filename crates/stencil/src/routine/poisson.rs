//! Poisson's equation: from a field's conditions to a problem, and the steps around its solve.

use std::sync::Arc;

use rollwave_expr::graph::Access;
use rollwave_expr::{Expr, Field, OnGrid, Type};
use rollwave_grid::{Grid, Location, Side};
use rollwave_poisson::Problem;

use super::elaborate::Elaboration;
use super::{Purpose, Work};
use crate::operators::mean;
use crate::{Assignment, Error, Result};

impl Elaboration<'_> {
    /// Sets `field` so that its Laplacian is `source`, under its boundary conditions.
    pub(super) fn solve(&mut self, field: &Field, source: &Expr) -> Result<()> {
        let (problem, work) = (self.problem(field)?, field.companion("source"));
        let mut known = source.clone();
        for side in problem.grid.sides() {
            known = known - coupling(&problem.grid, side) * self.constraints.boundaries.reflection(field, side)?.1;
        }
        let level = |f: &Expr| if problem.is_singular() { f - mean(f) } else { f.clone() };
        let (known, solution) = (level(&known), level(&work));
        self.assign(&[Assignment::new(&work, known)], None)?;
        self.invert(&work, problem)?;
        self.assign(&[Assignment::new(field, solution)], None)
    }

    pub(super) fn problem(&self, field: &Field) -> Result<Problem> {
        let is_plain = |grid: &&Grid| field.axes() == grid.span() && field.location() == Location::CENTRE;
        let Some(grid) = field.grid().filter(is_plain).filter(|_| field.value_type() == Type::Real) else {
            return Err(Error::Program(format!(
                "the Poisson solver takes plain fields at cell centres, unlike `{field}`"
            )));
        };
        let mut reflections = [0.0; 6];
        for side in grid.sides() {
            reflections[side as usize] = self.constraints.boundaries.reflection(field, side)?.0;
        }
        Problem::new(grid, |side| reflections[side as usize]).map_err(|error| Error::Program(error.to_string()))
    }

    /// Replaces the source in `field` by the solution.
    pub(super) fn invert(&mut self, field: &Field, problem: Problem) -> Result<()> {
        let source = self.lowering.read(Access::here(field));
        self.touch(field, field.points());
        self.push(
            Purpose::Solve,
            Work::Solve {
                field: field.clone(),
                source,
                region: field.points(),
                problem: Arc::new(problem),
                seams: None,
            },
        )
    }
}

/// The weight of the ghost beyond `side` in the Laplacian: zero, but in the cells beside it.
fn coupling(grid: &Grid, side: Side) -> Expr {
    let wall = grid.place_of(side);
    grid.profile(&format!("coupling to {side}"), side.axis(), move |line, place| {
        let is_beside = place == wall - side.outward();
        if is_beside { 1.0 / (line.distance(wall - 1, wall + 1) * line.distance(place - 1, place + 1)) } else { 0.0 }
    })
}
