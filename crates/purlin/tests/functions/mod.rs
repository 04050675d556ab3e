//! `--functions`: calls of a binary that was not instrumented.

mod choice;
mod loops;
mod trees;
mod unnoticed;

use std::collections::BTreeMap;

use crate::support::{Run, Table};

const ALL: &[&str] = &["--functions", "*"];
const LOOPS: &[&str] = &["--functions", "*", "--loops"];

/// The calls of each path, over all of the table's threads.
fn paths(tree: &Table) -> BTreeMap<String, u64> {
    let mut paths = BTreeMap::new();
    for row in tree.iter() {
        *paths.entry(row.text("path").into()).or_default() += row.int("calls");
    }
    paths
}

/// `expected` has a path and its calls on each line.
#[track_caller]
fn assert_tree(tree: &Table, expected: &str) {
    let lines = expected.lines().filter_map(|line| line.trim().rsplit_once(' '));
    let expected = lines.map(|(path, calls)| (path.into(), calls.parse().unwrap())).collect();
    let found = paths(tree);
    assert!(found == expected, "{found:#?}");
}

fn calls(run: &Run, function: &str) -> u64 {
    run.table("regions").with("region", function).sum("calls")
}
