//! The program keeps the room that its limits give it, and outlives Purlin's running out.

use super::{Pair, build, flops};
use crate::words;

cannot_tell! {
    the_stack_grows_to_its_limit: "deep_stack.c" "-Wl,-z,execstack",
    threads_leave_addresses_to_the_program: "threads_within_a_limit.c",
    a_child_without_an_environment_is_counted: "fork_without_environment.c",
}

#[track_caller]
fn counting_stops(file: &str, cause: &str) {
    let pair = Pair::run(words![build(file, &[])]);
    assert_eq!(pair.native.stdout, "ok\n", "{}", pair.native);
    pair.assert_same_result();
    assert!(pair.counted.output.stderr.contains(cause), "{}", pair.counted.output);
    let work = pair.counted.table("work");
    assert_eq!((flops(&work, "tick"), flops(&work, "ran_last")), (1, 0));
    assert!(work.iter().all(|row| row["partial"] == true), "{work:?}");
}

#[test]
fn no_memory_is_left() {
    counting_stops("no_memory_left.c", "memory");
}

#[test]
fn the_file_cannot_grow() {
    counting_stops("no_room_for_counts.c", "File too large");
}
