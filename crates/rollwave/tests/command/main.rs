//! The `rollwave` command, as a user meets it.

mod bad_input;
mod bodies;
mod boundaries;
mod bundled;
mod commands;
mod compressible;
mod failures;
mod formulas;
mod incompressible;
mod manual;
mod mutations;
mod poisson;
mod results;
mod settings;
mod statistics;
mod stl;
mod support;
mod tuning;
