//! Prints the heat equation's table of `docs/performance.md`, for the backends named as arguments or for all at hand.

use std::error::Error;

use rollwave::prelude::*;
use rollwave_benches::Device;

fn main() -> Result<(), Box<dyn Error>> {
    let (asked, folder): (Vec<String>, _) = (std::env::args().skip(1).collect(), tempfile::tempdir()?);
    for device in Device::at_hand().filter(|device| asked.is_empty() || asked.iter().any(|name| name == device.name)) {
        println!("\n{}, in Gcell/s\n", (device.open)()?);
        println!("| Work | {} | Copy, GB/s | Best, share of copy |", Strategy::ALL.map(Strategy::name).join(" | "));
        println!("|---|{}", "--:|".repeat(Strategy::ALL.len() + 2));
        for heat in device.heat() {
            // It is measured beside each row, since a shared machine's memory is not always as fast.
            let ceiling = device.copy_bandwidth()?;
            let (case, mut rates) = (heat.case(if device.name == "cuda" { 200 } else { 50 })?, Vec::new());
            for strategy in Strategy::ALL {
                let destination = Destination { name: "heat", out: Some(folder.path()), overwrite: true };
                let summary = case.run((device.open)()?.with_strategy(strategy), destination, |_| {})?;
                rates.push(case.grid().cell_count() as f64 * summary.steps as f64 / summary.seconds_stepping);
            }
            let share = rates.iter().copied().fold(0.0, f64::max) * heat.bytes_per_cell() as f64 / ceiling;
            let rates: Vec<String> = rates.iter().map(|rate| format!("{:.*}", if *rate < 1e11 { 2 } else { 0 }, rate / 1e9)).collect();
            println!("| {heat} | {} | {:.0} | {:.0}% |", rates.join(" | "), ceiling / 1e9, 100.0 * share);
        }
    }
    Ok(())
}
