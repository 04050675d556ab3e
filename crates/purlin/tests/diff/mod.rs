//! `purlin diff`, on programs with planted changes of known size.

mod limits;
mod matching;
mod scaling;

use std::path::Path;

use crate::support::{Job, Run, Scratch, Table};
use crate::words;

/// Short runs need many samples a second.
const DENSE: [&str; 2] = ["--sample-rate", "1000"];

fn diff(scratch: &Scratch, a: impl AsRef<Path>, b: impl AsRef<Path>) -> Job {
    scratch.purlin(words!["diff", a.as_ref(), b.as_ref()])
}

fn rows(scratch: &Scratch, a: impl AsRef<Path>, b: impl AsRef<Path>) -> Table {
    Table::parse(&diff(scratch, a, b).args(["--format", "json"]).succeed())
}

/// The text, with single spaces for all gaps and line breaks.
fn text(scratch: &Scratch, a: impl AsRef<Path>, b: impl AsRef<Path>) -> String {
    let text = diff(scratch, a, b).succeed().stdout;
    assert!(text.lines().count() <= 30, "{text}");
    Vec::from_iter(text.split_whitespace()).join(" ")
}

impl AsRef<Path> for Run {
    fn as_ref(&self) -> &Path {
        &self.directory
    }
}

#[track_caller]
fn assert_near(found: f64, expected: f64, margin: f64) {
    assert!((found - expected).abs() <= margin, "{found}, and not {expected} ± {margin}");
}
