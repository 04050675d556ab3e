//! CPU sampling in the runtime: whom it samples, what it records, and that programs do not notice.

mod events;
mod rationed;
mod stacks;
mod totals;
mod unnoticed;

use crate::support::{Run, Scratch, Table, compile};
use crate::words;
use purlin_format::read::{self, Process};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// The sampler's exports, which keep its signal out of the way of the program's.
pub const EXPORTS: &str = "__ppoll_chk epoll_pwait ppoll pselect sigaction sigaltstack sigsuspend";

const FAST: [&str; 2] = ["--sample-rate", "10000"];

fn program(name: &str, flags: &[&str]) -> PathBuf {
    let usual = ["-O2", "-fomit-frame-pointer", "-pthread"];
    compile(&format!("sampling/{name}"), &[&usual, flags].concat())
}

fn processes(directory: &Path) -> Vec<Process> {
    let processes = read::Run::open(directory).unwrap().processes;
    assert!(processes.iter().all(|process| process.damage.is_empty()));
    processes
}

/// Whether this machine lets `perf_event_open` sample.
fn has_task_clock() -> bool {
    static HAS: OnceLock<bool> = OnceLock::new();
    let has = *HAS.get_or_init(|| {
        let scratch = Scratch::new();
        let run = scratch.measure(&FAST, words![program("busy.c", &[]), "0"]);
        !warnings(&run, "unsampled").contains("perf_event_open")
    });
    if !has {
        eprintln!("skipped in part or whole: perf_event_open is denied here");
    }
    has
}

/// The options for each source of samples that this machine has.
fn sources() -> Vec<&'static [&'static str]> {
    [&[][..]].into_iter().chain(has_task_clock().then_some(&FAST[..])).collect()
}

fn warnings(run: &Run, kind: &str) -> String {
    run.table("warnings").with("kind", kind).iter().map(|row| row.text("text")).collect()
}

fn seconds(hotspots: &Table, function: &str) -> f64 {
    hotspots.with("function", function).iter().map(|row| row.real("time_s")).sum()
}

/// A stretch of work is off by up to a sample at either end, and a busy machine delays some.
#[track_caller]
fn expect_seconds(hotspots: &Table, function: &str, wanted: f64) {
    let found = seconds(hotspots, function);
    assert!((found - wanted).abs() < 0.02 + 0.15 * wanted, "{function}: {found} s in {hotspots:?}");
}
