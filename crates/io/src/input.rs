//! Fields from HDF5 files, whether Rollwave wrote them or not, on any grid.

use std::ops::Range;
use std::path::{Path, PathBuf};

use hdf5::Dataset;
use itertools::Itertools;
use ndarray::{ArrayD, Slice, Zip};
use rollwave_grid::{Axis, Grid, Line, Region};
use xxhash_rust::xxh3::Xxh3Default;

use crate::archive::{self, cause};
use crate::values::{selection, slabs_of};

/// The most values in a dataset.
const MAX_VALUES: usize = 1 << 32;

/// An HDF5 file to take fields from. Its errors are whole sentences, for a message that shows the path.
pub struct Input(hdf5::File, PathBuf);

/// A field in a file, which has been checked. Its values are read when they are needed, and only those that are.
pub struct Source {
    path: PathBuf,
    name: String,
    digest: u64,
    /// The positions along each axis that it varies along, slowest first.
    axes: Vec<(Axis, Vec<f64>)>,
}

impl Input {
    /// Opens the file.
    pub fn open(path: &Path) -> Result<Input, String> {
        archive::open(path).map(|file| Input(file, path.into())).map_err(|error| error.to_string())
    }

    /// Whether it is a checkpoint, whose fields are laid out for its own run alone.
    pub fn is_checkpoint(&self) -> bool {
        self.0.attr("format_version").is_ok() && self.0.group(crate::checkpoint::STATE).is_ok()
    }

    /// Whether it has a dataset of that name.
    pub fn has(&self, name: &str) -> bool {
        self.0.dataset(name).is_ok()
    }

    /// Reads a dataset that is a plain list of numbers.
    pub fn column(&self, name: &str) -> Result<Vec<f64>, String> {
        let (dataset, mut values) =
            (self.0.dataset(name).map_err(|_| format!("the file has no dataset `{name}`"))?, Vec::new());
        if dataset.ndim() != 1 {
            return Err(format!("`{name}` has the shape {:?}, and must be a plain list", dataset.shape()));
        }
        values.try_reserve_exact(dataset.size()).map_err(|_| format!("`{name}` does not fit in memory"))?;
        scan(&dataset, |slab| values.extend(slab)).map(|()| values)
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

        let mut digest = Xxh3Default::new();
        scan(&dataset, |values| digest.update(bytemuck::cast_slice(values)))?;
        let positions = |(&axis, &count): (&Axis, &usize)| {
            let line = grid.line(axis);
            let positions = match ruler(axis) {
                Some(ruler) if ruler.size() != count => {
                    return Err(format!("{}; `{axis}` has {} values", misfit(), ruler.size()));
                }
                Some(ruler) => {
                    let mut positions = Vec::new();
                    scan(&ruler, |values| positions.extend(values)).map(|()| positions)?
                }
                None if count == line.cells() => line.centres(),
                None => Line::uniform(count, line.range()).map_err(|error| error.to_string())?.centres(),
            };
            check_cover(axis, &positions, line).map(|()| (axis, positions))
        };
        let axes: Vec<(Axis, Vec<f64>)> = axes.iter().zip(&shape).map(positions).try_collect()?;
        axes.iter().for_each(|(_, positions)| digest.update(bytemuck::cast_slice(positions)));
        axes.iter().for_each(|(axis, _)| digest.update(axis.name().as_bytes()));
        Ok(Source { path: self.1.clone(), name: name.into(), digest: digest.digest(), axes })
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

/// Shows `each` slab of a dataset, once it is found to be finite.
fn scan(dataset: &Dataset, mut each: impl FnMut(&[f64])) -> Result<(), String> {
    let (name, count) = (dataset.name(), dataset.shape().into_iter().fold(1, usize::saturating_mul));
    let name = name.trim_start_matches('/');
    if count > MAX_VALUES {
        return Err(format!("`{name}` is too large: a dataset may have at most 2^32 values"));
    }
    for slab in slabs_of::<f64>(dataset) {
        let values = slab
            .map_err(|error| format!("cannot read `{name}` as numbers: {}", cause(error)))?
            .into_raw_vec_and_offset()
            .0;
        if !values.iter().all(|value| value.is_finite()) {
            return Err(format!("`{name}` has a value that is not finite"));
        }
        each(&values);
    }
    Ok(())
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
        self.digest
    }

    /// The values at the centres of some `cells` of `grid`, x fastest. They are interpolated linearly, and level beyond the
    /// file's ends.
    pub fn on(&self, grid: &Grid, cells: &Region) -> Result<Vec<f64>, String> {
        let known = |axis: Axis| self.axes.iter().find(|(own, _)| *own == axis).map(|(_, positions)| &positions[..]);
        let places = Axis::ALL.map(|axis| {
            let (line, known) = (grid.line(axis), known(axis).unwrap_or(&[0.0]));
            Vec::from_iter(
                line.centres_of(cells.along(axis)).into_iter().map(|position| between(known, position, line)),
            )
        });
        let needed = places.each_ref().map(|places| indices(places));
        let unread = |error| format!("cannot read `{}` in {}: {}", self.name, self.path.display(), cause(error));
        let mut values = self.read(&Input::open(&self.path)?, &needed).map_err(unread)?;

        for (dimension, axis) in grid.axes().rev().enumerate() {
            let along = ndarray::Axis(dimension);
            if known(axis).is_none() {
                values.insert_axis_inplace(along);
            }
            let mut shape = values.raw_dim();
            shape[dimension] = places[axis].len();
            let mut moved = ArrayD::zeros(shape);
            for (plane, &(ends, share)) in moved.axis_iter_mut(along).zip(&places[axis]) {
                let [low, high] =
                    ends.map(|end| values.index_axis(along, needed[axis].partition_point(|&it| it < end)));
                let blend = |value: &mut f64, &low: &f64, &high: &f64| {
                    *value = if share == 0.0 { low } else { low + share * (high - low) }
                };
                Zip::from(plane).and(low).and(high).for_each(blend);
            }
            values = moved;
        }
        Ok(values.into_raw_vec_and_offset().0)
    }

    /// The values at some rising `indices` along each axis that it has.
    fn read(&self, input: &Input, indices: &[Vec<usize>; 3]) -> hdf5::Result<ArrayD<f64>> {
        let (dataset, indices) = (input.0.dataset(&self.name)?, self.axes.iter().map(|(axis, _)| &indices[*axis]));
        if self.axes.is_empty() {
            return dataset.read_dyn();
        }
        let mut values = ArrayD::zeros(Vec::from_iter(indices.clone().map(Vec::len)));
        for parts in indices.map(|indices| runs(indices)).multi_cartesian_product() {
            let part: ArrayD<f64> = dataset.read_slice(selection(parts.iter().map(|(run, _)| run.clone())))?;
            values.slice_each_axis_mut(|it| Slice::from(parts[it.axis.index()].1.clone())).assign(&part);
        }
        Ok(values)
    }
}

/// The rising indices that some `places` lie between: one stretch, and at a periodic seam the far end too.
fn indices(places: &[([usize; 2], f64)]) -> Vec<usize> {
    let (across, plain): (Vec<[usize; 2]>, Vec<_>) =
        places.iter().map(|(ends, _)| *ends).partition(|[low, high]| low > high);
    let stretch = plain.into_iter().flatten().minmax().into_option().map_or(0..0, |(first, last)| first..last + 1);
    stretch.chain(across.into_iter().flatten()).sorted().dedup().collect()
}

/// Each run of consecutive `indices`, and its place among them.
fn runs(indices: &[usize]) -> Vec<(Range<usize>, Range<usize>)> {
    let place = |index: usize| indices.partition_point(|&it| it < index);
    let runs = indices.chunk_by(|one, next| one + 1 == *next).map(|run| run[0]..run[0] + run.len());
    runs.map(|run| (run.clone(), place(run.start)..place(run.end))).collect()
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
