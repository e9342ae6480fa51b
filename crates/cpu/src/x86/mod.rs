//! Machine code for x86-64. Another processor needs a module with these few items, and nothing else.
//!
//! A stage goes through `select` (which instructions), `registers` (where each value lives) and `encode` (bytes).
//! The code loops over rows and over each row's vectors, and does the row's tail under a mask.

mod anchors;
mod encode;
mod lines;
mod loops;
mod prefetch;
mod registers;
mod select;

use std::fmt;

use memmap2::{Mmap, MmapMut};
use rollwave_expr::Fold;
use rollwave_grid::Layout;
use rollwave_stencil::plan::{Stage, Step};
use rollwave_stencil::{Error, Result};

use self::anchors::Anchors;
use self::lines::LINE;
use crate::rings::Rings;
use crate::rows::{Cursor, Destination, Mode, Points, Splat, Stream, Vector};

/// A family of vector instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vectors {
    /// Sixteen registers of 256 bits, with fused multiply-add.
    Avx2,
    /// Thirty-two registers of 512 bits.
    Avx512,
}

impl Vectors {
    pub(crate) fn bytes(self) -> usize {
        if self == Vectors::Avx2 { 32 } else { 64 }
    }

    /// Whether this processor has them.
    pub fn is_supported(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::is_x86_feature_detected as has;
            let wide = has!("avx512f") && has!("avx512vl") && has!("avx512dq");
            has!("avx2") && has!("fma") && (self == Vectors::Avx2 || wide)
        }
        #[cfg(not(target_arch = "x86_64"))]
        false
    }
}

impl fmt::Display for Vectors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Vectors::Avx2 { "AVX2" } else { "AVX-512" })
    }
}

/// A window that slides over this gives any tail mask. The tail of a line of `f32` takes two lines in `f64`.
static SET_THEN_CLEAR: [[u8; 2 * LINE]; 2] = [[0xff; 2 * LINE], [0; 2 * LINE]];

/// A stage, compiled.
pub(crate) struct Function {
    code: Mmap,
    streams: Vec<Stream>,
    splats: Vec<Splat>,
    lanes: usize,
    /// The points before a row's tail are a multiple of this.
    unit: usize,
    frame: Frame,
}

/// The memory through which a function is called: its counts, its alarm, its cursors, lines of results, and spilled values.
#[derive(Clone, Copy)]
struct Frame {
    streams: usize,
    /// The outputs that are held back until they fill lines: all of them, or none.
    held: usize,
    spills: usize,
}

impl Frame {
    const ROWS: usize = 0;
    /// The points in a row, or the vectors in a list.
    const LENGTH: usize = 8;
    const ALARM: usize = size_of::<Vector>();
    const CURSORS: usize = 2 * size_of::<Vector>();

    fn cursor(stream: usize) -> usize {
        Frame::CURSORS + stream * size_of::<Cursor>()
    }

    fn holds_outputs(self) -> bool {
        self.held > 0
    }

    /// An output has two, for an `f64` that goes with an `f32`.
    fn lines(self, output: usize) -> usize {
        Frame::cursor(self.streams).next_multiple_of(LINE) + 2 * LINE * output
    }

    fn spill(self, slot: usize) -> usize {
        self.lines(self.held) + slot * size_of::<Vector>()
    }
}

impl Function {
    pub fn new(
        stage: (&Stage, &[Step]),
        destination: Destination,
        (layouts, rings): (&[Layout], &Rings),
        mode: Mode,
        vectors: Vectors,
    ) -> Result<Function> {
        let selection = select::select(stage, destination, layouts, mode, vectors);
        let anchors = Anchors::new(&selection, rings);
        let (bytes, frame) = loops::assemble(&selection, &anchors, mode, vectors);
        let executable = MmapMut::map_anon(bytes.len()).and_then(|mut map| {
            map.copy_from_slice(&bytes);
            map.make_exec()
        });
        let code = executable
            .map_err(|error| Error::Backend(format!("cannot make memory executable for a kernel: {error}")))?;
        let unit = if mode.bypass_cache { selection.points_in_lines() } else { selection.lanes };
        let (streams, splats) = (anchors.streams, selection.splats.into_iter().collect());
        Ok(Function { code, streams, splats, lanes: selection.lanes, unit, frame })
    }

    /// The vectors that a call takes.
    pub fn splats(&self) -> &[Splat] {
        &self.splats
    }

    /// The points in a vector.
    pub fn lanes(&self) -> usize {
        self.lanes
    }

    /// Makes a `frame` ready for calls, and returns its cursors.
    pub fn prepare<'a>(&self, frame: &'a mut Vec<Vector>) -> impl Iterator<Item = (&Stream, &'a mut Cursor)> {
        let length = self.frame.spill(self.frame.spills) / size_of::<Vector>();
        if frame.len() < length {
            frame.resize(length, Vector::splat(0, 8));
        }
        self.streams.iter().zip(bytemuck::cast_slice_mut(&mut frame[2..]))
    }

    /// Computes some `points`, at least one, and says whether a watched result was not finite. Rows use up the cursors.
    ///
    /// # Safety
    /// The `frame` must be [ready](Self::prepare). Its cursors must lead to memory that may be read, or for a result written, at
    /// those points and at the offsets that the stage reads. Reads run on to the end of a whole vector. The points must be listed
    /// if its mode says so.
    pub unsafe fn call(&self, splats: &[Vector], points: Points, frame: &mut [Vector]) -> bool {
        let (rows, end, length) = match points {
            Points::Rows { width, rows } => (rows, width - width % self.unit, width),
            Points::Listed(vectors) => (1, vectors.as_ptr().expose_provenance(), vectors.len()),
        };
        (frame[0].0[Frame::ROWS / 8], frame[0].0[Frame::LENGTH / 8]) = (rows as u64, length as u64);
        frame[1] = Vector::splat(0, 8);

        #[cfg(target_arch = "x86_64")]
        // SAFETY: `loops` writes a function of this type, with instructions that the backend checked for.
        unsafe {
            let entry: extern "sysv64" fn(*mut Vector, *const Vector, usize) = std::mem::transmute(self.code.as_ptr());
            entry(frame.as_mut_ptr(), splats.as_ptr(), end);
        }
        frame[1].0 != [0; 8]
    }
}

/// The cursor of a [`Stream::TailMask`] for rows of `width` points.
pub(crate) fn tail_mask(width: usize, size: usize) -> Cursor {
    Cursor { address: (SET_THEN_CLEAR.as_ptr().expose_provenance() + 2 * LINE).wrapping_sub(width * size), step: 0 }
}

/// Makes the stores that went around the cache visible to other threads.
pub(crate) fn publish_stores() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: Every x86-64 processor has SSE.
    unsafe {
        std::arch::x86_64::_mm_sfence();
    }
}

/// [`Fold::piece`], on wide vectors.
pub(crate) fn fold(fold: Fold, values: &[f64]) -> f64 {
    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
    unsafe fn wide(fold: Fold, values: &[f64]) -> f64 {
        fold.piece(values)
    }
    // SAFETY: The backend is only made on a processor with AVX2.
    unsafe { wide(fold, values) }
}
