//! The ghosts that a rolling kernel makes in registers, and whether it can.
//!
//! Even a load that hits the cache waits its turn behind those that miss, so a fill that went back to memory for the
//! points beside the wall would stall the edge blocks at every step.

use rollwave_grid::{Axis, Side};
use rollwave_stencil::plan::{Instruction, Kernel, Stage, Wall};

use super::{Held, Origin};

/// The most points beside a wall that its ghosts may be made from. A tile loads this many more than its stages read.
pub const CLOSURE: usize = 8;

/// The ghosts of one held value.
#[derive(Default)]
pub struct Ghosts {
    /// If those across x are the points at the row's other end, and are loaded from there, the row's length.
    pub wrap: i64,
    pub walls: Vec<Wall>,
}

/// The ghosts of held value `number`, unless a kernel with packs of `wide` points cannot make them.
pub fn of(kernel: &Kernel, number: usize, held: &Held, wide: usize) -> Option<Ghosts> {
    let Origin::Buffer(buffer) = held.origin else {
        return Some(Ghosts {
            wrap: 0,
            walls: kernel.walls.iter().filter(|wall| wall.number == number).cloned().collect(),
        });
    };
    let walls: Vec<Wall> =
        Axis::X.sides().into_iter().filter_map(|side| filled(kernel, number, buffer, side)).collect::<Option<_>>()?;
    let points = kernel.fields[buffer].points().end[Axis::X];
    let is_wrap = |wall: &Wall| {
        let far_end = |x: i64| Instruction::Beside(x - wall.side.outward() * points);
        wall.ghosts.clone().zip(&wall.stage.outputs).all(|(x, &step)| wall.stage.code[step].instruction == far_end(x))
    };
    if walls.is_empty() || !walls.iter().all(is_wrap) {
        let is_near = |wall: &Wall| {
            wall.stage
                .code
                .iter()
                .all(|step| !matches!(step.instruction, Instruction::Beside(x) if !(0..points).contains(&x)))
        };
        return walls
            .iter()
            .all(|wall| is_near(wall) && wall.inside().count() <= CLOSURE)
            .then_some(Ghosts { wrap: 0, walls });
    }
    let is_filled = |x: i64| (0..points).contains(&x) || walls.iter().any(|wall| wall.ghosts.contains(&x));
    let wraps =
        is_filled(held.domain.start[Axis::X]) && is_filled(held.domain.end[Axis::X] - 1) && points % wide as i64 == 0;
    wraps.then_some(Ghosts { wrap: points, walls: Vec::new() })
}

/// The part of the kernel's fill that is on one side of one field, if there is any, and if it stays within its row.
fn filled(kernel: &Kernel, number: usize, buffer: usize, side: Side) -> Option<Option<Wall>> {
    let fill = kernel.fill.as_ref()?;
    let own = fill.targets.iter().zip(&fill.stage.outputs).filter(|(target, _)| target.buffer == buffer);
    let (ghosts, steps): (Vec<i64>, Vec<usize>) = own
        .map(|(target, &step)| (target.access.index([0; 3])[Axis::X], step))
        .filter(|(x, _)| (*x < 0) == side.is_min())
        .unzip();
    let (ghosts, mut stage): (_, Stage) = (*ghosts.first()?..ghosts.last()? + 1, fill.stage.giving(&steps));
    for step in &mut stage.code {
        if let Instruction::Load { buffer: from, access, offset } = &step.instruction
            && *from == buffer
        {
            let [Some(x), None, None] = access.pins.map(|pin| pin.filter(|_| *offset == [0; 3])) else {
                return Some(None);
            };
            step.instruction = Instruction::Beside(x);
        }
    }
    Some(Some(Wall { number, side, stage, ghosts }))
}

/// Whether the skeleton can make the ghosts of `wall`, with patches of `tall` rows, and blocks of `rows` rows.
pub fn fits(kernel: &Kernel, wall: &Wall, [tall, rows]: [usize; 2]) -> bool {
    // No thread owns a row beyond a wall across y. The warp at the wall makes those rows, for shared memory alone.
    let stays_inside = |stage: &Stage| match wall.side.is_min() {
        true => stage.domain.start[Axis::Y] == kernel.region.start[Axis::Y],
        false => stage.domain.end[Axis::Y] == kernel.region.end[Axis::Y],
    };
    wall.side.axis() == Axis::X
        || (wall.inside().count() <= tall
            && rows <= kernel.region.size()[Axis::Y]
            && kernel.stages.iter().all(stays_inside))
}
