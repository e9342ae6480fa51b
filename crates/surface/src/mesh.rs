//! A closed surface, and moving it.

use indexmap::IndexMap;
use itertools::Itertools;
use rollwave_grid::Axis;

use crate::SurfaceError;
use crate::shells::Shells;

/// Corners are one if they round alike to this part of the surface's size. CAD tools write 6e-17 for 0.
const WELD: f64 = 1.0 / (1 << 22) as f64;

pub(crate) type Point = [f64; 3];

/// A closed surface of triangles.
#[derive(Clone, Debug)]
pub struct Mesh {
    pub(crate) corners: Vec<Point>,
    pub(crate) triangles: Vec<[u32; 3]>,
    pub(crate) shells: Shells,
}

impl Mesh {
    /// The surface of these `triangles`, whose corners may go round either way.
    pub fn new(triangles: Vec<[Point; 3]>) -> Result<Mesh, SurfaceError> {
        let points = || triangles.iter().flatten();
        if points().flatten().any(|coordinate| !coordinate.is_finite()) {
            return Err(SurfaceError::Malformed("a corner is not finite".into()));
        }
        let size =
            Axis::ALL.map(|axis| span(points(), axis)).map(|[low, high]| high - low).into_iter().fold(0.0, f64::max);
        let mut corners = IndexMap::new();
        let mut number = |point: Point| {
            let entry = corners.entry(point.map(|coordinate| (coordinate / (WELD * size)).round() as i64));
            let number = entry.index() as u32;
            entry.or_insert(point);
            number
        };
        let triangles = triangles.iter().map(|triangle| triangle.map(&mut number));
        let triangles = Vec::from_iter(triangles.filter(|&[a, b, c]| a != b && b != c && c != a));
        let corners = Vec::from_iter(corners.into_values());

        // For each edge: how much more often it is passed one way than the other.
        let mut edges = IndexMap::<_, i64>::new();
        for (from, to) in triangles.iter().flat_map(|triangle| triangle.iter().circular_tuple_windows()) {
            *edges.entry([*from.min(to), *from.max(to)]).or_default() += if from < to { 1 } else { -1 };
        }
        let open = || edges.iter().filter(|(_, passes)| *passes % 2 != 0);
        match open().next() {
            _ if triangles.is_empty() => Err(SurfaceError::Empty),
            Some((ends, _)) => {
                let [from, to] = ends.map(|end| corners[end as usize].map(|coordinate| coordinate as f32));
                Err(SurfaceError::Open { edges: open().count(), from, to })
            }
            None => {
                let twisted = edges.iter().filter(|(_, passes)| **passes != 0).map(|([corner, _], _)| *corner);
                Ok(Mesh { shells: Shells::new(&corners, &triangles, twisted), corners, triangles })
            }
        }
    }

    /// The same surface, with each coordinate multiplied by its factor.
    pub fn scaled(self, factors: [f64; 3]) -> Mesh {
        self.moved(|point| Axis::ALL.map(|axis| point[axis] * factors[axis]))
    }

    /// The same surface, turned by the right-hand rule around the line along `axis` that passes through `about`.
    pub fn rotated(self, axis: Axis, degrees: f64, about: Point) -> Mesh {
        let ((sin, cos), [first, second]) =
            (degrees.to_radians().sin_cos(), [1, 2].map(|turn| (axis as usize + turn) % 3));
        self.moved(|mut point| {
            let (a, b) = (point[first] - about[first], point[second] - about[second]);
            (point[first], point[second]) = (about[first] + cos * a - sin * b, about[second] + sin * a + cos * b);
            point
        })
    }

    /// The same surface, moved `by` a vector.
    pub fn translated(self, by: Point) -> Mesh {
        self.moved(|point| Axis::ALL.map(|axis| point[axis] + by[axis]))
    }

    /// Its least and its greatest coordinate along `axis`.
    pub fn span(&self, axis: Axis) -> [f64; 2] {
        span(&self.corners, axis)
    }

    fn moved(mut self, to: impl Fn(Point) -> Point) -> Mesh {
        self.corners.iter_mut().for_each(|corner| *corner = to(*corner));
        self
    }
}

pub(crate) fn span<'a>(points: impl IntoIterator<Item = &'a Point>, axis: Axis) -> [f64; 2] {
    let widened = |[low, high]: [f64; 2], point: &Point| [low.min(point[axis]), high.max(point[axis])];
    points.into_iter().fold([f64::INFINITY, f64::NEG_INFINITY], widened)
}
