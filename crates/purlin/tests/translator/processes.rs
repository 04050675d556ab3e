//! Threads, their cancellation, and new processes.

use std::collections::BTreeSet;

use super::{build, check};

cannot_tell! {
    short_threads_leave_nothing_behind: "thread_turnover.c",
    tiny_stacks: "tiny_stacks.c" "-Wl,-z,now",
    raw_clone: "raw_clone.c",
    exit_from_a_thread: "exit_from_thread.c",
    the_main_thread_leaves_first: "main_thread_leaves.c",
    deferred_cancellation: "cancel_deferred.c",
    asynchronous_cancellation: "cancel_asynchronous.c" "-fexceptions",
    cancellation_in_a_blocking_call: "cancel_blocked.c" "-fexceptions",
    setuid_among_threads: "setuid_among_threads.c",
    address_sanitizer: "fork.c" "-fsanitize=address",
    thread_sanitizer: "many_threads.c" "-fsanitize=thread",
    fork: "fork.c",
    raw_fork: "raw_fork.c",
    fork_while_other_threads_run: "fork_among_threads.c",
    fork_in_a_handler: "fork_in_handler.c",
    vfork: "vfork.c",
    posix_spawn: "posix_spawn.c",
    system_and_popen: "system.c",
    exec: "exec.c",
    closed_descriptors: "closed_descriptors.c",
    clocks_and_cpu_numbers: "clocks.c",
}

#[test]
fn each_of_many_threads_has_its_own_counts() {
    let rows = check(&build("many_threads.c", &[])).with("function", "tick");
    let threads: BTreeSet<_> = rows.iter().map(|row| row.int("thread")).collect();
    assert_eq!(threads, (1..=200).collect());
    assert!(rows.iter().all(|row| row.int("flops") == 1000), "{rows:?}");
}
