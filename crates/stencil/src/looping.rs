//! Loops: what each point of a list does for itself, turn after turn.

use rollwave_expr::{Expr, Field, OnGrid, Type, select};
use rollwave_grid::{Axis, Grid};

use crate::{Assignment, Program};

/// A loop that each point of a list runs on its own, with variables that need never reach memory. It can store to points
/// that it computes, which an assignment cannot.
///
/// In a turn, all values are computed first; then come the stores, in order; and then the variables change. Points run in any
/// order, so none may read what another stores.
///
/// ```
/// # use rollwave_expr::{OnGrid, Type};
/// # use rollwave_stencil::{Loop, Program};
/// # let list = rollwave_grid::Grid::uniform([100], [0.0..1.0])?;
/// let [count, factorial] = ["count", "factorial"].map(|name| list.field(name));
/// let mut each = Loop::over(&list);
/// let (turn, product) = (each.variable(1.0), each.variable(1.0));
/// each.as_long_as(turn.le(&count)).next(&turn, &turn + 1.0).next(&product, &product * &turn);
/// Program::default().repeat(each.finally(&factorial, &product));
/// # Ok::<(), rollwave_grid::GridError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Loop {
    pub(crate) list: Grid,
    /// Each with its first value and its next.
    pub(crate) variables: Vec<(Field, [Expr; 2])>,
    /// The variable that counts its turns, if that is wanted.
    turn: Option<Field>,
    /// The numbers of those that hold a column, each with its table.
    pub(crate) columns: Vec<(usize, Field)>,
    /// An array of structs and the members of each, if all that it does is to pack or unpack those.
    pub(crate) structs: Option<(Field, usize)>,
    /// With none, there is one turn.
    pub(crate) condition: Option<Expr>,
    /// Each with where it applies, its indices and its value.
    pub(crate) effects: Vec<(Effect, Expr, Vec<Expr>, Expr)>,
    pub(crate) results: Vec<Assignment>,
}

/// A store to a point that a [`Loop`] computes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Effect {
    /// The field.
    pub field: Field,
    /// What becomes of the point.
    pub change: Change,
}

/// What an [`Effect`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Change {
    /// The value replaces it.
    Put,
    /// The value is added to it, whatever other points do at the same time.
    Add,
    /// The same, and the variable with this number takes what it was before.
    Take(usize),
}

impl Loop {
    /// The first index of an effect that does not apply.
    pub const NOWHERE: u32 = u32::MAX;

    /// A loop of one turn for each point of a `list`, which is a grid in one dimension.
    pub fn over(list: &Grid) -> Loop {
        let (variables, columns, effects, results) = Default::default();
        Loop { list: list.clone(), variables, turn: None, columns, structs: None, condition: None, effects, results }
    }

    /// A new variable that starts at `first`, and has its type. A plain number makes one in the simulation's precision.
    pub fn variable(&mut self, first: impl Into<Expr>) -> Field {
        let first = first.into();
        let ty = if first.as_constant().is_some() && first.value_type() == Type::F64 {
            Type::Real
        } else {
            first.value_type()
        };
        let variable = self.named(self.variables.len(), ty);
        self.variables.push((variable.clone(), [first, (&variable).into()]));
        variable
    }

    /// The turns that the point has taken, as a `U32`.
    pub fn turn(&mut self) -> Expr {
        let turn = self.turn.clone().unwrap_or_else(|| self.variable(0_u32));
        self.next(&turn, &turn + 1_u32).turn = Some(turn.clone());
        turn.into()
    }

    /// The point's own column of a `table`, whose x runs along the list: row 0 in the first turn, row 1 in the next, and so
    /// on to the last. That is faster than a gather. The loop may store only to the row that it is at.
    pub fn column(&mut self, table: &Field) -> Expr {
        let (own, next) = (self.list.index(Axis::X).cast(Type::U32), self.turn() + 1_u32);
        // It is loaded a turn ahead, so that a GPU does not wait for it.
        let (point, number) = (self.variable(&own), self.variables.len());
        let held = self.variable(table.gather([own, 0_u32.into()]));
        self.next(&held, table.gather([point.into(), next])).columns.push((number, table.clone()));
        held.into()
    }

    pub(crate) fn named(&self, number: usize, ty: Type) -> Field {
        Field::new(format!("(variable {number})"), &self.list, Default::default(), self.list.span()).with_type(ty)
    }

    /// Makes it take turns as long as `condition` holds, which may be never.
    pub fn as_long_as(&mut self, condition: impl Into<Expr>) -> &mut Loop {
        self.condition = Some(condition.into());
        self
    }

    /// Gives a `variable` the `value` after each turn.
    ///
    /// # Panics
    /// If it is not one of this loop's.
    pub fn next(&mut self, variable: &Field, value: impl Into<Expr>) -> &mut Loop {
        let number = self.number_of(variable);
        self.variables[number].1[1] = value.into();
        self
    }

    fn number_of(&self, variable: &Field) -> usize {
        self.variables.iter().position(|(own, _)| own == variable).expect("the variable is this loop's")
    }

    /// In each turn in which `condition` holds, stores `value` at some `indices` of `field`, if it has such a point.
    pub fn put(
        &mut self,
        condition: impl Into<Expr>,
        field: &Field,
        indices: &[Expr],
        value: impl Into<Expr>,
    ) -> &mut Loop {
        self.effect(Change::Put, condition.into(), field, indices, value.into())
    }

    /// Likewise adds it, to a field of whole numbers. The sum wraps, so it is the same in any order.
    pub fn add(
        &mut self,
        condition: impl Into<Expr>,
        field: &Field,
        indices: &[Expr],
        value: impl Into<Expr>,
    ) -> &mut Loop {
        self.effect(Change::Add, condition.into(), field, indices, value.into())
    }

    /// Likewise adds 1 to a `counter`, and gives the variable `ticket` what that was. Which point gets which number differs
    /// from run to run. The loop's condition sees the variable as it would be without this.
    ///
    /// # Panics
    /// As [`next`](Self::next) does.
    pub fn take(&mut self, condition: impl Into<Expr>, counter: &Field, indices: &[Expr], ticket: &Field) -> &mut Loop {
        self.effect(Change::Take(self.number_of(ticket)), condition.into(), counter, indices, 1_u32.into())
    }

    fn effect(&mut self, change: Change, condition: Expr, field: &Field, indices: &[Expr], value: Expr) -> &mut Loop {
        let indices = indices.iter().map(|index| index.cast(Type::U32)).collect();
        let (condition, value) = (condition.cast(Type::Bool), value.cast(field.value_type()));
        self.effects.push((Effect { field: field.clone(), change }, condition, indices, value));
        self
    }

    /// After its last turn, sets the point's own place in `field`.
    pub fn finally(&mut self, field: &Field, value: impl Into<Expr>) -> &mut Loop {
        self.results.push(Assignment::new(field, value));
        self
    }

    /// The loop over the structs that have these `members`, and the index of each member's number among the `structs`.
    fn over_structs(structs: &Field, members: &[Field]) -> Option<(Loop, impl Iterator<Item = Expr>)> {
        let (list, count) = (members.first()?.grid()?, members.len());
        let first = list.index(Axis::X).cast(Type::U32) * count as u32;
        Some((
            Loop { structs: Some((structs.clone(), count)), ..Loop::over(list) },
            (0_u32..).map(move |it| &first + it),
        ))
    }

    /// The variables with one more, which is 1 while the point runs; their first values; and the outputs of a turn: their next
    /// values, and then each effect's indices and value. A point that has stopped can take any number of further turns.
    pub(crate) fn spelled_out(&self) -> (Vec<Field>, [Vec<Expr>; 2]) {
        let flag = self.named(self.variables.len(), Type::U32);
        let (is_running, mut variables) =
            (flag.cast(Type::Bool), Vec::from_iter(self.variables.iter().map(|it| it.0.clone())));
        let [first, next] = [0, 1].map(|which| {
            let values = self.variables.iter().map(|(variable, values)| values[which].cast(variable.value_type()));
            let mut values = Vec::from_iter(values);
            let with_them =
                |condition: &Expr| condition.substitute(variables.iter().map(Expr::from).zip(values.clone()));
            values
                .push(self.condition.as_ref().map_or((which == 0).into(), with_them).cast(Type::Bool).cast(Type::U32));
            values
        });
        variables.push(flag);

        let is_running = if self.condition.is_some() { is_running } else { true.into() };
        let mut turn =
            Vec::from_iter(next.into_iter().zip(&variables).map(|(next, now)| select(&is_running, next, now)));
        for (Effect { field, .. }, condition, indices, value) in &self.effects {
            let within = indices.iter().zip(field.points().size()).map(|(index, points)| index.lt(points as u32));
            let can_apply = within.fold(is_running.clone(), |all, within| all & within);
            turn.push(select(condition, select(can_apply, &indices[0], Loop::NOWHERE), Loop::NOWHERE));
            turn.extend(indices[1..].iter().chain([value]).cloned());
        }
        (variables, [first, turn])
    }
}

impl Program {
    /// Sets `structs` from its `members`, which are fields on one list. It has all of the first point's, then the next's, and so on.
    pub fn pack(&mut self, structs: &Field, members: &[Field]) -> &mut Program {
        let Some((mut each, places)) = Loop::over_structs(structs, members) else { return self };
        members.iter().zip(places).for_each(|(member, place)| _ = each.put(true, structs, &[place], member));
        self.repeat(&each)
    }

    /// The reverse.
    pub fn unpack(&mut self, structs: &Field, members: &[Field]) -> &mut Program {
        let Some((mut each, places)) = Loop::over_structs(structs, members) else { return self };
        members.iter().zip(places).for_each(|(member, place)| _ = each.finally(member, structs.gather([place])));
        self.repeat(&each)
    }
}
