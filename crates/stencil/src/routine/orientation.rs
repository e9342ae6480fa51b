//! A grid with few cells along x is kept transposed, because vectors and warps run along x.
//!
//! ```text
//!   # #
//!   # #       # # # #       Only the machine's fields and routines change. Programs, and the arrays
//!   # #   ->  # # # #       that go in and out, keep to the grid as it was given.
//!   # #
//! ```

use std::sync::Arc;

use rollwave_expr::graph::{Access, Graph, Id, Node, Reach, Source, Value};
use rollwave_expr::{Field, Op, Type};
use rollwave_grid::{Axis, Grid, Transposition};
use rustc_hash::FxHashMap;

use super::{Operation, Purpose, Routine, Store, Turns, Work};
use crate::{Error, Loop, Result};

/// Rows of fewer cells than this give way to an axis that has so many times more, and at least as many.
const SHORT_ROW: usize = 128;
const LONGER_BY: usize = 3;

/// The one grid that a machine transposes, if there is any.
#[derive(Clone, Debug, Default)]
pub(crate) struct Orientation(Option<(Grid, Transposition)>);

impl Orientation {
    pub fn suiting(grid: &Grid) -> Orientation {
        let cells = |axis: &Axis| grid.line(*axis).cells();
        let (row, longest) = (cells(&Axis::X), grid.axes().max_by_key(cells).expect("a grid has an axis"));
        let pays = row < SHORT_ROW && cells(&longest) >= SHORT_ROW.max(LONGER_BY * row);
        Orientation(pays.then(|| (grid.clone(), Transposition(longest))))
    }

    pub fn transposition(&self) -> Transposition {
        self.0.as_ref().map_or(Transposition::NONE, |it| it.1)
    }

    /// What becomes of the axes of `field`.
    pub fn of(&self, field: &Field) -> Transposition {
        self.0.as_ref().filter(|it| field.grid() == Some(&it.0)).map_or(Transposition::NONE, |it| it.1)
    }

    /// The field that stands for `field` in memory.
    pub fn field(&self, field: &Field) -> Field {
        field.transposed(self.of(field))
    }

    /// The same work, on those fields.
    pub fn routine(&self, routine: Routine) -> Result<Routine> {
        if self.0.is_none() {
            return Ok(routine);
        }
        let Routine { graph, mut operations, running, touched, defined, discarded, repeated } = routine;
        let mut copier = Copier { orientation: self, graph: Graph::default(), done: FxHashMap::default() };
        let roots = operations.iter().flat_map(|it| it.values().into_iter().chain([it.guard]));
        graph.cone(roots.chain([running])).into_iter().for_each(|id| copier.add(id, &graph[id]));
        operations.iter_mut().try_for_each(|operation| copier.operation(operation))?;

        let touched = touched.iter().map(|(field, points)| (self.field(field), self.of(field).region(*points)));
        let [defined, discarded] = [defined, discarded].map(|all| all.iter().map(|it| self.field(it)).collect());
        let (running, touched) = (copier.value(running), touched.collect());
        Ok(Routine { graph: copier.graph, operations, running, touched, defined, discarded, repeated })
    }

    fn access(&self, Access { field, pins }: &Access) -> Access {
        Access { field: self.field(field), pins: self.of(field).each(*pins) }
    }

    /// Reorders the `indices` of a point of `field`, which are one for each axis that it spans.
    fn reorder(&self, field: &Field, indices: &mut [Value]) {
        let mut placed = Vec::from_iter(field.axes().iter().map(|it| self.of(field).axis(it)).zip(indices.to_vec()));
        placed.sort();
        indices.iter_mut().zip(placed).for_each(|(index, (_, value))| *index = value);
    }
}

struct Copier<'a> {
    orientation: &'a Orientation,
    graph: Graph,
    /// What each node has become, and what has become of the axes along which it varies.
    done: FxHashMap<Id, (Value, Transposition)>,
}

impl Copier<'_> {
    fn add(&mut self, id: Id, node: &Node) {
        let (orientation, mut own) = (self.orientation, self.shared_by(&node.operands));
        let mut operands = Vec::from_iter(node.operands.iter().map(|&operand| self.value(operand)));
        let source = match &node.source {
            Source::Read(access) => {
                own = if node.axes.is_empty() { own } else { orientation.of(&access.field) };
                Source::Read(orientation.access(access))
            }
            Source::Gather(field, reach) => {
                orientation.reorder(field, &mut operands);
                let near = |cells| Reach::Near(orientation.of(field).each(cells));
                Source::Gather(orientation.field(field), if let Reach::Near(it) = *reach { near(it) } else { *reach })
            }
            source => source.clone(),
        };
        self.done.insert(id, (self.graph.add(source, node.ty, operands), own));
    }

    /// What has become of the axes of some `values` on one grid.
    fn shared_by(&self, values: &[Value]) -> Transposition {
        let mut each = values.iter().map(|value| self.done[&value.id].1);
        each.find(|&it| it != Transposition::NONE).unwrap_or(Transposition::NONE)
    }

    fn value(&self, value: Value) -> Value {
        let (node, transposition) = self.done[&value.id];
        self.graph.moved(node, transposition.each(value.offset))
    }

    fn operation(&mut self, operation: &mut Operation) -> Result<()> {
        let (orientation, of_values) = (self.orientation, self.shared_by(&operation.values()));
        let own = operation.targets().first().map_or(Transposition::NONE, |field| orientation.of(field));
        operation.map_values(|value| self.value(value));
        if let Purpose::Ghosts(axis) = &mut operation.purpose {
            *axis = own.axis(*axis);
        }
        match &mut operation.work {
            Work::Store { stores, .. } => {
                for Store { target, region, .. } in stores {
                    (*region, *target) = (orientation.of(&target.field).region(*region), orientation.access(target));
                }
            }
            Work::Reduce { region, along, terms } => {
                let own = if along.is_some() { own } else { of_values };
                (*region, *along) = (own.region(*region), along.map(|axis| own.axis(axis)));
                terms.iter_mut().for_each(|term| term.result = orientation.field(&term.result));
            }
            Work::Solve { field, source, region, problem, .. } => {
                (*field, *source) = (orientation.field(field), self.value(*source));
                (*region, *problem) = (own.region(*region), Arc::new(problem.transposed(own)));
            }
            Work::Loop(turns) => self.effects(Arc::make_mut(turns))?,
            Work::Trade(_) => {}
        }
        Ok(())
    }

    fn effects(&mut self, turns: &mut Turns) -> Result<()> {
        let orientation = self.orientation;
        if let Some((_, table)) = turns.columns.iter().find(|it| orientation.of(&it.1) != Transposition::NONE) {
            return Err(Error::Program(format!("the table `{table}` needs a grid of its own, not the simulation's")));
        }
        let indices = Vec::from_iter(turns.places().map(|(_, first, value)| first..value));
        for (effect, indices) in turns.effects.iter_mut().zip(indices) {
            let (marked, indices) = (turns.turn[indices.start], &mut turns.turn[indices]);
            orientation.reorder(&effect.field, indices);
            effect.field = orientation.field(&effect.field);
            if indices[0] != marked {
                // It is the first index that tells a backend to skip a point.
                let nowhere = self.graph.add(Source::Constant(Loop::NOWHERE.into()), Type::U32, Vec::new());
                let skips = self.graph.add(Source::Apply(Op::Equal), Type::Bool, vec![marked, nowhere]);
                indices[0] = self.graph.add(Source::Apply(Op::Select), Type::U32, vec![skips, nowhere, indices[0]]);
            }
        }
        Ok(())
    }
}
