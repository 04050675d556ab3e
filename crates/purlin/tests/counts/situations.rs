//! The kernels in threads, children, libraries, signal handlers and killed jobs.

use std::fs;
use std::path::PathBuf;

use super::kernel::{Kernel, assert_calls, driver, with_kernels};
use super::{count, in_module, roofline, work};
use crate::support::{Scratch, Table, compile};
use crate::words;

const ROUNDS: u64 = 50;

#[track_caller]
fn assert_each_thread_has_its_rounds(work: &Table, kernels: &[Kernel]) {
    for thread in 0..7 {
        assert_calls(&work.with("thread", thread), kernels, (thread + 1) * ROUNDS);
    }
    assert!(work.iter().all(|row| row.int("thread") < 7));
}

#[test]
fn each_thread_has_its_own_counts() {
    let kernels = Kernel::runnable();
    let (work, _) = count(driver(&[], "threads", ROUNDS, &kernels));
    assert_each_thread_has_its_rounds(&work, &kernels);
}

#[test]
fn a_killed_job_keeps_the_counts_of_ended_and_running_threads() {
    let (scratch, kernels) = (Scratch::new(), Kernel::runnable());
    let mut job = roofline(&scratch, driver(&[], "hang", ROUNDS, &kernels)).start();
    job.await_output("ready", 1);
    job.kill_all();
    assert_each_thread_has_its_rounds(&work(&scratch), &kernels);
}

#[test]
fn a_forked_child_counts_from_zero() {
    let kernels = Kernel::runnable();
    let (work, _) = count(driver(&[], "fork", ROUNDS, &kernels));
    assert_calls(&work.with("process", 0), &kernels, 2 * ROUNDS);
    assert_calls(&work.with("process", 1), &kernels, 5 * ROUNDS);
}

#[test]
fn a_storm_of_signals_changes_no_count() {
    let kernels = Kernel::runnable();
    let (work, output) = count(driver(&[], "storm", 10_000, &kernels));
    assert_calls(&work, &kernels, output.stdout.trim().parse().unwrap());
}

#[test]
fn an_instruction_that_faults_and_resumes_counts_once() {
    let kernels = Kernel::runnable();
    assert_calls(&count(driver(&[], "faults", ROUNDS, &kernels)).0, &kernels, ROUNDS);
}

fn library() -> PathBuf {
    compile("counts/library.c", &with_kernels(&["-shared", "-fPIC"]))
}

/// The kernels of the library's constructor, exit handler and destructor.
fn once_per_load() -> [Kernel; 3] {
    ["sse", "loops", "x87"].map(Kernel::named)
}

#[test]
fn constructors_and_exit_handlers_are_counted() {
    let host = compile("counts/linked_host.c", &[library().to_str().unwrap()]);
    let work = in_module(&count([host]).0, "liblibrary.so");
    assert_calls(&work, &once_per_load(), 1);
    assert_calls(&work, &["operands", "calls_and_jumps"].map(Kernel::named), 1);
    assert_calls(&work, &[Kernel::named("string_moves")], 3);
}

#[test]
fn plugins_that_replace_each_other_keep_their_own_counts() {
    let scratch = Scratch::new();
    let [first, second] = ["first.so", "second.so"].map(|name| scratch.join(name));
    fs::copy(library(), &first).unwrap();
    // The same code at the same offsets, with another build id.
    let flags = with_kernels(&[
        "-shared",
        "-fPIC",
        "-Wl,--build-id=0x0123456789abcdef0123456789abcdef01234567",
    ]);
    fs::copy(compile("counts/library.c", &flags), &second).unwrap();
    let host = compile("counts/plugin_host.c", &["-ldl"]);
    let (work, _) = count(words![host, first, second, first]);
    for (module, loads, calls) in [("first.so", 2, 1 + 3), ("second.so", 1, 2)] {
        let work = in_module(&work, module);
        assert_calls(&work, &once_per_load(), loads);
        assert_calls(&work, &[Kernel::named("string_moves")], calls);
    }
}
