//! Prints the heat equation's table of `docs/performance.md`, for the backends named as arguments or for all at hand.

use std::error::Error;
use std::path::Path;

use rollwave::prelude::*;
use rollwave_benches::{Device, Heat};

fn main() -> Result<(), Box<dyn Error>> {
    let (asked, folder): (Vec<String>, _) = (std::env::args().skip(1).collect(), tempfile::tempdir()?);
    for device in Device::at_hand().filter(|device| asked.is_empty() || asked.iter().any(|name| name == device.name)) {
        println!("\n{}, in Gcell/s\n", (device.open)()?);
        println!(
            "| Work | {} | Best, GB/s | System's copy, GB/s | Copying kernel, GB/s | Share of the faster |",
            Strategy::ALL.map(Strategy::name).join(" | ")
        );
        println!("|---|{}", "--:|".repeat(Strategy::ALL.len() + 4));
        for heat in device.heat() {
            // A shared machine's memory is not always as fast, so each round has its own copy, and the middle one counts.
            let mut rounds =
                (0..device.rounds).map(|_| Round::time(device, heat, folder.path())).collect::<Result<Vec<_>, _>>()?;
            rounds.sort_by(|a, b| a.share().total_cmp(&b.share()));
            let round = &rounds[rounds.len() / 2];
            let rates =
                round.rates.map(|rate| format!("{:.*}", if rate < 1e11 { 2 } else { 0 }, rate / 1e9)).join(" | ");
            let [best, system, kernel] = [round.best, round.copies[0], round.copies[1]].map(|bytes| bytes / 1e9);
            println!("| {heat} | {rates} | {best:.0} | {system:.0} | {kernel:.0} | {:.0}% |", 100.0 * round.share());
        }
    }
    Ok(())
}

struct Round {
    /// Cells a second, by strategy.
    rates: [f64; Strategy::ALL.len()],
    /// Bytes a second.
    best: f64,
    copies: [f64; 2],
}

impl Round {
    fn time(device: Device, heat: Heat, folder: &Path) -> rollwave::Result<Round> {
        let (case, mut rates) = (heat.case(device.steps)?, [0.0; Strategy::ALL.len()]);
        for (strategy, rate) in Strategy::ALL.into_iter().zip(&mut rates) {
            let destination = Destination { name: "heat", out: Some(folder), overwrite: true };
            let summary = case.run((device.open)()?.with_strategy(strategy), destination, |_| {})?;
            *rate = case.grid().cell_count() as f64 * summary.steps as f64 / summary.seconds_stepping;
        }
        // A copy is no ceiling for several steps in one pass.
        let stepwise = Strategy::ALL.into_iter().zip(rates).filter(|&(strategy, _)| strategy != Strategy::Temporal);
        let best = stepwise.map(|(_, rate)| rate).fold(0.0, f64::max) * heat.bytes_per_cell() as f64;
        Ok(Round { rates, best, copies: device.copy_bandwidths()? })
    }

    fn share(&self) -> f64 {
        self.best / self.copies[0].max(self.copies[1])
    }
}
