//! The conditions of all fields on all sides.

use indexmap::IndexMap;
use rollwave_expr::{Expr, Field};
use rollwave_grid::{Grid, Region, Side, Stagger};

use crate::{BoundaryError, Condition, Ghost, Problem, closure};

/// The conditions of all fields on all sides. Periodic axes need none.
#[derive(Clone, Debug)]
pub struct Boundaries {
    conditions: IndexMap<(Field, Side), Condition>,
    degree: usize,
}

impl Default for Boundaries {
    fn default() -> Boundaries {
        Boundaries { conditions: IndexMap::new(), degree: 2 }
    }
}

impl Boundaries {
    /// Sets the condition of `field` on `side`, in place of any earlier one.
    pub fn set(&mut self, field: &Field, side: Side, condition: Condition) -> Result<(), BoundaryError> {
        let problem = |problem: Problem| problem.on(field, side);
        if grid_of(field, side)?.line(side.axis()).is_periodic() {
            return Err(problem(Problem::Periodic));
        }
        if field.location().along(side.axis()) == Stagger::Face {
            condition.sets_wall().map_err(problem)?;
        }
        self.conditions.insert((field.clone(), side), condition);
        Ok(())
    }

    /// The condition of `field` on `side`.
    pub fn get(&self, field: &Field, side: Side) -> Option<&Condition> {
        self.conditions.get(&(field.clone(), side))
    }

    /// Continues fields by polynomials of degree min(`order`, 4), unless a condition has its own. The default is 2.
    pub fn set_order(&mut self, order: usize) {
        self.degree = closure::stable(order);
    }

    /// The points of `field` that its equation sets: all but those on walls whose condition sets them.
    pub fn free_points(&self, field: &Field) -> Region {
        let mut points = field.points();
        for side in Side::ALL.into_iter().filter(|side| field.stagger(side.axis()) == Some(Stagger::Face)) {
            if self.get(field, side).is_some_and(|condition| condition.sets_wall() == Ok(true)) {
                let end = if side.is_min() { &mut points.start } else { &mut points.end };
                end[side.axis()] -= side.outward();
            }
        }
        points
    }

    /// The values of `field` in the layer at `index` along the axis of `side`, which is beyond its free points there.
    ///
    /// A field that spans only some axes, such as a side field, is extrapolated where it has no condition.
    pub fn ghost(&self, field: &Field, side: Side, index: i64) -> Result<Expr, BoundaryError> {
        self.layer(field, side, index, field.axes() != grid_of(field, side)?.span())
    }

    /// [`ghost`](Self::ghost), with any field extrapolated where it has no condition.
    pub fn ghost_or_extrapolated(&self, field: &Field, side: Side, index: i64) -> Result<Expr, BoundaryError> {
        self.layer(field, side, index, true)
    }

    fn layer(&self, field: &Field, side: Side, index: i64, lenient: bool) -> Result<Expr, BoundaryError> {
        let (grid, axis) = (grid_of(field, side)?, side.axis());
        let (line, place) = (grid.line(axis), field.location().along(axis).place(index));
        if line.is_periodic() {
            return Ok(field.pin(axis, line.wrap(place)));
        }

        let beyond = (place - grid.place_of(side)) * side.outward();
        let ghost = Ghost { field, grid, side, beyond, degree: self.degree };
        let value = match self.get(field, side) {
            Some(condition) => condition.value_at(&ghost),
            None if lenient => closure::extrapolated(&Ghost { degree: self.degree.min(line.cells() - 1), ..ghost }),
            None => Err(Problem::Missing),
        };
        value.and_then(|value| Ok(value.check().map(|()| value)?)).map_err(|problem| problem.on(field, side))
    }

    /// For a field at cell centres that continues beyond `side` as a straight line: the factor and the term that make
    /// its first ghost from the cell beside the side. The factor must be one number.
    pub fn reflection(&self, field: &Field, side: Side) -> Result<(f64, Expr), BoundaryError> {
        let ghost = Ghost { field, grid: grid_of(field, side)?, side, beyond: 1, degree: 1 };
        let terms = self.get(field, side).ok_or(Problem::Missing).map(Condition::robin_terms);
        let reflection = terms.and_then(|terms| {
            let [a, b, c] = terms.ok_or(Problem::Inseparable)?;
            let (a, b) = a.as_constant().zip(b.as_constant()).ok_or(Problem::Inseparable)?;
            let [outer, inner] = [1.0, -1.0].map(|sign| 0.5 * (a + sign * b / ghost.distance()));
            if outer == 0.0 { Err(Problem::Singular) } else { Ok((-inner / outer, ghost.on_side(c) / outer)) }
        });
        reflection.map_err(|problem| problem.on(field, side))
    }

    /// Continues `field` beyond every side as a straight line.
    pub fn straighten(&mut self, field: &Field) {
        let own = self.conditions.iter_mut().filter(|((owner, _), _)| owner == field);
        own.for_each(|(_, condition)| *condition = condition.clone().degree(1));
    }

    /// Makes the conditions read their data from new fields, and returns each of those with its formula. The data then
    /// changes only when a program sets them.
    pub fn hold_data(&mut self) -> Vec<(Field, Expr)> {
        let mut held = Vec::new();
        for ((field, side), condition) in &mut self.conditions {
            let Some(grid) = field.grid() else { continue };
            let ghost = Ghost { field, grid, side: *side, beyond: 0, degree: self.degree };
            condition.replace_data(&ghost, &mut |datum| {
                if datum.as_constant().is_some() {
                    return datum;
                }
                let name = format!("{field} (datum {} on {side})", held.len());
                let holder = Field::new(name, grid, field.location(), datum.axes()).with_type(datum.value_type());
                held.push((holder.clone(), datum));
                holder.into()
            });
        }
        held
    }
}

fn grid_of(field: &Field, side: Side) -> Result<&Grid, BoundaryError> {
    field.grid().filter(|_| field.axes().contains(side.axis())).ok_or_else(|| Problem::NoSuchSide.on(field, side))
}
