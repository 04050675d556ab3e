//! Call trees as tests write them: on each line a name and its calls, callees indented beneath.

use std::collections::{BTreeMap, BTreeSet};

use crate::support::{Row, Run};

/// Calls by path.
pub type Tree = BTreeMap<String, u64>;

pub fn parse(text: &str) -> Tree {
    let (mut tree, mut callers) = (Tree::new(), Vec::new());
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let indent = line.len() - line.trim_start().len();
        let (name, calls) = line.trim().rsplit_once(' ').unwrap();
        callers.retain(|&(theirs, _)| theirs < indent);
        callers.push((indent, name));
        let path: Vec<_> = callers.iter().map(|&(_, name)| name).collect();
        tree.insert(path.join(";"), calls.parse().unwrap());
    }
    tree
}

/// The tree of the chosen rows, summed over threads, less the calls into the C library.
pub fn recorded(run: &Run, is_chosen: impl Fn(&Row) -> bool) -> Tree {
    let regions = run.table("regions");
    let is_in_libc =
        |row: &&Row| row.text("group").starts_with("LIBC") || row["group"] == "PTHREAD";
    let in_libc: BTreeSet<_> =
        regions.iter().filter(is_in_libc).map(|row| row.text("region")).collect();
    let mut tree = Tree::new();
    for row in run.table("calltree").filter(is_chosen).iter() {
        if !in_libc.contains(row.text("region")) {
            *tree.entry(row.text("path").into()).or_default() += row.int("calls");
        }
    }
    tree
}

#[track_caller]
pub fn assert_tree(run: &Run, expected: &str) {
    assert_rows(run, |_| true, expected);
}

#[track_caller]
pub fn assert_rows(run: &Run, is_chosen: impl Fn(&Row) -> bool, expected: &str) {
    let (found, expected) = (recorded(run, is_chosen), parse(expected));
    let paths: BTreeSet<_> = found.keys().chain(expected.keys()).collect();
    let differences: Vec<_> = paths
        .into_iter()
        .filter(|&path| found.get(path) != expected.get(path))
        .map(|path| format!("{path:.200}: {:?}, not {:?}", found.get(path), expected.get(path)))
        .take(20)
        .collect();
    assert!(differences.is_empty(), "{}\n{}", run.output, differences.join("\n"));
}
