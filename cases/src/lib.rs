//! Rollwave's bundled cases.
