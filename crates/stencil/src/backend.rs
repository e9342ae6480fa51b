//! What a backend does for a machine.

use std::fmt;

use rollwave_expr::Field;

use crate::plan::Kernel;
use crate::{Result, Routine, Storage};

/// Something that runs routines: a processor, with its memory and its way of making code.
pub trait Backend: Send {
    /// `"cuda"`, `"cpu"` or `"reference"`.
    fn name(&self) -> &'static str;

    /// The processor, in words.
    fn device(&self) -> String;

    /// The strategy of the kernels that it has planned, which is never `Auto`.
    fn strategy(&self) -> Strategy;

    /// Chooses how the kernels that are planned from now on go through the grid.
    fn set_tiling(&mut self, tiling: Tiling);

    /// The memory that holds the fields.
    fn memory(&mut self) -> &mut dyn Memory;

    /// Turns `routine` into kernels, and reserves any further fields that they need. It compiles nothing.
    fn plan(&mut self, routine: Routine, storage: &mut Storage) -> Result<Plan>;

    /// Whether it ever joins several updates into one kernel, with its present tiling.
    fn blocks_in_time(&self) -> bool {
        false
    }

    /// Whether [`plan`](Self::plan) would do all the updates of `routine` in one pass through memory.
    fn is_one_pass(&self, _routine: Routine, _storage: &Storage) -> Result<bool> {
        Ok(false)
    }

    /// A kernel in words.
    fn describe(&self, kernel: usize) -> String;

    /// A kernel's source code, if this backend goes through any.
    fn source(&self, _kernel: usize, _storage: &Storage) -> Option<String> {
        None
    }

    /// Makes the kernels from number `first` on ready to run on the layouts in `storage`. If `first` is 0, the layouts
    /// and the buffers may have changed, and no earlier batch will come again.
    fn compile(&mut self, first: usize, storage: &Storage) -> Result<()>;

    /// Runs a batch after all that came before it. It need not wait for the batch to end.
    fn submit(&mut self, batch: &Batch) -> Result<()>;
}

impl<B: Backend + 'static> From<B> for Box<dyn Backend> {
    fn from(backend: B) -> Box<dyn Backend> {
        Box::new(backend)
    }
}

/// A backend's memory. Copies wait for the batches that were submitted before them.
pub trait Memory: Send {
    /// How many more bytes can be allocated.
    fn available(&self) -> Result<u64>;

    /// Whether this is the host's memory, in which a copy of a field takes room too.
    fn is_host(&self) -> bool;

    /// Allocates zeroed memory that is aligned to 256 bytes.
    fn allocate(&mut self, bytes: usize) -> Result<Buffer>;

    /// Frees every buffer.
    fn free_all(&mut self) -> Result<()>;

    /// Copies `bytes` into a buffer, from `offset` on.
    fn upload(&mut self, buffer: Buffer, offset: usize, bytes: &[u8]) -> Result<()>;

    /// Copies the start of one buffer to another, as fast as the device can, and waits for that. It is the yardstick
    /// for kernels that are bound by memory.
    fn copy(&mut self, from: Buffer, to: Buffer, bytes: usize) -> Result<()>;

    /// Copies the start of a buffer into `bytes`.
    fn download(&mut self, buffer: Buffer, bytes: &mut [u8]) -> Result<()>;
}

/// An allocation, by its number in a [`Memory`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Buffer(pub usize);

/// The kernels of a routine.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// What to do once, before the first run.
    pub setup: Vec<Action>,
    /// What to do on each run.
    pub actions: Vec<Action>,
}

/// One step of a [`Plan`].
#[derive(Clone, Debug)]
pub enum Action {
    /// Runs a kernel.
    Launch {
        /// The backend's number for it. The numbers count up from 0.
        kernel: usize,
        /// The fields whose buffers it takes.
        fields: Vec<Field>,
    },
    /// Two fields trade their buffers.
    Swap(Field, Field),
}

/// Launches to run in order. A machine submits the same few batches again and again.
#[derive(Clone, Debug)]
pub struct Batch {
    /// Tells this batch from the others.
    pub id: usize,
    /// The buffer of the scalars.
    pub scalars: Buffer,
    /// The launches.
    pub launches: Vec<Launch>,
}

/// A kernel with its buffers.
#[derive(Clone, Debug)]
pub struct Launch {
    /// The backend's number for the kernel.
    pub kernel: usize,
    /// A buffer for each of the fields that the plan lists.
    pub buffers: Vec<Buffer>,
}

/// How a kernel goes through the grid. Every strategy gives the same bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Strategy {
    /// The backend chooses.
    #[default]
    Auto,
    /// Point by point, sharing nothing between points.
    Direct,
    /// Tile by tile. Each tile takes in a halo, and computes its shared stages there again.
    Overlapped,
    /// A strip at a time, keeping the few rows or planes that the stencil spans as it moves along.
    Rolling,
    /// `Rolling`, with several steps or Runge-Kutta stages for each pass through memory, where the equations allow it.
    Temporal,
}

impl Strategy {
    /// Every strategy but `Auto`.
    pub const ALL: [Strategy; 4] = [Strategy::Direct, Strategy::Overlapped, Strategy::Rolling, Strategy::Temporal];

    /// The strategy that this comes to for some kernels. Where nothing blocks in time, `Temporal` is `Rolling`.
    pub fn taken_by<'a>(self, mut kernels: impl Iterator<Item = &'a Kernel>) -> Strategy {
        match self {
            Strategy::Temporal if kernels.any(|kernel| kernel.levels > 1) => Strategy::Temporal,
            Strategy::Auto | Strategy::Temporal => Strategy::Rolling,
            _ => self,
        }
    }

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Strategy::Auto => "auto",
            Strategy::Direct => "direct",
            Strategy::Overlapped => "overlapped",
            Strategy::Rolling => "rolling",
            Strategy::Temporal => "temporal",
        }
    }
}

impl fmt::Display for Strategy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A strategy, and any of its sizes that are not left to the backend. A size that cannot be had is rounded or passed over.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tiling {
    /// The strategy.
    pub strategy: Strategy,
    /// The points along x, y and z that one CPU task or one block of GPU threads takes.
    pub tile: Option<[usize; 3]>,
    /// The points along x and y that one GPU thread holds under `Rolling`.
    pub patch: Option<[usize; 2]>,
    /// The most updates, steps or stages, that one pass does under `Temporal`.
    pub depth: Option<usize>,
}

impl Tiling {
    /// Whether a pass is within the depth that was asked for, or else within a backend's own `levels` and `halo`.
    pub fn allows_pass(&self, kernel: &Kernel, (levels, halo): (usize, usize)) -> bool {
        let is_narrow = kernel.reach().size().iter().all(|&points| points <= 2 * halo + 1);
        self.depth.map_or(kernel.levels <= levels && is_narrow, |depth| kernel.levels <= depth)
    }
}

impl From<Strategy> for Tiling {
    fn from(strategy: Strategy) -> Tiling {
        Tiling { strategy, ..Tiling::default() }
    }
}
