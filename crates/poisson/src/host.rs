//! The solver on the host, in passes through the field: to the modes, along the ladder, and back.

use std::marker::PhantomData;
use std::sync::{Mutex, PoisonError};

use bytemuck::Pod;
use ndarray::{ArrayViewMut2, ArrayViewMut3, aview1, s};
use rollwave_grid::{Axis, Layout};
use rustdct::DctNum;
use rustdct::num_traits::Float;

use crate::ladder::{self, LANES, Lanes};
use crate::strips::{LINES, from_lanes, to_lanes, turn};
use crate::transform::{Planned, Scratch, room};
use crate::{Phase, Problem, seam};

/// Fewer points than this are not worth handing to another thread.
const SMALLEST_TASK: usize = 4096;

/// A [`Problem`] that is ready to be solved on rayon's threads. Their number changes no bit.
pub trait Solver: Send + Sync {
    /// Replaces the source in a field's `buffer` by the solution, or does one phase of that with a buffer of `seams`.
    fn solve(&self, buffer: &mut [u8], seams: &mut [u8]);
}

/// The solver for a field of `T` that has this `layout` and `size`, and for any `seams` that have that layout.
pub fn solver<T: DctNum + Float + Pod + Default>(
    problem: &Problem,
    layout: Layout,
    size: [usize; 3],
    seams: Option<Layout>,
) -> Box<dyn Solver> {
    if problem.phase == Phase::Join {
        return Box::new(seam::Joiner::<T>(layout, size, PhantomData));
    }
    let narrow = |value: f64| T::from_f64(value).expect("any number has a nearest float");
    let transforms = problem.transforms.map(Planned::new);
    let mut eigenvalues = [Vec::new(), Vec::new(), Vec::new()];
    for transform in &problem.transforms {
        eigenvalues[transform.axis] = (0..transform.cells).map(|mode| narrow(transform.eigenvalue(mode))).collect();
    }
    Box::new(Host::<T> {
        size,
        layout,
        phase: problem.phase,
        seams,
        along: problem.ladder.axis,
        scale: narrow(problem.ladder.unit().powi(2) / transforms.iter().map(Planned::gain).product::<f64>()),
        transforms,
        eigenvalues,
        nodes: problem.ladder.nodes().map(|node| node.map(narrow)).collect(),
        idle: Mutex::default(),
    })
}

struct Host<T> {
    size: [usize; 3],
    layout: Layout,
    phase: Phase,
    seams: Option<Layout>,
    along: Axis,
    scale: T,
    transforms: [Planned<T>; 2],
    eigenvalues: [Vec<T>; 3],
    nodes: Vec<[T; 3]>,
    idle: Mutex<Vec<Workspace<T>>>,
}

#[derive(Default)]
struct Workspace<T> {
    lines: Vec<T>,
    ladders: Vec<Lanes<T>>,
    scratch: Scratch<T>,
}

/// Some of the field, with x first.
type Block<'a, T> = ArrayViewMut3<'a, T>;

/// Does some `work`, compiled for wider vectors if the processor has them. That changes no bit.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn widely<F: FnOnce()>(work: F) {
    work();
}

fn dimension(axis: Axis) -> ndarray::Axis {
    ndarray::Axis(axis as usize)
}

impl<T: DctNum + Float + Pod + Default> Solver for Host<T> {
    fn solve(&self, buffer: &mut [u8], seams: &mut [u8]) {
        let (along, [across, third]) = (self.along, self.along.others());
        let mut field = seam::view(buffer, self.layout, self.size);
        let size = [self.size[across] * self.size[third], seam::ROWS, 1];
        let seams = self.seams.map(|layout| Mutex::new(seam::view(seams, layout, size)));

        if self.phase != Phase::Substitute {
            self.transform_all(field.view_mut(), true);
        }
        self.share(field.view_mut(), [0; 3], &[(third, 1), (across, LANES)].into_iter(), &|mut block, corner, room| {
            for (plane, mode) in block.axis_iter_mut(dimension(third)).zip(corner[third]..) {
                let plane = if along == Axis::X { plane } else { plane.reversed_axes() };
                let eigenvalues = (self.eigenvalues[third][mode], &self.eigenvalues[across][corner[across]..]);
                let seams = seams.as_ref().map(|seams| (seams, mode * self.size[across] + corner[across]));
                widely(
                    #[inline(always)]
                    || self.climb(plane, eigenvalues, seams, room),
                );
            }
        });
        if self.phase != Phase::Eliminate {
            self.transform_all(field, false);
        }
    }
}

impl<T: DctNum + Float + Default> Host<T> {
    fn transform_all(&self, mut field: Block<T>, forward: bool) {
        // A plane goes through both its transforms while it is in the cache. One across x would use little of each cache line.
        let groups = self.transforms.chunks(if self.along == Axis::X { 1 } else { 2 });
        for plans in groups.filter(|plans| plans[0].transform.cells > 1) {
            let kept = Axis::ALL.into_iter().rev().filter(|&axis| plans.iter().all(|plan| plan.transform.axis != axis));
            let cuts = kept.map(|axis| (axis, if axis == Axis::X { LANES } else { 1 }));
            self.share(field.view_mut(), [0; 3], &cuts, &|block, _, room| {
                widely(
                    #[inline(always)]
                    || transform(plans, block, forward, room),
                )
            });
        }
    }

    /// Has the threads `work` on parts of the `block` at a `corner`. It is cut along some axes, at multiples of a unit.
    fn share(
        &self,
        block: Block<T>,
        corner: [usize; 3],
        cuts: &(impl Iterator<Item = (Axis, usize)> + Clone + Sync),
        work: &(impl Fn(Block<T>, [usize; 3], &mut Workspace<T>) + Sync),
    ) {
        let cut = cuts.clone().find(|&(axis, unit)| block.len_of(dimension(axis)) > unit);
        if let Some((axis, unit)) = cut.filter(|_| block.len() > SMALLEST_TASK) {
            let (half, mut further) = ((block.len_of(dimension(axis)) / 2).next_multiple_of(unit), corner);
            further[axis] += half;
            let (first, second) = block.split_at(dimension(axis), half);
            rayon::join(|| self.share(first, corner, cuts, work), || self.share(second, further, cuts, work));
            return;
        }
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let mut workspace = idle().pop().unwrap_or_default();
        work(block, corner, &mut workspace);
        idle().push(workspace);
    }

    /// Solves along the first axis of `plane`. Each column has one of the `eigenvalues`, and the one in `common`. Their
    /// `seams`, if they have any, start at a column.
    #[inline(always)]
    fn climb(
        &self,
        mut plane: ArrayViewMut2<T>,
        (common, eigenvalues): (T, &[T]),
        seams: Option<(&Mutex<Block<T>>, usize)>,
        workspace: &mut Workspace<T>,
    ) {
        let (count, link_after) = (plane.nrows(), |node: usize| [self.nodes[node + 1][0]; LANES]);
        let (values, pivots) = room(&mut workspace.ladders, 2 * count, [T::zero(); LANES]).split_at_mut(count);
        let strips = plane.axis_chunks_iter_mut(ndarray::Axis(1), LANES).zip(eigenvalues.chunks(LANES));
        for ((mut strip, own), skipped) in strips.zip((0..).step_by(LANES)) {
            let eigenvalues: Lanes<T> = std::array::from_fn(|lane| own.get(lane).map_or(T::one(), |&own| common + own));
            let lanes = strip.ncols();
            if lanes < LANES {
                values.fill([T::zero(); LANES]);
            }
            to_lanes(&strip, values);
            let node = |node: usize, values: &Lanes<T>| {
                let [_, width, shunt] = self.nodes[node];
                [eigenvalues.map(|value| value * width + shunt), values.map(|value| -self.scale * width * value)]
            };
            let segment = ladder::eliminate(node, link_after, values, pivots);
            let mut ends = [ladder::close(&segment); 2];
            if let Some((seams, first)) = seams {
                let mut seams = seams.lock().unwrap_or_else(PoisonError::into_inner);
                let mut own = seams.slice_mut(s![first + skipped..first + skipped + lanes, .., 0]);
                if self.phase == Phase::Eliminate {
                    seam::SEGMENT.for_each(|row| own.column_mut(row).assign(&aview1(&segment[row][..lanes])));
                    continue;
                }
                ends.iter_mut().zip(seam::SOLUTION).for_each(|(end, row)| own.column(row).assign_to(&mut end[..lanes]));
            }
            ladder::substitute(ends, link_after, values, pivots);
            from_lanes(values, &mut strip);
        }
    }
}

#[inline(always)]
fn transform<T: DctNum>(
    plans: &[Planned<T>],
    mut block: Block<T>,
    forward: bool,
    Workspace { lines, scratch, .. }: &mut Workspace<T>,
) {
    for plan in plans.iter().filter(|plan| plan.transform.cells > 1) {
        let (axis, cells) = (plan.transform.axis, plan.transform.cells);
        if axis == Axis::X {
            for row in block.lanes_mut(dimension(axis)) {
                plan.apply(row.into_slice().expect("x is contiguous"), forward, scratch);
            }
            continue;
        }
        for mut plane in block.axis_iter_mut(dimension(if axis == Axis::Y { Axis::Z } else { Axis::Y })) {
            for mut strip in plane.axis_chunks_iter_mut(dimension(Axis::X), LINES) {
                let lines = room(lines, strip.len(), T::zero());
                turn(&mut strip, lines, |value, turned| *turned = *value);
                lines.chunks_mut(cells).for_each(|line| plan.apply(line, forward, scratch));
                turn(&mut strip, lines, |value, turned| *value = *turned);
            }
        }
    }
}
