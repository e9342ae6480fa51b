//! Any text is a formula that can be planned, or gets an error that can be shown.
#![no_main]

use rollwave::{Backend, Case};

const PLATE: &str = "
    grid = { cells = [7, 5], x = [0, 2], y = [0, 1] }
    equations = { T = 0 }
    boundary = { others = { T = 1 } }
    time = { steps = 1, dt = 0.1 }
";

libfuzzer_sys::fuzz_target!(|formula: &str| {
    let case = Case::parse("case.toml", PLATE, &[&format!("equations.T={formula}")]).map_err(rollwave::Error::from);
    _ = case.and_then(|case| case.simulation::<f64>(Backend::reference())).map_err(|error| error.to_string());
});
