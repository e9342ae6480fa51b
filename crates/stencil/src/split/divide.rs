//! From the operations of a routine to those of one rank, with the trades between them.

use std::sync::Arc;

use indexmap::IndexMap;
use rollwave_expr::graph::{Access, Graph, Source, Value};
use rollwave_expr::{Field, Fold, Op, Type};
use rollwave_grid::Region;
use rollwave_poisson::Problem;

use super::cover::Cover;
use super::fetch::{self, Need};
use super::rewrite::Rewriter;
use super::trade::Pieces;
use super::{Goods, Partial, Trade};
use crate::{Error, Operation, Purpose, Result, Routine, Storage, Store, Work};

/// Takes a routine's operations in order, and gives this rank's.
#[derive(Clone)]
pub struct Divider<'a> {
    running: Value,
    /// How many tridiagonal systems the backend makes of a problem.
    pub(super) columns: &'a dyn Fn(&Problem) -> usize,
    /// The scalars that still differ between the ranks, and the guard that they were made under.
    partials: Vec<Partial>,
    guard: Value,
    /// What has been fetched under no condition, and still holds.
    fetched: Vec<Need>,
    made: Vec<Operation>,
}

impl<'a> Divider<'a> {
    /// A divider for `routine`, on a backend that solves a problem in so many `columns`.
    pub fn new(routine: &Routine, columns: &'a dyn Fn(&Problem) -> usize) -> Divider<'a> {
        let (running, partials, fetched, made) = (routine.running, Vec::new(), Vec::new(), Vec::new());
        Divider { running, columns, partials, guard: running, fetched, made }
    }

    /// Replaces all that is left of the routine.
    pub fn finish(mut self, routine: &mut Routine, storage: &mut Storage) -> Result<()> {
        self.with(routine, storage, &[], |this, operations, rewriter| {
            operations.into_iter().try_for_each(|operation| this.take(operation, rewriter))?;
            this.combine(rewriter)
        })
    }

    /// Replaces the operations of a pass: so many `fills`, and then those of one kernel, each computed to its extent.
    /// It returns where the kernel's operations now start, and which of them this rank has.
    pub(crate) fn pass(
        &mut self,
        routine: &mut Routine,
        (fills, extents): (usize, &[Region]),
        levels: &[Field],
        storage: &mut Storage,
    ) -> Result<(usize, Vec<bool>)> {
        let mut kept = vec![true; extents.len()];
        self.with(routine, storage, levels, |this, mut operations, rewriter| {
            let together = operations.split_off(fills);
            operations.into_iter().try_for_each(|fill| this.take(fill, rewriter))?;
            let own = together.iter().zip(extents).map(|(operation, extent)| stores(operation, extent, rewriter));
            let own: Vec<Option<Operation>> = own.collect::<Result<_>>()?;
            this.fetch(rewriter)?;
            kept = own.iter().map(Option::is_some).collect();
            this.made.extend(own.into_iter().flatten());
            together.iter().for_each(|operation| this.note(operation, rewriter));
            this.fetched.clear();
            Ok(())
        })?;
        Ok((routine.operations.len() - kept.iter().filter(|&&is_kept| is_kept).count(), kept))
    }

    fn with(
        &mut self,
        Routine { graph, operations, .. }: &mut Routine,
        storage: &mut Storage,
        levels: &[Field],
        divide: impl FnOnce(&mut Self, Vec<Operation>, &mut Rewriter) -> Result<()>,
    ) -> Result<()> {
        let share = &storage.share().clone();
        if share.ranks().count() > 1 {
            divide(
                self,
                std::mem::take(operations),
                &mut Rewriter { graph, storage, share, levels, needs: Vec::new() },
            )?;
            *operations = std::mem::take(&mut self.made);
        }
        Ok(())
    }

    fn take(&mut self, operation: Operation, rewriter: &mut Rewriter) -> Result<()> {
        let read = rewriter.graph.fields(operation.values().into_iter().chain([operation.guard]));
        let set = operation.targets().into_iter().filter(|&field| Some(field) != operation.watch());
        let is_partial = read.chain(set).any(|field| self.partials.iter().any(|partial| partial.scalar == *field));
        if is_partial || operation.guard != self.guard {
            self.combine(rewriter)?;
        }
        self.guard = operation.guard;

        match &operation.work {
            Work::Store { .. } => {
                let own = stores(&operation, &Region::ORIGIN, rewriter)?;
                self.fetch(rewriter)?;
                self.made.extend(own);
            }
            Work::Reduce { region, along, terms } => self.reduce(region, *along, terms, rewriter)?,
            Work::Solve { field, problem, .. } if rewriter.share.has(field) => self.solve(field, problem, rewriter)?,
            Work::Loop(_) if fields_of(&operation, rewriter.graph).any(|field| rewriter.share.has(field)) => {
                return Err(Error::Program(
                    "a loop cannot reach a grid that is cut among several ranks: run it on one".into(),
                ));
            }
            Work::Trade(trade) => self.trade(trade.goods.clone(), rewriter)?,
            Work::Solve { .. } | Work::Loop(_) => self.made.push(operation.clone()),
        }
        self.note(&operation, rewriter);
        Ok(())
    }

    /// Takes note of what `operation` changes.
    fn note(&mut self, operation: &Operation, rewriter: &Rewriter) {
        let targets = operation.targets();
        self.fetched.retain(|need| !targets.contains(&&need.field));
        if let Some(alarm) = operation.watch() {
            self.defer(Partial {
                scalar: alarm.clone(),
                fold: Fold::Max,
                ranks: (0..rewriter.share.ranks().count()).collect(),
            });
        }
    }

    /// Puts off combining a scalar until something reads it, so that several go together.
    pub(super) fn defer(&mut self, partial: Partial) {
        if !self.partials.contains(&partial) {
            self.partials.push(partial);
        }
    }

    fn combine(&mut self, rewriter: &mut Rewriter) -> Result<()> {
        let partials = std::mem::take(&mut self.partials);
        if partials.is_empty() { Ok(()) } else { self.trade(Goods::Partials(partials), rewriter) }
    }

    /// Brings what the rewriter's values read.
    pub(super) fn fetch(&mut self, rewriter: &mut Rewriter) -> Result<()> {
        let mut needs = std::mem::take(&mut rewriter.needs);
        needs.retain(|need| !self.fetched.iter().any(|old| old.meets(need)));
        self.send(fetch::pieces(&needs, rewriter.share), rewriter)?;
        self.fetched.extend(needs.into_iter().filter(|_| self.guard == self.running));
        Ok(())
    }

    pub(super) fn send(&mut self, pieces: Pieces, rewriter: &mut Rewriter) -> Result<()> {
        pieces.reserve(rewriter.storage)?.map_or(Ok(()), |goods| self.trade(goods, rewriter))
    }

    /// The host makes a trade, so under a condition it has to look first whether that holds.
    fn trade(&mut self, goods: Goods, rewriter: &mut Rewriter) -> Result<()> {
        let due = (self.guard != self.running).then(|| Field::scalar("(trade is due)"));
        if let Some(due) = &due {
            rewriter.storage.reserve(due, Region::ORIGIN)?;
            let work = Work::Store { stores: vec![flag(due, self.guard, rewriter.graph)], watch: None };
            self.made.push(Operation { purpose: Purpose::Update, guard: self.running, work });
        }
        self.push(Purpose::Trade, Work::Trade(Arc::new(Trade { due, goods })));
        Ok(())
    }

    /// Adds an operation under the guard of the one that is being taken.
    pub(super) fn push(&mut self, purpose: Purpose, work: Work) {
        self.made.push(Operation { purpose, guard: self.guard, work });
    }
}

fn fields_of<'a>(operation: &'a Operation, graph: &'a Graph) -> impl Iterator<Item = &'a Field> {
    graph.fields(operation.values()).chain(operation.targets())
}

fn flag(scalar: &Field, condition: Value, graph: &mut Graph) -> Store {
    let [yes, no] = [1.0_f64, 0.0].map(|number| graph.add(Source::Constant(number.to_bits()), Type::F64, Vec::new()));
    let value = graph.add(Source::Apply(Op::Select), Type::F64, vec![condition, yes, no]);
    Store { target: Access::here(scalar), value, region: Region::ORIGIN, replaces: true }
}

/// This rank's part of the stores of `operation`, if it has any.
fn stores(operation: &Operation, extent: &Region, rewriter: &mut Rewriter) -> Result<Option<Operation>> {
    let (share, mut groups) = (rewriter.share, IndexMap::<Cover, Vec<&Store>>::new());
    for store @ Store { target, .. } in operation.stores() {
        let (cuts, mut region) = (rewriter.cuts(&target.field, target.axes()), store.region);
        if let Purpose::Ghosts(across) = operation.purpose
            && share.has(&target.field)
            && share.is_periodic(across)
        {
            // The ghosts across a periodic cut are halos. Any rank's rows may be fetched to make their corners.
            if share.axes().contains(across) {
                continue;
            }
            let rings = cuts.iter().filter(|&axis| share.is_periodic(axis));
            region = rings.fold(region, |region, axis| region.with(axis, 0..share.length(axis)));
        }
        let pins = share.cuts(&target.field).keep(target.pins);
        groups.entry(Cover::new(share, &region, cuts, pins, extent)).or_default().push(store);
    }

    let mut own = Vec::new();
    for (cover, stores) in groups {
        let values = rewriter.rewrite(&Vec::from_iter(stores.iter().map(|store| store.value)), &cover)?;
        let Some(region) = cover.own(share) else { continue };
        let localised = |(store, value): (&Store, Value)| Store {
            target: rewriter.localised(&store.target),
            value,
            region,
            ..*store
        };
        own.extend(stores.into_iter().zip(values).map(localised));
    }
    let work = Work::Store { stores: own, watch: operation.watch().cloned() };
    Ok(Some(Operation { work, ..*operation }).filter(|own| !own.stores().is_empty()))
}
