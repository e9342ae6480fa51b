//! Rollwave's vectorised, threaded CPU backend.
