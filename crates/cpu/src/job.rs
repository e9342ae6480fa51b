//! A compiled kernel, and one launch of it.

use rayon::prelude::*;
use rollwave_expr::{Fold, Type};
use rollwave_grid::{ALIGNMENT, Axis, Layout};
use rollwave_stencil::plan::{Kernel, Sink};
use rollwave_stencil::{Buffer, HostMemory, Result, Storage};

use crate::rows::{Mode, Splat, Vector};
use crate::sweep::Sweep;
use crate::tile::Walk;
use crate::uniforms::Sources;
use crate::x86::{self, Function, Vectors};

/// A kernel that touches more than this would push its own results out of the cache before they are read.
const LARGER_THAN_THE_CACHE: usize = 48 << 20;
/// The pieces of a reduction that one task folds.
const PIECES_PER_TASK: usize = 64;

pub struct Job {
    walk: Walk,
    layouts: Vec<Layout>,
    /// Each stage's code, and the vectors that it takes.
    stages: Vec<(Function, Vec<Vector>)>,
    uniforms: Vec<u64>,
    addresses: Vec<usize>,
}

impl Job {
    pub fn new(kernel: &Kernel, walk: Walk, storage: &Storage, vectors: Vectors) -> Result<Job> {
        let layouts: Vec<Layout> = kernel.fields.iter().map(|field| storage.layout(field)).collect();
        let width = kernel.region.size()[Axis::X];
        let aligned = kernel.region.start[Axis::X] % ALIGNMENT as i64 == 0
            && (walk.tile[Axis::X] == width || walk.tile[Axis::X].is_multiple_of(ALIGNMENT));
        let compile = |stage: usize| {
            let last = stage + 1 == kernel.stages.len();
            let (stores, watch) = match &kernel.sink {
                Sink::Fields { watch, .. } if last => (true, watch.is_some()),
                _ => (false, false),
            };
            let bypass_cache = stores && aligned && walk.footprint > LARGER_THAN_THE_CACHE;
            let function = Function::new(
                kernel,
                stage,
                &layouts,
                Mode { single: last && width == 1, bypass_cache, watch },
                vectors,
            )?;
            let splats = vec![Vector::splat(0, 8); function.splats().len()];
            Ok((function, splats))
        };
        let stages = (0..kernel.stages.len()).map(compile).collect::<Result<_>>()?;
        Ok(Job { walk, layouts, stages, uniforms: Vec::new(), addresses: Vec::new() })
    }

    pub fn is_parallel(&self) -> bool {
        self.walk.parallel
    }

    pub fn run(&mut self, kernel: &Kernel, memory: &mut HostMemory, scalars: Buffer, buffers: &[Buffer]) {
        let sources = Sources { memory, scalars, buffers, layouts: &self.layouts };
        self.uniforms.clear();
        sources.evaluate(&kernel.uniforms[..=kernel.guard], &mut self.uniforms);
        if self.uniforms[kernel.guard] == 0 {
            return;
        }
        sources.evaluate(&kernel.uniforms, &mut self.uniforms);
        self.broadcast(kernel);
        self.addresses.clear();
        self.addresses.extend(buffers.iter().map(|&buffer| memory.bytes_mut(buffer).as_mut_ptr().expose_provenance()));

        let sweep = Sweep { kernel, walk: self.walk, stages: &self.stages, addresses: &self.addresses };
        let set = |memory: &mut HostMemory, slot: usize, bits: u64| {
            memory.bytes_mut(scalars)[8 * slot..][..8].copy_from_slice(&bits.to_ne_bytes());
        };
        match &kernel.sink {
            Sink::Scalars(stores) => stores.iter().for_each(|&(step, slot)| set(memory, slot, self.uniforms[step])),
            Sink::Fields { watch, .. } => {
                let tiles = 0..kernel.region.tile_count(self.walk.tile);
                let alarming = |number| sweep.tile(kernel.region.tile(self.walk.tile, number));
                let alarmed = match self.walk.parallel {
                    true => tiles.into_par_iter().map(alarming).reduce(|| false, |a, b| a | b),
                    false => tiles.map(alarming).fold(false, |a, b| a | b),
                };
                if let (Some(slot), true) = (watch, alarmed) {
                    set(memory, *slot, Type::F64.encode(1.0));
                }
            }
            Sink::Folds { results, scratch } => {
                // Each piece's results lie together, and after them is room to fold one output at a time.
                let (pieces, terms) = (kernel.pieces(), results.len());
                let room: &mut [f64] =
                    bytemuck::cast_slice_mut(&mut memory.bytes_mut(buffers[*scratch])[..16 * pieces * terms]);
                let task = |(number, folded): (usize, &mut [f64])| {
                    for (piece, folded) in (number * PIECES_PER_TASK..).zip(folded.chunks_mut(terms)) {
                        sweep.piece(kernel.region.tile([Fold::PIECE, 1, 1], piece), |term, values| {
                            folded[term] = x86::fold(results[term].0, values);
                        });
                    }
                };
                match self.walk.parallel {
                    true => room[..pieces * terms].par_chunks_mut(PIECES_PER_TASK * terms).enumerate().for_each(task),
                    false => room[..pieces * terms].chunks_mut(PIECES_PER_TASK * terms).enumerate().for_each(task),
                }
                for (term, &(fold, slot)) in results.iter().enumerate() {
                    let room: &mut [f64] =
                        bytemuck::cast_slice_mut(&mut memory.bytes_mut(buffers[*scratch])[..16 * pieces * terms]);
                    let (folded, line) = room.split_at_mut(pieces * terms);
                    line.iter_mut()
                        .zip(folded[term..].iter().step_by(terms))
                        .for_each(|(place, value)| *place = *value);
                    let total = fold.finish(&mut line[..pieces]);
                    set(memory, slot, total.to_bits());
                }
            }
        }
    }

    fn broadcast(&mut self, kernel: &Kernel) {
        for (function, vectors) in &mut self.stages {
            for (splat, vector) in function.splats().iter().zip(vectors) {
                *vector = match *splat {
                    Splat::Constant(bits, size) => Vector::splat(bits, size),
                    Splat::Uniform(step) => match kernel.uniforms[step].ty {
                        Type::Bool => Vector::splat(self.uniforms[step].wrapping_neg(), 8),
                        ty => Vector::splat(self.uniforms[step], ty.bytes()),
                    },
                };
            }
        }
    }
}
