//! Input past each stated limit is refused, within a cap on memory and on the processor's time.

use std::fs;

use itertools::Itertools;

use crate::support::{Desk, PLATE, Reply};

#[track_caller]
fn assert_refused(desk: &Desk, settings: &[&str], parts: &[&str]) {
    let mut capped = desk.command("ulimit -v 1000000; ulimit -t 20", "check case.toml", settings);
    Reply::from(capped.output().unwrap()).expect(2, parts);
}

#[track_caller]
fn refusal(case: impl AsRef<[u8]>, settings: &[&str], parts: &[&str]) {
    assert_refused(&Desk::with(case), settings, parts);
}

#[test]
fn text_that_is_too_long_or_too_deep_is_refused() {
    let with_rate = |rate: String| PLATE.replace("kappa * lap(T)", &rate);
    refusal(format!("{PLATE}{}", "# padding\n".repeat(200_000)), &[], &["1 MiB"]);
    refusal(format!("title = {}", "[".repeat(500_000)), &[], &["not valid TOML"]);
    refusal(with_rate("T + ".repeat(200_000)), &[], &["100000 bytes"]);
    refusal(with_rate(format!("{}T{}", "(".repeat(40_000), ")".repeat(40_000))), &[], &["nested"]);
    refusal(with_rate(format!("{}T", "-".repeat(90_000))), &[], &["nested"]);
}

#[test]
fn the_stated_limits_hold() {
    let with = |table: &str, count: usize, entry: fn(usize) -> String| {
        PLATE.replace(table, &format!("{table}\n{}", (1..=count).map(entry).join("\n")))
    };
    let start = "derived.a0=T";
    let chain = with("[derived]", 5000, |n| format!("a{n} = 'a{} + 1'", n - 1));
    refusal(chain, &[start], &["more than 4000 operations deep"]);
    let doubling = with("[derived]", 99, |n| format!("a{n} = 'shift(a{0}, 1, 0) * shift(a{0}, 0, 1) + a{0}'", n - 1));
    refusal(&doubling, &[start, "equations.T=a99"], &["more than 100000 operations", "[equations]"]);
    refusal(&doubling, &[start, "monitor.m=mean(a99)"], &["more than 100000 operations", "[monitor]"]);
    refusal(PLATE, &["equations.T=shift(shift(T, 20, 0), 13, 0)"], &["33 cells away along x; the limit is 32"]);

    let circle = with("[derived]", 9000, |n| format!("a{n} = 'a{}'", n % 9000 + 1));
    refusal(circle, &[], &["a1 -> a2 ->", "a9 -> ... -> a9000 -> a1\n"]);
    refusal(with("[equations]", 256, |n| format!("f{n} = 1")), &[], &["at most 256 fields"]);
    refusal(with("[monitor]", 1000, |n| format!("m{n} = 1")), &[], &["at most 1000 monitors"]);
    let patches = format!("boundary.x_min=[{}{{ T = 1 }}]", "{ where = 'y < 0', T = 0 }, ".repeat(100));
    refusal(PLATE, &[&patches], &["at most 100 patches"]);
}

#[test]
fn a_surface_past_its_limit_is_refused() {
    let (desk, body) = (Desk::with(crate::resume::MODELS[2]), ["bodies.post={ stl = 'big.stl' }"]);
    fs::File::create(desk.path("big.stl")).unwrap().set_len(600 << 20).unwrap();
    assert_refused(&desk, &body, &["512 MiB"]);
    fs::write(desk.path("big.stl"), [&[0; 80][..], &[255; 104]].concat()).unwrap();
    assert_refused(&desk, &body, &["should have 4294967295 triangles"]);
}
