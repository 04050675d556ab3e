//! The cache model in a running job: its options, its bursts, and who shares its last level.

mod options;
mod sharing;

use std::ffi::{OsStr, OsString};

use purlin_format::caches::Lines;
use purlin_format::read::{Process, Run};

use crate::support::{Job, Scratch, compile};
use crate::words;

const SWEEPS: &str = "caches/sweeps.c";
/// Arrays of 768 KiB take three quarters of the last level.
const SMALL: &str = "L1=8K:4,L2=64K:8,L3=1M:16";

fn sweeps(who: &str, kibibytes: u32, sweeps: u32) -> Vec<OsString> {
    words![compile(SWEEPS, &["-pthread"]), who, kibibytes.to_string(), sweeps.to_string()]
}

/// `purlin roofline -q -o run OPTIONS -- COMMAND`.
fn roofline(
    scratch: &Scratch,
    options: &[&str],
    command: impl IntoIterator<Item: AsRef<OsStr>>,
) -> Job {
    scratch.purlin(["roofline", "-q", "-o", "run"]).args(options).args(["--"]).args(command)
}

fn processes(scratch: &Scratch) -> Vec<Process> {
    Run::open(&scratch.join("run")).unwrap().processes
}

/// Each group's measurements of the sweep: the code with the most misses in L1.
fn sweep_groups(process: &Process) -> &[Lines] {
    let measured = process.caches.as_ref().expect("a cache model").measured.values();
    let misses = |groups: &&[Lines; _]| groups.iter().map(|lines| lines.l2.fills).sum::<u64>();
    measured.max_by_key(misses).expect("measurements")
}

/// The part of the sweep's lines that came from DRAM.
fn dram_share(process: &Process) -> f64 {
    let sum = |count: fn(&Lines) -> u64| sweep_groups(process).iter().map(count).sum::<u64>();
    assert!(sum(|lines| lines.l2.fills) > 10_000, "{:?}", sweep_groups(process));
    sum(|lines| lines.dram.fills) as f64 / sum(|lines| lines.l2.fills) as f64
}
