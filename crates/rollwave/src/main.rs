//! The `rollwave` command.

mod command;

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use rollwave::Ranks;

fn main() -> ExitCode {
    let command = command::Command::try_parse();
    let status = |error: &clap::Error| error.exit_code() as u8;
    let (complaint, failure) = match command {
        Ok(command) => (None, command.run().err()),
        Err(complaint) => (Some(complaint), None),
    };
    let own = complaint.as_ref().map(status).or(failure.as_ref().map(|failure| failure.status)).unwrap_or(0);
    let ranks = Ranks::current().unwrap_or_else(|_| {
        // MPI cannot settle who speaks. The first does, and its failure ends the rest.
        if !Ranks::is_launched_first() {
            std::thread::sleep(Duration::from_secs(2));
            std::process::exit(own.into());
        }
        Ranks::ALONE
    });
    let (speaker, status) = ranks.part(own).unwrap_or((0, 0));
    if speaker == ranks.rank() {
        let place = if speaker == 0 { String::new() } else { format!("on rank {speaker}: ") };
        complaint.iter().for_each(|complaint| _ = complaint.print());
        failure.iter().for_each(|failure| _ = writeln!(io::stderr(), "error: {place}{}", failure.message));
    }
    ExitCode::from(status)
}
