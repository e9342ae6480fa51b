//! The `rollwave` command.

mod command;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;
use rollwave::Ranks;

fn main() -> ExitCode {
    let command = command::Command::try_parse().unwrap_or_else(|error| {
        leave_it_to_the_first();
        error.exit()
    });
    let failure = command.run().err();
    let ranks = Ranks::current().unwrap_or_else(|_| {
        leave_it_to_the_first();
        Ranks::ALONE
    });
    let Some((first, status)) = ranks.part(failure.as_ref().map_or(0, |failure| failure.status)) else {
        return ExitCode::SUCCESS;
    };
    if let Some(failure) = failure.filter(|_| first == ranks.rank()) {
        let place = if first == 0 { String::new() } else { format!("on rank {first}: ") };
        let _ = writeln!(io::stderr(), "error: {place}{}", failure.message);
    }
    ExitCode::from(status)
}

/// Every rank has the same complaint, and MPI cannot settle who makes it. Another's failure could end the job too soon.
fn leave_it_to_the_first() {
    if !Ranks::is_launched_first() {
        std::process::exit(0);
    }
}
