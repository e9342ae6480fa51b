//! The modes of the second difference along an even axis, and the transforms to them and back.

use std::f64::consts::PI;
use std::fmt;
use std::sync::Arc;

use realfft::num_complex::Complex;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};
use rollwave_grid::Axis;
use rustdct::algorithm::Type2And3ConvertToFft;
use rustdct::rustfft::FftPlanner;
use rustdct::{DctNum, DctPlanner, TransformType2And3, TransformType4};

use crate::Problem;

/// For a power of two, `rustdct` plans scalar code. From this many cells, going through a vectorised FFT is faster.
const LONG_LINE: usize = 128;

/// The waves that fit between the two sides of an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Modes {
    /// The axis is periodic. The modes are the constant, and then the cosine and the sine of each wave.
    Fourier,
    /// Both sides are even.
    Cosine,
    /// Both are odd.
    Sine,
    /// The first is even, and the second odd.
    QuarterCosine,
    /// The first is odd, and the second even.
    QuarterSine,
}

impl Modes {
    pub(crate) fn between(reflections: Option<[f64; 2]>) -> Option<Modes> {
        match reflections {
            None => Some(Modes::Fourier),
            Some([Problem::EVEN, Problem::EVEN]) => Some(Modes::Cosine),
            Some([Problem::ODD, Problem::ODD]) => Some(Modes::Sine),
            Some([Problem::EVEN, Problem::ODD]) => Some(Modes::QuarterCosine),
            Some([Problem::ODD, Problem::EVEN]) => Some(Modes::QuarterSine),
            Some(_) => None,
        }
    }
}

impl fmt::Display for Modes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["Fourier", "cosine", "sine", "quarter cosine", "quarter sine"][*self as usize])
    }
}

/// An axis that is transformed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    /// Which it is.
    pub axis: Axis,
    /// Its cells, and so its modes.
    pub cells: usize,
    /// Their kind.
    pub modes: Modes,
    /// The width of a cell.
    pub width: f64,
}

impl Transform {
    /// What minus the second difference multiplies a `mode` by.
    pub fn eigenvalue(&self, mode: usize) -> f64 {
        let half_waves = match self.modes {
            Modes::Fourier => mode.next_multiple_of(2) as f64,
            Modes::Cosine => mode as f64,
            Modes::Sine => mode as f64 + 1.0,
            Modes::QuarterCosine | Modes::QuarterSine => mode as f64 + 0.5,
        };
        (2.0 * (0.5 * PI * half_waves / self.cells as f64).sin() / self.width).powi(2)
    }
}

/// A transform that is ready to run on the host.
pub(crate) struct Planned<T> {
    pub transform: Transform,
    kind: Kind<T>,
}

enum Kind<T> {
    Fourier(Arc<dyn RealToComplex<T>>, Arc<dyn ComplexToReal<T>>),
    Half(Arc<dyn TransformType2And3<T>>),
    Quarter(Arc<dyn TransformType4<T>>),
}

/// Room for the transforms to work in.
#[derive(Default)]
pub(crate) struct Scratch<T> {
    real: Vec<T>,
    complex: Vec<Complex<T>>,
}

impl<T: DctNum> Planned<T> {
    pub fn new(transform @ Transform { cells, modes, .. }: Transform) -> Planned<T> {
        let (mut fourier, mut cosine) = (RealFftPlanner::new(), DctPlanner::new());
        let kind = match modes {
            Modes::Fourier => Kind::Fourier(fourier.plan_fft_forward(cells), fourier.plan_fft_inverse(cells)),
            Modes::Cosine | Modes::Sine if cells >= LONG_LINE => {
                Kind::Half(Arc::new(Type2And3ConvertToFft::new(FftPlanner::new().plan_fft_forward(cells))))
            }
            Modes::Cosine | Modes::Sine => Kind::Half(cosine.plan_dct2(cells)),
            Modes::QuarterCosine | Modes::QuarterSine => Kind::Quarter(cosine.plan_dct4(cells)),
        };
        Planned { transform, kind }
    }

    /// What going to the modes and back multiplies a line by.
    pub fn gain(&self) -> f64 {
        match self.transform {
            Transform { cells: 1, .. } => 1.0,
            Transform { cells, modes: Modes::Fourier, .. } => cells as f64,
            Transform { cells, .. } => cells as f64 / 2.0,
        }
    }

    /// Turns the values of a `line` into the amplitudes of its modes, or if not `forward`, back.
    pub fn apply(&self, line: &mut [T], forward: bool, Scratch { real, complex }: &mut Scratch<T>) {
        let is_sine = matches!(self.transform.modes, Modes::Sine | Modes::QuarterSine);
        match &self.kind {
            Kind::Fourier(there, back) => {
                let (waves, needed) = (there.complex_len(), there.get_scratch_len().max(back.get_scratch_len()));
                let (spectrum, scratch) = room(complex, waves + needed, T::zero().into()).split_at_mut(waves);
                if forward {
                    there.process_with_scratch(line, spectrum, scratch).expect("the lengths fit");
                    pack(spectrum, line);
                } else {
                    unpack(line, spectrum);
                    back.process_with_scratch(spectrum, line, scratch).expect("the ends are real");
                }
            }
            Kind::Half(plan) => {
                let scratch = room(real, plan.get_scratch_len(), T::zero());
                match (is_sine, forward) {
                    (false, true) => plan.process_dct2_with_scratch(line, scratch),
                    (false, false) => plan.process_dct3_with_scratch(line, scratch),
                    (true, true) => plan.process_dst2_with_scratch(line, scratch),
                    (true, false) => plan.process_dst3_with_scratch(line, scratch),
                }
            }
            Kind::Quarter(plan) => match room(real, plan.get_scratch_len(), T::zero()) {
                scratch if is_sine => plan.process_dst4_with_scratch(line, scratch),
                scratch => plan.process_dct4_with_scratch(line, scratch),
            },
        }
    }
}

/// The start of `buffer`, which grows to the largest need and stays.
pub(crate) fn room<T: Clone>(buffer: &mut Vec<T>, length: usize, filler: T) -> &mut [T] {
    buffer.resize(buffer.len().max(length), filler);
    &mut buffer[..length]
}

/// The constant has no imaginary part, and nor has the last wave of an even number of cells.
fn pack<T: DctNum>(spectrum: &[Complex<T>], line: &mut [T]) {
    (line[0], line[line.len() - 1]) = (spectrum[0].re, spectrum[spectrum.len() - 1].re);
    line[1..].as_chunks_mut().0.iter_mut().zip(&spectrum[1..]).for_each(|(pair, wave)| *pair = [wave.re, wave.im]);
}

fn unpack<T: DctNum>(line: &[T], spectrum: &mut [Complex<T>]) {
    (spectrum[0], spectrum[spectrum.len() - 1]) = (line[0].into(), line[line.len() - 1].into());
    line[1..].as_chunks().0.iter().zip(&mut spectrum[1..]).for_each(|(&[re, im], wave)| *wave = Complex { re, im });
}
