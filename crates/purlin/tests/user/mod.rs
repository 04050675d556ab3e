//! What a user of VampirTrace brings along: sources, makefiles and job scripts.

mod api;
mod bindings;
mod commands;
mod linked;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

use purlin_format::event::Event;
use purlin_format::read::{Process, Run};

use crate::support::{Job, Scratch, Table, source};
use crate::words;

/// Whether an exported function belongs to the user API.
pub fn is_export(name: &str) -> bool {
    name.to_lowercase().starts_with("vt_user_")
}

/// A wrapper's command line, in a form that needs no installation.
fn wrapper(scratch: &Scratch, name: &str, program: &str, flags: &[&str]) -> Job {
    scratch.purlin([name]).args([source(program)]).args(flags)
}

/// Builds `./app` with regions marked by hand only.
fn build_by_hand(scratch: &Scratch, name: &str, program: &str, flags: &[&str]) {
    let job = wrapper(scratch, name, program, &["-vt:inst", "manual", "-DVTRACE", "-o", "app"]);
    assert_eq!(job.args(flags).succeed().stderr, "");
}

fn config(scratch: &Scratch, flags: &[&str]) -> Vec<OsString> {
    let printed = scratch.purlin(words!["config"]).args(flags).succeed().stdout;
    printed.split_whitespace().map(Into::into).collect()
}

/// Compares the first process's calls by path, less those of the C library and of Purlin.
#[track_caller]
fn assert_paths(calltree: &Table, expected: &[(&str, u64)]) {
    let others = ["fork", "wait", "waitpid", "flush", "rewind", "tracing off"];
    let first = calltree.with("process", 0).with("thread", 0);
    let paths = first.iter().map(|row| (row.text("path"), row.int("calls")));
    let paths = paths.filter(|(path, _)| !path.split(';').any(|name| others.contains(&name)));
    assert_eq!(BTreeMap::from_iter(paths), BTreeMap::from_iter(expected.iter().copied()));
}

/// Each row as its cells, joined by `|`.
fn lines(table: &Table, columns: &[&str]) -> Vec<String> {
    let line = |row: &crate::support::Row| {
        let cell = |column: &&str| row[column].as_str().map_or(row[column].to_string(), Into::into);
        columns.iter().map(cell).collect::<Vec<_>>().join("|")
    };
    table.iter().map(line).collect()
}

fn processes(directory: &Path) -> Vec<Process> {
    Run::open(directory).unwrap().processes
}

fn events(process: &Process) -> Vec<Event> {
    let mut events = Vec::new();
    for thread in process.trace().threads {
        assert_eq!(thread.for_each(|_, event| events.push(event)), 0);
    }
    events
}
