//! `purlin roofline` counts exactly, on programs whose counts are known beforehand.

mod callgrind;
mod classes;
mod kernel;
mod mpi;
mod simulated;
mod situations;

use std::ffi::OsStr;

use crate::support::{Job, Output, Scratch, Table};

const RUN: &str = "run.purlin";

/// Counts a command into [`RUN`]. The roofs are given, so that none are measured.
fn roofline(scratch: &Scratch, command: impl IntoIterator<Item: AsRef<OsStr>>) -> Job {
    let options = ["roofline", "-o", RUN, "--peak-gflops", "100", "--peak-bw", "50", "--"];
    scratch.purlin(options).args(command)
}

/// The table `work` of [`RUN`], which must be complete and free of Purlin's own work.
#[track_caller]
fn work(scratch: &Scratch) -> Table {
    let work = scratch.table(RUN, "work");
    assert!(work.with("partial", true).is_empty(), "{:?}", scratch.table(RUN, "warnings"));
    let own = in_module(&work, "libpurlin");
    assert!(own.is_empty(), "{own:?}");
    work
}

/// Counts a command that must succeed.
#[track_caller]
fn count(command: impl IntoIterator<Item: AsRef<OsStr>>) -> (Table, Output) {
    let scratch = Scratch::new();
    let output = roofline(&scratch, command).succeed();
    (work(&scratch), output)
}

/// The rows of the modules whose file names begin with `name`.
fn in_module(work: &Table, name: &str) -> Table {
    work.filter(|row| {
        let file = row["module"].as_str().and_then(|path| path.rsplit('/').next());
        file.is_some_and(|file| file.starts_with(name))
    })
}
