//! Equations, time integrators and simulations for Rollwave.
