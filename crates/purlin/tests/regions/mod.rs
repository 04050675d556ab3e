//! The tables of regions, counters and markers, their reports, and `purlin filter`.

mod annotations;
mod filter;
mod names;
mod times;

use std::path::PathBuf;

use crate::support::{Scratch, Table, compile, source};

const TREE: &str = "regions/tree.c";
const HOOKS: &str = "-finstrument-functions";

fn tree(flags: &[&str]) -> PathBuf {
    let namesake = source("regions/namesake.c");
    compile(TREE, &[&[HOOKS, namesake.to_str().unwrap()], flags].concat())
}

/// A program that calls the user API.
fn linked(scratch: &Scratch, name: &str, flags: &[&str]) -> PathBuf {
    let printed = ["--cflags", "--libs"].map(|what| scratch.purlin(["config", what]).succeed());
    let words = printed.iter().flat_map(|output| output.stdout.split_whitespace());
    compile(name, &Vec::from_iter(words.chain(["-DVTRACE"]).chain(flags.iter().copied())))
}

/// The sum of a column of times; a null adds nothing.
fn seconds(rows: &Table, column: &str) -> f64 {
    rows.iter().filter_map(|row| row[column].as_f64()).sum()
}

#[track_caller]
fn assert_has_line(text: &str, words: &[&str]) {
    let has_all = |line: &str| words.iter().all(|word| line.contains(word));
    assert!(text.lines().any(has_all), "no {words:?} in\n{text}");
}
