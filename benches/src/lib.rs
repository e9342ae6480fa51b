//! The work that the benchmarks time, and the yardstick that they hold it to.

use std::fmt;
use std::time::Instant;

use rollwave::expr::Precision;
use rollwave::prelude::*;
use rollwave::stencil::{Backend as Engine, Constraints, Machine};

/// A tuned backend, and the sides of a square and a cube that are far larger than its caches.
#[derive(Clone, Copy)]
pub struct Device {
    /// `"cpu"` or `"cuda"`.
    pub name: &'static str,
    /// Opens the backend.
    pub open: fn() -> rollwave::Result<Backend>,
    /// The steps of a run that is long enough to time.
    pub steps: u64,
    /// How often to repeat a run, for the noise in its time.
    pub rounds: usize,
    sides: [usize; 2],
}

impl Device {
    /// The GPU.
    pub const CUDA: Device = Device { name: "cuda", open: Backend::cuda, steps: 600, rounds: 1, sides: [16384, 768] };
    /// The CPU.
    pub const CPU: Device = Device { name: "cpu", open: Backend::cpu, steps: 48, rounds: 3, sides: [8192, 384] };

    /// Those that this machine and this build have.
    pub fn at_hand() -> impl Iterator<Item = Device> {
        [Device::CUDA, Device::CPU].into_iter().filter(|device| (device.open)().is_ok())
    }

    /// The heat equation in two and three dimensions, at second and fourth order, in both precisions.
    pub fn heat(self) -> impl Iterator<Item = Heat> {
        let row = move |number: usize| Heat {
            dimensions: 2 + number / 4,
            side: self.sides[number / 4],
            order: [2, 4][number / 2 % 2],
            precision: [Precision::F64, Precision::F32][number % 2],
        };
        (0..8).map(row)
    }

    /// The bytes a second, read plus written, at which the device copies one large buffer to another: by the
    /// system's own routine, and by a kernel. On some processors the system's is far from the best.
    pub fn copy_bandwidths(self) -> rollwave::Result<[f64; 2]> {
        let grid = Grid::uniform([self.sides[0]; 2], [0.0..1.0, 0.0..1.0])?;
        let bytes = 8 * grid.cell_count();
        let mut machine = Machine::new((self.open)()?.into(), Precision::F64, Constraints::default());
        let copy = machine.load(Program::default().set(&grid.field("to"), grid.field("from")))?;
        machine.run(Program::default().set(&grid.field("from"), grid.random(0, 0)))?;
        let by_kernel = median_seconds(|| machine.submit(&[copy], 1).and_then(|()| machine.wait()).map(drop))?;

        let mut backend: Box<dyn Engine> = (self.open)()?.into();
        let memory = backend.memory();
        let (from, to) = (memory.allocate(bytes)?, memory.allocate(bytes)?);
        let noise = machine.read::<f64>(&grid.field("from"))?;
        memory.upload(from, 0, bytemuck::cast_slice(noise.as_slice().unwrap_or_default()))?;
        Ok([median_seconds(|| memory.copy(from, to, bytes))?, by_kernel].map(|seconds| 2.0 * bytes as f64 / seconds))
    }
}

fn median_seconds(mut work: impl FnMut() -> rollwave::stencil::Result<()>) -> rollwave::Result<f64> {
    let mut seconds = [0.0; 21];
    for time in &mut seconds {
        let started = Instant::now();
        work()?;
        *time = started.elapsed().as_secs_f64();
    }
    seconds.sort_by(f64::total_cmp);
    Ok(seconds[seconds.len() / 2])
}

/// Forward Euler on `lap(T)`, with `T = 0` on every side.
#[derive(Clone, Copy, Debug)]
pub struct Heat {
    dimensions: usize,
    side: usize,
    order: usize,
    precision: Precision,
}

impl Heat {
    /// The case, for so many steps.
    pub fn case(&self, steps: u64) -> rollwave::Result<Case> {
        let mut settings = vec![
            format!("grid.cells={:?}", vec![self.side; self.dimensions]),
            format!("numerics={{ order = {}, precision = '{}' }}", self.order, Type::Real.resolve(self.precision)),
            format!("time.steps={steps}"),
        ];
        settings.extend((self.dimensions == 3).then(|| "grid.z=[0, 1]".to_owned()));
        Ok(Case::parse(
            "heat.toml",
            include_str!("../heat.toml"),
            &settings.iter().map(String::as_str).collect::<Vec<_>>(),
        )?)
    }

    /// The least memory traffic of a step that takes a pass of its own: each cell is read once and written once.
    pub fn bytes_per_cell(&self) -> usize {
        2 * Type::Real.resolve(self.precision).bytes()
    }
}

impl fmt::Display for Heat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}D order {} {}", self.dimensions, self.order, Type::Real.resolve(self.precision))
    }
}
