//! Closed surfaces of triangles, read from STL files, and their signed distance on a grid.
//!
//! ```
//! use rollwave_grid::Grid;
//! use rollwave_surface::Mesh;
//!
//! let [o, x, y, z] = [[0.0, 0.0, 0.0], [4.0, 0.0, 0.0], [0.0, 4.0, 0.0], [0.0, 0.0, 4.0]];
//! let corner = Mesh::new(vec![[o, y, x], [o, x, z], [o, z, y], [x, y, z]])?.translated([1.0, 0.0, 0.0]);
//! let distance = corner.distance(&Grid::uniform([3, 1, 1], [0.0..3.0, 0.0..2.0, 0.0..2.0])?);
//! assert_eq!(distance.given_values(&distance.points()).unwrap()?[..2], [0.5, -0.5]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod distance;
mod mesh;
mod shells;
mod stl;

pub use mesh::Mesh;

/// Why there is no surface.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SurfaceError {
    /// The file cannot be read.
    #[error(transparent)]
    File(#[from] std::io::Error),
    /// It is past the limit.
    #[error("it is larger than the {} MiB that an STL file may be", stl::MAX_BYTES >> 20)]
    TooLarge,
    /// It ends too soon.
    #[error("it is truncated: {0}")]
    Truncated(String),
    /// It is not STL.
    #[error("it is not a valid STL file: {0}")]
    Malformed(String),
    /// There is no triangle with an area.
    #[error("it has no triangles")]
    Empty,
    /// The surface has a hole.
    #[error(
        "its surface is open: {edges} edges have a triangle on one side only, such as that from {from:?} to {to:?}"
    )]
    Open {
        /// How many edges border the holes.
        edges: usize,
        /// One end of one.
        from: [f32; 3],
        /// Its other end.
        to: [f32; 3],
    },
}
