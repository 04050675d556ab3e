//! Samples in folded stacks, in the table of events, and in traces.

use std::collections::BTreeMap;

use serde_json::Value;

use super::*;
use crate::support::{pypi, require_program, source};
use crate::words;

/// Each stack's seconds.
pub fn folded(run: &Run, format: &str) -> BTreeMap<String, f64> {
    let export = words!["export", run.directory, "--format", format, "-o", "-"];
    let text = Scratch::new().purlin(export).succeed().stdout;
    let lines = text.lines().map(|line| line.rsplit_once(' ').unwrap());
    lines.map(|(stack, count)| (stack.into(), count.parse::<f64>().unwrap() / 1e9)).collect()
}

#[test]
fn an_uninstrumented_program_gets_a_flame_graph_of_its_cpu_time() {
    let stacks = folded(shares(), "folded");
    for (stack, wanted_s) in [("main;outer;inner", 0.30), ("main;outer", 0.30), ("worker", 0.12)] {
        assert_near(stacks[stack], wanted_s, &stacks);
    }
    let sampled_s = seconds(&shares().table("hotspots"));
    assert!((stacks.values().sum::<f64>() - sampled_s).abs() < 1e-6, "{stacks:?}");
}

#[test]
fn samples_fill_in_the_time_outside_regions_and_add_none_within() {
    let scratch = Scratch::new();
    let program = compile("hotspots/partly_marked.c", &["-finstrument-functions"]);
    let run = scratch.measure(&[], [program]);
    let stacks = folded(&run, "folded");
    let measured_s = run.table("regions").with("region", "marked").only().real("exclusive_s");
    assert!((stacks["marked"] - measured_s).abs() < 1e-6, "{stacks:?}");
    assert_near(stacks.values().sum::<f64>() - measured_s, 0.15, &stacks);
    assert_near(stacks["main"], 0.15, &stacks);

    let stacks = folded(&run, "folded-cpu");
    assert_near(stacks["main;marked"], 0.20, &stacks);
}

#[test]
fn the_events_have_every_sample_with_its_line_and_stack() {
    let samples = shares().table("events").with("kind", "sample");
    assert_eq!(samples.len() as u64, shares().table("hotspots").sum("samples"));
    let inner = samples.with("name", "inner").with("line", line_of(SHARES, "BURN(0.30)"));
    assert_near(inner.iter().map(|row| row.real("value")).sum(), 0.30, &inner);
    assert_eq!(
        [inner[0].text("text"), inner[0].text("operation")],
        ["main;outer;inner", "compute"]
    );
}

#[test]
fn perfetto_shows_samples_as_nested_slices_of_their_thread() {
    let scratch = Scratch::new();
    scratch.purlin(words!["export", shares().directory, "--format=perfetto", "-o", "t"]).succeed();
    let read = words![pypi("perfetto").join("bin/python"), source("export/read_perfetto.py"), "t"];
    let rows: Vec<Value> = serde_json::from_str(&scratch.job(read).succeed().stdout).unwrap();
    for (name, within, thread, wanted_s) in [
        ("inner (sampled)", Some("outer (sampled)"), "thread 0", 0.30),
        ("worker (sampled)", None, "thread 1", 0.12),
    ] {
        let slices = Vec::from_iter(rows.iter().filter(|row| row["name"] == name));
        let is_placed = |row: &&Value| row["within"].as_str() == within && row["thread"] == thread;
        assert!(slices.iter().all(is_placed), "{slices:?}");
        let nanoseconds: f64 = slices.iter().map(|row| row["duration"].as_f64().unwrap()).sum();
        assert_near(nanoseconds / 1e9, wanted_s, &slices);
    }
}

#[test]
fn the_formats_without_samples_stay_valid() {
    let scratch = Scratch::new();
    for format in ["otf2", "otf"] {
        scratch
            .purlin(words!["export", shares().directory, "--format", format, "-o", format])
            .succeed();
    }
    let print = require_program("otf2-print", "otf2-tools");
    scratch.job(words![print, "-Werror", "--silent", "otf2/traces.otf2"]).succeed();
    scratch.purlin(["import", "otf2/traces.otf2", "-o", "back"]).succeed();
    assert_eq!(scratch.table("back", "regions").with("region", "pthread_join").sum("calls"), 1);
}
