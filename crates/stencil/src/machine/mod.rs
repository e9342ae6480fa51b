//! The owner of a backend, its fields and its compiled programs.

mod allocate;
mod carried;
mod collect;
mod download;
mod forecast;
mod transfer;

pub use download::Download;
pub use forecast::Forecast;
use indexmap::IndexMap;
use rollwave_expr::{Field, Precision};
use rollwave_grid::{Grid, Transposition};
use rollwave_ranks::Ranks;

use crate::program::Statement;
use crate::queue::Queue;
use crate::routine::{Orientation, control};
use crate::{Action, Backend, Constraints, Error, Plan, Program, Result, Routine, Share, Storage, Tiling, Work};

/// A program that a [`Machine`] has planned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProgramId(usize);

/// Runs programs on a backend, and holds the fields that they mention. Every field starts at zero.
///
/// Planning a program is quick and allocates nothing. Memory is checked and allocated, and kernels compiled, when
/// something first runs or is copied.
pub struct Machine {
    backend: Box<dyn Backend>,
    constraints: Constraints,
    orientation: Orientation,
    storage: Storage,
    /// By program, its tiling, and whether it is planned for repeated use.
    programs: IndexMap<(Program, Tiling, bool), Loaded>,
    /// There is none until something is allocated.
    queue: Option<Queue>,
    /// The storage as it is allocated.
    allocated: Option<Storage>,
    /// How many of the backend's kernels are compiled.
    compiled: usize,
    /// Whether every program is ready or withdrawn.
    is_current: bool,
    /// The scalars, as of the last wait.
    scalars: Vec<u64>,
    idle_buffers: download::Pool,
}

struct Loaded {
    plan: Plan,
    state: State,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Planned,
    /// Compiled, with its tables filled.
    Ready,
    /// Its fields were given up for lack of memory, so it has to be planned again.
    Withdrawn,
}

impl Machine {
    /// A machine with no fields yet, which works on its own even if there are other ranks.
    pub fn new(backend: Box<dyn Backend>, precision: Precision, constraints: Constraints) -> Machine {
        let (storage, programs) = (Storage::new(precision, !backend.tiling().unpadded, Share::WHOLE), IndexMap::new());
        Machine {
            backend,
            constraints,
            orientation: Orientation::default(),
            storage,
            programs,
            queue: None,
            allocated: None,
            compiled: 0,
            is_current: false,
            scalars: Vec::new(),
            idle_buffers: Default::default(),
        }
    }

    /// One that shares `grid` with the [current](Ranks::current) ranks, cut to suit the `usual` program. All of them must then
    /// make the same calls.
    pub fn shared(
        backend: Box<dyn Backend>,
        precision: Precision,
        mut constraints: Constraints,
        (grid, usual): (&Grid, &Program),
    ) -> Result<Machine> {
        let (ranks, mut usual) = (Ranks::current()?, usual.clone());
        if !ranks.agree((backend.name().to_owned(), backend.tiling())) {
            return Err(Error::Backend(
                "the ranks have different backends or strategies, as when a node lacks a GPU: name one".into(),
            ));
        }
        constraints.potentials.iter().for_each(|field| _ = usual.push(Statement::Settle(field.clone())));
        let ladder =
            Routine::new(&usual, (&constraints, &Share::WHOLE), precision, false)?.operations.into_iter().find_map(
                |operation| {
                    if let Work::Solve { problem, .. } = operation.work { Some(problem.ladder.axis) } else { None }
                },
            );
        let storage = Storage::new(precision, !backend.tiling().unpadded, Share::new(ranks, grid, ladder)?);
        constraints.herds.extend(usual.herds().into_iter().filter(|_| ranks.count() > 1));
        let orientation = if ranks.count() == 1 { Orientation::suiting(grid) } else { Orientation::default() };
        Ok(Machine { storage, orientation, ..Machine::new(backend, precision, constraints) })
    }

    /// The ranks that it works with.
    pub fn ranks(&self) -> Ranks {
        self.storage.share().ranks()
    }

    /// The backend.
    pub fn backend(&self) -> &dyn Backend {
        &*self.backend
    }

    /// The axes that change places in memory, and so in kernels and tiles.
    pub fn transposition(&self) -> Transposition {
        self.orientation.transposition()
    }

    /// The fields, and their layouts.
    pub fn storage(&self) -> &Storage {
        &self.storage
    }

    /// Plans a program that will run many times, or finds it among those that are planned.
    pub fn load(&mut self, program: &Program) -> Result<ProgramId> {
        self.load_tiled(program, self.backend.tiling())
    }

    /// [`load`](Self::load), with another tiling than the backend's.
    pub fn load_tiled(&mut self, program: &Program, tiling: Tiling) -> Result<ProgramId> {
        self.plan(program, tiling, true)
    }

    /// Plans a program that will run seldom. It takes no memory for values that could be computed ahead.
    pub fn load_occasional(&mut self, program: &Program) -> Result<ProgramId> {
        self.plan(program, self.backend.tiling(), false)
    }

    fn plan(&mut self, program: &Program, tiling: Tiling, repeated: bool) -> Result<ProgramId> {
        let key = (program.clone(), tiling, repeated);
        if let Some((known, ..)) = self.programs.get_full(&key).filter(|(.., loaded)| loaded.state != State::Withdrawn)
        {
            return Ok(ProgramId(known));
        }
        let (routine, mut storage) = self.elaborate(program, repeated)?;
        let plan = self.backend.plan(routine, tiling, &mut storage)?;
        (self.storage, self.is_current) = (storage, false);
        Ok(ProgramId(self.programs.insert_full(key, Loaded { plan, state: State::Planned }).0))
    }

    /// All that a planned program does, before any choice of how.
    pub fn routine(&self, program: ProgramId) -> Result<Routine> {
        let ((program, ..), _) = self.programs.get_index(program.0).expect("the program is this machine's");
        self.spell_out(program, false)
    }

    fn spell_out(&self, program: &Program, repeated: bool) -> Result<Routine> {
        Routine::new(program, (&self.constraints, self.storage.share()), self.storage.precision(), repeated)
    }

    /// The routine, and a storage with room for it. A program that is refused thus leaves no trace in the layouts.
    fn elaborate(&self, program: &Program, repeated: bool) -> Result<(Routine, Storage)> {
        let (routine, mut storage) =
            (self.orientation.routine(self.spell_out(program, repeated)?)?, self.storage.clone());
        for (field, points) in &routine.touched {
            storage.reserve_ghosts(field, *points)?;
        }
        for operation in &routine.operations {
            for field in operation.targets().into_iter().chain(routine.graph.fields([operation.guard])) {
                storage.reserve_ghosts(field, field.points())?;
            }
        }
        Ok((routine, storage))
    }

    /// Gives the fields the values that they had before a program whose updates are all one pass, which must be
    /// the last that ran. Such a pass writes to spare buffers, so this copies nothing.
    pub fn undo_pass(&mut self, program: ProgramId) -> Result<()> {
        self.wait()?;
        for action in &self.programs[program.0].plan.actions {
            if let (Action::Swap(one, other), Some(queue)) = (action, &mut self.queue) {
                queue.trade(self.storage.slot(one), self.storage.slot(other));
            }
        }
        Ok(())
    }

    /// Plans what makes the points of `field` current: its definition, the conditions that set its walls, or the other
    /// ranks' part of its herd.
    pub fn load_settling(&mut self, field: &Field) -> Result<Option<ProgramId>> {
        let kept = self.orientation.field(field);
        self.storage.reserve_ghosts(&kept, kept.points())?;
        let Constraints { boundaries, definitions, herds, .. } = &self.constraints;
        let roams = herds.iter().any(|herd| herd.fields.contains(field));
        let settles = roams || definitions.contains_key(field) || boundaries.free_points(field) != field.points();
        settles.then(|| self.load_occasional(Program::default().push(Statement::Settle(field.clone())))).transpose()
    }

    /// Queues `passes` passes through `programs`, and may return before they have run.
    pub fn submit(&mut self, programs: &[ProgramId], passes: u64) -> Result<()> {
        for id in programs {
            if let Some(((program, tiling, repeated), Loaded { state: State::Withdrawn, .. })) =
                self.programs.get_index(id.0)
            {
                self.plan(&program.clone(), *tiling, *repeated)?;
            }
        }
        self.prepare()?;
        let lists = programs.iter().map(|id| (2 * id.0, &self.programs[id.0].plan.actions[..]));
        let queue = self.queue.as_mut().expect("preparing makes the queue");
        queue.submit(lists, passes, &self.storage, &mut *self.backend)
    }

    /// Waits for all that is queued, and says whether a program halted it. After that the machine runs again.
    pub fn wait(&mut self) -> Result<bool> {
        let Some(queue) = self.queue.as_mut().filter(|queue| !queue.is_idle()) else { return Ok(false) };
        let [halted, completed] = [control::halted(), control::completed()].map(|scalar| self.storage.slot(&scalar));
        let before = f64::from_bits(self.scalars[completed]);
        self.backend.memory().download(queue.scalars, bytemuck::cast_slice_mut(&mut self.scalars))?;

        let halted = self.scalars[halted] != 0;
        queue.settle(halted.then(|| (f64::from_bits(self.scalars[completed]) - before) as usize));
        if halted {
            self.store_scalar(&control::halted(), 0)?;
            self.store_scalar(&control::halting(), 0)?;
        }
        Ok(halted)
    }

    /// Runs `program` once, after all that is queued, and waits for it.
    pub fn run(&mut self, program: &Program) -> Result<()> {
        let id = self.load_occasional(program)?;
        self.run_once(id)
    }

    fn run_once(&mut self, id: ProgramId) -> Result<()> {
        self.wait()?;
        self.submit(&[id], 1)?;
        self.wait().map(drop)
    }

    /// A program's kernels in words, in the order in which they run.
    pub fn explain(&self, program: ProgramId) -> Vec<String> {
        let Plan { setup, actions } = &self.programs[program.0].plan;
        let once = kernels(setup).map(|kernel| format!("once: {}", self.backend.describe(kernel)));
        let describe = |action: &Action| match action {
            Action::Launch { kernel, .. } => Some(self.backend.describe(*kernel)),
            Action::Trade { trade, clear } => {
                Some(format!("{}{}", trade.describe(&self.storage), clear.map_or("", |_| ", while the next begins")))
            }
            Action::Swap(..) => None,
        };
        once.chain(actions.iter().filter_map(describe)).collect()
    }

    /// The source code of a program's kernels, if the backend goes through any.
    pub fn sources(&self, program: ProgramId) -> Vec<String> {
        let Plan { setup, actions } = &self.programs[program.0].plan;
        kernels(setup).chain(kernels(actions)).flat_map(|kernel| self.backend.sources(kernel, &self.storage)).collect()
    }

    /// The source code of all the programs that are planned.
    pub fn all_sources(&self) -> Vec<String> {
        (0..self.programs.len()).flat_map(|number| self.sources(ProgramId(number))).collect()
    }
}

fn kernels(actions: &[Action]) -> impl Iterator<Item = usize> + '_ {
    actions.iter().filter_map(Action::kernel)
}
