//! One launch of a compiled kernel.

use rayon::prelude::*;
use rollwave_expr::{Fold, Type};
use rollwave_grid::{Axis, Layout, Region};
use rollwave_poisson::Solver;
use rollwave_stencil::plan::{Kernel, Sink};
use rollwave_stencil::{Buffer, HostMemory, Launch, Part, Result, Storage};

use crate::compile::Compilation;
use crate::sweep::Sweep;
use crate::tile::Walk;
use crate::uniforms::Sources;
use crate::x86::{self, Vectors};

/// The pieces of a reduction that one task folds.
const PIECES_PER_TASK: usize = 64;
const PIECE: [usize; 3] = [Fold::PIECE, 1, 1];

/// A kernel that is ready to run, with room for all that a launch works out, so that it allocates nothing.
pub struct Job {
    walk: Walk,
    layouts: Vec<Layout>,
    code: Compilation,
    solver: Option<Box<dyn Solver>>,
    uniforms: Vec<u64>,
    addresses: Vec<usize>,
}

impl Job {
    pub fn new(kernel: &Kernel, walk: Walk, storage: &Storage, vectors: Vectors) -> Result<Job> {
        let layouts: Vec<Layout> = kernel.fields.iter().map(|field| storage.layout(field)).collect();
        let code = Compilation::new(kernel, &walk, &layouts, vectors)?;
        let solver = match &kernel.sink {
            Sink::Solve(problem) => Some(HostMemory::solver(problem, &kernel.fields[0], kernel.fields.get(1), storage)),
            _ => None,
        };
        Ok(Job { walk, layouts, code, solver, uniforms: Vec::new(), addresses: Vec::new() })
    }

    pub fn is_parallel(&self) -> bool {
        self.walk.parallel
    }

    pub fn run(&mut self, kernel: &Kernel, memory: &mut HostMemory, scalars: Buffer, launch: &Launch) {
        let buffers = &launch.buffers[..];
        let sources = Sources { memory, scalars, buffers, layouts: &self.layouts };
        self.uniforms.clear();
        sources.evaluate(&kernel.uniforms[..=kernel.guard], &mut self.uniforms);
        if self.uniforms[kernel.guard] == 0 {
            return;
        }
        sources.evaluate(&kernel.uniforms, &mut self.uniforms);
        self.code.broadcast(kernel, &self.uniforms);
        self.addresses.clear();
        self.addresses.extend(buffers.iter().map(|&buffer| memory.bytes_mut(buffer).as_mut_ptr().expose_provenance()));

        let sweep = Sweep { kernel, walk: self.walk, code: &self.code, addresses: &self.addresses };
        let set = |memory: &mut HostMemory, slot: usize, bits: u64| {
            memory.bytes_mut(scalars)[8 * slot..][..8].copy_from_slice(&bits.to_ne_bytes());
        };
        match &kernel.sink {
            Sink::Scalars(stores) => stores.iter().for_each(|&(step, slot)| set(memory, slot, self.uniforms[step])),
            Sink::Fields { watch, .. } => {
                if let (true, Some(slot)) = (update(&sweep, launch.part), watch) {
                    set(memory, *slot, Type::F64.encode(1.0));
                }
            }
            Sink::Solve(_) => self.solver.iter().for_each(|solver| memory.solve(&**solver, buffers)),
            Sink::Sums { along, targets, scratch } => {
                let (kept, terms) = (kernel.region.with(*along, 0..1), targets.len());
                let (width, pieces) = (kept.size()[Axis::X].min(Fold::PIECE), kept.tile_count(PIECE));
                sum_lines(&sweep, *along, width, doubles(memory, buffers[*scratch], pieces * terms * width));
                for (number, (piece, target)) in itertools::iproduct!(0..pieces, targets).enumerate() {
                    let piece = kept.tile(PIECE, piece);
                    let to = (buffers[target.buffer], 8 * self.layouts[target.buffer].element(piece.start));
                    memory.copy_within((buffers[*scratch], 8 * number * width), to, 8 * piece.len());
                }
            }
            Sink::Folds { results, scratch } => {
                // Each piece's results lie together, and after them is room to fold one output at a time.
                let (pieces, terms) = (kernel.pieces(), results.len());
                fold_pieces(&sweep, results, doubles(memory, buffers[*scratch], pieces * terms));
                for (term, &(fold, slot)) in results.iter().enumerate() {
                    let (folded, line) =
                        doubles(memory, buffers[*scratch], pieces * (terms + 1)).split_at_mut(pieces * terms);
                    line.iter_mut().zip(folded.chunks(terms)).for_each(|(place, piece)| *place = piece[term]);
                    let total = fold.finish(line);
                    set(memory, slot, total.to_bits());
                }
            }
        }
    }
}

/// Runs a `part` of every tile, and says whether a watched result was not finite.
fn update(sweep: &Sweep, part: Part) -> bool {
    let (region, size) = (sweep.kernel.region, sweep.walk.tile);
    let (tiles, alarms) = (0..region.tile_count(size), |number| match (region.tile(size, number), part) {
        (tile, Part::Whole) => sweep.tile(tile),
        (tile, Part::Within(clear)) => {
            Some(tile.intersection(&clear)).is_some_and(|it| !it.is_empty() && sweep.tile(it))
        }
        (tile, Part::Beyond(clear)) => tile.without(clear).fold(false, |alarmed, rest| alarmed | sweep.tile(rest)),
    });
    if sweep.walk.parallel {
        tiles.into_par_iter().map(alarms).reduce(|| false, |a, b| a | b)
    } else {
        tiles.map(alarms).fold(false, |a, b| a | b)
    }
}

fn fold_pieces(sweep: &Sweep, results: &[(Fold, usize)], folded: &mut [f64]) {
    let task = |(number, folded): (usize, &mut [f64])| {
        for (piece, folded) in (number * PIECES_PER_TASK..).zip(folded.chunks_mut(results.len())) {
            let points = sweep.kernel.region.tile(PIECE, piece);
            sweep.piece(points, |term, values| folded[term] = x86::fold(results[term].0, values));
        }
    };
    if sweep.walk.parallel {
        folded.par_chunks_mut(PIECES_PER_TASK * results.len()).enumerate().for_each(task);
    } else {
        folded.chunks_mut(PIECES_PER_TASK * results.len()).enumerate().for_each(task);
    }
}

/// For each piece of the rows that are kept, `sums` takes `width` places for each term.
fn sum_lines(sweep: &Sweep, along: Axis, width: usize, sums: &mut [f64]) {
    let (region, terms) = (sweep.kernel.region, sweep.kernel.stages[0].outputs.len());
    let task = |(number, sums): (usize, &mut [f64])| {
        let lines: Region = region.with(along, 0..1).tile(PIECE, number).with(along, region.along(along));
        sums.fill(0.0);
        for piece in lines.tiles(PIECE) {
            sweep.piece(piece, |term, values| match along {
                Axis::X => sums[term] = values.iter().fold(sums[term], |sum, value| sum + value),
                _ => sums[term * width..].iter_mut().zip(values).for_each(|(sum, value)| *sum += value),
            });
        }
    };
    if sweep.walk.parallel {
        sums.par_chunks_mut(terms * width).enumerate().for_each(task);
    } else {
        sums.chunks_mut(terms * width).enumerate().for_each(task);
    }
}

fn doubles(memory: &mut HostMemory, buffer: Buffer, count: usize) -> &mut [f64] {
    bytemuck::cast_slice_mut(&mut memory.bytes_mut(buffer)[..8 * count])
}
