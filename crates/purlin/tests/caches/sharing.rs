//! Threads, children and ranks in one last level.

use std::ffi::OsString;
use std::fs;

use purlin_format::caches::INEXACT;

use super::{SMALL, SWEEPS, dram_share, processes, roofline, sweeps};
use crate::support::{Mpi, PURLIN, Scratch, require_program};
use crate::words;

/// Keeps a job on the CPUs that share this one's last level.
fn on_one_last_level() -> Vec<OsString> {
    let cpu = rustix::thread::sched_getcpu();
    let list =
        |index| format!("/sys/devices/system/cpu/cpu{cpu}/cache/index{index}/shared_cpu_list");
    let sharers = [3, 2].into_iter().find_map(|index| fs::read_to_string(list(index)).ok());
    let taskset = require_program("taskset", "util-linux");
    sharers.map_or_else(Vec::new, |cpus| words![taskset, "-c", cpus.trim()])
}

fn ranks(kibibytes: u32, sweeps: u32) -> Vec<OsString> {
    let mpi = Mpi::open_mpi();
    let launch = mpi.launch(2, mpi.compile(SWEEPS, &["-pthread", "-DRANKS"]));
    [launch, words!["one", kibibytes.to_string(), sweeps.to_string()]].concat()
}

/// Of each process that swept.
fn dram_shares(scratch: &Scratch) -> Vec<f64> {
    let swept = processes(scratch).into_iter().filter(|it| it.arguments().count() == 4);
    swept.map(|process| dram_share(&process)).collect()
}

#[track_caller]
fn expect_misses(mode: &str, command: Vec<OsString>, processes: usize, misses: bool) {
    let scratch = Scratch::new();
    let purlin = [PURLIN, "roofline", "-q", "-o", "run", "--caches", SMALL, "--cache-sim", mode];
    let job = scratch.job([on_one_last_level(), purlin.map(Into::into).into(), command].concat());
    // Bursts are simultaneous only for those that run.
    if mode == "sampled" { job.alone() } else { job }.succeed();
    let shares = dram_shares(&scratch);
    let is_right = |&share: &f64| if misses { share > 0.9 } else { share < 0.1 };
    assert!(shares.len() == processes && shares.iter().all(is_right), "{mode}: {shares:?}");
    assert!(scratch.table("run", "warnings").with("kind", INEXACT).is_empty());
}

#[test]
fn threads_that_read_the_same_array_hit_and_those_with_their_own_miss() {
    for (mode, count) in [("full", 30), ("sampled", 2000)] {
        expect_misses(mode, sweeps("same", 768, count), 1, false);
        expect_misses(mode, sweeps("own", 768, count), 1, true);
    }
}

#[test]
fn a_childs_lines_are_not_its_parents() {
    expect_misses("full", sweeps("fork", 768, 30), 2, true);
}

#[test]
fn ranks_miss_if_their_arrays_do_not_fit_together() {
    expect_misses("full", ranks(384, 30), 2, false);
    expect_misses("full", ranks(768, 30), 2, true);
    expect_misses("sampled", ranks(768, 15_000), 2, true);
}

#[test]
fn the_shared_memory_goes_with_a_killed_job() {
    let scratch = Scratch::new();
    roofline(&scratch, &["--cache-sim", "full", "--caches", SMALL], sweeps("one", 64, 1))
        .env("KILL", "1")
        .run();
    let mut files = fs::read_dir(scratch.join("run")).unwrap().map(Result::unwrap);
    let list = files.find(|file| file.file_name().to_string_lossy().starts_with("caches."));
    let line = fs::read_to_string(list.unwrap().path()).unwrap();
    let id = line.split(' ').nth(1).unwrap();
    let segments = fs::read_to_string("/proc/sysvipc/shm").unwrap();
    assert!(segments.lines().all(|row| row.split_whitespace().nth(1) != Some(id)), "{segments}");
}

#[test]
fn ranks_that_get_no_shared_memory_divide_the_last_level_and_say_so() {
    let scratch = Scratch::new();
    let unshare = require_program("unshare", "util-linux");
    // The limit is that of the new namespace alone.
    let script = r#"echo 0 >/proc/sys/kernel/shmmax && exec "$@""#;
    let without_segments = words![unshare, "--map-root-user", "--ipc", "sh", "-c", script, "sh"];
    if !scratch.job(&without_segments).args(["true"]).run().status.success() {
        return eprintln!("skipped: no IPC namespace can be made");
    }
    let purlin = [PURLIN, "roofline", "-q", "-o", "run", "--caches", SMALL, "--cache-sim", "full"];
    let output = scratch.job(without_segments).args(purlin).args(ranks(768, 30)).succeed();
    assert_eq!(output.stderr.matches("each has 1/2 of it").count(), 1, "{}", output.stderr);
    assert!(matches!(dram_shares(&scratch)[..], [0.9..=1.0, 0.9..=1.0]));
    assert!(!scratch.table("run", "warnings").with("kind", INEXACT).is_empty());
}
