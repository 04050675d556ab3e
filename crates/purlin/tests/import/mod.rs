//! `purlin import`.

mod damage;
mod eztrace;
mod round_trip;
mod written;

use std::path::{Path, PathBuf};

use crate::support::{Run, Scratch, Table, require_file, source};
use crate::words;

/// Imports a trace into a new directory, which must succeed.
fn import(scratch: &Scratch, trace: impl AsRef<Path>) -> Run {
    let directory = scratch.join(format!("imported.{}", scratch.names().len()));
    let output = scratch.purlin(words!["import", trace.as_ref(), "-o", &directory]).succeed();
    Run { directory, output }
}

/// The folder of one of the traces that python3-otf2 writes.
fn written(scratch: &Scratch, case: &str) -> PathBuf {
    require_file("/usr/lib/python3/dist-packages/otf2", "python3-otf2");
    scratch.job(words!["/usr/bin/python3", source("import/write_otf2.py"), case, case]).succeed();
    scratch.join(case)
}

/// Each row's columns, joined by spaces. Times are whole microseconds, and a null is `-`.
fn lines(table: &Table, columns: &str) -> Vec<String> {
    let line = |row: &crate::support::Row| {
        let cells = columns.split(' ').map(|column| match &row[column] {
            serde_json::Value::Null => "-".into(),
            serde_json::Value::String(text) => text.clone(),
            _ if column.ends_with("_s") => format!("{:.0}", row.real(column) * 1e6),
            value => value.to_string(),
        });
        Vec::from_iter(cells).join(" ")
    };
    table.iter().map(line).collect()
}

fn sorted(mut lines: Vec<String>) -> Vec<String> {
    lines.sort();
    lines
}

/// Every table, report and export must take an imported run.
fn assert_all_commands_work(scratch: &Scratch, run: &Run) {
    let tables = "jobs processes regions region-totals calltree counters markers mpi-ranks mpi-sites \
        mpi-site-totals mpi-calls messages pending heap io traces work roofline warnings events";
    for table in tables.split(' ') {
        scratch.purlin(words!["table", &run.directory, table]).succeed();
    }
    for format in ["text", "summary", "mpip", "mpip-concise"] {
        scratch.purlin(words!["report", &run.directory, "--format", format]).succeed();
    }
    for format in ["folded", "otf2"] {
        let export = words!["export", &run.directory, "--format", format, "-o", format];
        scratch.purlin(export).succeed();
    }
}
