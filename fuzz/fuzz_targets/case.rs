//! Any text is a case, or gets an error that can be shown.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    _ = rollwave::Case::parse("case.toml", text, &[]).map_err(|error| error.to_string());
});
