//! What cuFFT does, by the definition of the transform.

use std::f64::consts::TAU;

use itertools::iproduct;
use rollwave_cuda::{Fourier, Planes};

/// # Safety
/// The planes must lie in the host's memory, at both addresses.
pub unsafe fn transform(&Fourier { planes, is_forward, values, waves }: &Fourier) {
    let Planes { lengths: [length, rows], count, strides: [row_stride, plane_stride], bytes } = planes;
    let pointer =
        |address: u64, index: usize| std::ptr::with_exposed_provenance_mut::<u8>(address as usize + index * bytes);
    // SAFETY: The caller vouches for every element of the planes.
    let get = |address, index| unsafe {
        let at = pointer(address, index);
        if bytes == 4 { f64::from(*at.cast::<f32>()) } else { *at.cast::<f64>() }
    };
    // SAFETY: Likewise.
    let set = |address, index, value: f64| unsafe {
        let at = pointer(address, index);
        if bytes == 4 { *at.cast() = value as f32 } else { *at.cast() = value }
    };
    let (points, modes) = (iproduct!(0..rows, 0..length), iproduct!(0..rows, 0..=length / 2));
    let turn = |(j, i): (usize, usize), (l, k): (usize, usize)| {
        (TAU * ((j * l % rows) as f64 / rows as f64 + (i * k % length) as f64 / length as f64)).sin_cos()
    };

    for plane in 0..count {
        let value_at = |(j, i): (usize, usize)| plane * plane_stride + j * row_stride + i;
        let wave_at = |(l, k): (usize, usize)| 2 * ((plane * rows + l) * (length / 2 + 1) + k);
        if is_forward {
            let given: Vec<_> = points.clone().map(|point| (point, get(values, value_at(point)))).collect();
            for mode in modes.clone() {
                let terms = given.iter().map(|&(point, value)| (turn(point, mode), value));
                let (re, im) = terms.fold((0.0, 0.0), |(re, im), ((sin, cos), x)| (re + cos * x, im - sin * x));
                set(waves, wave_at(mode), re);
                set(waves, wave_at(mode) + 1, im);
            }
            continue;
        }
        let given: Vec<_> =
            modes.clone().map(|mode| (mode, [0, 1].map(|part| get(waves, wave_at(mode) + part)))).collect();
        for point in points.clone() {
            let term = |&(mode, [re, im]): &((usize, usize), [f64; 2])| {
                // A wave stands for its opposite too, unless that is in the same column.
                let ((sin, cos), times) = (turn(point, mode), if 2 * mode.1 % length == 0 { 1.0 } else { 2.0 });
                times * (re * cos - im * sin)
            };
            set(values, value_at(point), given.iter().map(term).sum());
        }
    }
}
