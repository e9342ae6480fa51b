//! The monitors' values so far, in bounded memory, and what they come to.

use std::f64::consts::PI;

use itertools::Itertools;
use realfft::RealFftPlanner;

use rollwave_solvers::Record;

/// The most rows that are kept, and the most monitors.
const ROWS: usize = 1 << 15;
pub const MONITORS: usize = 48;
/// A frequency is dominant if it makes this many cycles, and has this part of the power.
const CYCLES: usize = 3;
const DOMINANT: f64 = 0.25;

/// One of every `stride` rows, and the last.
pub struct History {
    rows: Vec<Record>,
    stride: usize,
    seen: usize,
}

impl History {
    pub fn new() -> History {
        History { rows: Vec::new(), stride: 1, seen: 0 }
    }

    pub fn add(&mut self, row: &Record) {
        self.rows.truncate(self.seen.div_ceil(self.stride));
        if self.rows.len() == ROWS {
            self.rows = self.rows.drain(..).step_by(2).collect();
            self.stride *= 2;
        }
        self.rows.push(Record { values: row.values.iter().copied().take(MONITORS).collect(), ..*row });
        self.seen += 1;
    }

    /// The time and the value in each row.
    pub fn points(&self, value: impl Fn(&Record) -> Option<f64>) -> Vec<(f64, f64)> {
        self.rows.iter().filter_map(|row| Some((row.time, value(row)?))).collect()
    }
}

/// The mean of a curve over the second half of its time, and its dominant frequency there, if it has one.
pub fn analyse(points: &[(f64, f64)]) -> Option<(f64, Option<f64>)> {
    let (start, end) = (points.first()?.0, points.last()?.0);
    let (count, span) = (points.len().next_power_of_two().max(64), 0.5 * (end - start));
    let at = |sample: usize| {
        let time = end - span * (sample as f64 + 0.5) / count as f64;
        let next = points.partition_point(|point| point.0 < time).clamp(1, points.len() - 1);
        let [(early, low), (late, high)] = [points[next - 1], points[next]];
        low + (high - low) * (time - early) / (late - early)
    };
    let samples = (span > 0.0).then(|| Vec::from_iter((0..count).map(at)))?;
    let mean = samples.iter().sum::<f64>() / count as f64;
    let is_steady = samples.iter().all(|value| (value - mean).abs() <= 1e-6 * mean.abs());
    Some((mean, cycles(&samples, mean).filter(|_| !is_steady).map(|cycles| cycles / span)))
}

/// The cycles that the dominant wave makes in some even `samples`.
fn cycles(samples: &[f64], mean: f64) -> Option<f64> {
    let hann = |sample: usize| (PI * sample as f64 / samples.len() as f64).sin().powi(2);
    let mut windowed = Vec::from_iter(samples.iter().enumerate().map(|(sample, value)| hann(sample) * (value - mean)));
    let transform = RealFftPlanner::new().plan_fft_forward(samples.len());
    let mut waves = transform.make_output_vec();
    transform.process(&mut windowed, &mut waves).ok()?;
    let sizes = Vec::from_iter(waves.iter().map(|wave| wave.norm()));
    let peak = sizes.iter().position_max_by(|one, other| one.total_cmp(other)).filter(|&peak| peak >= CYCLES)?;
    let [low, middle, high] = *sizes[peak - 1..].first_chunk()?;
    let power = |sizes: &[f64]| sizes.iter().map(|size| size * size).sum::<f64>();
    // Under this window, that is exactly where a pure wave lies between the bins.
    let offset = 2.0 * (high - low) / (low + 2.0 * middle + high);
    (power(&[low, middle, high]) > DOMINANT * power(&sizes)).then_some(peak as f64 + offset)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_history_is_thinned_and_keeps_its_wave() {
        let mut history = History::new();
        for step in 0..=100_001 {
            let time = 1e-3 * step as f64 + 2e-4 * (step as f64).sin();
            history.add(&Record {
                step,
                time,
                dt: 1e-3,
                values: vec![3.0 + (2.0 * PI * 0.437 * time).sin(), (-time).exp()],
            });
        }
        assert!(history.rows.len() <= ROWS && history.rows.last().unwrap().step == 100_001);
        let [wave, decay] = [0, 1].map(|column| analyse(&history.points(|row| Some(row.values[column]))).unwrap());
        assert!((wave.0 - 3.0).abs() < 0.02 && (wave.1.unwrap() - 0.437).abs() < 1e-4, "{wave:?}");
        assert_eq!(decay.1, None);
    }
}
