//! Expressions as backends see them: concrete types, whole-cell offsets, and machine operations only.

use std::collections::BTreeSet;
use std::ops;

use indexmap::IndexSet;
use rollwave_grid::{Axes, Axis, Index, Region};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::{Field, Op, Type};

/// A node's place in its [`Graph`]. Operands come before the nodes that use them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(usize);

/// A node, evaluated some cells away from the current point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value {
    /// The node.
    pub id: Id,
    /// The distance, which is 0 along the axes on which the node does not vary.
    pub offset: Index,
}

/// The way from the current point to a point of a field.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// The field.
    pub field: Field,
    /// A fixed index along each axis on which the access does not move with the current point.
    pub pins: [Option<i64>; 3],
}

impl Access {
    /// The field at the current point.
    pub fn here(field: &Field) -> Access {
        Access { field: field.clone(), pins: [None; 3] }
    }

    /// The axes on which the access moves with the current point.
    pub fn axes(&self) -> Axes {
        self.field.axes().iter().filter(|&axis| self.pins[axis].is_none()).collect()
    }

    /// The field's point that is reached from the point `from`.
    pub fn index(&self, from: Index) -> Index {
        self.field.axes().keep(Axis::ALL.map(|axis| self.pins[axis].unwrap_or(from[axis])))
    }

    /// The field's points that are reached from the points of `from`.
    pub fn region(&self, from: &Region) -> Region {
        Region { start: self.index(from.start), end: self.index(from.end.map(|end| end - 1)).map(|last| last + 1) }
    }
}

/// Where a node's value comes from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// These bits.
    Constant(u64),
    /// A field.
    Read(Access),
    /// A field, at the `U32` indices that the operands give for each axis that it spans. They count as signed.
    Gather(Field, Reach),
    /// An operation on the operands.
    Apply(Op),
}

/// How far a gather goes, which is what a rank needs of its field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reach {
    /// To any point.
    Anywhere,
    /// So many cells from the current point.
    Near(Index),
    /// One cell from those that the rank has.
    Home,
}

/// One step of a computation.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    /// Where the value comes from.
    pub source: Source,
    /// Its type, which is never `Real`.
    pub ty: Type,
    /// The operands. Along each axis, the first that varies has no offset, so that shifted copies are one node.
    pub operands: Vec<Value>,
    /// The axes along which the value varies.
    pub axes: Axes,
}

impl Node {
    /// The field that the node reads, if any.
    pub fn field(&self) -> Option<&Field> {
        match &self.source {
            Source::Read(Access { field, .. }) | Source::Gather(field, _) => Some(field),
            Source::Constant(_) | Source::Apply(_) => None,
        }
    }
}

/// A set of nodes, each of which is there once.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    nodes: IndexSet<Node, FxBuildHasher>,
}

impl Graph {
    /// Adds a node, or finds it. Operations on constants fold, which never changes a bit.
    pub fn add(&mut self, source: Source, ty: Type, mut operands: Vec<Value>) -> Value {
        if let Source::Apply(op) = source {
            let constants: Vec<Option<u64>> = operands.iter().map(|&operand| self.constant(operand)).collect();
            if let (Op::Select, Some(condition)) = (op, constants[0]) {
                return operands[if condition != 0 { 1 } else { 2 }];
            }
            if constants.iter().all(Option::is_some) {
                let bits = std::array::from_fn(|number| constants.get(number).copied().flatten().unwrap_or(0));
                return self.add(Source::Constant(op.evaluate(self[operands[0].id].ty, bits)), ty, Vec::new());
            }
        }

        let own = if let Source::Read(access) = &source { access.axes() } else { Axes::NONE };
        let axes = operands.iter().fold(own, |axes, operand| axes | self[operand.id].axes);
        let anchor = Axis::ALL.map(|axis| {
            operands.iter().find(|operand| self[operand.id].axes.contains(axis)).map_or(0, |first| first.offset[axis])
        });
        operands.iter_mut().for_each(|operand| *operand = self.moved(*operand, anchor.map(|cells| -cells)));
        Value { id: Id(self.nodes.insert_full(Node { source, ty, operands, axes }).0), offset: anchor }
    }

    /// The bits of `value`, if it is a constant.
    pub fn constant(&self, value: Value) -> Option<u64> {
        if let Source::Constant(bits) = self[value.id].source { Some(bits) } else { None }
    }

    /// `value`, evaluated `by` further away.
    pub fn moved(&self, value: Value, by: Index) -> Value {
        Value { id: value.id, offset: self[value.id].axes.keep(Axis::ALL.map(|axis| value.offset[axis] + by[axis])) }
    }

    /// The operands of `value`, moved as it is.
    pub fn operands(&self, value: Value) -> impl Iterator<Item = Value> + '_ {
        self[value.id].operands.iter().map(move |&operand| self.moved(operand, value.offset))
    }

    /// The nodes that `roots` depend on, themselves included, operands first.
    pub fn cone(&self, roots: impl IntoIterator<Item = Value>) -> BTreeSet<Id> {
        let (mut found, mut pending) = (BTreeSet::new(), roots.into_iter().collect::<Vec<_>>());
        while let Some(Value { id, .. }) = pending.pop() {
            if found.insert(id) {
                pending.extend(&self[id].operands);
            }
        }
        found
    }

    /// The fields that `roots` read, some maybe more than once.
    pub fn fields(&self, roots: impl IntoIterator<Item = Value>) -> impl Iterator<Item = &Field> {
        self.cone(roots).into_iter().filter_map(|id| self[id].field())
    }

    /// `root` with the given values in place of some nodes.
    pub fn substitute(&mut self, root: Value, replacements: &FxHashMap<Id, Value>) -> Value {
        let mut done = FxHashMap::default();
        for id in self.cone([root]) {
            if let Some(&new) = replacements.get(&id) {
                done.insert(id, new);
            } else if self[id].operands.iter().any(|operand| done.contains_key(&operand.id)) {
                let Node { source, ty, operands, .. } = self[id].clone();
                let operands = operands.into_iter().map(|operand| self.changed(operand, &done)).collect();
                done.insert(id, self.add(source, ty, operands));
            }
        }
        self.changed(root, &done)
    }

    fn changed(&self, value: Value, changes: &FxHashMap<Id, Value>) -> Value {
        changes.get(&value.id).map_or(value, |&new| self.moved(new, value.offset))
    }
}

impl ops::Index<Id> for Graph {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id.0]
    }
}
