//! The table `loops`, on programs whose loops are known beforehand.

mod compiled;
mod shapes;
mod situations;

use std::ffi::OsStr;

use crate::support::{Row, Scratch, Table};

const RUN: &str = "run.purlin";

/// Counts a command into [`RUN`]. The roofs are given, so that none are measured.
#[track_caller]
fn count(scratch: &Scratch, command: impl IntoIterator<Item: AsRef<OsStr>>) -> Table {
    count_with(scratch, &[], command)
}

#[track_caller]
fn count_with(
    scratch: &Scratch,
    options: &[&str],
    command: impl IntoIterator<Item: AsRef<OsStr>>,
) -> Table {
    let always = ["roofline", "-q", "-o", RUN, "--peak-gflops", "100", "--peak-bw", "50"];
    scratch.purlin(always).args(options).args(["--"]).args(command).succeed();
    scratch.table(RUN, "loops")
}

/// Its depth, entries, iterations and FLOPs.
#[track_caller]
fn figures(row: &Row) -> [u64; 4] {
    ["depth", "entries", "iterations", "flops"].map(|column| row.int(column))
}

/// The [`figures`] of a function's loops, in the table's order.
#[track_caller]
fn nest(loops: &Table, function: &str) -> Vec<[u64; 4]> {
    loops.with("function", function).iter().map(figures).collect()
}
