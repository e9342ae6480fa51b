//! The cells along one axis.

use std::ops::Range;
use std::sync::Arc;

use crate::{GridError, Stagger};

const MAX_CELLS: usize = 1 << 30;
const MAX_STRETCHED_CELLS: usize = 1 << 20;

/// Five-point Gauss-Legendre quadrature on [-1, 1], as nodes and weights.
const GAUSS: [(f64, f64); 5] = [
    (-0.906_179_845_938_664, 0.236_926_885_056_189_1),
    (-0.538_469_310_105_683_1, 0.478_628_670_499_366_5),
    (0.0, 0.568_888_888_888_888_9),
    (0.538_469_310_105_683_1, 0.478_628_670_499_366_5),
    (0.906_179_845_938_664, 0.236_926_885_056_189_1),
];

/// The cells along one axis: even or stretched, bounded or periodic.
///
/// Ghost cells continue a periodic line, and mirror a bounded one.
#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    cells: usize,
    range: Range<f64>,
    periodic: bool,
    /// Faces and centres in turn, where they are not evenly spaced.
    places: Option<Arc<[f64]>>,
}

impl Line {
    /// Cells of equal width.
    pub fn uniform(cells: usize, range: Range<f64>) -> Result<Line, GridError> {
        check_cells(cells, MAX_CELLS)?;
        let width = (range.end - range.start) / cells as f64;
        let resolution = 4.0 * f64::EPSILON * range.start.abs().max(range.end.abs());
        if !(width.is_normal() && width > resolution) {
            return Err(GridError::Range(range.start, range.end));
        }
        Ok(Line { cells, range, periodic: false, places: None })
    }

    /// Cells that crowd towards both ends: a face sits at the fraction (1 + tanh(b (2s - 1)) / tanh(b)) / 2.
    pub fn stretched(cells: usize, range: Range<f64>, b: f64) -> Result<Line, GridError> {
        Line::along_tanh(cells, range, b, -1.0..1.0)
    }

    /// Cells that crowd towards the start, along the first half of the curve of [`stretched`](Self::stretched).
    pub fn clustered_at_min(cells: usize, range: Range<f64>, b: f64) -> Result<Line, GridError> {
        Line::along_tanh(cells, range, b, -1.0..0.0)
    }

    /// Cells that crowd towards the end, along the second half of the curve of [`stretched`](Self::stretched).
    pub fn clustered_at_max(cells: usize, range: Range<f64>, b: f64) -> Result<Line, GridError> {
        Line::along_tanh(cells, range, b, 0.0..1.0)
    }

    fn along_tanh(cells: usize, range: Range<f64>, b: f64, part: Range<f64>) -> Result<Line, GridError> {
        if b == 0.0 {
            return Line::uniform(cells, range);
        }
        if !(b > 0.0 && b.is_finite()) {
            return Err(GridError::Stretch(b));
        }
        let curve = |s: f64| (b * (part.start + s * (part.end - part.start))).tanh();
        Line::mapped(cells, range, |s| (curve(s) - curve(0.0)) / (curve(1.0) - curve(0.0)))
    }

    /// Cells whose faces sit at the fraction `map(s)` of the range, for evenly spaced `s` from 0 to 1.
    ///
    /// A cell's centre is the mean of the map over the cell. That makes its width exactly the metric at its
    /// centre, so that differences of any order conserve the sum of value times width.
    pub fn mapped(cells: usize, range: Range<f64>, map: impl Fn(f64) -> f64) -> Result<Line, GridError> {
        check_cells(cells, MAX_STRETCHED_CELLS)?;
        let line = Line::uniform(cells, range.clone())?;
        let (first, last) = (map(0.0), map(1.0));
        if !(first.abs() < 1e-9 && (last - 1.0).abs() < 1e-9) {
            return Err(GridError::MapEnds(first, last));
        }

        let position = |fraction: f64| range.start + fraction * (range.end - range.start);
        let mut places = vec![range.start];
        for cell in 0..cells {
            let within = |part: f64| map((cell as f64 + part) / cells as f64);
            let centre = position(GAUSS.iter().map(|(node, weight)| weight / 2.0 * within((1.0 + node) / 2.0)).sum());
            let face = if cell + 1 == cells { range.end } else { position(within(1.0)) };
            if !(places[2 * cell] < centre && centre < face) {
                return Err(GridError::Folded(cell));
            }
            places.extend([centre, face]);
        }
        Ok(Line { places: Some(places.into()), ..line })
    }

    /// The same cells, with the two ends joined.
    pub fn periodic(self) -> Line {
        Line { periodic: true, ..self }
    }

    /// Whether the two ends are joined.
    pub fn is_periodic(&self) -> bool {
        self.periodic
    }

    /// The number of cells.
    pub fn cells(&self) -> usize {
        self.cells
    }

    /// The number of points of a field: one more than the cells for faces, unless the line is periodic.
    pub fn points(&self, stagger: Stagger) -> usize {
        self.cells + usize::from(stagger == Stagger::Face && !self.periodic)
    }

    /// The positions of the two ends.
    pub fn range(&self) -> Range<f64> {
        self.range.clone()
    }

    /// The distance between the two ends.
    pub fn length(&self) -> f64 {
        self.range.end - self.range.start
    }

    /// The width of every cell, if they are all alike.
    pub fn uniform_width(&self) -> Option<f64> {
        self.places.is_none().then(|| self.length() / self.cells as f64)
    }

    /// The position of a place, which counts half cells (see [`Stagger`]) and may lie beyond either end.
    pub fn position(&self, place: i64) -> f64 {
        let last = 2 * self.cells as i64;
        let Some(places) = &self.places else {
            let fraction = place as f64 / last as f64;
            return if place == last { self.range.end } else { self.range.start + self.length() * fraction };
        };
        match place {
            _ if (0..=last).contains(&place) => places[place as usize],
            _ if self.periodic => {
                places[place.rem_euclid(last) as usize] + place.div_euclid(last) as f64 * self.length()
            }
            ..0 => 2.0 * self.range.start - self.position(-place),
            _ => 2.0 * self.range.end - self.position(2 * last - place),
        }
    }

    /// The distance from place `from` to place `to`, negative if that is backwards.
    pub fn distance(&self, from: i64, to: i64) -> f64 {
        match self.uniform_width() {
            Some(width) => (to - from) as f64 * width / 2.0,
            None => self.position(to) - self.position(from),
        }
    }

    /// The place inside the line that `place` stands for: itself, unless the line is periodic.
    pub fn wrap(&self, place: i64) -> i64 {
        if self.periodic { place.rem_euclid(2 * self.cells as i64) } else { place }
    }

    /// The width of cell `index`.
    pub fn width(&self, index: i64) -> f64 {
        self.distance(2 * index, 2 * index + 2)
    }

    /// The width of the narrowest cell.
    pub fn min_width(&self) -> f64 {
        let widths = (0..self.cells as i64).map(|cell| self.width(cell));
        self.uniform_width().unwrap_or_else(|| widths.fold(f64::INFINITY, f64::min))
    }

    /// The width of the widest.
    pub fn max_width(&self) -> f64 {
        let widths = (0..self.cells as i64).map(|cell| self.width(cell));
        self.uniform_width().unwrap_or_else(|| widths.fold(0.0, f64::max))
    }

    /// The positions of the cell centres.
    pub fn centres(&self) -> Vec<f64> {
        self.centres_of(0..self.cells as i64)
    }

    /// Those of some `cells`.
    pub fn centres_of(&self, cells: Range<i64>) -> Vec<f64> {
        cells.map(|cell| self.position(Stagger::Centre.place(cell))).collect()
    }

    /// The positions of the faces, both ends included.
    pub fn faces(&self) -> Vec<f64> {
        (0..=self.cells as i64).map(|face| self.position(Stagger::Face.place(face))).collect()
    }

    /// The last place that is not beyond `position`, if that lies on the line.
    pub fn locate(&self, position: f64) -> Option<i64> {
        (self.range.start..=self.range.end).contains(&position).then(|| match &self.places {
            Some(places) => places.partition_point(|&place| place <= position) as i64 - 1,
            None => ((position - self.range.start) / self.length() * (2 * self.cells) as f64) as i64,
        })
    }
}

fn check_cells(cells: usize, limit: usize) -> Result<(), GridError> {
    if (1..=limit).contains(&cells) { Ok(()) } else { Err(GridError::Cells { cells, limit }) }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn stretched_faces_follow_the_tanh_curve() {
        let faces = Line::stretched(7, 2.0..5.0, 1.5).unwrap().faces();
        for (i, face) in faces.into_iter().enumerate() {
            let fraction = (1.0 + (1.5 * (2.0 * i as f64 / 7.0 - 1.0)).tanh() / 1.5f64.tanh()) / 2.0;
            assert_relative_eq!(face, 2.0 + 3.0 * fraction, epsilon = 1e-14);
        }
    }

    #[test]
    fn clustering_narrows_the_named_end() {
        let low = Line::clustered_at_min(9, 0.0..1.0, 2.0).unwrap();
        let high = Line::clustered_at_max(9, 0.0..1.0, 2.0).unwrap();
        assert!(5.0 * low.width(0) < low.width(8));
        assert_relative_eq!(low.width(0), high.width(8), epsilon = 1e-14);
    }

    #[test]
    fn ghost_cells_mirror_or_continue() {
        let line = Line::mapped(3, 0.0..9.0, |s| s * s).unwrap();
        let widths = |line: &Line| [-2, -1, 3, 4].map(|cell| line.width(cell).round());
        assert_eq!(widths(&line), [3.0, 1.0, 5.0, 3.0]);
        assert_eq!(widths(&line.periodic()), [3.0, 5.0, 1.0, 3.0]);
    }

    #[test]
    fn bad_lines_are_refused() {
        assert!(matches!(Line::uniform(0, 0.0..1.0), Err(GridError::Cells { .. })));
        assert!(matches!(Line::uniform(4, 1.0..0.0), Err(GridError::Range(..))));
        assert!(matches!(Line::uniform(4, 0.0..f64::NAN), Err(GridError::Range(..))));
        assert!(matches!(Line::stretched(64, 0.0..1.0, 500.0), Err(GridError::Folded(0))));
        assert!(matches!(Line::mapped(4, 0.0..1.0, |s| 2.0 * s), Err(GridError::MapEnds(..))));
        assert!(matches!(Line::mapped(8, 0.0..1.0, |s| s * (3.0 - 2.0 * s)), Err(GridError::Folded(_))));
    }
}
