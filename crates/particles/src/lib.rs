//! Particles on the grid. An attribute is a field on a list, and the physics is expressions, so all runs on every backend.
//!
//! | The core | |
//! |---|---|
//! | [`Particles`] | The store: an array for each attribute, in the order of the ids. Random numbers by seed, id and step |
//! | [`Structs`] | To and from an array of structs |
//! | [`Queue`] | The ids for which something holds, with their count on the device |
//! | [`Cells`], [`Neighbours`] | The particles in each cell, in order; and those near each one, slot by slot |
//! | [`interpolate`], [`Tally`] | From fields to particles, and back in fixed point |
//!
//! [`Tracers`], [`Transport`], [`Discs`], [`Peridynamics`] and [`Dsmc`] are written against that, and each makes a [`System`].

mod cells;
mod discs;
mod dsmc;
mod mesh;
mod motion;
mod neighbours;
mod peridynamics;
mod queue;
mod sort;
mod store;
mod structs;
mod system;
mod tracers;
mod transport;
mod vector;

pub use cells::Cells;
pub use discs::Discs;
pub use dsmc::{Dsmc, Molecule, Wall};
pub use mesh::{Tally, cell_of, interpolate};
pub use neighbours::{Neighbours, Pair};
pub use peridynamics::{Notch, Peridynamics};
pub use queue::Queue;
pub use store::Particles;
pub use structs::Structs;
pub use system::System;
pub use tracers::{Inertia, Tracers};
pub use transport::{Medium, Transport};
pub use vector::Vector;
