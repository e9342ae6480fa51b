//! From a loop to its operation.

use rollwave_expr::graph::{Access, Source, Value};
use rollwave_expr::{Field, Type};
use rollwave_grid::{Axis, Location, Region};

use super::elaborate::Elaboration;
use super::{Purpose, Store, Work};
use crate::{Assignment, Change, Demand, Effect, Error, Loop, Result};

/// A [`Loop`], lowered.
#[derive(Clone, Debug)]
pub struct Turns {
    /// The points.
    pub region: Region,
    /// They exist only while it runs. The last is 1 as long as a point does.
    pub variables: Vec<Field>,
    /// Their first values.
    pub first: Vec<Value>,
    /// Their next values; and then for each effect, an index for each axis of its field, and its value.
    pub turn: Vec<Value>,
    /// The numbers of the variables that hold a [column](Loop::column), each with its table. No result reads them.
    pub columns: Vec<(usize, Field)>,
    /// An array of structs and the members of each, if all that it does is to [pack](crate::Program::pack) or unpack those.
    pub structs: Option<(Field, usize)>,
    /// The effects.
    pub effects: Vec<Effect>,
    /// What is stored at the end.
    pub results: Vec<Store>,
    /// Whether there is always one turn.
    pub is_single: bool,
}

impl Turns {
    /// The rows that each of those tables has, or 1 with none.
    pub fn rows(&self) -> i64 {
        self.columns.first().map_or(1, |(_, table)| table.points().end[Axis::Y])
    }

    /// Each effect, and the place among the outputs of a turn of its first index and of its value.
    pub fn places(&self) -> impl Iterator<Item = (&Effect, usize, usize)> {
        self.effects.iter().scan(self.variables.len(), |next, effect| {
            let first = *next;
            *next += effect.field.axes().iter().count() + 1;
            Some((effect, first, *next - 1))
        })
    }
}

impl Elaboration<'_> {
    pub(super) fn repeat(&mut self, each: &Loop) -> Result<()> {
        check(each)?;
        let targets = each.results.iter().map(|it| &it.field).chain(each.effects.iter().map(|it| &it.0.field));
        targets.into_iter().try_for_each(|field| self.round_up(field))?;
        let ((variables, [first, turn]), region) =
            (each.spelled_out(), each.list.points(Location::CENTRE, each.list.span()));
        let last = each.results.iter().map(|Assignment { field, value, .. }| value.cast(field.value_type()));
        let all = Vec::from_iter(first.iter().chain(&turn).cloned().chain(last).map(|value| (value, region)));
        for (value, _) in &all {
            variables[0]
                .cast(Type::F64)
                .equals(value.cast(Type::F64))
                .check()
                .map_err(|error| Error::Expr { place: "a loop".into(), error })?;
        }
        let mut first_values = self.read_ahead(&all)?;
        let last = first_values.split_off(first.len() + turn.len());
        let turn = first_values.split_off(first.len());

        let (graph, is_variable) = (&self.lowering.graph, |field: &Field| variables.contains(field));
        let demand = Demand::of(graph, first_values.iter().chain(&turn).chain(&last).copied())?;
        let gathered = demand
            .nodes()
            .filter(|&id| matches!(graph[id].source, Source::Gather(..)))
            .filter_map(|id| graph[id].field());
        let moved = demand.reads(graph).filter(|(access, offset)| *offset != [0; 3] || access.pins != [None; 3]);
        let is_set = |&field: &&Field| is_variable(field) || each.results.iter().any(|result| result.field == *field);
        if let Some(field) = gathered.chain(moved.map(|(access, _)| &access.field)).find(is_set) {
            return Err(Error::Program(format!("a loop sets `{field}`, and reads it at other points")));
        }
        if graph.fields(first_values.iter().copied()).any(is_variable) {
            return Err(Error::Program("the first value of a loop's variable reads another".into()));
        }

        let (columns, structs) = (each.columns.clone(), each.structs.clone());
        if graph.fields(last.iter().copied()).any(|field| columns.iter().any(|(it, _)| variables[*it] == *field)) {
            return Err(Error::Program("a loop's result reads a column, which only its turns have".into()));
        }

        let store = |(result, value): (&Assignment, Value)| Store {
            target: Access::here(&result.field),
            value,
            region,
            replaces: true,
        };
        let results = each.results.iter().zip(last).map(store).collect();
        let (effects, is_single) = (each.effects.iter().map(|it| it.0.clone()).collect(), each.condition.is_none());
        variables.iter().for_each(|variable| _ = self.touched.shift_remove(variable));
        let turns =
            Turns { region, variables, first: first_values, turn, columns, structs, effects, results, is_single };
        self.push(Purpose::Loop, Work::Loop(turns.into()))
    }
}

fn check(each: &Loop) -> Result<()> {
    let refuse = |message: String| Err(Error::Program(message));
    if each.list.dimensions() != 1 {
        return refuse("a loop runs over a grid in one dimension".into());
    }
    if let Some(Assignment { field, .. }) = each.results.iter().find(|result| result.field.grid() != Some(&each.list)) {
        return refuse(format!("a loop's result `{field}` is not on its list"));
    }
    let size = |table: &Field| table.grid().filter(|grid| grid.span() == table.axes()).map(|_| table.points().size());
    let rows = each.columns.first().map_or(1, |(_, table)| table.points().size()[Axis::Y]);
    if let Some((_, table)) = each.columns.iter().find(|it| size(&it.1) != Some([each.list.cell_count(), rows, 1])) {
        return refuse(format!(
            "each of a loop's tables has a column for each point, and as many rows, unlike `{table}`"
        ));
    }
    if let Some((structs, _)) =
        each.structs.as_ref().filter(|it| size(&it.0) != Some([each.list.cell_count() * it.1, 1, 1]))
    {
        return refuse(format!("`{structs}` is not a list of every member of every struct"));
    }
    for (Effect { field, change }, _, indices, _) in &each.effects {
        if field.grid().is_none_or(|grid| grid.span() != field.axes() || grid.dimensions() != indices.len()) {
            return refuse(format!(
                "a loop stores to `{field}` by one index for each axis of its grid, which it must span"
            ));
        }
        let ticket =
            if let Change::Take(number) = change { each.variables[*number].0.value_type() } else { field.value_type() };
        if *change != Change::Put && (field.value_type().is_float() || ticket != field.value_type()) {
            return refuse(format!("a loop adds only whole numbers, with tickets of their type, unlike `{field}`"));
        }
    }
    Ok(())
}
