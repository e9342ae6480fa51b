//! Rollwave's plain backend, which the others are checked against.
