//! The `rollwave` command, as a user meets it.

mod bad_input;
mod boundaries;
mod bundled;
mod commands;
mod failures;
mod flows;
mod formulas;
mod manual;
mod mutations;
mod results;
mod settings;
mod support;
mod tuning;
