//! Programs that are hard on a guest, and binaries that do not stay as they were.

use std::ffi::OsString;
use std::fs;

use purlin_analysis::table::write_json;
use purlin_analysis::tables;

use super::modes::{Mode, in_every_mode};
use super::operations::*;
use crate::support::{Run, Scratch, compile};
use crate::words;

const HOOKS: &str = "-finstrument-functions";

/// Nothing may be lost, and so Purlin has nothing to say.
#[track_caller]
fn undisturbed(command: &[OsString], code: i32, check: impl Fn(Mode, Recorded, &Run, &Scratch)) {
    in_every_mode(&[], command, code, create_ledger, |mode, run, scratch| {
        assert_eq!(run.output.stderr, "", "{}", run.output);
        check(mode, Recorded::read(mode, run), run, scratch);
    });
}

#[test]
fn two_thousand_threads_have_the_smallest_stacks() {
    let command = words![compile("threads/crowd.c", &[HOOKS]), "2000", "20"];
    undisturbed(&command, 0, |mode, Recorded { analysis, .. }, _, _| {
        let found = ["pthread_barrier_wait", "work"].map(|region| calls(&analysis, region));
        assert_eq!(found, [2000, 2020], "{mode:?}");
        assert_eq!(analysis.run.processes[0].threads.len(), 2021, "{mode:?}");
    });
}

#[test]
fn a_recursion_is_deep() {
    let command = words![compile("compiler/recursion.c", &[HOOKS]), "100000"];
    undisturbed(&command, 0, |mode, Recorded { analysis, .. }, _, _| {
        let found = ["main", "descend", "after"].map(|region| calls(&analysis, region));
        assert_eq!(found, [1, 100_000, 1], "{mode:?}");
    });
}

#[test]
fn a_program_forks_while_another_thread_allocates() {
    undisturbed(
        &words![compile("heap/forks.c", &[])],
        0,
        |mode, Recorded { analysis, .. }, _, _| {
            assert_eq!(
                (analysis.run.processes.len(), calls(&analysis, "fork")),
                (41, 40),
                "{mode:?}"
            );
        },
    );
}

#[test]
fn signal_handlers_make_recorded_calls() {
    let command = words![compile("faults/in_handlers.c", &[])];
    undisturbed(&command, 0, |mode, Recorded { analysis, counts, warnings }, _, scratch| {
        let completed = read_ledger(scratch)[1];
        let is_exact = counts.iter().all(|&(_, count)| count == completed);
        assert!(is_exact, "{mode:?}: {counts:?} of {completed}");
        let found = ["waitpid", "marked"].map(|region| calls(&analysis, region));
        assert_eq!(found, [500; 2], "{mode:?}: {warnings:?}");
        if mode.has("--io") {
            assert_eq!(writes(&analysis, "/dev/zero"), 500, "{warnings:?}");
            assert_eq!(calls(&analysis, "write"), completed + 500, "{warnings:?}");
        }
    });
}

#[test]
fn the_environment_is_emptied_before_exec() {
    undisturbed(&[words!["env", "-i"], two_halves("")].concat(), STATUS, |_, recorded, run, _| {
        recorded.assert_whole_or_admitted(ALL, run);
    });
}

/// Every table of a run, as one text.
fn all_tables(recorded: &Recorded) -> String {
    let mut text = Vec::new();
    for listing in tables::ALL {
        write_json(&*(listing.build)(&recorded.analysis), &mut text).unwrap();
    }
    String::from_utf8(text).unwrap()
}

#[test]
fn a_rebuilt_or_deleted_binary_gives_no_wrong_name() {
    for id in ["-Wl,--build-id", "-Wl,--build-id=none"] {
        let build = |name| compile("compiler/recursion.c", &[HOOKS, id, name]);
        let (original, rebuilt) = (build("-Ddescend=original"), build("-Ddescend=impostor"));
        let install =
            |scratch: &Scratch| drop(scratch.job(words!["cp", original, "app"]).succeed());
        in_every_mode(&[], &words!["./app", "5"], 0, install, |mode, run, scratch| {
            let assert_nameless = |trouble| {
                let text = all_tables(&Recorded::read(mode, run));
                assert!(text.contains(trouble) && !text.contains("impostor"), "{mode:?}: {text}");
            };
            fs::rename(scratch.join("app"), scratch.join("kept")).unwrap();
            assert_nameless("app is missing");
            fs::copy(&rebuilt, scratch.join("app")).unwrap();
            assert_nameless("app has changed");
            // Nothing that was stored meanwhile hides the right names.
            fs::rename(scratch.join("kept"), scratch.join("app")).unwrap();
            assert_eq!(calls(&Recorded::read(mode, run).analysis, "original"), 5, "{mode:?}");
        });
    }
}
