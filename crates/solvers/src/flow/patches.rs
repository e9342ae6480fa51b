//! Which boundary speaks for which part of which side.

use rollwave_expr::{Expr, OnGrid, select};
use rollwave_grid::{Grid, Side, Stagger};

/// A part of a side. The first of a side's patches whose `place` holds at a point speaks for it.
#[derive(Clone, Debug)]
pub struct Patch<B> {
    pub side: Side,
    pub place: Expr,
    pub boundary: B,
}

#[derive(Clone, Debug)]
pub struct Patches<B> {
    grid: Grid,
    pub all: Vec<Patch<B>>,
}

/// `value`, on `side`. Whatever it reads of fields at cell centres, it takes from the cells next to the side.
pub fn beside(grid: &Grid, value: &Expr, side: Side) -> Expr {
    let (axis, place) = (side.axis(), grid.place_of(side));
    let position = (grid.coordinate(axis), grid.line(axis).position(place).into());
    let depth = i64::from(value.stagger(axis) != Some(Stagger::Face));
    value.substitute([position]).pin(axis, place - depth * side.outward())
}

impl<B: Clone> Patches<B> {
    pub fn new(grid: &Grid) -> Patches<B> {
        Patches { grid: grid.clone(), all: Vec::new() }
    }

    pub fn add(&mut self, side: Side, place: Expr, boundary: B) {
        self.all.push(Patch { side, place, boundary });
    }

    /// Puts `boundary` on all that is left of the sides that are not periodic.
    pub fn fill(&mut self, boundary: &B) {
        Vec::from_iter(self.uncovered()).into_iter().for_each(|side| self.add(side, true.into(), boundary.clone()));
    }

    /// The patches of `side`, each with its number, from the first to the last.
    pub fn of(&self, side: Side) -> impl DoubleEndedIterator<Item = (usize, &Patch<B>)> {
        self.all.iter().enumerate().filter(move |(_, patch)| patch.side == side)
    }

    /// What `value` makes of each patch of `side`, joined by `within(place, own, elsewhere)`.
    pub fn join<T>(&self, side: Side, value: impl Fn(&B) -> T, within: impl Fn(&Expr, T, T) -> T) -> Option<T> {
        self.of(side).rev().fold(None, |rest, (_, Patch { place, boundary, .. })| match rest {
            Some(rest) => Some(within(place, value(boundary), rest)),
            None => Some(value(boundary)),
        })
    }

    /// What `value` makes of the patch that speaks for each point of `side`, as `placed` puts both on the side.
    pub fn pick(&self, side: Side, value: impl Fn(&B) -> Expr, placed: impl Fn(&Expr) -> Expr) -> Expr {
        let within = |place: &Expr, own, elsewhere| select(placed(place), own, elsewhere);
        self.join(side, |boundary| placed(&value(boundary)), within).unwrap_or_else(|| 0.0.into())
    }

    /// Says so if a patch is on no side, or a side lacks one.
    pub fn mistake(&self) -> Option<String> {
        match self.all.iter().find(|patch| self.grid.sides().all(|side| side != patch.side)) {
            Some(patch) => Some(format!("the grid has no side `{}` that takes a boundary", patch.side)),
            None => self.uncovered().next().map(|side| format!("the side `{side}`, or a part of it, has no boundary")),
        }
    }

    fn uncovered(&self) -> impl Iterator<Item = Side> {
        self.grid.sides().filter(|&side| self.of(side).all(|(_, patch)| patch.place.as_constant() != Some(1.0)))
    }
}
