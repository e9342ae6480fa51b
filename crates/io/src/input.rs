//! Fields from HDF5 files, whether Rollwave wrote them or not, on any grid.

use std::path::Path;

use hdf5::Dataset;
use itertools::Itertools;
use ndarray::{ArrayD, Zip};
use rollwave_grid::{Axis, Grid, Line};
use xxhash_rust::xxh3::Xxh3Default;

use crate::archive::{self, cause};

/// The most values in a dataset.
const MAX_VALUES: usize = 1 << 32;

/// An HDF5 file to take fields from. Its errors are whole sentences, for a message that shows the path.
pub struct Input(hdf5::File);

/// A field as a file has it.
pub struct Source {
    values: ArrayD<f64>,
    /// The positions along each axis that it varies along, slowest first.
    axes: Vec<(Axis, Vec<f64>)>,
}

impl Input {
    /// Opens the file.
    pub fn open(path: &Path) -> Result<Input, String> {
        archive::open(path).map(Input).map_err(|error| error.to_string())
    }

    /// Whether it is a checkpoint, whose fields are laid out for its own run alone.
    pub fn is_checkpoint(&self) -> bool {
        self.0.attr("format_version").is_ok() && self.0.group(crate::checkpoint::STATE).is_ok()
    }

    /// Whether it has a dataset of that name.
    pub fn has(&self, name: &str) -> bool {
        self.0.dataset(name).is_ok()
    }

    /// Reads a dataset of shape (nz, ny, nx) that covers `grid`. Its positions are the datasets `x`, `y` and `z` beside it.
    /// Without those it is taken to fill the grid, in the grid's own cells if it has as many, or else in even ones.
    pub fn read(&self, name: &str, grid: &Grid) -> Result<Source, String> {
        let dataset = self.0.dataset(name).map_err(|_| {
            let others =
                self.0.datasets().unwrap_or_default().iter().map(|it| format!("`{}`", &it.name()[1..])).join(", ");
            format!(
                "the file has no dataset `{name}`; at its root it has {}",
                if others.is_empty() { "none" } else { &others }
            )
        })?;
        let (shape, group) = (dataset.shape(), name.rsplit_once('/').map_or("", |(group, _)| group));
        let ruler = |axis: Axis| self.0.dataset(&format!("{group}/{axis}")).ok();
        let misfit = || {
            format!("`{name}` has the shape {shape:?}, and that must be (nz, ny, nx) for the grid's axes, with x last")
        };
        let axes = axes_of(&shape, Axis::ALL.map(|axis| ruler(axis).map(|it| it.shape())), grid)
            .map_err(|cause| misfit() + cause)?;

        let values = numbers(&dataset)?;
        let positions = |(&axis, &count): (&Axis, &usize)| {
            let line = grid.line(axis);
            let positions = match ruler(axis) {
                Some(ruler) if ruler.size() != count => {
                    return Err(format!("{}; `{axis}` has {} values", misfit(), ruler.size()));
                }
                Some(ruler) => numbers(&ruler)?.into_iter().collect(),
                None if count == line.cells() => line.centres(),
                None => Line::uniform(count, line.range()).map_err(|error| error.to_string())?.centres(),
            };
            check_cover(axis, &positions, line).map(|()| (axis, positions))
        };
        Ok(Source { values, axes: axes.iter().zip(&shape).map(positions).try_collect()? })
    }
}

/// The axes of an array of this `shape`, slowest first, beside `rulers` of some shapes. An error is the end of a sentence.
fn axes_of(shape: &[usize], rulers: [Option<Vec<usize>>; 3], grid: &Grid) -> Result<Vec<Axis>, &'static str> {
    if rulers.iter().flatten().any(|ruler| ruler.len() != 1) {
        return Err("; and `x`, `y` and `z` must each be a plain list, not a meshgrid");
    }
    let (ruled, own) = (Axis::ALL.into_iter().rev().filter(|&axis| rulers[axis].is_some()), grid.span().iter().rev());
    // How unevenly the grid's counts would have to be scaled, to give these.
    let distortion = |counts: &mut dyn Iterator<Item = &usize>| {
        let ratios = counts.zip(own.clone()).map(|(&count, axis)| (count as f64 / grid.line(axis).cells() as f64).ln());
        ratios.minmax().into_option().map_or(0.0, |(least, most)| most - least)
    };
    let fits = |axes: &Vec<Axis>| {
        axes.iter().zip(shape).all(|(&axis, &count)| rulers[axis] == Some(vec![count]) && grid.span().contains(axis))
    };
    match shape.len() {
        rank if rank > grid.dimensions() || shape.contains(&0) => Err(""),
        rank if rank < grid.dimensions() => (ruled.combinations(rank).filter(fits).exactly_one())
            .map_err(|_| "; or for fewer axes, beside just those of `x`, `y` and `z` that it runs along"),
        _ if ruled.count() == 0 && 4.0 * distortion(&mut shape.iter().rev()) < distortion(&mut shape.iter()) => {
            Err("; if it is meant so, store `x`, `y` and `z` beside it")
        }
        _ => Ok(own.clone().collect()),
    }
}

fn numbers(dataset: &Dataset) -> Result<ArrayD<f64>, String> {
    let (name, count) = (dataset.name(), dataset.shape().into_iter().fold(1, usize::saturating_mul));
    let name = name.trim_start_matches('/');
    if count > MAX_VALUES || Vec::<f64>::new().try_reserve_exact(count).is_err() {
        return Err(format!("`{name}` is too large: a dataset must fit in memory, and have at most 2^32 values"));
    }
    let values =
        dataset.read_dyn::<f64>().map_err(|error| format!("cannot read `{name}` as numbers: {}", cause(error)))?;
    if values.iter().all(|value| value.is_finite()) {
        Ok(values)
    } else {
        Err(format!("`{name}` has a value that is not finite"))
    }
}

/// Checks that the `positions` rise, and come within one of their own spacings of the first and the last cell of `line`.
fn check_cover(axis: Axis, positions: &[f64], line: &Line) -> Result<(), String> {
    if !positions.is_sorted_by(|low, high| low < high) {
        return Err(format!("the file's `{axis}` must rise from each value to the next"));
    }
    let ([first, second, ..], [.., before, last]) = (positions, positions) else { return Ok(()) };
    let [start, end] = [1, 2 * line.cells() as i64 - 1].map(|place| line.position(place));
    if start < 2.0 * first - second || end > 2.0 * last - before {
        let own = line.range();
        return Err(format!(
            "the file's `{axis}` runs from {first} to {last}, which does not cover the grid's {} to {}",
            own.start, own.end
        ));
    }
    Ok(())
}

impl Source {
    /// A number that differs if any value or position does.
    pub fn digest(&self) -> u64 {
        let mut digest = Xxh3Default::new();
        let positions = self.axes.iter().map(|(_, positions)| &positions[..]);
        self.values.as_slice().into_iter().chain(positions).for_each(|all| digest.update(bytemuck::cast_slice(all)));
        self.axes.iter().for_each(|(axis, _)| digest.update(axis.name().as_bytes()));
        digest.digest()
    }

    /// The values at the centres of `grid`, x fastest. They are interpolated linearly, and level beyond the file's ends.
    pub fn on(&self, grid: &Grid) -> Vec<f64> {
        let mut values = self.values.clone();
        for (dimension, axis) in Axis::ALL[..grid.dimensions()].iter().rev().enumerate() {
            let (along, line) = (ndarray::Axis(dimension), grid.line(*axis));
            let known = self.axes.iter().find(|(own, _)| own == axis).map(|(_, positions)| &positions[..]);
            if known.is_none() {
                values.insert_axis_inplace(along);
            } else if known == Some(&line.centres()) {
                continue;
            }
            let mut shape = values.raw_dim();
            shape[dimension] = line.cells();
            let mut moved = ArrayD::zeros(shape);
            for (plane, position) in moved.axis_iter_mut(along).zip(line.centres()) {
                let (ends, share) = between(known.unwrap_or(&[0.0]), position, line);
                let [low, high] = ends.map(|end| values.index_axis(along, end));
                Zip::from(plane).and(low).and(high).for_each(|value, low, high| *value = low + share * (high - low));
            }
            values = moved;
        }
        values.into_raw_vec_and_offset().0
    }
}

/// The two of the `known` positions around `position`, and how far it is from the first to the second.
fn between(known: &[f64], position: f64, line: &Line) -> ([usize; 2], f64) {
    let (above, last) = (known.partition_point(|&it| it <= position), known.len() - 1);
    let seam = known[0] + line.length() - known[last];
    match above {
        _ if (1..=last).contains(&above) => {
            ([above - 1, above], (position - known[above - 1]) / (known[above] - known[above - 1]))
        }
        _ if line.is_periodic() && seam > 0.0 => {
            ([last, 0], ((position - known[last]).rem_euclid(line.length()) / seam).min(1.0))
        }
        _ => ([above.min(last); 2], 0.0),
    }
}
