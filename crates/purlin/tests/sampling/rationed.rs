//! The program's limits and its signal mask stay its own.

use super::*;

fn under(limit: &str, options: &[&str], what: &str) -> String {
    let (scratch, script) = (Scratch::new(), format!("ulimit {limit} && exec \"$0\" {what}"));
    let command = words!["bash", "-c", script, program("rationed.c", &[])];
    scratch.job(&command).succeed();
    warnings(&scratch.measure(options, &command), "unsampled")
}

#[test]
fn many_threads_leave_the_program_its_address_space_and_its_timers() {
    assert!(under("-v 300000", &[], "threads").contains("ulimit -v"));
    assert!(under("-i 500", &[], "threads").contains("ulimit -i"));
}

#[test]
fn samples_do_not_overflow_a_short_queue_of_signals() {
    assert!(under("-i 500", &FAST, "block").contains("ulimit -i"));
}

#[test]
fn blocked_samples_do_not_reach_the_next_image() {
    let scratch = Scratch::new();
    let (first, next) = (program("rationed.c", &[]), program("rationed.c", &["-static"]));
    for options in sources() {
        let hotspots = scratch.measure(options, words![&first, "exec", &next]).table("hotspots");
        assert!(seconds(&hotspots, "work") > 0.03, "after a failed exec: {hotspots:?}");
    }
}
