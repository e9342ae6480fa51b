//! Particles as dots, which are painted on a fine grid and then drawn like a field.

use ndarray::ArrayD;
use rollwave_grid::{Axis, Grid, Line};

use super::{LARGEST, SMALLEST};
use crate::error::Context;
use crate::{Frame, OutputError, Picture, Sample, Values};

impl Picture {
    /// Pictures of particles in `space`, as seen along z.
    pub fn of_dots(name: String, space: &Grid, range: Option<[f64; 2]>) -> Picture {
        let lines = Vec::from_iter(space.axes().take(2).map(|axis| space.line(axis)));
        let magnification =
            lines.iter().zip(LARGEST).map(|(line, most)| most / line.length()).fold(f64::INFINITY, f64::min);
        let pixels =
            |line: &&Line| Line::uniform((magnification * line.length()).max(SMALLEST).round() as usize, line.range());
        let pixels = lines.iter().map(|line| pixels(line).unwrap_or_else(|_| (*line).clone()));
        Picture { name, frame: Frame::new(&Grid::new(pixels).expect("it has one axis or two")), range }
    }

    /// Adds `values` to the `part` of the dots that they are.
    pub fn collect<T: Sample>(&self, part: &mut Vec<f64>, values: impl Values<T>) -> Result<(), OutputError> {
        let collected = values.slabs(|_, slab| {
            part.extend(slab.iter().map(|&it| it.into()));
            Ok(())
        });
        collected.trying_to("draw", self.stem().as_ref())
    }

    /// The values of its pixels, from the x, y, radius and value of each dot. Later ones cover earlier ones.
    pub fn dots(&self, [xs, ys, radii, values]: &[Vec<f64>; 4]) -> ArrayD<f64> {
        let grid = &self.frame.grid;
        let [across, up] = [Axis::X, Axis::Y].map(|axis| grid.line(axis));
        let mut pixels = ndarray::Array2::from_elem((up.cells(), across.cells()), f64::NAN);
        for (x, y, radius, value) in itertools::izip!(xs, ys, radii, values) {
            // The middle and the radius in pixels. The least that covers a pixel's centre is half its diagonal.
            let [(i, wide), (j, tall)] = [(across, x), (up, y)].map(|(line, place)| {
                ((place - line.range().start) / line.width(0) - 0.5, (radius / line.width(0)).max(0.71))
            });
            let span = |middle: f64, half: f64, line: &Line| {
                (middle - half).ceil() as usize..((middle + half + 1.0) as usize).min(line.cells())
            };
            for (row, column) in itertools::iproduct!(span(j, tall, up), span(i, wide, across)) {
                if ((column as f64 - i) / wide).hypot((row as f64 - j) / tall) <= 1.0 || grid.dimensions() == 1 {
                    pixels[[row, column]] = *value;
                }
            }
        }
        if grid.dimensions() == 1 { pixels.remove_axis(ndarray::Axis(0)).into_dyn() } else { pixels.into_dyn() }
    }
}
