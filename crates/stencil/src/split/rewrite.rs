//! Values as one rank computes them: in its own indices, and from copies of what lies on other ranks.

use std::ops::Range;

use indexmap::IndexMap;
use rollwave_expr::graph::{Access, Graph, Id, Node, Reach, Source, Value};
use rollwave_expr::{Field, Op, Type};
use rollwave_grid::{Axes, Axis, Index, Region};
use rustc_hash::FxHashMap;

use super::Share;
use super::cover::Cover;
use super::fetch::Need;
use crate::{Demand, Result, Storage};

pub(super) struct Rewriter<'a> {
    pub graph: &'a mut Graph,
    pub storage: &'a mut Storage,
    pub share: &'a Share,
    /// Fields that exist only within a kernel.
    pub levels: &'a [Field],
    /// What the values so far read.
    pub needs: Vec<Need>,
}

impl Rewriter<'_> {
    /// The `values` that the ranks compute over a `cover`.
    pub fn rewrite(&mut self, values: &[Value], cover: &Cover) -> Result<Vec<Value>> {
        let demand = Demand::of(self.graph, values.iter().copied())?;
        // Offsets are kept apart by their direction, so that a stencil with no corners fetches none.
        let mut reads: IndexMap<(Access, Index), Region> = IndexMap::new();
        for (access, offset) in demand.reads(self.graph).filter(|(access, _)| self.share.has(&access.field)) {
            let (direction, point) = (self.share.axes().keep(offset.map(i64::signum)), Region::point(offset));
            reads.entry((access.clone(), direction)).and_modify(|all| *all = all.hull(&point)).or_insert(point);
        }
        let stencil = reads.values().fold(Region::ORIGIN, |all, offsets| all.hull(offsets));
        for ((access, _), offsets) in reads {
            self.need(&access.field, cover.through(&access, &offsets), self.nearby(&access, cover).field)?;
        }

        let mut done: FxHashMap<Id, Value> = FxHashMap::default();
        for id in demand.nodes() {
            let Node { source, ty, operands, axes } = self.graph[id].clone();
            let mut operands = Vec::from_iter(operands.iter().map(|it| self.graph.moved(done[&it.id], it.offset)));
            let source = match source {
                Source::Read(access) => Source::Read(self.nearby(&access, cover)),
                Source::Gather(field, reach) if !self.share.cuts(&field).is_empty() => {
                    let moves = self.share.cuts(&field).iter().all(|it| axes.contains(it) && cover.cuts.contains(it));
                    let home =
                        || Cover::new(self.share, &field.points(), self.share.cuts(&field), [None; 3], &Region::ORIGIN);
                    let (offsets, cover) = match reach {
                        Reach::Near(reach) if moves => (Some(stencil.grown(&Region::around(reach))), cover),
                        Reach::Home => (Some(Region::around([1; 3])), &home()),
                        _ => (None, cover),
                    };
                    Source::Gather(self.gathered(&field, offsets, cover, &mut operands)?, reach)
                }
                source => source,
            };
            done.insert(id, self.graph.add(source, ty, operands));
        }
        Ok(values.iter().map(|value| self.graph.moved(done[&value.id], value.offset)).collect())
    }

    /// `access`, with its pins in this rank's indices.
    pub fn localised(&self, Access { field, pins }: &Access) -> Access {
        let corner = self.share.corner(field);
        Access { field: field.clone(), pins: Axis::ALL.map(|axis| pins[axis].map(|pin| pin - corner[axis])) }
    }

    /// The same, unless some rank does not own the point that it is pinned to. Then all read a copy of that layer.
    fn nearby(&self, access @ Access { field, pins }: &Access, cover: &Cover) -> Access {
        let is_owned = |axis: Axis| {
            pins[axis].is_none_or(|pin| cover.positions(axis).all(|(at, _)| self.share.owned(axis, at).contains(&pin)))
        };
        match field.grid() {
            Some(grid) if !self.share.cuts(field).iter().all(is_owned) => {
                let place = pins.map(|pin| pin.map_or(":".into(), |pin| pin.to_string())).join(", ");
                let copy = Field::new(format!("{field} [{place}]"), grid, field.location(), access.axes());
                Access::here(&copy.with_type(field.value_type()))
            }
            _ => self.localised(access),
        }
    }

    fn need(&mut self, field: &Field, points: Cover, holder: Field) -> Result<()> {
        if self.levels.contains(field) {
            return Ok(());
        }
        if let Some(own) = points.at(self.share.position()) {
            self.storage.reserve(&holder, self.share.localised(&holder, &own.projected(holder.axes())))?;
        }
        if field.table().is_none() {
            self.needs.push(Need { field: field.clone(), points, holder });
        }
        Ok(())
    }

    /// The field to gather from: with a halo for some `offsets`, or with none a copy of it all. The `indices` follow.
    fn gathered(
        &mut self,
        field: &Field,
        offsets: Option<Region>,
        cover: &Cover,
        indices: &mut [Value],
    ) -> Result<Field> {
        let (all, cuts) = (field.points(), self.share.cuts(field));
        let Some(offsets) = offsets else {
            let copy =
                self.storage.scratch(format!("{field} (whole)"), all.size(), field.axes(), field.value_type())?;
            return self.need(field, cover.map(|axis, _| all.along(axis)), copy.clone()).map(|()| copy);
        };
        let windows = cover.map(|axis, own| {
            let (wide, length) = (all.with(axis, own.clone()).grown(&offsets), all.end[axis]);
            let spare = (length - (own.end - own.start)).max(0) / 2;
            match self.share.is_periodic(axis) {
                _ if !cuts.contains(axis) => all.along(axis),
                true if wide.size()[axis] as i64 > length => own.start - spare..own.start - spare + length,
                true => wide.along(axis),
                false => wide.intersection(&all).along(axis),
            }
        });
        for (axis, index) in field.axes().iter().zip(indices).filter(|(axis, _)| cuts.contains(*axis)) {
            let window = windows.ranges[axis][self.share.position()[axis]].clone();
            *index = self.within(*index, window, all.end[axis], self.share.start()[axis]);
        }
        self.need(field, windows, field.clone()).map(|()| field.clone())
    }

    /// Where an `index` along an axis of some `length` is in a `window`, counted from `start`. That is
    /// `min((index - window.start) mod length, window.len - 1) + window.start - start`, in unsigned arithmetic that wraps.
    fn within(&mut self, index: Value, window: Range<i64>, length: i64, start: i64) -> Value {
        let [ahead, length, last, first] =
            [length - window.start.rem_euclid(length), length, window.end - window.start - 1, window.start - start]
                .map(|number| self.graph.add(Source::Constant(u64::from(number as u32)), Type::U32, Vec::new()));
        let mut apply = |op: Op, operands: &[Value]| {
            self.graph.add(Source::Apply(op), if op == Op::Less { Type::Bool } else { Type::U32 }, operands.to_vec())
        };
        let further = apply(Op::Add, &[index, ahead]);
        let (is_short, wrapped) = (apply(Op::Less, &[further, length]), apply(Op::Sub, &[further, length]));
        let place = apply(Op::Select, &[is_short, further, wrapped]);
        let place = apply(Op::Min, &[place, last]);
        apply(Op::Add, &[place, first])
    }

    /// The axes that are cut, among some `axes` of a value that is on the grid of `field`.
    pub fn cuts(&self, field: &Field, axes: Axes) -> Axes {
        self.share.axes().iter().filter(|&axis| self.share.has(field) && axes.contains(axis)).collect()
    }
}
