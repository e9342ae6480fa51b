//! Running a kernel's stages over one tile.
//!
//! Each shared value has a ring of planes (rows, in two dimensions) that cover the tile and the value's halo.
//! `Overlapped` makes the ring as deep as the tile and finishes one stage before the next. `Rolling` makes it as deep
//! as the stencil, and takes every stage one plane further in turn:
//!
//! ```text
//!   plane   p-2  p-1   p   p+1  p+2
//!   flux          o    o    N          N is computed now, into the place of p-2
//!   result   .    .    N
//! ```

mod turns;

use std::cell::RefCell;

use memmap2::MmapMut;
use rollwave_grid::{Axis, Index, Region};
use rollwave_stencil::HostMemory;
use rollwave_stencil::plan::{Fill, Kernel, Stage, Wall};

use crate::compile::{Compilation, Compiled};
use crate::rows::{Cursor, MOST_LANES, Points, Stream, Vector};
use crate::tile::Walk;
use crate::x86::{self, Function};

/// A workspace grows by this many bytes, which always hold a huge page.
const ROOM: usize = 4 << 20;

thread_local! {
    static WORKSPACE: RefCell<Workspace> = RefCell::new(Workspace { origins: Vec::new(), contents: room(1), frame: Vec::new() });
}

/// A thread's memory for rings and calls. It grows to the largest need and stays.
struct Workspace {
    /// The first point of each stage's rings.
    origins: Vec<Index>,
    contents: MmapMut,
    frame: Vec<Vector>,
}

pub struct Sweep<'a> {
    pub kernel: &'a Kernel,
    pub walk: Walk,
    pub code: &'a Compilation,
    /// Of the kernel's buffers.
    pub addresses: &'a [usize],
}

impl Sweep<'_> {
    /// Computes and stores the points of `tile`, and says whether a watched result was not finite.
    pub fn tile(&self, tile: Region) -> bool {
        if let Some(turns) = &self.kernel.turns {
            WORKSPACE.with_borrow_mut(|workspace| match self.code.stages[1].function.lanes() {
                4 => self.repeat::<4>(turns, tile, workspace),
                8 => self.repeat::<8>(turns, tile, workspace),
                _ => self.repeat::<16>(turns, tile, workspace),
            });
            return false;
        }
        let (Kernel { stages, fill, .. }, Walk { along, jam, .. }) = (self.kernel, self.walk);
        let alarmed = WORKSPACE.with_borrow_mut(|workspace| {
            workspace.prepare(self.code, (0..stages.len()).map(|stage| self.origin(stage, tile)));
            if !self.code.in_turns {
                return self.turn(tile, None, workspace);
            }

            let led = stages
                .iter()
                .zip(self.code.leads.iter().copied())
                .chain(fill.iter().map(|fill| (&fill.stage, leading(&fill.stage, along))));
            let warm_up = led
                .map(|(stage, lead)| (lead - stage.extent.start[along]) as usize)
                .max()
                .unwrap_or(0)
                .next_multiple_of(jam);
            let positions = (tile.start[along] - warm_up as i64..tile.end[along]).step_by(jam);
            positions.fold(false, |alarmed, position| alarmed | self.turn(tile, Some(position), workspace))
        });
        x86::publish_stores();
        alarmed
    }

    /// Runs the fill and then each stage: over all that `tile` needs of it, or over its planes at one `position`.
    fn turn(&self, tile: Region, position: Option<i64>, workspace: &mut Workspace) -> bool {
        let Walk { along, jam, .. } = self.walk;
        let points = |all: Region, lead: i64| {
            position.map_or(all, |position| {
                all.intersection(&all.with(along, position + lead..position + lead + jam as i64))
            })
        };
        if let (Some(Fill { stage, .. }), Some(code)) = (&self.kernel.fill, &self.code.fill) {
            self.planes(
                code,
                points(tile.grown(&stage.extent), leading(stage, along))
                    .with(Axis::X, 0..1)
                    .intersection(&stage.domain),
                workspace,
            );
        }

        let mut alarmed = false;
        for (number, (stage, code)) in self.kernel.stages.iter().zip(&self.code.stages).enumerate() {
            let all = self.needed(number, tile);
            let needed = points(all, self.code.leads[number]);
            let region = needed.intersection(&stage.domain);
            if region.is_empty() {
                continue;
            }
            alarmed |= match self.code.jammed.get(number).filter(|_| region.size()[along] == jam) {
                Some(jammed) => {
                    self.planes(jammed, region.with(along, region.start[along]..region.start[along] + 1), workspace)
                }
                None => self.planes(code, region, workspace),
            };
            for (wall, code) in
                self.code.walls_of[number].iter().map(|&wall| (&self.kernel.walls[wall], &self.code.walls[wall]))
            {
                self.wall(wall, code, [all, needed], workspace);
            }
        }
        alarmed
    }

    /// The points of a stage for `tile`, with any that are ghosts.
    fn needed(&self, stage: usize, tile: Region) -> Region {
        tile.grown(&self.code.extents[stage]).intersection(&self.kernel.region.grown(&self.kernel.stages[stage].extent))
    }

    /// The point at which a stage's rings start for `tile`. They take all the ghosts of a wall that it reaches, since those are
    /// made together.
    fn origin(&self, stage: usize, tile: Region) -> Index {
        let needed = self.needed(stage, tile);
        let walls = self.code.walls_of[stage].iter().map(|&wall| &self.kernel.walls[wall]);
        let ghosts = walls.map(|wall| needed.with(wall.side.axis(), wall.ghosts.clone()));
        let mut origin =
            ghosts.filter(|it| !it.intersection(&needed).is_empty()).fold(needed, |all, it| all.hull(&it)).start;
        // The first point that the stage stores should start a vector.
        let first = needed.start[Axis::X].max(self.kernel.stages[stage].domain.start[Axis::X]);
        origin[Axis::X] = first - ((first - origin[Axis::X]) as usize).next_multiple_of(MOST_LANES) as i64;
        origin
    }

    /// Makes a wall's ghosts if they are among `all` that the tile needs, now that the planes `made` are there.
    fn wall(&self, wall: &Wall, code: &Compiled, [all, made]: [Region; 2], workspace: &mut Workspace) {
        let axis = wall.side.axis();
        let is_reached = all.start[axis] < wall.ghosts.end && wall.ghosts.start < all.end[axis];
        if is_reached && (axis != self.walk.along || made.along(axis).contains(&(wall.inside().end - 1))) {
            self.planes(code, made.with(axis, 0..1).intersection(&wall.stage.domain), workspace);
        }
    }

    fn planes(&self, code: &Compiled, region: Region, workspace: &mut Workspace) -> bool {
        // One call goes straight from row to row, which would miss where a ring wraps around.
        let axis = if self.walk.jam > 1 { self.walk.along } else { Axis::Z };
        let planes = region.along(axis).filter(|_| !region.is_empty());
        planes.fold(false, |alarmed, at| alarmed | self.rows(code, region.with(axis, at..at + 1), workspace))
    }

    /// Computes the terms of a reduction over one piece of a row, and shows `take` each with its number.
    pub fn piece(&self, piece: Region, mut take: impl FnMut(usize, &[f64])) {
        WORKSPACE.with_borrow_mut(|workspace| {
            workspace.prepare(self.code, [piece.start]);
            self.rows(&self.code.stages[0], piece, workspace);
            let contents: &[f64] = bytemuck::cast_slice(&workspace.contents);
            for term in 0..self.kernel.stages[0].outputs.len() {
                take(term, &contents[self.code.rings.start(term) / 8..][..piece.len()]);
            }
        });
    }

    /// Runs a stage over rows of one plane.
    fn rows(&self, Compiled { function, splats }: &Compiled, rows: Region, workspace: &mut Workspace) -> bool {
        let [width, height, _] = rows.size();
        self.aim(function, rows, workspace);
        // SAFETY: The machine's storage has room for every point that the kernel reaches from its region, the rings
        // cover every point that a stage reaches from this tile, and both have a vector's slack after each row. The
        // planner saw to it that no other tile stores to a point whose value this one uses, but for a fill, where
        // neighbouring tiles store the same values.
        unsafe { function.call(splats, Points::Rows { width, rows: height }, &mut workspace.frame) }
    }

    /// Sets the cursors in the frame to the first of those rows.
    fn aim(&self, function: &Function, rows: Region, workspace: &mut Workspace) {
        let contents = workspace.contents.as_mut_ptr().expose_provenance();
        let in_ring = |number: usize, point: Index| self.code.rings.cursor(contents, &workspace.origins, number, point);
        let locate = |stream: &Stream| match *stream {
            Stream::Field { buffer, start, strides } => {
                Cursor::at(self.addresses[buffer].wrapping_add_signed(start as isize), rows.start, strides)
            }
            Stream::Ring { number, offset } => in_ring(number, rows.shifted(offset).start),
            Stream::Beside { number, axis, index } => in_ring(number, rows.with(axis, index..index).start),
            Stream::TailMask(size) => x86::tail_mask(rows.size()[Axis::X], size),
        };
        function.prepare(&mut workspace.frame).for_each(|(stream, cursor)| *cursor = locate(stream));
    }
}

fn leading(stage: &Stage, along: Axis) -> i64 {
    stage.extent.end[along] - 1
}

impl Workspace {
    /// Makes room for the rings of some `code`, which start at these `origins`.
    fn prepare(&mut self, code: &Compilation, origins: impl IntoIterator<Item = Index>) {
        self.origins.clear();
        self.origins.extend(origins);
        if self.contents.len() < code.rings.bytes {
            self.contents = room(code.rings.bytes);
        }
    }
}

/// Like a `Vec`, this panics if the system has no memory left.
fn room(bytes: usize) -> MmapMut {
    HostMemory::zeros(bytes.next_multiple_of(ROOM)).expect("there is memory for a tile")
}
