//! MPI, from its start to the end of the process.
//!
//! MPI's own errors end the job. A program has no place to finalise it in, so that is done as the process exits. A rank
//! that fails on its own must abort instead, or it would wait for ranks that wait for it.

use std::ffi::{c_int, c_void};
use std::ptr::{null_mut, with_exposed_provenance_mut};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};
use std::{env, fmt, thread};

use mpi::topology::SimpleCommunicator;
use mpi::traits::{AsRaw, Communicator, CommunicatorCollectives, Root, Source};
use mpi::{Threading, ffi};

use crate::{LaunchError, Message, Network, Place, Ranks};

/// How long a rank that fails waits for the rest to do so too.
const PATIENCE: Duration = Duration::from_secs(3);

static MPI: OnceLock<Mpi> = OnceLock::new();

struct Mpi {
    /// One for the work, and one for parting, which a rank may begin while the rest are at work.
    communicators: Mutex<[Handle; 2]>,
    reaches_gpus: bool,
    /// Each rank's exit status, if all came to part.
    statuses: OnceLock<Option<&'static [u8]>>,
}

struct Handle(SimpleCommunicator);

// SAFETY: MPI is started for calls from any one thread at a time, and the lock sees to that.
unsafe impl Send for Handle {}

unsafe extern "C" {
    /// glibc's `atexit`, which also gives the status.
    fn on_exit(function: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
}

pub fn start() -> Result<Ranks, LaunchError> {
    let (universe, threading) = mpi::initialize_with_threading(Threading::Serialized).ok_or(LaunchError::Started)?;
    let world = universe.world();
    std::mem::forget(universe);
    if threading < Threading::Serialized {
        return Err(LaunchError::Threads);
    }
    let node = world.split_shared(world.rank());
    share_cores(&node);
    let mpi = MPI.get_or_init(|| Mpi {
        communicators: Mutex::new([(); 2].map(|()| Handle(world.duplicate()))),
        reaches_gpus: is_cuda_aware(),
        statuses: OnceLock::new(),
    });
    // SAFETY: The function has the type that glibc calls.
    unsafe { on_exit(end, null_mut()) };
    let place = |among: &SimpleCommunicator| Place { rank: among.rank() as usize, count: among.size() as usize };
    Ok(Ranks { own: place(&world), on_node: place(&node), network: Some(mpi) })
}

extern "C" fn end(status: c_int, _: *mut c_void) {
    let Some(mpi) = MPI.get() else { return };
    match mpi.part(status as u8) {
        // SAFETY: Nothing calls MPI after this.
        Some(_) => _ = unsafe { ffi::MPI_Finalize() },
        None => SimpleCommunicator::world().abort(status),
    }
}

/// Sizes rayon's pool so that ranks which may run on the same cores take a part of those each.
fn share_cores(node: &SimpleCommunicator) {
    let allowed = rustix::thread::sched_getaffinity(None);
    let first = allowed.ok().and_then(|cores| (0..rustix::thread::CpuSet::MAX_CPU).find(|&core| cores.is_set(core)));
    let (first, mut firsts) = (first.unwrap_or(0), vec![0; node.size() as usize]);
    node.all_gather_into(&first, &mut firsts[..]);
    let sharing = firsts.iter().filter(|&&other| other == first).count();
    let threads = (thread::available_parallelism().map_or(1, usize::from) / sharing).max(1);
    if env::var_os("RAYON_NUM_THREADS").is_none() {
        // A program that has made the pool keeps it.
        _ = rayon::ThreadPoolBuilder::new().num_threads(threads).build_global();
    }
}

/// Open MPI and MPICH answer this through an extension that other libraries lack.
fn is_cuda_aware() -> bool {
    env::var("ROLLWAVE_CUDA_AWARE").map(|choice| choice == "1").unwrap_or_else(|_| {
        let loaded = libloading::os::unix::Library::this();
        // SAFETY: Both libraries give the function this type.
        unsafe { loaded.get::<extern "C" fn() -> c_int>("MPIX_Query_cuda_support").is_ok_and(|query| query() == 1) }
    })
}

impl Mpi {
    fn lock(&self) -> MutexGuard<'_, [Handle; 2]> {
        self.communicators.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Messages on their way. Their memory must outlast them, even through a panic.
struct Pending(Vec<ffi::MPI_Request>);

impl Drop for Pending {
    fn drop(&mut self) {
        // SAFETY: Each request is one that MPI gave.
        unsafe { ffi::MPI_Waitall(self.0.len() as c_int, self.0.as_mut_ptr(), ffi::RSMPI_STATUSES_IGNORE) };
    }
}

impl Network for Mpi {
    fn gather(&self, own: &[u8], all: &mut [u8]) {
        self.lock()[0].0.all_gather_into(own, all);
    }

    fn broadcast(&self, bytes: &mut [u8]) {
        self.lock()[0].0.process_at_rank(0).broadcast_into(bytes);
    }

    // The safe calls take slices, which cannot be made of a GPU's memory.
    unsafe fn trade(&self, sent: &[Message], received: &[Message], meanwhile: &mut dyn FnMut()) {
        let communicators = self.lock();
        let (work, mut pending) = (communicators[0].0.as_raw(), Pending(Vec::new()));
        let messages = received.iter().map(|it| (it, false)).chain(sent.iter().map(|it| (it, true)));
        for (&Message { peer, address, bytes }, is_sent) in messages {
            let (start, peer) = (with_exposed_provenance_mut::<c_void>(address), peer as c_int);
            let words = c_int::try_from(bytes / 4).expect("a message has less than 8 GiB");
            // SAFETY: The caller vouches for the memory until `pending` has waited.
            unsafe {
                let mut request = ffi::RSMPI_REQUEST_NULL;
                match is_sent {
                    true => ffi::MPI_Isend(start, words, ffi::RSMPI_UINT32_T, peer, 0, work, &mut request),
                    false => ffi::MPI_Irecv(start, words, ffi::RSMPI_UINT32_T, peer, 0, work, &mut request),
                };
                pending.0.push(request);
            }
        }
        meanwhile();
    }

    fn reaches_gpus(&self) -> bool {
        self.reaches_gpus
    }

    fn part(&self, status: u8) -> Option<&[u8]> {
        *self.statuses.get_or_init(|| {
            let (communicators, started) = (self.lock(), Instant::now());
            let parting = &communicators[1].0;
            // MPI holds on to both if this rank gives up.
            let (own, all) = (Box::leak(Box::new(status)), vec![0; parting.size() as usize].leak());
            // SAFETY: The buffers live for ever, and are read only once the request is done.
            unsafe {
                let (byte, mut request, mut is_done) = (ffi::RSMPI_UINT8_T, ffi::RSMPI_REQUEST_NULL, 0);
                let (from, to) = (std::ptr::from_mut(own).cast(), all.as_mut_ptr().cast());
                ffi::MPI_Iallgather(from, 1, byte, to, 1, byte, parting.as_raw(), &mut request);
                while is_done == 0 && (status == 0 || started.elapsed() < PATIENCE) {
                    ffi::MPI_Test(&mut request, &mut is_done, ffi::RSMPI_STATUS_IGNORE);
                    thread::sleep(Duration::from_millis(1));
                }
                if is_done == 0 {
                    defer_to_lower_ranks(parting);
                }
                (is_done != 0).then_some(&*all)
            }
        })
    }
}

/// Tells the higher ranks that this one is about to end the job. If a lower one says so, leaves it the time to.
fn defer_to_lower_ranks(parting: &SimpleCommunicator) {
    for higher in parting.rank() + 1..parting.size() {
        // SAFETY: The message is empty, and the job ends before its request could matter.
        unsafe {
            let mut request = ffi::RSMPI_REQUEST_NULL;
            ffi::MPI_Isend(null_mut(), 0, ffi::RSMPI_UINT8_T, higher, 0, parting.as_raw(), &mut request);
        }
    }
    let started = Instant::now();
    while started.elapsed() < PATIENCE / 4 {
        let is_told = parting.any_process().immediate_probe().is_some();
        thread::sleep(if is_told { 10 * PATIENCE } else { Duration::from_millis(1) });
    }
}

impl fmt::Debug for Mpi {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("MPI")
    }
}
