//! The formula language of Rollwave's case files.
