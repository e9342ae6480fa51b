//! Reductions over a grid that is cut. The ranks' parts are always folded in the ranks' order, so all get the same bits.

use indexmap::IndexMap;
use rollwave_expr::graph::{Access, Source};
use rollwave_expr::{Field, Type};
use rollwave_grid::{Axes, Axis, Region};

use super::cover::Cover;
use super::rewrite::Rewriter;
use super::trade::Pieces;
use super::{Divider, Partial, Piece, Share};
use crate::{Demand, Purpose, Result, Term, Work};

impl Divider<'_> {
    pub(super) fn reduce(
        &mut self,
        region: &Region,
        along: Option<Axis>,
        terms: &[Term],
        rewriter: &mut Rewriter,
    ) -> Result<()> {
        let (share, mut groups) = (rewriter.share, IndexMap::<Cover, Vec<Term>>::new());
        for term in terms {
            groups.entry(cover(term, region, along, rewriter)?).or_default().push(term.clone());
        }
        for (cover, terms) in &mut groups {
            let values = rewriter.rewrite(&Vec::from_iter(terms.iter().map(|term| term.value)), cover)?;
            terms.iter_mut().zip(values).for_each(|(term, value)| term.value = value);
        }
        self.fetch(rewriter)?;

        for (cover, terms) in groups {
            if let Some(region) = cover.own(share) {
                self.push(Purpose::Reduction, Work::Reduce { region, along, terms: terms.clone() });
            }
            let ranks =
                Vec::from_iter((0..share.ranks().count()).filter(|&it| cover.at(share.position_of(it)).is_some()));
            match along {
                Some(along) if cover.cuts.contains(along) => self.add_up(along, terms, rewriter)?,
                None if !cover.cuts.is_empty() || ranks.len() < share.ranks().count() => {
                    let partial = |Term { result, fold, .. }| Partial { scalar: result, fold, ranks: ranks.clone() };
                    terms.into_iter().for_each(|term| self.defer(partial(term)));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Each rank in a row `along` an axis stacks the sums of them all, and sums the stack.
    fn add_up(&mut self, along: Axis, mut terms: Vec<Term>, rewriter: &mut Rewriter) -> Result<()> {
        let (share, mut pieces, mut region) = (rewriter.share, Pieces::default(), Region::ORIGIN);
        let (own, count) = (share.position(), share.counts()[along]);
        for Term { value, result, .. } in &mut terms {
            let sums = Piece { field: result.clone(), points: rewriter.storage.points(result) };
            region = sums.points.with(along, 0..count as i64);
            let axes = result.axes() | along.into();
            let stack = rewriter.storage.scratch(format!("{result} (stacked)"), region.size(), axes, Type::F64)?;
            let layer =
                |at: usize| Piece { field: stack.clone(), points: region.with(along, at as i64..at as i64 + 1) };
            let rank = |at: usize| share.rank_at(Axis::ALL.map(|axis| if axis == along { at } else { own[axis] }));
            for (from, to) in Share::ways(own[along], count) {
                pieces.add(share.ranks().rank(), (rank(from), sums.clone()), (rank(to), layer(from)));
            }
            *value = rewriter.graph.add(Source::Read(Access::here(&stack)), Type::F64, Vec::new());
        }
        self.send(pieces, rewriter)?;
        self.push(Purpose::Reduction, Work::Reduce { region, along: Some(along), terms });
        Ok(())
    }
}

/// A fold over a plane is left to the ranks that the plane lies on.
fn cover(term: &Term, region: &Region, along: Option<Axis>, rewriter: &Rewriter) -> Result<Cover> {
    let (share, demand) = (rewriter.share, Demand::of(rewriter.graph, [term.value])?);
    let reads = || demand.reads(rewriter.graph).map(|(access, _)| access).filter(|access| share.has(&access.field));
    let moving: Option<&Field> = reads().find(|access| !access.axes().is_empty()).map(|access| &access.field);
    let spanned: Axes = Axis::ALL.into_iter().filter(|&axis| region.size()[axis] > 1).collect();
    let (cuts, pins) = match (along, moving) {
        (Some(_), _) => (rewriter.cuts(&term.result, spanned), [None; 3]),
        (None, Some(field)) => {
            let pin = |axis: Axis| Some(reads().find_map(|access| access.pins[axis]).unwrap_or(0));
            (rewriter.cuts(field, spanned), Axis::ALL.map(pin))
        }
        (None, None) => (Axes::NONE, [None; 3]),
    };
    Ok(Cover::new(share, region, cuts, pins, &Region::ORIGIN))
}
