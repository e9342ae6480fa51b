//! What an update needs for one point: each value, how wide a stencil it has, and where it is needed.

use rollwave_expr::Op;
use rollwave_expr::graph::{Graph, Source, Value};
use rollwave_expr::with_stack;
use rollwave_grid::{Axes, Axis, Index, Region};
use rustc_hash::FxHashMap;

/// The values of an update, operands first. Offsets count only along some axes: along the others, each makes another value.
pub(super) struct Needs {
    pub items: Vec<Need>,
    /// The results.
    pub roots: Vec<Link>,
}

pub(super) struct Need {
    /// With no offset along the axes that count.
    pub value: Value,
    pub operands: Vec<Link>,
    /// The offsets from it at which it reads fields.
    pub stencil: Region,
    /// The offsets from the point at which it is needed.
    pub extent: Region,
}

#[derive(Clone, Copy)]
pub(super) struct Link {
    pub item: usize,
    pub offset: Index,
    /// Whether only a rare choice takes it.
    pub is_rare: bool,
}

/// The part of `value` that tells it from others, and its offset along the `axes` that count.
pub(super) fn split(value: Value, axes: Axes) -> (Value, Index) {
    let along = axes.keep(value.offset);
    (Value { id: value.id, offset: Axis::ALL.map(|axis| value.offset[axis] - along[axis]) }, along)
}

impl Needs {
    pub fn new(graph: &Graph, roots: &[Value], axes: Axes) -> Needs {
        let (mut needs, mut known) = (Needs { items: Vec::new(), roots: Vec::new() }, FxHashMap::default());
        needs.roots = roots.iter().map(|&root| needs.link(graph, root, axes, &mut known)).collect();

        let mut extents: Vec<Option<Region>> = vec![None; needs.items.len()];
        let spread = |extents: &mut [Option<Region>], items: &[Need], links: &[Link], from: Region| {
            for link in links {
                let own = from.shifted(link.offset).projected(graph[items[link.item].value.id].axes);
                extents[link.item] = Some(extents[link.item].map_or(own, |hull| hull.hull(&own)));
            }
        };
        spread(&mut extents, &needs.items, &needs.roots, Region::ORIGIN);
        for number in (0..needs.items.len()).rev() {
            needs.items[number].extent = extents[number].expect("its users come after it");
            spread(&mut extents, &needs.items, &needs.items[number].operands, needs.items[number].extent);
        }
        needs
    }

    fn link(&mut self, graph: &Graph, value: Value, axes: Axes, known: &mut FxHashMap<Value, usize>) -> Link {
        let (value, offset) = split(value, axes);
        if let Some(&item) = known.get(&value) {
            return Link { item, offset, is_rare: false };
        }
        let mut operands: Vec<Link> =
            graph.operands(value).map(|operand| with_stack(|| self.link(graph, operand, axes, known))).collect();
        let node = &graph[value.id];
        if node.source == Source::Apply(Op::Select) {
            operands[1].is_rare = graph[node.operands[0].id].source == Source::Apply(Op::Rarely);
        }
        let stencil = Axis::ALL.into_iter().fold(Region::ORIGIN, |stencil, axis| {
            let varying = operands.iter().filter(|link| graph[self.items[link.item].value.id].axes.contains(axis));
            let ranges = varying.map(|link| self.items[link.item].stencil.shifted(link.offset).along(axis));
            stencil.with(axis, ranges.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or(0..1))
        });
        known.insert(value, self.items.len());
        self.items.push(Need { value, operands, stencil, extent: Region::ORIGIN });
        Link { item: self.items.len() - 1, offset, is_rare: false }
    }
}

impl Need {
    /// The size of its stencil, from z to x. A value comes no earlier in this order than its operands.
    pub fn width(&self) -> [usize; 3] {
        let [x, y, z] = self.stencil.size();
        [z, y, x]
    }

    /// The offset that puts the middle of its stencil on the point.
    pub fn centring(&self) -> Index {
        Axis::ALL.map(|axis| -(self.stencil.start[axis] + self.stencil.size()[axis] as i64 / 2))
    }
}
