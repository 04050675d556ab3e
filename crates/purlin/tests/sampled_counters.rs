//! `VT_RUSAGE`, `VT_CPUIDTRACE` and `VT_METRICS`, on a program that takes a known number of page faults.

use std::collections::BTreeSet;
use std::ffi::OsString;

use crate::support::{Mpi, Run, Scratch, Table, compile, source};
use crate::words;

const INSTRUMENTED: &[&str] = &["-pthread", "-finstrument-functions"];

fn measure(scratch: &Scratch, variables: &str, mode: &str, command: Vec<OsString>) -> Run {
    let job = scratch.purlin(mode.split(' ')).args(["-q", "-o", "run", "--"]).args(command);
    let variables = variables.split(' ').filter_map(|variable| variable.split_once('='));
    let output = variables.fold(job, |job, (name, value)| job.env(name, value)).succeed();
    Run { output, directory: scratch.join("run") }
}

fn values(table: &Table, counter: &str, thread: u64) -> Vec<u64> {
    let rows = table.with("counter", counter).with("thread", thread);
    rows.iter().map(|row| row.int("value")).collect()
}

fn names(table: &Table) -> BTreeSet<&str> {
    table.iter().map(|row| row.text("counter")).collect()
}

/// Containers often forbid it. The run must then have said so.
fn has_perf(run: &Run) -> bool {
    let is_refused = ["is forbidden", "paranoid at 2", "has no perf_event"]
        .iter()
        .any(|cause| run.output.stderr.contains(cause));
    if is_refused {
        eprintln!("skipped: perf_event_open is not allowed here");
    }
    !is_refused
}

/// Each thread's count has grown by its pages, and by little more.
#[track_caller]
fn assert_faults(table: &Table, counter: &str) {
    for (thread, pages) in [(0, 1000), (1, 3000)] {
        let values = values(table, counter, thread);
        assert!(values.is_sorted() && values.len() >= 2, "{counter}: {values:?}");
        let faults = values[values.len() - 1] - values[0];
        assert!((pages..pages + 900).contains(&faults), "{counter} of {thread}: {values:?}");
    }
}

#[test]
fn without_a_trace_each_thread_is_read_at_its_start_and_end() {
    let scratch = Scratch::new();
    let variables = "VT_RUSAGE=all VT_METRICS=page-faults:task-clock";
    let run =
        measure(&scratch, variables, "run", words![compile("counters/faults.c", &["-pthread"])]);
    let table = run.table("counters");
    assert_faults(&table, "ru_minflt");
    assert_eq!(names(&table).iter().filter(|name| name.starts_with("ru_")).count(), 9);
    assert!(values(&table, "ru_maxrss", 0).last().unwrap() > &16_000);
    assert_eq!(run.output.stderr.matches("Linux does not keep ru_ixrss").count(), 1);
    if has_perf(&run) {
        assert_faults(&table, "page-faults");
        let nanoseconds = *values(&table, "task-clock", 1).last().unwrap() as f64;
        let wall = run.table("processes").only().real("wall_s");
        assert!(nanoseconds > 1e5 && nanoseconds < wall * 1e9, "{nanoseconds} in {wall}");
    }
}

#[test]
fn in_a_trace_they_are_read_on_enter_and_leave() {
    let scratch = Scratch::new();
    let variables =
        "VT_METRICS=page-faults VT_CPUIDTRACE=yes VT_RUSAGE=ru_minflt VT_RUSAGE_INTV=100000";
    let program = compile("counters/faults.c", INSTRUMENTED);
    // A first sample takes page faults of its own.
    let run = measure(&scratch, variables, "run --trace --no-sample", words![program]);
    let table = run.table("counters");
    assert_eq!(values(&table, "ru_minflt", 0).len(), 2, "the interval holds");
    let visited: Vec<u64> = run.output.stdout.lines().map(|cpu| cpu.parse().unwrap()).collect();
    let cpus = values(&table, "CPU_ID", 0);
    assert!(cpus.ends_with(&visited) && cpus.windows(2).all(|two| two[0] != two[1]), "{cpus:?}");
    if has_perf(&run) {
        let faults = values(&table, "page-faults", 0);
        assert!(faults.len() >= 6 + 2 * visited.len(), "{faults:?}");
        assert!(
            faults.windows(2).any(|two| (1000..1020).contains(&(two[1] - two[0]))),
            "{faults:?}"
        );
    }
}

#[test]
fn mpi_calls_read_them_too_and_a_missing_counter_is_named_once() {
    let (mpi, scratch) = (Mpi::mpich(), Scratch::new());
    let variables = "VT_METRICS=PAPI_TOT_INS:task-clock:nonsense:PAPI_FP_OPS";
    let run =
        measure(&scratch, variables, "run --trace", mpi.launch(2, mpi.compile("ring.c", &[])));
    let (table, said) = (run.table("counters"), &run.output.stderr);
    for name in ["nonsense", "PAPI_FP_OPS"] {
        assert_eq!(said.matches(&format!("{name} is not recorded: ")).count(), 1, "{said}");
        assert!(!names(&table).contains(name));
        assert!(run.table("warnings").iter().any(|row| row.text("text").contains(name)));
    }
    let instructions = table.with("counter", "PAPI_TOT_INS");
    match said.matches("PAPI_TOT_INS is not recorded: ").count() {
        0 => assert!(instructions.sum("value") > 1_000_000),
        times => assert_eq!((times, instructions.len()), (1, 0), "{said}"),
    }
    if has_perf(&run) {
        let calls = run.table("mpi-sites").with("rank", 1).sum("calls") as usize;
        assert!(values(&table.with("rank", 1), "task-clock", 0).len() >= 2 * calls);
    }
}

#[test]
fn their_descriptors_are_never_the_programs() {
    let (scratch, program) = (Scratch::new(), compile("counters/descriptors.c", INSTRUMENTED));
    let variables = "VT_METRICS=task-clock:page-faults";
    let run = measure(&scratch, variables, "run --trace", words![program]);
    if has_perf(&run) {
        assert_eq!(run.output.stdout, "first 3\ntaken 4, open 4, offset 0\n");
        assert_eq!(run.output.stderr.matches("has closed its descriptor").count(), 1);
        let listing = measure(&Scratch::new(), variables, "run", words![program, "exec"]).output;
        // `ls` may be measured too, and then has two of its own. A leak would leave it four or more.
        let kept = listing.stdout.matches("perf_event").count();
        assert!(listing.stdout.contains("/dev/null") && kept <= 2, "{listing}");
    }
}

#[test]
fn the_program_can_have_them_read() {
    let scratch = Scratch::new();
    let build = words!["vtcc", "-vt:inst", "manual", "-DVTRACE", "-o", "app"];
    scratch.purlin(build).args([source("counters/on_demand.c")]).succeed();
    let variables = "VT_RUSAGE=ru_minflt VT_RUSAGE_INTV=100000 VT_IOTRACE=yes";
    let run = measure(&scratch, variables, "run", words!["./app"]);
    let faults = values(&run.table("counters"), "ru_minflt", 0);
    assert!(faults.len() == 4 && (500..550).contains(&(faults[2] - faults[1])), "{faults:?}");
    assert_eq!(run.table("io").with("path", "/dev/null").only().int("bytes_written"), 1);
}
