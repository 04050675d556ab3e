//! Programs with planted waits, which print when they entered each call.

use std::collections::HashMap;
use std::ffi::OsString;

use super::seconds;
use crate::support::{Mpi, Run, Scratch, Table, compile, compile_with};
use crate::words;

/// The line and the time, by step and by rank or thread.
struct Steps(HashMap<(String, u64), (u64, f64)>);

impl Steps {
    fn of(run: &Run) -> Steps {
        let steps = run.output.stdout.lines().filter_map(|line| {
            let [name, who, line, time] = Vec::from_iter(line.split(' '))[..] else { return None };
            Some(((name.to_owned(), who.parse().ok()?), (line.parse().ok()?, time.parse().ok()?)))
        });
        Steps(steps.collect())
    }

    fn get(&self, name: &str, who: u64) -> (u64, f64) {
        self.0[&(name.to_owned(), who)]
    }
}

/// Time without a CPU would hide the function that a delay goes into.
fn trace_alone(scratch: &Scratch, command: Vec<OsString>) -> Run {
    let directory = scratch.join("run");
    let job = scratch.purlin(words!["run", "-q", "--trace", "-o", directory, "--"]).args(command);
    Run { output: job.alone().succeed(), directory }
}

#[track_caller]
fn assert_near(rows: &Table, expected: f64, what: &str) {
    let found = seconds(rows);
    assert!(expected > 0.02, "{what}: the planted wait shrank to {expected} s");
    assert!((found / expected - 1.0).abs() < 0.1, "{what}: {found} s, not {expected} s: {rows:?}");
}

#[test]
fn each_kind_of_mpi_wait_has_its_rank_line_cause_and_time() {
    let (mpi, scratch) = (Mpi::open_mpi(), Scratch::new());
    let run = trace_alone(&scratch, mpi.launch(3, mpi.compile("waits/kinds.c", &[])));
    let (steps, waits) = (Steps::of(&run), run.table("waits"));
    let at = |name, rank| waits.with("rank", rank).with("line", steps.get(name, rank).0);
    for (name, kind, rank, cause) in [
        ("sender", "late-sender", 0, 1),
        ("receiver", "late-receiver", 0, 2),
        ("waitall", "late-sender", 0, 2),
        ("persistent", "late-sender", 1, 0),
        ("probe", "late-sender", 2, 1),
        ("exchange", "late-sender", 1, 0),
        ("overtaking", "late-sender", 0, 1),
        ("link", "late-sender", 1, 2),
        ("chain", "late-sender", 0, 1),
        ("all", "collective", 0, 2),
        ("all", "collective", 1, 2),
        ("broadcast", "late-broadcast", 0, 1),
        ("broadcast", "late-broadcast", 2, 1),
        ("reduce", "early-reduce", 2, 1),
        ("nonblocking", "collective", 2, 0),
        ("part", "collective", 2, 1),
        ("bridge", "collective", 1, 0),
    ] {
        let arrival = steps.get(if name == "nonblocking" { "start" } else { name }, cause).1;
        let (rows, expected) = (at(name, rank), arrival - steps.get(name, rank).1);
        assert_eq!(rows, rows.with("kind", kind).with("cause_rank", cause), "{name}");
        assert_near(&rows, expected, name);
        if name != "chain" {
            assert_near(&rows.with("root_rank", cause), expected, name);
        }
    }
    for (name, rank) in [("reduce", 0), ("part", 0), ("exchange", 2), ("broadcast", 1)] {
        assert!(at(name, rank).is_empty(), "{name}: {:?}", at(name, rank));
    }

    // Rank 1 passes on what it waited for rank 2, and adds a nap of its own.
    let (chain, link) = (at("chain", 0), seconds(&at("link", 1)));
    assert_near(&chain.with("root_rank", 2).with("root_function", "crunch"), link, "passed on");
    assert_near(&chain.with("root_rank", 1), seconds(&chain) - link, "added");
    let crunch = run.table("critical-path").with("function", "crunch").only();
    assert_eq!(crunch.int("rank"), 2);
    assert!((0.17..0.23).contains(&crunch.real("time_s")), "{crunch:?}");
    assert!((crunch.real("imbalance_s") / crunch.real("time_s") - 2.0 / 3.0).abs() < 0.02);

    let unmatched = run.table("warnings").with("kind", "unmatched").only();
    assert_eq!(unmatched.int("rank"), 1);
    assert!(unmatched.text("text").contains("1 send without a matching receive"), "{unmatched:?}");
    let report = scratch.purlin(words!["report", &run.directory]).succeed().stdout;
    let section = report.split("\nWaits").nth(1).unwrap_or_default();
    assert!(section.contains("late-sender") && section.contains("Critical path"), "{report}");
}

#[test]
fn a_rank_that_is_left_out_is_named_as_the_reason() {
    let (mpi, scratch) = (Mpi::open_mpi(), Scratch::new());
    let ring = [mpi.launch(3, mpi.compile("ring.c", &[])), words!["5"]].concat();
    let warnings = scratch.measure(&["--trace", "--ranks", "0,1"], ring).table("warnings");
    assert!(warnings.with("kind", "unmatched").is_empty(), "{warnings:?}");
    let partial = warnings.with("kind", "partial-waits").only();
    assert!(partial.text("text").starts_with("5 sends, 5 receives, "), "{partial:?}");
    assert!(partial.text("text").contains("a rank is not traced"), "{partial:?}");
}

#[test]
fn threads_wait_at_barriers_and_locks() {
    let (name, flags) = ("waits/threads.c", ["-fopenmp"]);
    for program in [compile(name, &flags), compile_with("clang", name, &flags)] {
        let scratch = Scratch::new();
        let run = trace_alone(&scratch, words![program]);
        let (steps, waits) = (Steps::of(&run), run.table("waits"));
        for (kind, thread, lines) in [
            ("omp-barrier", 0, Some(1)),
            ("omp-lock", 1, Some(1)),
            ("thread-barrier", 1, None),
            ("thread-lock", 0, None),
        ] {
            let ((line, began), cause) = (steps.get(kind, thread), 1 - thread);
            let rows = waits.with("kind", kind).with("thread", thread);
            // GCC gives a directive the line of the statement before it.
            let is_there = |at: u64| lines.is_none_or(|lines| (line..=line + lines).contains(&at));
            let rows = rows.filter(|row| is_there(row["line"].as_u64().unwrap_or(0)));
            let rows = rows.with("cause_thread", cause).with("root_thread", cause);
            assert_near(&rows, steps.get(kind, cause).1 - began, &format!("{kind} {waits:?}"));
        }
        assert!(seconds(&waits.with("root_function", "crunch")) > 0.1, "{waits:?}");
        assert_eq!(run.table("critical-path").with("function", "crunch").only().int("thread"), 1);
    }
}
