//! Rollwave's CUDA backend.
