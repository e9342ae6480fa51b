//! All the machine code of one kernel.

use rollwave_expr::Type;
use rollwave_grid::{ALIGNMENT, Axis, Layout, Region};
use rollwave_stencil::Result;
use rollwave_stencil::plan::{Kernel, Sink, Stage, Wall};

use crate::columns::by_rows;
use crate::jam::jammed;
use crate::rows::{Destination, Mode, Splat, Vector};
use crate::scatter::Scatter;
use crate::schedule::scheduled;
use crate::tile::{LIGHT, Walk};
use crate::x86::{Function, Vectors};

/// A stage's code, with the vectors that it takes.
pub struct Compiled {
    pub function: Function,
    pub splats: Vec<Vector>,
}

pub struct Compilation {
    pub stages: Vec<Compiled>,
    /// Each stage for several planes at once, if the walk takes them so.
    pub jammed: Vec<Compiled>,
    /// The offsets from a tile at which each stage is computed.
    pub extents: Vec<Region>,
    pub fill: Option<Compiled>,
    pub walls: Vec<Compiled>,
    /// The walls of each stage's outputs.
    pub walls_of: Vec<Vec<usize>>,
    /// When the stages take turns: how far ahead each works, and the planes that each shared value's ring holds.
    pub leads: Vec<i64>,
    pub depths: Vec<usize>,
    /// The stage that makes each shared value, and the bytes of one element.
    pub shared: Vec<(usize, usize)>,
    pub scatters: Vec<Scatter>,
}

impl Compilation {
    pub fn new(kernel: &Kernel, walk: &Walk, layouts: &[Layout], vectors: Vectors) -> Result<Compilation> {
        let compile = |stage: &Stage, destination: Destination, mode: Mode| {
            let reordered = (walk.jam == 1 && stage.code.len() >= LIGHT).then(|| scheduled(stage));
            let function = Function::new(
                (reordered.as_ref().unwrap_or(stage), &kernel.uniforms),
                destination,
                layouts,
                mode,
                vectors,
            )?;
            Result::Ok(Compiled { splats: vec![Vector::splat(0, 8); function.splats().len()], function })
        };
        let (width, along) = (kernel.region.size()[Axis::X], walk.along);
        let aligned = kernel.region.start[Axis::X] % ALIGNMENT as i64 == 0
            && layouts.iter().all(Layout::is_aligned)
            && (walk.tile[Axis::X] == width || walk.tile[Axis::X].is_multiple_of(ALIGNMENT));

        let wall = |wall: &Wall| {
            compile(
                &wall.stage,
                Destination::Wall(wall),
                Mode { single: wall.side.axis() == Axis::X, ..Mode::default() },
            )
        };
        let (walls, leads) = (kernel.walls.iter().map(wall).collect::<Result<_>>()?, kernel.leads(along, |_| 0));
        let shared: Vec<(usize, usize)> = kernel.shared().map(|(stage, ty)| (stage, ty.bytes())).collect();
        let mut walls_of = vec![Vec::new(); kernel.stages.len()];
        kernel.walls.iter().enumerate().for_each(|(place, wall)| walls_of[shared[wall.number].0].push(place));
        let mut depths = vec![1; shared.len()];
        for (reader, number, offset) in kernel.shared_reads() {
            depths[number] = depths[number].max((leads[shared[number].0] - leads[reader] - offset[along]) as usize + 1);
        }
        // The ghosts at either end are all made at once.
        for wall in kernel.walls.iter().filter(|wall| wall.side.axis() == along) {
            let kept = if wall.side.is_min() { 0 } else { depths[wall.number] };
            depths[wall.number] =
                depths[wall.number].max(kept.max(wall.inside().count()) + wall.ghosts.clone().count());
        }

        depths.iter_mut().for_each(|depth| *depth += walk.jam - 1);

        let (stages, extents, scatters) = (Vec::new(), extents(kernel, &shared), Scatter::all(kernel, layouts));
        let (mut all, mut first) = (
            Compilation {
                stages,
                jammed: Vec::new(),
                extents,
                fill: None,
                walls,
                walls_of,
                leads,
                depths,
                shared,
                scatters,
            },
            0,
        );
        for stage in by_rows(kernel).iter().filter(|stage| !stage.outputs.is_empty()) {
            let is_last = all.stages.len() + 1 == kernel.stages.len();
            let mode = Mode { single: is_last && width == 1, prefetch: walk.is_far, ..Mode::default() };
            let (destination, mode) = match &kernel.sink {
                Sink::Fields { targets, watch } if is_last => (
                    Destination::Fields { targets, along },
                    Mode { bypass_cache: aligned && walk.is_far, watch: watch.is_some(), ..mode },
                ),
                _ if kernel.turns.is_some() => (
                    Destination::Rings { first: 0, count: stage.outputs.len(), along },
                    Mode { listed: all.stages.len() == 1, ..Mode::default() },
                ),
                _ => (Destination::Rings { first, count: stage.outputs.len(), along }, mode),
            };
            all.stages.push(compile(stage, destination, mode)?);
            if walk.jam > 1 {
                all.jammed.push(compile(&jammed(stage, along, walk.jam), destination, mode)?);
            }
            first += stage.outputs.len();
        }
        if let Some(fill) = &kernel.fill {
            let destination = Destination::Fields { targets: &fill.targets, along };
            all.fill = Some(compile(&fill.stage, destination, Mode { single: true, ..Mode::default() })?);
        }
        Ok(all)
    }

    /// Spreads the values of the kernel's uniform code over the vectors that take them.
    pub fn broadcast(&mut self, kernel: &Kernel, uniforms: &[u64]) {
        for Compiled { function, splats } in
            self.stages.iter_mut().chain(&mut self.jammed).chain(&mut self.fill).chain(&mut self.walls)
        {
            for (splat, vector) in function.splats().iter().zip(splats) {
                *vector = match *splat {
                    Splat::Constant(bits, size) => Vector::splat(bits, size),
                    Splat::Lanes(4) => bytemuck::cast(std::array::from_fn::<u32, 16, _>(|lane| lane as u32)),
                    Splat::Lanes(_) => Vector(std::array::from_fn(|lane| lane as u64)),
                    Splat::Uniform(step) => match kernel.uniforms[step].ty {
                        Type::Bool => Vector::splat(uniforms[step].wrapping_neg(), 8),
                        ty => Vector::splat(uniforms[step], ty.bytes()),
                    },
                };
            }
        }
    }
}

/// The stages' extents, grown to start a whole number of vectors before the tile, so that most loads are aligned.
fn extents(kernel: &Kernel, shared: &[(usize, usize)]) -> Vec<Region> {
    let mut extents: Vec<Region> = kernel.stages.iter().map(|stage| stage.extent).collect();
    for (reader, number, offset) in kernel.shared_reads().collect::<Vec<_>>().into_iter().rev() {
        let (maker, size) = shared[number];
        let (needed, lanes) = (extents[reader].start[Axis::X] + offset[Axis::X], (size_of::<Vector>() / size) as i64);
        let start = &mut extents[maker].start[Axis::X];
        *start = needed.min(*start).div_euclid(lanes) * lanes;
    }
    extents
}
