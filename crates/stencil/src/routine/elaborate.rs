//! From a program to a routine: before each assignment goes whatever it reads that is out of date.

use std::collections::HashSet;

use indexmap::IndexMap;
use itertools::Itertools;
use rollwave_expr::graph::{Access, Value};
use rollwave_expr::{
    Expr, ExprError, Field, Fold, Lowering, Precision, Reduction, Type, is_finite, select, with_stack,
};
use rollwave_grid::{Location, Region};

use super::ghosts::Slab;
use super::{Operation, Purpose, Routine, Store, Term, Work, control};
use crate::program::{Points, Statement};
use crate::{Assignment, Constraints, Error, Program, Result, Share, demand};

/// A [`Store`] whose value is still an expression.
pub(super) struct Wanted {
    pub target: Access,
    pub value: Expr,
    pub region: Region,
    pub replaces: bool,
}

pub(super) struct Elaboration<'a> {
    pub constraints: &'a Constraints,
    pub lowering: Lowering,
    pub share: &'a Share,
    pub operations: Vec<Operation>,
    pub discarded: Vec<Field>,
    pub touched: IndexMap<Field, Region>,
    /// The conditions around the current statement, outermost first.
    guards: Vec<Expr>,
    /// The defined fields and reductions that have been computed since the last assignment.
    pub fresh: HashSet<Field>,
    /// The ghost points that have been set since the last assignment.
    pub filled: Vec<Slab>,
    /// The defined fields that are being computed, which must not need themselves.
    defining: Vec<Field>,
    /// How many ghost fills are waiting for the current one.
    pub nested_fills: usize,
    /// Whether the current statement only looks at the fields.
    pub observing: bool,
    /// Whether it wants each rank's own copy of a herd.
    pub is_roaming: bool,
    /// Whether a sum may depend on its order, and so on the number of ranks.
    sums_may_round: bool,
}

impl Routine {
    /// Works out all that `program` needs in order to run under `constraints`, on a rank with some `share`.
    pub fn new(
        program: &Program,
        (constraints, share): (&Constraints, &Share),
        precision: Precision,
        repeated: bool,
    ) -> Result<Routine> {
        let mut elaboration = Elaboration {
            constraints,
            lowering: Lowering::new(precision),
            share,
            operations: Vec::new(),
            discarded: program.scratch.clone(),
            touched: IndexMap::new(),
            guards: vec![control::halted().equals(0.0)],
            fresh: HashSet::new(),
            filled: Vec::new(),
            defining: Vec::new(),
            nested_fills: 0,
            observing: false,
            is_roaming: false,
            // What passes through a Poisson solve does so anyway.
            sums_may_round: !constraints.potentials.is_empty() || program.inverts(),
        };
        let mut whole = program.clone();
        whole.set(&control::completed(), control::completed() + 1.0).set(&control::halted(), control::halting());
        elaboration.program(&whole)?;
        let running = elaboration.guard()?;
        let Elaboration { lowering, operations, touched, discarded, .. } = elaboration;
        let sources = constraints.potentials.iter().map(|field| field.companion("source"));
        let defined = constraints.definitions.keys().cloned().chain(sources).collect();
        Ok(Routine { graph: lowering.graph, operations, running, touched, defined, discarded, repeated })
    }
}

impl Elaboration<'_> {
    pub(super) fn program(&mut self, program: &Program) -> Result<()> {
        program.statements.iter().try_for_each(|statement| match statement {
            Statement::Set { assignments, watch } => self.set(assignments, watch.as_ref()),
            Statement::Observe(assignments) => {
                self.observing = true;
                self.set(assignments, None).map(|()| self.observing = false)
            }
            Statement::HaltIf(condition) => {
                self.set(&[Assignment::new(&control::halting(), select(condition, 1.0, control::halting()))], None)
            }
            Statement::When(condition, body) => {
                let holds = Field::scalar(format!("(condition {})", self.guards.len()));
                self.set(&[Assignment::new(&holds, condition.cast(Type::Bool))], None)?;
                self.guards.push(self.guards[self.guards.len() - 1].clone() & holds.cast(Type::Bool));
                self.program(body)?;
                self.guards.pop();
                self.forget();
                Ok(())
            }
            Statement::Settle(field) => self.read_ahead(&[(field.into(), field.points())]).map(drop),
            Statement::Loop(each) => self.repeat(each).map(|()| self.forget()),
            Statement::Roam { herd, assignments, alarm } => self.roam(herd, assignments, alarm),
            Statement::Pool { parcels, width } => self.pool(parcels, *width),
            Statement::Invert(field) => self.invert(field, self.problem(field)?).map(|()| self.forget()),
        })
    }

    fn forget(&mut self) {
        self.fresh.clear();
        self.filled.clear();
    }

    pub(super) fn set(&mut self, assignments: &[Assignment], watch: Option<&Field>) -> Result<()> {
        if let Some(twice) = assignments.iter().map(|assignment| &assignment.field).duplicates().next() {
            return Err(Error::Program(format!("`{twice}` is set twice at once")));
        }
        if let Some(alarm) = watch.filter(|alarm| !alarm.is_scalar() || alarm.value_type() != Type::F64) {
            return Err(Error::Program(format!("the alarm `{alarm}` must be an f64 scalar")));
        }
        assignments.iter().try_for_each(|set| self.constraints.check_settable(&set.field))?;
        assignments.iter().try_for_each(|set| self.round_up(&set.field))?;

        let (scalars, fields): (Vec<_>, Vec<_>) = assignments.iter().cloned().partition(|set| set.field.is_scalar());
        let mut late = scalars.clone();
        if !fields.is_empty() {
            // The scalars see the old fields and the fields see the old scalars, so the new scalars wait aside.
            let aside = |set: &Assignment| set.field.companion("next");
            self.assign(&scalars.iter().map(|set| Assignment::new(&aside(set), &set.value)).collect_vec(), None)?;
            self.assign(&fields, watch)?;
            late = scalars.iter().map(|set| Assignment::new(&set.field, aside(set))).collect();
        }
        self.assign(&late, None)?;
        if let (Some(alarm), false) = (watch, scalars.is_empty()) {
            let watched = scalars.iter().filter(|set| set.field.value_type().is_float());
            let alarmed = watched.fold(alarm.into(), |rest: Expr, set| select(is_finite(&set.field), rest, 1.0));
            self.assign(&[Assignment::new(alarm, alarmed)], None)?;
        }
        self.forget();
        Ok(())
    }

    pub(super) fn assign(&mut self, assignments: &[Assignment], watch: Option<&Field>) -> Result<()> {
        let wanted = assignments.iter().map(|Assignment { field, value, points }| {
            let (region, replaces) = match points {
                Points::FreeIn(other) => (self.constraints.boundaries.free_points(other), true),
                Points::Within(region) => (*region, false),
            };
            if !field.points().contains(&region) {
                return Err(Error::Program(format!("the points to set are not all within `{field}`")));
            }
            Ok(Wanted { target: Access::here(field), value: value.clone(), region, replaces })
        });
        self.store(Purpose::Update, wanted.collect::<Result<_>>()?, watch)
    }

    pub(super) fn store(&mut self, purpose: Purpose, mut wanted: Vec<Wanted>, watch: Option<&Field>) -> Result<()> {
        wanted.retain(|store| !store.region.is_empty());
        let mut reads = Vec::new();
        for Wanted { target, value, region, .. } in &wanted {
            let (field, value) = (&target.field, value.cast(target.field.value_type()));
            if let Some(axis) = value.axes().iter().find(|&axis| !target.axes().contains(axis)) {
                return Err(Error::Program(format!(
                    "the value for `{field}` varies along {axis}, and `{field}` does not"
                )));
            }
            // Adding the field shows whether the two are on one grid and at one location.
            let beside = target.field.axes().iter().filter(|&axis| target.pins[axis].is_some());
            let own = beside.fold(Expr::from(field), |own, axis| own.pin(axis, field.location().along(axis).place(0)));
            own.equals(&value)
                .check()
                .map_err(|error| Error::Expr { place: format!("the value for `{field}`"), error })?;
            self.touch(field, target.region(region));
            reads.push((value, field.location(), *region));
        }

        let values = self.lower_all(&reads)?;
        let store = |(Wanted { target, region, replaces, .. }, value)| Store { target, value, region, replaces };
        let stores = wanted.into_iter().zip(values).map(store).collect_vec();
        if !stores.is_empty() {
            self.push(purpose, Work::Store { stores, watch: watch.cloned() })?;
        }
        Ok(())
    }

    fn reduce(&mut self, reductions: Vec<Reduction>) -> Result<()> {
        let mut by_region: IndexMap<_, Vec<Reduction>> = IndexMap::new();
        for reduction in reductions.into_iter().unique_by(|reduction| reduction.result.clone()) {
            let key = (reduction.operand.grid().cloned(), reduction.region(), reduction.along);
            by_region.entry(key).or_default().push(reduction);
        }
        for ((_, region, along), reductions) in by_region {
            let values =
                self.read_ahead(&reductions.iter().map(|each| (each.operand.clone(), region)).collect_vec())?;
            // One may be nested in another, and so have just been made.
            let (reductions, values): (Vec<_>, Vec<_>) =
                reductions.into_iter().zip(values).filter(|(each, _)| !self.fresh.contains(&each.result)).unzip();
            if reductions.is_empty() {
                continue;
            }
            // Records and statistics are observed under a condition. They steer nothing, and take one pass.
            let is_recorded = self.observing && self.guards.len() > 1;
            if !self.sums_may_round && !is_recorded && reductions.iter().any(|each| each.fold == Fold::Sum) {
                self.reduce_in_any_order(&reductions)?;
                continue;
            }
            self.fresh.extend(reductions.iter().map(|reduction| reduction.result.clone()));
            let term = |(Reduction { fold, result, .. }, value)| Term { fold, value, result };
            self.push(
                Purpose::Reduction,
                Work::Reduce { region, along, terms: reductions.into_iter().zip(values).map(term).collect() },
            )?;
        }
        Ok(())
    }

    fn reduce_in_any_order(&mut self, reductions: &[Reduction]) -> Result<()> {
        let exactly = |each: &Reduction| match each.fold {
            Fold::Sum => Assignment::new(&each.result, each.in_any_order()),
            fold => Assignment::new(&each.result, each.operand.fold(fold)),
        };
        self.sums_may_round = true;
        self.assign(&reductions.iter().map(exactly).collect_vec(), None)?;
        self.sums_may_round = false;
        self.fresh.extend(reductions.iter().map(|each| each.result.clone()));
        Ok(())
    }

    pub(super) fn read_ahead(&mut self, values: &[(Expr, Region)]) -> Result<Vec<Value>> {
        self.lower_all(&values.iter().map(|(value, region)| (value.clone(), value.location(), *region)).collect_vec())
    }

    /// Lowers expressions that will be computed over regions, and brings all that they read up to date.
    fn lower_all(&mut self, exprs: &[(Expr, Location, Region)]) -> Result<Vec<Value>> {
        for field in exprs.iter().flat_map(|(expr, ..)| expr.fields()) {
            self.round_up(&field)?;
            self.define(&field)?;
        }
        let reductions = exprs.iter().flat_map(|(expr, ..)| expr.reductions());
        let stale = reductions.filter(|reduction| !self.fresh.contains(&reduction.result)).collect();
        with_stack(|| self.reduce(stale))?;

        let values: Vec<Value> = exprs.iter().map(|(expr, location, _)| self.lower(expr, *location)).try_collect()?;
        let reads = demand::reads(
            &self.lowering.graph,
            &values.iter().zip(exprs).map(|(&value, expr)| (value, expr.2)).collect_vec(),
        )?;
        reads.iter().for_each(|(field, region)| self.touch(field, *region));
        self.fill_ghosts(&reads)?;
        Ok(values)
    }

    fn define(&mut self, field: &Field) -> Result<()> {
        let Some(value) = self.constraints.definitions.get(field).filter(|_| !self.fresh.contains(field)) else {
            return Ok(());
        };
        if self.defining.contains(field) {
            return Err(Error::Program(format!("`{field}` is needed to compute itself")));
        }
        self.defining.push(field.clone());
        with_stack(|| match self.constraints.potentials.contains(field) {
            true => self.solve(field, value),
            false => self.assign(&[Assignment::new(field, value)], None),
        })?;
        self.fresh.extend(self.defining.pop());
        Ok(())
    }

    pub(super) fn touch(&mut self, field: &Field, region: Region) {
        let touched = self.touched.entry(field.clone()).or_insert(region);
        *touched = touched.hull(&region);
    }

    fn lower(&mut self, expr: &Expr, location: Location) -> Result<Value> {
        let described = |error: ExprError| Error::Expr { place: "an expression".into(), error };
        self.lowering.lower(expr, location).map_err(described)
    }

    fn guard(&mut self) -> Result<Value> {
        self.lower(&self.guards[self.guards.len() - 1].clone(), Location::CENTRE)
    }

    pub(super) fn push(&mut self, purpose: Purpose, work: Work) -> Result<()> {
        let guard = self.guard()?;
        self.operations.push(Operation { purpose, guard, work });
        Ok(())
    }
}
