//! Benchmarks of Rollwave.
