//! Rollwave's expression graph.
