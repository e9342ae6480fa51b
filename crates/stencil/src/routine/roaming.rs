//! The operations that move a herd on several ranks.

use std::sync::Arc;

use rollwave_expr::Field;
use rollwave_expr::graph::{Reach, Source};
use rustc_hash::FxHashMap;

use super::elaborate::Elaboration;
use super::{Purpose, Work};
use crate::split::Goods;
use crate::{Assignment, Herd, Program, Result, Trade};

impl Elaboration<'_> {
    pub(super) fn roam(&mut self, herd: &Herd, assignments: &[Assignment], alarm: &Field) -> Result<()> {
        if !self.constraints.herds.contains(herd) {
            return self.set(assignments, Some(alarm));
        }
        // A rank has only each point's own values at hand, and not what a reduction, a probe or a gather reads.
        let at_hand = || herd.fields.iter().map(|field| (field.into(), 0.0.into()));
        for field in assignments.iter().flat_map(|set| set.value.substitute(at_hand()).fields()) {
            self.round_up(&field)?;
        }
        let (own, handing) = herd.divide(assignments, self.share)?;
        self.is_roaming = true;
        self.set(&own, Some(alarm))?;

        let (graph, update) = (&mut self.lowering.graph, self.operations.last_mut().expect("it has just set fields"));
        let mut nearer = FxHashMap::default();
        for id in graph.cone(update.values()) {
            let node = graph[id].clone();
            if let Source::Gather(field, Reach::Anywhere) = node.source
                && self.share.has(&field)
            {
                nearer.insert(id, graph.add(Source::Gather(field, Reach::Home), node.ty, node.operands));
            }
        }
        update.map_values(|value| graph.substitute(value, &nearer));
        self.among_ranks(&handing)
    }

    /// Makes the ranks' copies of `field` alike, if it moves with a herd.
    pub(super) fn round_up(&mut self, field: &Field) -> Result<()> {
        let is_stale = !self.is_roaming && !self.fresh.contains(field);
        let Some(herd) = self.constraints.herds.iter().find(|herd| is_stale && herd.fields.contains(field)) else {
            return Ok(());
        };
        self.among_ranks(&herd.round_up(self.share)?)?;
        self.fresh.extend(herd.fields.iter().cloned());
        Ok(())
    }

    fn among_ranks(&mut self, program: &Program) -> Result<()> {
        self.discarded.extend(program.scratch.iter().cloned());
        self.is_roaming = true;
        self.program(program).map(|()| self.is_roaming = false)
    }

    pub(super) fn pool(&mut self, parcels: &[Field; 2], width: usize) -> Result<()> {
        let goods = Goods::Parcels { parcels: parcels.clone(), width };
        self.push(Purpose::Trade, Work::Trade(Arc::new(Trade { due: None, goods })))
    }
}
