//! `rollwave run`.

use std::io::{IsTerminal, stdout};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressDrawTarget, ProgressStyle};
use rollwave::Progress;
use rollwave::io::Status;
use rollwave::prelude::*;

use super::Outcome;
use super::inspect::introduce;

/// The parts that the bar is divided into.
const TICKS: u64 = 100_000;
/// A log gets a line at each tenth of the run, and at least this often.
const LONGEST_SILENCE: Duration = Duration::from_secs(60);

pub fn run(case: &Case, backend: Backend, destination: Destination) -> Outcome {
    introduce(case, &backend);
    let mut display = None;
    let summary =
        case.run(backend, destination, |progress| display.get_or_insert_with(|| Display::new(progress)).show(progress));
    drop(display);

    let summary = summary?;
    let ended = if summary.status == Status::Converged { "Converged" } else { "Finished" };
    let rate = case.grid().cell_count() as f64 * summary.steps as f64 / summary.seconds_stepping;
    let speed = if summary.steps == 0 { String::new() } else { format!(", at {:.3} ns per cell and step", 1e9 / rate) };
    say!(
        "{ended} at t = {} after {} steps, in {:.2} s{speed}.",
        summary.time as f32,
        summary.steps,
        summary.seconds_stepping
    );
    Ok(())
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
        let place = format!("step {steps}  t = {}", time as f32);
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
