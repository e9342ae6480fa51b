//! The work that the benchmarks time, and the yardstick that they hold it to.

use std::fmt;
use std::time::Instant;

use rollwave::expr::Precision;
use rollwave::prelude::*;
use rollwave::stencil::Backend as Engine;

/// A tuned backend, and the sides of a square and a cube that are far larger than its caches.
#[derive(Clone, Copy)]
pub struct Device {
    /// `"cpu"` or `"cuda"`.
    pub name: &'static str,
    /// Opens the backend.
    pub open: fn() -> rollwave::Result<Backend>,
    sides: [usize; 2],
}

impl Device {
    /// The GPU.
    pub const CUDA: Device = Device { name: "cuda", open: Backend::cuda, sides: [16384, 768] };
    /// The CPU.
    pub const CPU: Device = Device { name: "cpu", open: Backend::cpu, sides: [8192, 384] };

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

    /// The bytes a second, read plus written, at which the device copies one large buffer to another: the median of nine.
    pub fn copy_bandwidth(self) -> rollwave::Result<f64> {
        let (mut backend, bytes): (Box<dyn Engine>, _) = ((self.open)()?.into(), 8 * self.sides[0].pow(2));
        let memory = backend.memory();
        let (from, to) = (memory.allocate(bytes)?, memory.allocate(bytes)?);
        memory.upload(from, 0, &(0..bytes).map(|byte| (byte.wrapping_mul(0x9e37_79b9) >> 16) as u8).collect::<Vec<u8>>())?;
        let mut seconds = [0.0; 9];
        for time in &mut seconds {
            let started = Instant::now();
            memory.copy(from, to, bytes)?;
            *time = started.elapsed().as_secs_f64();
        }
        seconds.sort_by(f64::total_cmp);
        Ok(2.0 * bytes as f64 / seconds[4])
    }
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
        Ok(Case::parse("heat.toml", include_str!("../heat.toml"), &settings.iter().map(String::as_str).collect::<Vec<_>>())?)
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
