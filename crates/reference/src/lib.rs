//! The backend that the others are checked against.
//!
//! It evaluates a routine's graph as it is written, one node at a time over whole blocks of points, and uses no
//! planner. It is slow, and runs on any processor. For Poisson's equation it shares the host's solver.

mod apply;
mod evaluate;
mod looping;

use std::sync::Arc;

use itertools::Itertools;
use rollwave_expr::graph::Graph;
use rollwave_expr::{Field, Fold, Type};
use rollwave_grid::Region;
use rollwave_stencil::{
    Action, Backend, Batch, Buffer, Divider, HostMemory, Launch, Memory, Operation, Plan, Result, Routine, Storage,
    Store, Strategy, Term, Tiling, Work,
};

use crate::evaluate::State;

/// The reference backend.
#[derive(Debug, Default)]
pub struct Reference {
    memory: HostMemory,
    operations: Vec<(Arc<Graph>, Operation, Vec<Field>)>,
    storage: Option<Storage>,
}

impl Backend for Reference {
    fn name(&self) -> &'static str {
        "reference"
    }

    fn device(&self) -> String {
        format!("{} threads", rayon::current_num_threads())
    }

    fn tiling(&self) -> Tiling {
        Strategy::Direct.into()
    }

    fn set_tiling(&mut self, _: Tiling) {}

    fn memory(&mut self) -> &mut dyn Memory {
        &mut self.memory
    }

    fn plan(&mut self, mut routine: Routine, _: Tiling, storage: &mut Storage) -> Result<Plan> {
        Divider::new(&routine, &|problem| problem.columns()).finish(&mut routine, storage)?;
        for operation in &routine.operations {
            if let Work::Loop(turns) = &operation.work {
                turns.variables.iter().try_for_each(|variable| storage.reserve(variable, turns.region))?;
            }
        }
        let graph = Arc::new(routine.graph);
        let launch = |operation: Operation| {
            if let Work::Trade(trade) = operation.work {
                return Action::Trade { trade, clear: None };
            }
            let variables = if let Work::Loop(turns) = &operation.work { &turns.variables[..] } else { &[] };
            let used = graph.fields(operation.values()).chain(operation.targets()).chain(variables);
            let fields: Vec<Field> = used.filter(|field| !field.is_scalar()).unique().cloned().collect();
            self.operations.push((graph.clone(), operation, fields.clone()));
            Action::Launch { kernel: self.operations.len() - 1, fields }
        };
        Ok(Plan { setup: Vec::new(), actions: routine.operations.into_iter().map(launch).collect() })
    }

    fn describe(&self, kernel: usize) -> String {
        let operation = &self.operations[kernel].1;
        let mut names: Vec<&str> = operation.targets().into_iter().map(Field::name).collect();
        names.dedup();
        format!("{} {}", operation.purpose, names.join(", "))
    }

    fn compile(&mut self, _: usize, storage: &Storage) -> Result<()> {
        self.storage = Some(storage.clone());
        Ok(())
    }

    fn submit(&mut self, batch: &Batch) -> Result<()> {
        batch.launches.iter().try_for_each(|launch| self.run(launch, batch.scalars))?;
        batch.copies.iter().for_each(|block| self.memory.copy_block(block));
        Ok(())
    }
}

impl Reference {
    fn run(&mut self, launch: &Launch, scalars: Buffer) -> Result<()> {
        let (graph, operation, fields) = &self.operations[launch.kernel];
        let storage = self.storage.as_ref().expect("a machine compiles before it submits");
        let mut state = State { graph, storage, memory: &mut self.memory, scalars, fields, buffers: &launch.buffers };
        if state.evaluate(&[operation.guard], Region::ORIGIN)?[0][[0, 0, 0]] == 0 {
            return Ok(());
        }

        match &operation.work {
            Work::Store { stores, watch } => {
                let mut values = Vec::new();
                for alike in stores.chunk_by(|one, other| one.region == other.region) {
                    values.extend(state.evaluate(&Vec::from_iter(alike.iter().map(|it| it.value)), alike[0].region)?);
                }
                for (Store { target, region, .. }, values) in stores.iter().zip(values) {
                    let ty = storage.element(&target.field);
                    let (mut set, [x, y, z]) = (state.writer(&target.field), region.start);
                    for ((k, j, i), &bits) in values.indexed_iter() {
                        set(target.index([x + i as i64, y + j as i64, z + k as i64]), bits);
                    }
                    drop(set);
                    if let Some(alarm) =
                        watch.as_ref().filter(|_| values.iter().any(|&bits| !ty.decode(bits).is_finite()))
                    {
                        state.writer(alarm)([0; 3], Type::F64.encode(1.0));
                    }
                }
            }
            Work::Solve { field, problem, seams, .. } => {
                state.memory.solve(&*HostMemory::solver(problem, field, seams.as_ref(), storage), &launch.buffers);
            }
            Work::Loop(turns) => looping::run(turns, &mut state)?,
            Work::Trade(_) => unreachable!("a trade is no launch"),
            Work::Reduce { region, along: Some(along), terms } => {
                for (Term { result, .. }, values) in terms.iter().zip(state.evaluate(&operation.values(), *region)?) {
                    let sums = values
                        .fold_axis(ndarray::Axis(2 - *along as usize), 0.0, |sum, &bits| sum + f64::from_bits(bits));
                    let mut set = state.writer(result);
                    storage
                        .points(result)
                        .tiles([1; 3])
                        .zip(&sums)
                        .for_each(|(point, sum)| set(point.start, sum.to_bits()));
                }
            }
            Work::Reduce { region, along: None, terms } => {
                for (Term { fold, result, .. }, values) in
                    terms.iter().zip(state.evaluate(&operation.values(), *region)?)
                {
                    let values = values.into_iter().map(f64::from_bits).collect::<Vec<_>>();
                    let pieces = values.chunks(region.size()[0]).flat_map(|row| row.chunks(Fold::PIECE));
                    let total = fold.finish(&mut pieces.map(|piece| fold.piece(piece)).collect::<Vec<_>>());
                    state.writer(result)([0; 3], total.to_bits());
                }
            }
        }
        Ok(())
    }
}
