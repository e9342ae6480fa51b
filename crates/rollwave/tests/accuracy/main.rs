//! The numerics, against exact solutions, conservation laws and eigenvalues.
//!
//! With `--nocapture`, the tests print the figures that `docs/numerics.md` gives.

mod conservation;
mod corners;
mod diffusion;
mod drift;
mod integrators;
mod manufactured;
mod probes;
mod shocks;
mod spectrum;
mod stability;
mod step_sizes;
mod support;
mod transport;
