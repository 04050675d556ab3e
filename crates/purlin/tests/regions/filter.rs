//! `purlin filter` keeps its promise.

use std::collections::BTreeSet;
use std::fs;

use super::{HOOKS, linked, tree};
use crate::support::{Run, Scratch};
use crate::words;

/// Without samples, whose number differs from run to run.
const TRACE: &[&str] = &["--trace", "--no-sample"];
const FILTERED: &[&str] = &["--trace", "--no-sample", "--filter", "filter"];

/// Generous, so that a busy machine does not change the choice.
const LIMIT: [&str; 2] = ["--shorter-than", "200"];

fn propose(scratch: &Scratch, run: &Run) -> String {
    scratch.purlin(words!["filter", run.directory, "-o", "filter"]).args(LIMIT).succeed();
    fs::read_to_string(scratch.join("filter")).unwrap()
}

fn promised_events(file: &str) -> u64 {
    let line = file.lines().find_map(|line| line.strip_prefix("#   events  ")).expect(file);
    line.split(' ').next().unwrap().replace(',', "").parse().unwrap()
}

fn names(run: &Run) -> BTreeSet<String> {
    run.table("regions").iter().map(|row| row.text("region").to_owned()).collect()
}

#[test]
fn awkward_names_go_and_their_lookalikes_stay() {
    let scratch = Scratch::new();
    let program = linked(&scratch, "regions/small_calls.cc", &[HOOKS]);
    let first = scratch.measure(TRACE, [&program]);
    let file = propose(&scratch, &first);
    let second = scratch.measure(FILTERED, [&program]);

    let (before, after) = (names(&first), names(&second));
    let gone = ["@x\\xff", "Grid::operator--()", "Grid::operator[](int)", "a*;b #1", "scale(int*)"];
    assert_eq!(Vec::from_iter(before.difference(&after)), gone, "{file}");
    let [before, after] = [&first, &second].map(|run| run.table("traces").sum("events"));
    assert_eq!((promised_events(&file), before - after), (20_000, 20_000), "{file}");

    let untraced = scratch.measure(&[], [&program]);
    assert_eq!(promised_events(&propose(&scratch, &untraced)), 20_000);
}

#[test]
fn the_saving_is_what_the_trace_held_of_a_muted_function() {
    let scratch = Scratch::new();
    let first = scratch.measure(TRACE, [tree(&[])]);
    let file = propose(&scratch, &first);
    let rules = file.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    assert_eq!(Vec::from_iter(rules), ["tiny -- 0"]);
    let second = scratch.measure(FILTERED, [tree(&[])]);

    let [before, after] = [&first, &second].map(|run| run.table("traces").only());
    assert_eq!(promised_events(&file), before.int("events") - after.int("events"), "{file}");
    let kilobytes = file.split_once("bytes   about ").and_then(|(_, rest)| rest.split_once(" kB"));
    let promised = 1e3 * kilobytes.expect(&file).0.parse::<f64>().unwrap();
    let saved = (before.int("bytes") - after.int("bytes")) as f64;
    assert!((promised / saved - 1.0).abs() < 0.02, "{saved} bytes: {file}");
}

#[test]
fn a_run_without_small_regions_gets_a_valid_empty_filter() {
    let scratch = Scratch::new();
    scratch.measure(&[], ["true"]);
    let output = scratch.purlin(["filter"]).succeed();
    assert!(output.stderr.contains("no rule"), "{output}");
    fs::write(scratch.join("filter"), output.stdout).unwrap();
    assert_eq!(scratch.measure(&["--filter", "filter"], ["true"]).output.stderr, "");
    scratch.purlin(["filter", "--shorter-than", "nan"]).run().expect_code(2);
}
