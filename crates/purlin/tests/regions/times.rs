//! Calls and times in `regions` and `calltree`, and in the reports.

use std::thread::sleep;
use std::time::Duration;

use super::{HOOKS, assert_has_line, seconds, tree};
use crate::support::{Mpi, Scratch, Table, compile, line_of, wait_until};
use crate::words;

/// Checks that both tables give each thread the time of its `main`, and returns the call tree.
#[track_caller]
fn balanced(scratch: &Scratch) -> Table {
    let [regions, paths, processes] =
        ["regions", "calltree", "processes"].map(|name| scratch.table("run", name));
    assert!(!paths.with("path", "main").is_empty(), "{paths:?}");
    for main in paths.with("path", "main").iter() {
        let (process, whole) = (main.int("process"), main.real("inclusive_s"));
        assert!(whole <= processes.with("process", process).only().real("wall_s"), "{main:?}");
        for table in [&regions, &paths] {
            let own = table.with("process", process).with("thread", 0);
            assert!((seconds(&own, "exclusive_s") - whole).abs() < 1e-9, "{own:?}");
        }
    }
    assert_eq!(regions.sum("calls"), paths.sum("calls"));
    paths
}

#[test]
fn times_add_up_however_the_program_ends() {
    for ending in ["return", "exit", "kill"] {
        let scratch = Scratch::new();
        scratch.purlin(words!["run", "-q", "-o", "run", "--", tree(&[]), ending]).run();
        let paths = balanced(&scratch);
        let found = Vec::from_iter(paths.iter().map(|row| (row.text("path"), row.int("calls"))));
        let expected = [
            ("main", 1),
            ("main;helper", 3),
            ("main;other_file", 1),
            ("main;other_file;helper", 2),
            ("main;nap", 1),
            ("main;hot", 1),
            ("main;hot;tiny", 300_000),
            ("main;hot;tiny;nap", 1),
            ("main;descend", 1),
            ("main;descend;descend", 1),
            ("main;descend;descend;descend", 1),
            ("main;stop", 1),
        ];
        assert_eq!(found, expected, "{ending}");
        assert!(paths.with("path", "main;stop").only().real("exclusive_s") >= 0.01, "{ending}");
    }
}

#[test]
fn a_muted_function_has_no_times_but_its_callee_has() {
    let scratch = Scratch::new();
    let summary = scratch.purlin(words!["run", "-o", "run", "--", tree(&[])]).succeed().stderr;
    let (paths, regions) = (balanced(&scratch), scratch.table("run", "regions"));
    let tiny = regions.with("muted", true).only();
    assert_eq!((tiny.text("region"), tiny.int("calls")), ("tiny", 300_000));
    assert!(tiny["inclusive_s"].is_null() && tiny["exclusive_s"].is_null(), "{tiny:?}");
    let [hot, nap] = ["main;hot", "main;hot;tiny;nap"].map(|path| paths.with("path", path).only());
    let callees = hot.real("inclusive_s") - hot.real("exclusive_s");
    assert!(callees >= 0.01 && (callees - nap.real("inclusive_s")).abs() < 1e-9, "{paths:?}");
    assert!(
        scratch.table("run", "warnings").with("kind", "muted").only().text("text").contains("tiny")
    );

    assert!(summary.lines().count() <= 24 && !summary.contains("MPI"), "{summary}");
    assert_has_line(&summary, &["nap", "tree.c:"]);
    assert_has_line(&summary, &["Muted", "tiny", "300,000"]);
    assert_has_line(&summary, &["100.0%", "main"]);
    let report = scratch.purlin(["report"]).succeed().stdout;
    assert_has_line(&report, &["300,000", "tiny", "tree.c:"]);
    assert_has_line(&report, &["      descend"]);
}

#[test]
fn recursion_past_the_depth_limit_keeps_its_time_and_counts_it_once() {
    let scratch = Scratch::new();
    scratch.purlin(words!["run", "-o", "run", "--", tree(&[]), "return", "5000"]).succeed();
    let outermost = balanced(&scratch).with("path", "main;descend").only().real("inclusive_s");
    let descend = scratch.table("run", "regions").with("region", "descend").only();
    assert!(descend.int("calls") == 5000 && descend.int("untimed_calls") > 0, "{descend:?}");
    assert!(outermost >= 0.01);
    assert_eq!([descend.real("inclusive_s"), descend.real("exclusive_s")], [outermost; 2]);
    let report = scratch.purlin(["report"]).succeed().stdout;
    assert!(report.lines().all(|line| line.chars().count() <= 100), "{report}");
}

#[test]
fn totals_over_threads_agree_with_each_threads_and_reach_the_summary() {
    const UNEVEN: &str = "regions/uneven.c";
    let scratch = Scratch::new();
    let run = scratch.purlin(words!["run", "-o", "run", "--", compile(UNEVEN, &["-fopenmp"])]);
    let summary = run.succeed().stderr;
    let barrier = format!("!$omp barrier @uneven.c:{}", line_of(UNEVEN, "omp barrier"));
    let each = scratch.table("run", "regions").with("region", &*barrier);
    let total = scratch.table("run", "region-totals").with("region", &*barrier).only();
    assert_eq!((total.int("calls"), total.int("threads"), each.len()), (15, 3, 3));
    let mut times = Vec::from_iter(each.iter().map(|row| row.real("inclusive_s")));
    times.sort_by(f64::total_cmp);
    assert_eq!([total.real("thread_min_s"), total.real("thread_max_s")], [times[0], times[2]]);
    assert!((total.real("inclusive_s") - seconds(&each, "inclusive_s")).abs() < 1e-9);
    assert_has_line(&summary, &[" 15 ", " 3 ", &barrier]);
    assert!(summary.contains("Threads and OpenMP") && !summary.contains("MPI"), "{summary}");
}

#[test]
fn neither_a_reset_nor_a_pending_call_is_charged_to_the_caller() {
    let (scratch, mpi) = (Scratch::new(), Mpi::open_mpi());
    let job = mpi.launch(2, mpi.compile("regions/with_mpi.c", &[HOOKS]));
    let mut job = scratch.purlin(["run", "-o", "run", "--"]).args(job).args(["hang"]).start();
    job.await_output("waiting", 2);
    wait_until("both wait", || scratch.table("run", "pending").len() == 2);
    sleep(Duration::from_millis(100));
    job.kill_all();

    let paths = balanced(&scratch).with("rank", 0);
    assert_eq!(paths.with("path", "main;synchronise;MPI_Barrier").sum("calls"), 2);
    let receive = paths.with("path", "main;await;MPI_Recv").only();
    let pending = scratch.table("run", "pending").with("rank", 0).only();
    assert_eq!((receive.int("calls"), receive.real("inclusive_s")), (1, pending.real("since_s")));
    assert_eq!(scratch.table("run", "mpi-sites").with("call", "MPI_Barrier").sum("calls"), 2);
}

#[test]
fn an_idle_pool_takes_no_share_from_the_program() {
    let (scratch, program) = (Scratch::new(), compile("regions/idle_pool.c", &[HOOKS]));
    let summary = scratch.purlin(words!["run", "-o", "run", "--", program]).succeed().stderr;
    let totals = scratch.table("run", "region-totals");
    let waits = totals.with("region", "pthread_cond_wait").only();
    assert!(waits["share"].is_null() && waits.int("calls") == 4, "{waits:?}");
    assert!(totals.with("region", "work").only().real("share") > 0.5, "{totals:?}");
    assert!((seconds(&totals, "share") - 1.0).abs() < 1e-9, "{totals:?}");
    let report = scratch.purlin(["report", "run"]).succeed().stdout;
    for text in [summary, report] {
        assert_has_line(&text, &["100.0%", "main"]);
        let before_threads = text.split("\nThreads").next().unwrap();
        assert!(!before_threads.contains("pthread_cond_wait"), "{text}");
    }
}

#[test]
fn open_calls_end_when_recording_stops_also_in_threads_that_sleep() {
    let (scratch, program) = (Scratch::new(), compile("regions/idle_pool.c", &[HOOKS]));
    let run = scratch.measure(&[], words![program, "stop"]);
    assert_eq!(run.table("warnings").with("kind", "recording-stopped").len(), 1);
    let before_work = run.table("processes").only().real("wall_s") - 0.4;
    for region in ["main", "pthread_cond_wait"] {
        let longest = run.table("region-totals").with("region", region).only().real("thread_max_s");
        assert!((0.01..before_work).contains(&longest), "{region}: {longest} of {before_work}");
    }
}
