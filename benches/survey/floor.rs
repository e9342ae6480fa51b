//! The least time that a step could take with one pass through memory for each update.

use std::collections::HashSet;
use std::time::Instant;

use itertools::Itertools;
use rollwave::expr::graph::{Graph, Id, Source};
use rollwave::expr::{Op, Precision};
use rollwave::prelude::*;
use rollwave::stencil::{Constraints, Machine, Operation, Purpose, Routine, Work};

/// What a backend can do in a second.
pub struct Peak {
    /// Read plus written.
    pub bytes: f64,
    /// In `f64`. A multiply-add is one.
    pub operations: f64,
}

impl Peak {
    pub fn measure() -> rollwave::Result<Peak> {
        const CHAINS: usize = 12;
        const LINKS: usize = 100;
        let grid = Grid::uniform([4096, 4096], [0.0..1.0, 0.0..1.0])?;
        let field = grid.field("f");
        let mut chains = Vec::from_iter((0..CHAINS).map(|chain| &field + chain as f64));
        for _ in 0..LINKS {
            chains.iter_mut().for_each(|value| *value = value.square() - 0.5);
        }
        let mut machine = Machine::new(Backend::auto()?.into(), Precision::F64, Constraints::default());
        let program = machine.load(Program::default().set(&field, 1e-9 * chains.into_iter().sum::<Expr>()))?;
        let mut least = f64::MAX;
        for _ in 0..4 {
            let started = Instant::now();
            machine.submit(&[program], 1)?;
            least = machine.wait().map(|_| least.min(started.elapsed().as_secs_f64()))?;
        }
        let operations = (CHAINS * LINKS * grid.cell_count()) as f64 / least;
        Ok(Peak { bytes: rollwave::bench::copy_bandwidth(Backend::auto()?)?, operations })
    }

    /// The seconds for each update, reduction and solve that always runs, by its bytes or its operations, whichever take longer.
    pub fn floor(&self, routine: &Routine, precision: Precision) -> f64 {
        let word = rollwave::expr::Type::Real.resolve(precision).bytes() as f64;
        let seconds = |operation: &Operation| {
            let (graph, (_, region)) = (&routine.graph, operation.values_over()[0]);
            let nodes = usual_nodes(graph, operation);
            let is_large = |field: &&Field| 2 * field.points().len() > region.len();
            let read = nodes.iter().filter_map(|&id| graph[id].field()).filter(is_large).unique().count();
            let axes = region.size().iter().filter(|&&points| points > 1).count();
            let words = match operation.work {
                // There is a transform along all axes but one, each way, and between those the systems along the last.
                Work::Solve { .. } => 2 * (2 * axes.max(1) - 1),
                _ => read + operation.targets().into_iter().filter(is_large).unique().count(),
            };
            let varying = nodes.iter().map(|&id| &graph[id]).filter(|node| node.axes.iter().count() >= axes);
            let operations: usize =
                varying.map(|it| if let Source::Apply(op) = it.source { op.cost() } else { 0 }).sum();
            region.len() as f64 * word * (words as f64 / self.bytes).max(operations as f64 / (8.0 * self.operations))
        };
        let counts = |it: &&Operation| matches!(it.purpose, Purpose::Update | Purpose::Reduction | Purpose::Solve);
        routine.operations.iter().filter(|it| it.guard == routine.running).filter(counts).map(seconds).sum()
    }
}

/// Those that are not only `rarely` needed. Each counts once, however many neighbours read it.
fn usual_nodes(graph: &Graph, operation: &Operation) -> HashSet<Id> {
    let (mut found, mut pending) = (HashSet::new(), operation.values());
    while let Some(value) = pending.pop() {
        let node = &graph[value.id];
        let is_rare =
            node.source == Source::Apply(Op::Select) && graph[node.operands[0].id].source == Source::Apply(Op::Rarely);
        if found.insert(value.id) {
            pending
                .extend(node.operands.iter().enumerate().filter(|(place, _)| !is_rare || *place != 1).map(|it| it.1));
        }
    }
    found
}
