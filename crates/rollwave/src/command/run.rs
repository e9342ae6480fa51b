//! `rollwave run`.

use std::io::{IsTerminal, stdout};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressDrawTarget, ProgressStyle};
use rollwave::io::{Status, Summary};
use rollwave::prelude::*;
use rollwave::{Progress, solvers};

use super::inspect::introduce;
use super::{Failure, Outcome, count_of_steps, short};

/// The parts that the bar is divided into.
const TICKS: u64 = 100_000;
/// A log gets a line at each tenth of the run, and at least this often.
const LONGEST_SILENCE: Duration = Duration::from_secs(60);

pub fn run(case: &Case, backend: Backend, destination: Destination) -> Outcome {
    introduce(case, &backend);
    let mut started: Option<(PathBuf, Display)> = None;
    let outcome = case.run(backend, destination, |progress| {
        let (_, display) = started.get_or_insert_with(|| (progress.folder.into(), Display::new(progress)));
        display.show(progress);
    });
    // This drops the bar, which clears its line.
    let folder = started.map(|(folder, _)| folder);

    let Summary { status, steps, time, seconds_stepping: seconds, .. } =
        outcome.map_err(|error| failure(error, folder))?;
    let ended = if status == Status::Converged { "Converged" } else { "Finished" };
    let nanoseconds = 1e9 * seconds / (case.grid().cell_count() as f64 * steps as f64);
    let speed = if steps == 0 { String::new() } else { format!(", at {nanoseconds:.3} ns per cell and step") };
    say!("{ended} at t = {} after {}, in {seconds:.2} s{speed}.", short(time), count_of_steps(steps));
    Ok(())
}

fn failure(error: rollwave::Error, folder: Option<PathBuf>) -> Failure {
    let blew_up = matches!(error, rollwave::Error::Simulation(solvers::Error::NotFinite { .. }));
    let mut failure = Failure::from(error);
    if blew_up {
        failure.message +=
            "\nhelp: the usual causes are a `dt` or `cfl` that is too large, and a formula that has no value there";
    }
    if let Some(folder) = folder {
        failure.message += &format!("\nnote: the results so far are kept in {}", folder.display());
    }
    failure
}

enum Display {
    Bar(ProgressBar),
    Log { started: Instant, last_line: Instant, tenths: u32 },
}

impl Display {
    fn new(first: Progress) -> Display {
        say!("results  {}", first.folder.display());
        if !stdout().is_terminal() {
            return Display::Log { started: Instant::now(), last_line: Instant::now(), tenths: 0 };
        }
        let style =
            ProgressStyle::with_template("{wide_bar} {percent:>3}%  {msg}  {eta} left").expect("the template is valid");
        Display::Bar(ProgressBar::with_draw_target(Some(TICKS), ProgressDrawTarget::stdout()).with_style(style))
    }

    fn show(&mut self, Progress { steps, time, fraction, .. }: Progress) {
        let place = format!("step {steps}  t = {}", short(time));
        match self {
            Display::Bar(bar) => {
                bar.set_message(place);
                bar.set_position((fraction * TICKS as f64) as u64);
            }
            Display::Log { started, last_line, tenths } => {
                let reached = (10.0 * fraction) as u32;
                if fraction < 1.0 && (reached > *tenths || last_line.elapsed() > LONGEST_SILENCE) {
                    let left = Duration::try_from_secs_f64(started.elapsed().as_secs_f64() * (1.0 / fraction - 1.0));
                    say!("{:3.0}%  {place}  {:#} left", 100.0 * fraction, HumanDuration(left.unwrap_or(Duration::MAX)));
                    (*last_line, *tenths) = (Instant::now(), reached);
                }
            }
        }
    }
}
