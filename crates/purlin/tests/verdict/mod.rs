//! `purlin roofline`, its tables and its reports, on loops whose counts are known.

mod limits;
mod names;
mod regions;
mod reports;
mod roofs;

pub use limits::cache_with_all_roofs;

use std::ffi::OsStr;
use std::path::PathBuf;

use purlin_roofs::Machine;
use tempfile::TempDir;

use crate::support::{Job, Scratch, compile};

const LOOPS: &str = "verdict/loops.c";
const TRIPS: u64 = 1_000_000;
/// Of one thread that runs all the loops.
const FLOPS: u64 = 50 * TRIPS;
const PEAKS: [&str; 4] = ["--peak-gflops", "20", "--peak-bw", "10"];

fn loops() -> PathBuf {
    compile(LOOPS, &["-pthread"])
}

fn has_line(text: &str, words: &[&str]) -> bool {
    text.lines().any(|line| words.iter().all(|word| line.contains(word)))
}

/// `purlin roofline -o run OPTIONS -- COMMAND`, without a cache model unless the options have one.
fn roofline(
    scratch: &Scratch,
    options: &[&str],
    command: impl IntoIterator<Item: AsRef<OsStr>>,
) -> Job {
    let job = scratch.purlin(["roofline", "-o", "run"]).env("PURLIN_CACHE_SIM", "off");
    job.args(options).args(["--"]).args(command)
}

/// Made-up roofs. Their ridges in double precision are 2 on one thread and 3.2 on two, and twice
/// that in single precision.
fn roofs_text(cpu_model: &str) -> String {
    format!(
        "purlin-roofs 1\ncpu {cpu_model}\n\
         roof fp64 1 20 GFLOP/s\nroof fp32 1 40 GFLOP/s\nroof dram 1 10 GB/s\n\
         roof fp64 2 40 GFLOP/s\nroof fp32 2 80 GFLOP/s\nroof dram 2 12.5 GB/s\nend\n"
    )
}

/// A folder for `PURLIN_CACHE` that holds those roofs.
pub fn cache_with_roofs(cpu_model: &str) -> TempDir {
    let cache = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    Machine::from_text(&roofs_text(cpu_model)).unwrap().store(cache.path()).unwrap();
    cache
}
