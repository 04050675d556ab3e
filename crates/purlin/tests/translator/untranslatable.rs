//! What cannot be translated runs on natively, and Purlin says so.

use purlin_format::work::PARTIAL;

use super::{Pair, build, flops};
use crate::words;

/// Asserts one message and one warning, both of which name `cause`.
#[track_caller]
pub fn assert_explained(pair: &Pair, cause: &str) {
    assert_eq!(pair.native.stdout, "ok\n", "{}", pair.native);
    pair.assert_same_result();
    let message = &pair.counted.output.stderr;
    assert!(message.lines().count() == 1 && message.contains(cause), "{message}");
    let warning = pair.counted.table("warnings").with("kind", PARTIAL).only();
    assert!(warning.text("text").contains(cause), "{warning:?}");
}

#[track_caller]
fn runs_on_natively(file: &str, argument: &str, cause: &str) {
    let pair = Pair::run(words![build(file, &[]), argument]);
    assert_explained(&pair, cause);
    let work = pair.counted.table("work");
    assert_eq!((flops(&work, "tick"), flops(&work, "ran_last")), (1, 0));
    assert!(work.iter().all(|row| row["partial"] == true), "{work:?}");
}

#[test]
fn gs_set_by_a_system_call() {
    runs_on_natively("uses_gs.c", "call", "GS");
}

#[test]
fn gs_set_by_an_instruction() {
    runs_on_natively("uses_gs.c", "instruction", "GS");
}

#[test]
fn gs_set_in_a_handler() {
    runs_on_natively("uses_gs.c", "handler", "GS");
}

#[test]
fn gs_set_while_other_threads_run() {
    runs_on_natively("uses_gs.c", "threads", "GS");
}

#[test]
fn gs_set_in_a_storm_of_signals() {
    runs_on_natively("gives_up_in_a_storm.c", "", "GS");
}

#[test]
fn an_unknown_instruction() {
    runs_on_natively("unknown_instruction.c", "", "instruction");
}

#[test]
fn no_descriptor_is_left_to_look_for_code() {
    runs_on_natively("no_descriptors_left.c", "", "/proc");
}

#[test]
fn a_static_binary() {
    assert_explained(&Pair::run(words![build("coroutines.c", &["-static"])]), "statically linked");
}

#[test]
fn a_static_binary_that_a_script_starts() {
    let program = build("coroutines.c", &["-static"]);
    for script in ["\"$0\"; true", "exec \"$0\""] {
        let pair = Pair::run(words!["sh", "-c", script, program]);
        assert_explained(&pair, "coroutines is statically linked");
    }
}

#[test]
fn the_loader_is_no_static_binary() {
    let script = "/lib64/ld-linux-x86-64.so.2 \"$0\"";
    let pair = Pair::run(words!["sh", "-c", script, build("coroutines.c", &[])]);
    assert_eq!(flops(&pair.assert_unnoticed(), "ran_last"), 1);
}
