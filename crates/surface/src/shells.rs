//! The connected parts of a surface, and what lies inside them.
//!
//! Shells that overlap add up, however they are wound. One that lies within the bounds of the largest is a hollow in
//! it, unless both are wound alike.

use std::collections::HashMap;

use parry3d::math::Vector;
use rollwave_grid::Axis;

use crate::mesh::Point;

#[derive(Clone, Debug)]
pub(crate) struct Shells {
    /// For each corner, the one that stands for its shell.
    leaders: Vec<u32>,
    by_leader: HashMap<u32, Shell>,
}

#[derive(Clone, Copy, Debug)]
struct Shell {
    /// Whether all neighbours agree on which side is out.
    is_oriented: bool,
    is_hollow: bool,
    /// Its sign tells how an oriented shell is wound.
    volume: f64,
    bounds: [Vector; 2],
}

impl Shells {
    /// The triangles along some edge of each `twisted` corner do not agree on which side is out.
    pub fn new(corners: &[Point], triangles: &[[u32; 3]], twisted: impl Iterator<Item = u32>) -> Shells {
        let (leaders, mut by_leader) = (leaders(corners.len(), triangles), HashMap::new());
        for triangle in triangles {
            let (leader, [a, b, c]) =
                (leaders[triangle[0] as usize], triangle.map(|it| Vector::from(corners[it as usize])));
            let new = Shell { is_oriented: true, is_hollow: false, volume: 0.0, bounds: [a; 2] };
            let (shell, origin) = (by_leader.entry(leader).or_insert(new), Vector::from(corners[leader as usize]));
            shell.volume += (a - origin).dot((b - origin).cross(c - origin));
            shell.bounds = [shell.bounds[0].min(a.min(b).min(c)), shell.bounds[1].max(a.max(b).max(c))];
        }
        twisted
            .for_each(|corner| _ = by_leader.entry(leaders[corner as usize]).and_modify(|it| it.is_oriented = false));

        let size = |shell: &Shell| (shell.bounds[1] - shell.bounds[0]).length();
        let largest =
            by_leader.iter().max_by(|one, other| size(one.1).total_cmp(&size(other.1)).then(one.0.cmp(other.0)));
        let largest = *largest.expect("a mesh has triangles").1;
        for shell in by_leader.values_mut() {
            let margins = [shell.bounds[0] - largest.bounds[0], largest.bounds[1] - shell.bounds[1]];
            let is_within = margins.iter().all(|margin| Axis::ALL.iter().all(|&axis| margin[axis as usize] > 0.0));
            shell.is_hollow =
                is_within && !(shell.is_oriented && largest.is_oriented && shell.volume * largest.volume > 0.0);
        }
        Shells { leaders, by_leader }
    }

    pub fn walk(&self) -> Walk<'_> {
        Walk { shells: self, windings: HashMap::new(), depth: 0 }
    }
}

/// Joins the corners of each triangle, in a disjoint-set forest.
fn leaders(corners: usize, triangles: &[[u32; 3]]) -> Vec<u32> {
    fn root(parents: &mut [u32], mut corner: u32) -> u32 {
        while parents[corner as usize] != corner {
            parents[corner as usize] = parents[parents[corner as usize] as usize];
            corner = parents[corner as usize];
        }
        corner
    }
    let mut parents = Vec::from_iter(0..corners as u32);
    for triangle in triangles {
        let roots = triangle.map(|corner| root(&mut parents, corner));
        roots.iter().for_each(|&each| parents[each as usize] = roots[0].min(roots[1]).min(roots[2]));
    }
    (0..corners as u32).map(|corner| root(&mut parents, corner)).collect()
}

/// A walk along a line, from outside.
pub(crate) struct Walk<'a> {
    shells: &'a Shells,
    windings: HashMap<u32, i32>,
    /// The solids that it is in, less the hollows.
    depth: i32,
}

impl Walk<'_> {
    /// Passes through a triangle that has this `corner`, one `way` or the other.
    pub fn cross(&mut self, corner: u32, way: i32) {
        let leader = self.shells.leaders[corner as usize];
        let (shell, winding) = (self.shells.by_leader[&leader], self.windings.entry(leader).or_default());
        let is_in = |winding: i32| i32::from(winding % 2 != 0 || (shell.is_oriented && winding != 0));
        self.depth += (is_in(*winding + way) - is_in(*winding)) * if shell.is_hollow { -1 } else { 1 };
        *winding += way;
    }

    pub fn is_inside(&self) -> bool {
        self.depth != 0
    }
}
