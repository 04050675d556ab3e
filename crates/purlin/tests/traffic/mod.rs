//! Bytes at each level and times, on programs whose answers are known beforehand.

mod cachegrind;
mod known;
mod times;

use std::ffi::OsString;

use purlin_format::caches::Geometry;

use crate::support::{Job, Row, Scratch, Table, compile};
use crate::words;

const KERNELS: &str = "traffic/kernels.c";
const RUN: &str = "run.purlin";
/// Caches that a short run can overflow many times.
const SMALL: &str = "L1=16K:8,L2=128K:8,L3=1M:16";

fn small() -> Geometry {
    Geometry::parse(SMALL).unwrap()
}

/// The command for a kernel with arrays of so many bytes, for rounds or for CPU seconds.
fn kernel(name: &str, bytes: u64, length: &str) -> Vec<OsString> {
    words![compile(KERNELS, &["-O2"]), name, bytes.to_string(), length]
}

/// Counts a command into [`RUN`]. The roofs are given, so that none are measured.
fn roofline(scratch: &Scratch, options: &[&str], command: Vec<OsString>) -> Job {
    let fixed = ["roofline", "-q", "-o", RUN, "--peak-gflops", "100", "--peak-bw", "50"];
    scratch.purlin(fixed).args(options).args(["--"]).args(command)
}

/// A run of [`KERNELS`].
struct Simulated {
    scratch: Scratch,
    rows: Table,
    /// The elements that the kernel says it has worked on, in all threads and ranks.
    updates: f64,
}

impl Simulated {
    /// With the [`SMALL`] caches.
    fn new(mode: &str, command: Vec<OsString>) -> Self {
        Self::with(&["--cache-sim", mode, "--caches", SMALL], command)
    }

    fn with(options: &[&str], command: Vec<OsString>) -> Self {
        let scratch = Scratch::new();
        let output = roofline(&scratch, options, command).env("OMP_NUM_THREADS", "2").succeed();
        let rows = scratch.table(RUN, "roofline");
        Self { scratch, rows, updates: printed(&output.stdout, "updates") }
    }

    #[track_caller]
    fn function(&self, name: &str) -> Row {
        function(&self.rows, name)
    }

    /// A row has these bytes for each update in a column, within a share of them.
    #[track_caller]
    fn assert_bytes(&self, row: &Row, column: &str, each: f64, tolerance: f64) {
        let found = row.real(column) / self.updates;
        assert!((found / each - 1.0).abs() <= tolerance, "{column}: {found}, not {each}: {row:?}");
    }
}

#[track_caller]
fn function(rows: &Table, name: &str) -> Row {
    rows.with("scope", "function").with("name", name).only()
}

/// The sum of the numbers that a program has printed after a word.
#[track_caller]
fn printed(output: &str, word: &str) -> f64 {
    let numbers = output.lines().filter_map(|line| line.strip_prefix(word)?.trim().parse().ok());
    numbers.reduce(|a: f64, b| a + b).unwrap_or_else(|| panic!("no {word} in {output}"))
}
