//! The planner: from a routine to kernels that compute the same bits with less work.
//!
//! | Pass | What it saves |
//! |---|---|
//! | `scalars` | Launches, by folding updates of scalars into the kernels that read them |
//! | `temporal` | Memory traffic, by doing several updates in one pass |
//! | `tables` | Arithmetic, by computing once what depends on the grid alone |
//! | `buffers` | Copies, by trading buffers |
//! | `ghosts` | Memory traffic, by letting an update fill the ends of the rows that it reads |
//! | `overlap` | Waiting, by computing what needs no halo while the ranks trade |
//! | `stages` | Arithmetic, by computing once per point what several points read |
//! | `sweeps` | Registers, by cutting a large update into a kernel for each axis or two |
//! | `branches` | Arithmetic, by skipping what only a rare choice needs |

mod branches;
mod buffers;
mod code;
mod draft;
mod ghosts;
mod kernel;
mod needs;
mod overlap;
mod scalars;
mod stages;
mod sweeps;
mod tables;
mod temporal;

use std::fmt;

pub use branches::Branch;
pub use code::{Code, Instruction, Step};
pub use draft::Draft;
pub use kernel::{Fill, Kernel, Sink, Stage, Target, Wall};
use rollwave_expr::Field;
use rollwave_expr::graph::{Graph, Value};
use rollwave_grid::{Axes, Axis};
use rollwave_poisson::Problem;

use self::draft::Parts;
use crate::{Action, Divider, Estimate, Ghosts, Operation, Plan, Purpose, Result, Routine, Storage, Tiling, Work};

/// What a backend makes of a draft.
pub trait Finisher {
    /// How a kernel goes through the grid.
    type Shape;

    /// Chooses the kernel's stages and its shape. It may decline a draft that is [optional](Draft::is_optional).
    fn finish(&self, draft: &Draft, tiling: Tiling) -> Option<Finished<Self::Shape>>;

    /// If the draft is too large for one kernel, the axes of each sweep that it should be cut into.
    fn sweeps(&self, _draft: &Draft, _tiling: Tiling) -> Option<Vec<Axes>> {
        None
    }

    /// How many tridiagonal systems it makes of `problem`.
    fn columns(&self, problem: &Problem) -> usize {
        problem.columns()
    }

    /// Reserves the further fields that it takes to solve `problem` in `field`.
    fn workspace(&self, _field: &Field, _problem: &Problem, _storage: &mut Storage) -> Result<Vec<Field>> {
        Ok(Vec::new())
    }
}

/// A kernel in the shape that a backend has given it.
pub struct Finished<Shape> {
    /// The kernel.
    pub kernel: Kernel,
    /// Its shape.
    pub shape: Shape,
    /// The time that a launch takes, by the backend's cost model.
    pub seconds: f64,
    /// The time that compiling it takes, likewise.
    pub seconds_to_compile: f64,
}

impl<Shape: fmt::Display> fmt::Display for Finished<Shape> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Finished { kernel, shape, .. } = self;
        if kernel.is_stencil() { write!(f, "{kernel}; {shape}") } else { kernel.fmt(f) }
    }
}

/// Plans `routine`, and returns its kernels, which take the numbers from `first` on.
pub fn plan<F: Finisher>(
    mut routine: Routine,
    tiling: Tiling,
    storage: &mut Storage,
    (finisher, first): (&F, usize),
) -> Result<(Plan, Vec<Finished<F::Shape>>)> {
    scalars::defer(&mut routine);
    let (mut planner, mut plan) = (Planner { tiling, storage, finisher, first, kernels: Vec::new() }, Plan::default());
    let columns = |problem: &Problem| finisher.columns(problem);
    let mut divider = Divider::new(&routine, &columns);
    while let Some(depth) = tiling.pass_depth().filter(|_| routine.repeated)
        && planner.pass(&mut routine, depth, &mut divider, &mut plan)?
    {}
    divider.finish(&mut routine, planner.storage)?;
    if routine.repeated {
        let tables = tables::extract(&mut routine, planner.storage)?;
        plan.setup.extend(planner.actions(&tables, &mut routine.graph, routine.running)?);
    }
    plan.actions.extend(planner.actions(&routine.operations, &mut routine.graph, routine.running)?);
    overlap::mark(&mut plan.actions, |number| &planner.kernels[number - first].kernel, planner.storage.share());
    Ok((plan, planner.kernels))
}

/// What the plan of `routine` would cost.
pub fn estimate<F: Finisher<Shape: fmt::Display>>(
    routine: Routine,
    tiling: Tiling,
    storage: &mut Storage,
    finisher: &F,
) -> Result<Estimate> {
    let (plan, kernels) = plan(routine, tiling, storage, (finisher, 0))?;
    let trading = |action: &Action| if let Action::Trade { trade, .. } = action { trade.seconds(storage) } else { 0.0 };
    let mut estimate = Estimate { seconds: plan.actions.iter().map(trading).sum(), ..Estimate::default() };
    for finished in plan.actions.iter().filter_map(Action::kernel).map(|number| &kernels[number]) {
        let Finished { kernel, seconds, seconds_to_compile, .. } = finished;
        estimate.seconds += seconds;
        estimate.seconds_to_compile += seconds_to_compile;
        estimate.kernels.push(finished.to_string());
        if kernel.purpose == Purpose::Update && !kernel.stages.is_empty() {
            estimate.bytes += kernel.region.len() as f64 * kernel.traffic().iter().sum::<usize>() as f64;
            estimate.passes.push(kernel.levels);
            estimate.operations = estimate.operations.max(kernel.stages.iter().map(Stage::operations).sum());
            estimate.makes_ghosts |= !kernel.walls.is_empty();
        }
    }
    // The ranks must all come to the same choice.
    Ok(storage.share().ranks().first(estimate))
}

struct Planner<'a, F: Finisher> {
    tiling: Tiling,
    storage: &'a mut Storage,
    finisher: &'a F,
    first: usize,
    kernels: Vec<Finished<F::Shape>>,
}

impl<F: Finisher> Planner<'_, F> {
    /// Takes the updates at the start of `routine` into `plan` as one pass, if they allow it and the backend agrees.
    fn pass(&mut self, routine: &mut Routine, depth: usize, divider: &mut Divider, plan: &mut Plan) -> Result<bool> {
        let (mut storage, mut trial) = (self.storage.clone(), divider.clone());
        let Some(mut pass) = temporal::fuse(routine, depth, &mut storage)? else { return Ok(false) };
        pass.divide(&mut trial, &mut storage)?;
        let tables = tables::extract(&mut pass.routine, &mut storage)?;
        let draft = Draft::new(&pass.routine.graph, pass.parts(), &mut storage)?;
        let finished = self.finisher.finish(&draft, self.tiling);
        let is_agreed = self.storage.share().ranks().all(finished.is_some());
        let Some(launch) = keep(&draft, finished.filter(|_| is_agreed), self.first, &mut self.kernels) else {
            return Ok(false);
        };

        (*self.storage, *divider) = (storage, trial);
        let Routine { mut graph, operations, running, .. } = pass.routine;
        plan.setup.extend(self.actions(&tables, &mut graph, running)?);
        plan.actions.extend(self.actions(&operations[..pass.fills], &mut graph, running)?);
        plan.actions.push(launch);
        plan.actions.extend(pass.swaps.into_iter().map(|(one, other)| Action::Swap(one, other)));
        routine.operations.drain(..pass.replaced);
        Ok(true)
    }

    fn actions(&mut self, operations: &[Operation], graph: &mut Graph, running: Value) -> Result<Vec<Action>> {
        let (mut actions, mut waiting) = (Vec::new(), None);
        for (place, operation) in operations.iter().enumerate() {
            if waiting.is_none()
                && self.tiling.ghosts != Ghosts::Kernels
                && !self.storage.share().axes().contains(Axis::X)
                && let Some(distance) = ghosts::sole_reader(&operations[place..], graph)?
            {
                waiting = Some((operation, place + distance));
                continue;
            }
            if let Work::Trade(trade) = &operation.work {
                actions.push(Action::Trade { trade: trade.clone(), clear: None });
                continue;
            }
            if let Work::Solve { field, problem, .. } = &operation.work {
                let workspace = &self.finisher.workspace(field, problem, self.storage)?;
                actions.extend(self.launch(graph, Parts { workspace, ..Parts::of(operation, &[]) })?);
                continue;
            }
            let split = buffers::split(operation.clone(), operation.guard != running, graph, self.storage)?;
            let mut kernels = &split.kernels[..];
            if let Some((fill, _)) = waiting.take_if(|(_, reader)| *reader == place) {
                match self.launch(graph, Parts { fill: Some(fill), ..Parts::of(&kernels[0], &split.swaps) })? {
                    Some(both) => {
                        actions.push(both);
                        kernels = &kernels[1..];
                    }
                    None => actions.extend(self.launch(graph, Parts::of(fill, &[]))?),
                }
            }
            for kernel in kernels {
                actions.extend(self.in_sweeps(graph, kernel, &split.swaps)?);
            }
            actions.extend(split.swaps.into_iter().map(|(one, other)| Action::Swap(one, other)));
        }
        Ok(actions)
    }

    /// One launch for `operation`, or several if the backend asks for that and it can be cut.
    fn in_sweeps(&mut self, graph: &mut Graph, operation: &Operation, swaps: &[(Field, Field)]) -> Result<Vec<Action>> {
        let draft = Draft::new(graph, Parts::of(operation, swaps), self.storage)?;
        let Some(axes) = self.finisher.sweeps(&draft, self.tiling) else {
            return Ok(Vec::from_iter(keep(
                &draft,
                self.finisher.finish(&draft, self.tiling),
                self.first,
                &mut self.kernels,
            )));
        };
        let Some(sweeps) = sweeps::cut(operation, &axes, graph, self.storage)? else {
            return Ok(Vec::from_iter(self.launch(graph, Parts::of(operation, swaps))?));
        };
        let launch =
            |(sweep, axes)| self.launch(graph, Parts { sweep: Some(axes), ..Parts::of(sweep, swaps) }).transpose();
        sweeps.iter().zip(axes).filter_map(launch).collect()
    }

    /// There is none if the backend declines.
    fn launch(&mut self, graph: &Graph, parts: Parts) -> Result<Option<Action>> {
        let draft = Draft::new(graph, parts, self.storage)?;
        Ok(keep(&draft, self.finisher.finish(&draft, self.tiling), self.first, &mut self.kernels))
    }
}

fn keep<S>(
    draft: &Draft,
    finished: Option<Finished<S>>,
    first: usize,
    kernels: &mut Vec<Finished<S>>,
) -> Option<Action> {
    kernels.push(finished?);
    Some(Action::Launch { kernel: first + kernels.len() - 1, fields: draft.fields().to_vec() })
}
