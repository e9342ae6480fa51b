//! Questions about a whole expression, and substitution in it.

use rollwave_grid::Axis;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::expr::Kind;
use crate::{Expr, Field, with_stack};

impl Expr {
    /// Calls `enter` once on each distinct node, unshifted, and goes on to its operands if it returns true.
    pub(crate) fn walk(&self, mut enter: impl FnMut(Expr) -> bool) {
        let (mut seen, mut pending) = (FxHashSet::default(), vec![&self.node]);
        while let Some(node) = pending.pop() {
            if seen.insert(node.id) && enter(Expr { node: node.clone(), offset: [0; 3] }) {
                pending.extend(node.operands.iter().rev().map(|operand| &operand.node));
            }
        }
    }

    /// The fields and scalars that the value depends on.
    pub fn fields(&self) -> Vec<Field> {
        let mut fields = indexmap::IndexSet::new();
        self.walk(|expr| {
            match &expr.node.kind {
                Kind::Read(_) => fields.extend([Field(expr)]),
                Kind::Gather(field, _) => fields.extend([field.clone()]),
                _ => {}
            }
            true
        });
        fields.into_iter().collect()
    }

    /// How far along `axis` the value reads fields, in half cells.
    pub fn reach(&self, axis: Axis) -> i64 {
        type Bounds = Option<(i64, i64)>;
        fn bounds(expr: &Expr, axis: Axis, done: &mut FxHashMap<u128, Bounds>) -> Bounds {
            let node = expr.axes().contains(axis).then_some(&expr.node)?;
            let own = done.get(&node.id).copied().unwrap_or_else(|| match node.kind {
                Kind::Read(_) => Some((0, 0)),
                _ => (node.operands.iter().filter_map(|operand| with_stack(|| bounds(operand, axis, done))))
                    .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))),
            });
            done.insert(node.id, own);
            own.map(|(low, high)| (low + expr.offset[axis], high + expr.offset[axis]))
        }
        bounds(self, axis, &mut FxHashMap::default()).map_or(0, |(low, high)| high.max(-low))
    }

    /// Whether the value at a point depends on that point alone, through fields and coordinates only.
    pub fn is_pointwise(&self) -> bool {
        let mut pointwise = self.offset == [0; 3];
        self.walk(|expr| {
            pointwise &= match &expr.node.kind {
                _ if expr.axes().is_empty() => return false,
                Kind::Profile(profile) => profile.is_coordinate(),
                Kind::Pin(..) | Kind::Reduce(..) => false,
                _ => expr.node.operands.iter().all(|operand| operand.offset == [0; 3]),
            };
            pointwise
        });
        pointwise
    }

    /// The same formula with each of the `replacements` in place of its key: a field, a scalar or a coordinate. What
    /// is within a reduction or a probe is left alone.
    pub fn substitute(&self, replacements: impl IntoIterator<Item = (Expr, Expr)>) -> Expr {
        fn rebuild(expr: &Expr, done: &mut FxHashMap<u128, Expr>) -> Expr {
            let node = &expr.node;
            if !done.contains_key(&node.id) {
                let is_probe = node.axes.is_empty() && matches!(node.kind, Kind::Pin(..));
                if node.operands.is_empty() || is_probe || matches!(node.kind, Kind::Reduce(..)) {
                    return expr.clone();
                }
                let operands = node.operands.iter().map(|operand| with_stack(|| rebuild(operand, done))).collect();
                done.insert(node.id, Expr::node(node.kind.clone(), node.ty, operands));
            }
            done[&node.id].moved(expr.offset)
        }
        let typed = replacements.into_iter().map(|(old, new)| (old.node.id, new.cast(old.node.ty)));
        rebuild(self, &mut typed.collect())
    }

    /// The same operations, on what `change` makes of each value that they start from, such as a field at some offset.
    /// Whatever is the same at every point is left alone.
    pub fn map_inputs(&self, change: impl Fn(&Expr) -> Expr) -> Expr {
        fn rebuild(expr: &Expr, change: &dyn Fn(&Expr) -> Expr, done: &mut FxHashMap<Expr, Expr>) -> Expr {
            let (node, known) = (&expr.node, done.get(expr).or(expr.axes().is_empty().then_some(expr)));
            let rebuilt = known.cloned().unwrap_or_else(|| match node.kind {
                Kind::Apply(..) | Kind::Function(_) | Kind::Cast => {
                    let own = |operand: &Expr| with_stack(|| rebuild(&operand.moved(expr.offset), change, done));
                    Expr::node(node.kind.clone(), node.ty, node.operands.iter().map(own).collect())
                }
                _ => change(expr).cast(node.ty),
            });
            done.insert(expr.clone(), rebuilt.clone());
            rebuilt
        }
        rebuild(self, &change, &mut FxHashMap::default())
    }
}
