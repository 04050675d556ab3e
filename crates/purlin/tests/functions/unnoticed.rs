//! The translator's hardest programs pass their own checks, and their calls are counted exactly.

use std::fs;

use super::{ALL, LOOPS, calls};
use crate::support::{Run, Scratch, compile};

#[track_caller]
fn check(scratch: &Scratch, file: &str, flags: &[&str], options: &[&str]) -> Run {
    let run = scratch.measure(options, [compile(file, &[&["-pthread"], flags].concat())]);
    assert!(run.output.stdout.ends_with("ok\n") && run.output.stderr.is_empty(), "{}", run.output);
    let ticks = u64::from_le_bytes(fs::read(scratch.join("ticks")).unwrap().try_into().unwrap());
    assert_eq!([calls(&run, "tick"), calls(&run, "ran_last")], [ticks, 1]);
    run
}

macro_rules! counted_exactly {
    ($($name:ident $($flag:literal)*,)*) => {$(
        #[test]
        fn $name() {
            let file = concat!("translator/", stringify!($name), ".c");
            for options in [ALL, LOOPS] {
                check(&Scratch::new(), file, &[$($flag),*], options);
            }
        }
    )*};
}

counted_exactly! {
    state_across_branches,
    storm_of_calls,
    storm_on_a_tiny_stack,
    nested_handlers,
    preempted_coroutines,
    stack_overflow,
    tiny_stacks "-Wl,-z,now",
    cancel_asynchronous "-fexceptions",
    fork_in_handler,
}

#[test]
fn a_call_keeps_all_registers() {
    let scratch = Scratch::new();
    assert_eq!(calls(&check(&scratch, "functions/keeps_state.c", &[], ALL), "callee"), 2000);
}

#[test]
fn a_loop_keeps_all_registers() {
    let scratch = Scratch::new();
    let regions = check(&scratch, "functions/keeps_state.c", &[], LOOPS).table("regions");
    let own = regions.filter(|row| row.text("region").starts_with("callee: loop at "));
    assert_eq!(own.sum("calls"), 2000);
}

#[test]
fn calls_that_cannot_be_seen_get_a_warning() {
    for file in ["translator/uses_gs.c", "translator/raw_clone.c"] {
        let scratch = Scratch::new();
        let run = scratch.measure(ALL, [compile(file, &["-pthread"])]);
        assert!(run.output.stdout.ends_with("ok\n"), "{}", run.output);
        run.table("warnings").with("kind", "missed-functions").only();
    }
}
