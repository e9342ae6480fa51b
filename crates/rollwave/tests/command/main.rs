//! The `rollwave` command, as a user meets it.

mod bad_input;
mod bodies;
mod boundaries;
mod bundled;
mod commands;
mod compressible;
mod crashes;
mod failures;
mod fixtures;
mod formulas;
mod incompressible;
mod inputs;
mod launch;
mod limits;
mod manual;
mod mutations;
mod particles;
mod poisson;
mod results;
mod resume;
mod settings;
mod statistics;
mod stl;
mod support;
mod tuning;
mod views;
