//! `ulimit -f`, `-n` and `-v`, on `purlin` and the program alike.

use std::ffi::OsString;

use super::modes::in_every_mode;
use super::operations::{FIRST_HALF, Recorded, STATUS, two_halves};
use crate::support::{PURLIN, Scratch};
use crate::words;

/// The output goes through pipes, which no limit on files applies to.
fn under(limit: &str) -> Vec<OsString> {
    let script = "{ (exec 2>&1 >&3 3>&-; ulimit $0 && exec \"$@\") | cat >&2; } 3>&1 | cat";
    // Without room for an arena of its own, a thread maps each block, which is slow.
    words!["env", "MALLOC_ARENA_MAX=1", "bash", "-o", "pipefail", "-c", script, limit]
}

/// With so little from the start, a run may hold anything, or not come to be.
fn check_from_the_start(limit: &str) {
    // The library is unpacked without the limit.
    let unpack = |scratch: &Scratch| drop(scratch.runtime_library());
    in_every_mode(&under(limit), &two_halves(""), STATUS, unpack, |mode, run, _| {
        let files = run.directory.join("processes").read_dir();
        if files.is_ok_and(|mut files| files.next().is_some()) {
            Recorded::read(mode, run).assert_whole_or_admitted(0, run);
        } else {
            assert!(run.output.stderr.contains("runs unmeasured"), "{}", run.output);
        }
    });
}

fn check_half_way(limit: &str, fault: &str) {
    in_every_mode(
        &under(limit),
        &two_halves(fault),
        STATUS,
        |_| {},
        |mode, run, _| {
            let has_lost = Recorded::read(mode, run).assert_whole_or_admitted(FIRST_HALF, run);
            assert!(has_lost && run.output.stderr.contains("purlin: "), "{}", run.output);
        },
    );
}

#[test]
fn files_may_be_limited_to_any_size() {
    for kib in [0, 1, 16, 200] {
        check_from_the_start(&format!("-f {kib}"));
    }
}

#[test]
fn descriptors_may_be_few() {
    for count in [4, 5, 6] {
        check_from_the_start(&format!("-n {count}"));
    }
}

#[test]
fn descriptors_may_run_out() {
    check_half_way("-n 32", "no-descriptors");
}

#[test]
fn addresses_may_be_few() {
    check_from_the_start("-v 100000");
}

#[test]
fn addresses_may_hardly_suffice_for_the_program() {
    let scratch = Scratch::new();
    let preload = format!("LD_PRELOAD={}", scratch.runtime_library().display());
    for kib in (7000..=16_000).step_by(1000) {
        let job = scratch.job(under(&format!("-v {kib}"))).args(["env", &preload, "echo", "ran"]);
        assert_eq!(job.succeed().stdout, "ran\n");
    }
}

#[test]
fn addresses_may_run_out() {
    check_half_way("-v 1000000", "no-addresses");
}

#[test]
fn the_library_may_find_no_room() {
    let scratch = Scratch::new();
    let job = scratch.job(under("-f 1")).args([PURLIN, "run", "sh", "-c", "echo ran; exit 3"]);
    let output = job.env("PURLIN_CACHE", scratch.join("cache")).run().expect_code(3);
    assert_eq!(output.stdout, "ran\n");
    assert!(output.stderr.contains("runs unmeasured: found no place"), "{output}");
}
