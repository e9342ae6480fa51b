//! The `rollwave` command.

mod command;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    let Err(failure) = command::Command::parse().run() else { return ExitCode::SUCCESS };
    let _ = writeln!(io::stderr(), "error: {}", failure.message);
    ExitCode::from(failure.status)
}
