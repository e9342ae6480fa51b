//! `[compressible]`, against exact solutions. These are quick forms of what `docs/validation.md` shows.

mod bad_input;
mod conservation;
mod exact;
mod gravity;
mod shocks;
mod sides;
mod smooth;

/// Every scheme that captures shocks.
const SHOCK_SCHEMES: [&str; 8] = [
    "numerics={}",
    "numerics={ convection = 'weno5' }",
    "numerics={ convection = 'teno5' }",
    "numerics={ convection = 'muscl' }",
    "numerics={ convection = 'hybrid', order = 6 }",
    "numerics={ reconstruct = 'primitive' }",
    "numerics={ riemann = 'hll' }",
    "numerics={ riemann = 'rusanov' }",
];
