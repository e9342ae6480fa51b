//! The manual's examples work, and its tables are complete.

use crate::support::Desk;

const CASE_FILES: &str = include_str!("../../../../docs/case-files.md");
const COMMAND: &str = include_str!("../../../../docs/command.md");

fn examples<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let blocks: Vec<&str> = page.split("```").filter_map(|block| block.strip_prefix(language)).collect();
    assert!(!blocks.is_empty());
    blocks
}

/// The first example is a whole case. The tables of each later one replace those of the first.
#[test]
fn every_example_of_a_case_is_valid() {
    let examples = examples(CASE_FILES, "toml\n");
    for example in &examples {
        let mut case: toml_edit::DocumentMut = examples[0].parse().unwrap();
        for (key, table) in example.parse::<toml_edit::DocumentMut>().unwrap().iter() {
            case[key] = table.clone();
        }
        Desk::with(case.to_string()).call("check case.toml", &["output.fields=[T]"]).expect(0, &["valid"]);
    }
    Desk::with(examples[0]).call("run case.toml", &["time.steps=3"]).expect(0, &[]);
}

#[test]
fn the_case_in_the_readme_runs() {
    let case = examples(include_str!("../../../../README.md"), "toml\n")[0];
    Desk::with(case).call("run case.toml", &["time.steps=200"]).expect(0, &["Finished"]);
}

#[test]
fn the_examples_of_flows_run() {
    let pages = [
        include_str!("../../../../docs/compressible.md"),
        include_str!("../../../../docs/incompressible.md"),
        include_str!("../../../../docs/bodies.md"),
    ];
    for page in pages {
        Desk::with(examples(page, "toml\n")[0]).call("run case.toml", &["grid.cells=[41,15]"]).expect(0, &["Finished"]);
    }
}

#[test]
fn the_examples_of_particles_run() {
    for case in examples(include_str!("../../../../docs/particles.md"), "toml\n") {
        Desk::with(case).call("run case.toml", &[]).expect(0, &["Finished"]);
    }
}

#[test]
fn every_example_of_a_setting_runs() {
    for line in examples(COMMAND, "sh\n").concat().lines() {
        let mut parts = line.strip_prefix("rollwave ").unwrap().split(" --set ").map(|part| part.trim_matches('\''));
        let command = parts.next().unwrap();
        Desk::with("").call(command, &parts.chain(["time.steps=2"]).collect::<Vec<_>>()).expect(0, &[]);
    }
}

#[test]
fn every_function_is_in_the_reference() {
    for name in rollwave_formula::function_names() {
        assert!(CASE_FILES.contains(&format!("`{name}`")) || CASE_FILES.contains(&format!("`{name}(")), "{name}");
    }
}

#[test]
fn every_option_is_in_the_reference() {
    for command in ["run", "check", "verify", "bench", "explain"] {
        let help = Desk::with("").call(&format!("{command} --help"), &[]).expect(0, &["--set"]).out;
        let options =
            help.lines().filter_map(|line| line.split_whitespace().next()).filter(|word| word.starts_with("--"));
        options.for_each(|option| assert!(COMMAND.contains(&format!("| `{option}")), "{option}"));
    }
}
