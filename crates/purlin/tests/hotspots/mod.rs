//! CPU samples offline: their names, the tables and the report, and the exports.

mod exports;
mod names;
mod parallel;
mod shares;

use std::sync::OnceLock;

use crate::support::{Run, Scratch, Table, compile, line_of};

const SHARES: &str = "hotspots/shares.c";
const OPTIMISED: [&str; 3] = ["-O2", "-fomit-frame-pointer", "-pthread"];

/// One traced run of [`SHARES`], for all the tests that only read it.
fn shares() -> &'static Run {
    static RUN: OnceLock<Run> = OnceLock::new();
    RUN.get_or_init(|| {
        // A static is never dropped, so this lies where the next test run replaces it.
        let directory = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("shares.purlin");
        _ = std::fs::remove_dir_all(&directory);
        let command =
            crate::words!["run", "--trace", "-o", directory, "--", compile(SHARES, &OPTIMISED)];
        Run { output: Scratch::new().purlin(command).succeed(), directory }
    })
}

fn seconds(rows: &Table) -> f64 {
    rows.iter().map(|row| row.real("time_s")).sum()
}

/// A stretch of work is off by up to a sample at either end, and a busy machine delays some.
#[track_caller]
fn assert_near(found_s: f64, wanted_s: f64, context: impl std::fmt::Debug) {
    let slack_s = 0.015 + 0.1 * wanted_s;
    assert!((found_s - wanted_s).abs() < slack_s, "{found_s} s, not {wanted_s} s: {context:?}");
}

/// The rows of `function` on the line of `program` that has `text` hold this CPU time.
#[track_caller]
fn assert_line(rows: &Table, program: &str, (function, text, wanted_s): (&str, &str, f64)) {
    let found = rows.with("function", function).with("line", line_of(program, text));
    assert_near(seconds(&found), wanted_s, (function, text, rows));
    assert!(found.iter().all(|row| row.text("file").ends_with(program)), "{found:?}");
}
