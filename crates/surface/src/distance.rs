//! The signed distance from each cell's centre to a surface.
//!
//! Its size is found by a tree of boxes. Its sign is found by counting where each row of the grid crosses the surface.

use std::hash::Hash;

use parry3d::math::Vector;
use parry3d::query::PointQuery;
use parry3d::shape::TriMesh;
use rayon::prelude::*;
use rollwave_expr::Field;
use rollwave_grid::{Axis, Grid, Region};
use xxhash_rust::xxh3::Xxh3Default;

use crate::Mesh;
use crate::mesh::{Point, span};

/// The distance is measured out to this many of the widest cells.
const BAND: f64 = 8.0;

impl Mesh {
    /// The distance from each cell of `grid`, negative inside, and level from eight cells away on. It is worked out when
    /// a simulation first needs it. A grid in two dimensions cuts the surface half way along z.
    pub fn distance(&self, grid: &Grid) -> Field {
        let widest = grid.axes().map(|axis| grid.line(axis).max_width()).fold(0.0, f64::max);
        let (band, mut mesh) = (BAND * widest, self.clone());
        if grid.dimensions() < 3 {
            // Drawn out like this, its ends are too far off to count.
            let [low, high] = mesh.span(Axis::Z);
            mesh = mesh.translated([0.0, 0.0, -0.5 * (low + high)]).scaled([
                1.0,
                1.0,
                1e3 * band / (high - low).max(1e-300),
            ]);
        }
        let mut digest = Xxh3Default::new();
        mesh.triangles.iter().for_each(|it| mesh.points(it).map(|point| point.map(f64::to_bits)).hash(&mut digest));
        let own = grid.clone();
        Field::given(format!("(surface {:032x})", digest.digest128()), grid, move |cells| {
            Ok(mesh.distances(&own, cells, band))
        })
    }

    fn points(&self, triangle: &[u32; 3]) -> [Point; 3] {
        triangle.map(|corner| self.corners[corner as usize])
    }

    fn distances(&self, grid: &Grid, cells: &Region, band: f64) -> Vec<f64> {
        let [xs, ys, zs] = Axis::ALL.map(|axis| {
            if grid.span().contains(axis) { grid.line(axis).centres_of(cells.along(axis)) } else { vec![0.0] }
        });
        let corners = self.corners.iter().copied().map(Vector::from).collect();
        let tree = TriMesh::new(corners, self.triangles.clone()).expect("a mesh has triangles");

        let mut crossings = vec![Vec::new(); ys.len() * zs.len()];
        for (triangle, corner) in self.triangles.iter().map(|triangle| (self.points(triangle), triangle[0])) {
            let [rows, planes] = [(Axis::Y, &ys), (Axis::Z, &zs)].map(|(axis, centres)| {
                let [low, high] = span(&triangle, axis);
                centres.partition_point(|&centre| centre < low)..centres.partition_point(|&centre| centre <= high)
            });
            for (k, j) in itertools::iproduct!(planes, rows) {
                crossings[k * ys.len() + j].extend(crossing(triangle, ys[j], zs[k]).map(|(x, way)| (x, way, corner)));
            }
        }

        let mut distances = vec![0.0; cells.len()];
        distances.par_chunks_mut(xs.len()).zip(crossings).enumerate().for_each(|(row, (distances, mut crossings))| {
            crossings.sort_by(|one, other| one.0.total_cmp(&other.0));
            let (mut ahead, mut walk) = (crossings.into_iter().peekable(), self.shells.walk());
            for (distance, &x) in distances.iter_mut().zip(&xs) {
                while let Some((_, way, corner)) = ahead.next_if(|crossing| crossing.0 < x) {
                    walk.cross(corner, way);
                }
                let point = Vector::new(x, ys[row % ys.len()], zs[row / ys.len()]);
                let size = tree
                    .project_local_point_with_max_dist(point, false, band)
                    .map_or(band, |foot| foot.point.distance(point));
                *distance = if walk.is_inside() { -size } else { size };
            }
        });
        distances
    }
}

/// Where the line along x through `y` and `z` passes through a triangle, if it does, and from which side.
///
/// Each edge is measured in one direction only, and a line that meets it is taken to be a hair further along y, and less
/// than that along z. So a line passes through just one of the triangles that share an edge or a corner.
fn crossing([a, b, c]: [Point; 3], y: f64, z: f64) -> Option<(f64, i32)> {
    let side = |from: Point, to: Point| {
        let (sign, from, to) = if from[1..] < to[1..] { (1.0, from, to) } else { (-1.0, to, from) };
        let area = (to[1] - from[1]) * (z - from[2]) - (to[2] - from[2]) * (y - from[1]);
        let decisive = [area, from[2] - to[2], to[1] - from[1]].into_iter().find(|&term| term != 0.0);
        (sign * area, decisive.map_or(0, |term| (sign * term.signum()) as i32))
    };
    let [(at_a, sign), (at_b, second), (at_c, third)] = [side(b, c), side(c, a), side(a, b)];
    let x = (at_a * a[0] + at_b * b[0] + at_c * c[0]) / (at_a + at_b + at_c);
    (sign != 0 && sign == second && sign == third).then_some((x, sign))
}
