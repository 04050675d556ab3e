//! The figures of single-threaded programs, in tables, reports and traces.

use super::{expect_family, expect_figures, expect_operators, figures, linked};
use crate::support::{Scratch, compile, line_of, require_program};
use crate::words;

#[test]
fn each_function_of_the_family_is_counted_once() {
    let scratch = Scratch::new();
    let run = scratch.measure(&["--heap"], [compile("heap/family.c", &[])]);
    expect_family(&run);
    let heap = run.table("heap");
    let leak = heap.with("function", "leaks").only();
    assert_eq!(leak.int("line"), line_of("heap/family.c", "the leak"));
    assert_eq!(leak.text("stack"), "main;leaks");
    let copy = heap.with("function", "copies").only();
    assert_eq!(copy.int("line"), line_of("heap/family.c", "the copy"));
    assert_eq!(copy.text("via"), "strdup");
    // The buffer of standard output is the only other block, and is no leak.
    let buffer = heap.with("function", "main").only();
    assert!(buffer.int("kept_bytes") > 0 && buffer.text("via") == "puts", "{buffer:?}");
    let totals = run.table("heap-totals").only();
    assert_eq!([totals.int("allocations"), totals.int("peak_bytes")], [1021, 502_173]);
    assert_eq!(totals["finished"], true);
    assert!(run.table("warnings").is_empty());
}

#[test]
fn every_way_of_linking_gives_the_same() {
    let scratch = Scratch::new();
    for flags in
        [&["-fno-plt", "-Wl,-z,now"][..], &["-fno-pie", "-no-pie", "-Wl,--hash-style=sysv"]]
    {
        expect_family(&scratch.measure(&["--heap"], [compile("heap/family.c", flags)]));
    }
}

#[test]
fn stacks_that_differ_only_far_from_the_call_are_told_apart() {
    let scratch = Scratch::new();
    for flag in ["-fomit-frame-pointer", "-fno-omit-frame-pointer"] {
        let heap =
            scratch.measure(&["--heap"], [compile("heap/lookalikes.c", &[flag])]).table("heap");
        let calls =
            |path: &str| heap.with("stack", format!("main;{path};allocates")).sum("allocations");
        assert_eq!(["left;stretches", "right;stretches"].map(calls), [20, 10], "{heap:?}");
        assert_eq!([calls("left;left;stretches"), heap.sum("allocations")], [10, 40], "{heap:?}");
    }
}

/// The numbers in the line of Valgrind's output that has `label`.
fn numbers_after(text: &str, label: &str) -> Vec<u64> {
    let (_, rest) = text.split_once(label).unwrap_or_else(|| panic!("no {label} in {text}"));
    let line = rest.lines().next().unwrap().replace(',', "");
    line.split(' ').filter_map(|word| word.parse().ok()).collect()
}

#[test]
fn valgrind_agrees() {
    let (scratch, valgrind) = (Scratch::new(), require_program("valgrind", "valgrind"));
    let command = words![compile("heap/family.c", &[]), "plain"];
    let ours = scratch.measure(&["--heap"], &command).table("heap-totals").only();
    let memcheck = scratch.job([&valgrind]).args(&command).succeed().stderr;
    let usage = numbers_after(&memcheck, "total heap usage:");
    assert_eq!([ours.int("allocations"), ours.int("bytes")], [usage[0], usage[2]]);
    let in_use = numbers_after(&memcheck, "in use at exit:");
    assert_eq!(in_use, [ours.int("leaked_bytes"), ours.int("leaked_blocks")]);
    let dhat = scratch.job(words![valgrind, "--tool=dhat"]).args(&command).succeed().stderr;
    assert_eq!(numbers_after(&dhat, "At t-gmax:")[0], ours.int("peak_bytes"));
}

#[test]
fn new_is_counted_once_at_its_caller() {
    let scratch = Scratch::new();
    let run = scratch.measure(&["--heap"], [compile("heap/operators.cc", &[])]);
    expect_operators(&run);
    let vector = run.table("heap").with("function", "fills").only();
    assert_eq!(vector.int("line"), line_of("heap/operators.cc", "the vector"));
    assert!(vector.text("via").contains("reserve"), "{vector:?}");
}

#[test]
fn a_trace_has_a_region_per_call_and_the_live_bytes() {
    let scratch = Scratch::new();
    let run = scratch.measure(&["--heap", "--trace"], [compile("heap/family.c", &[])]);
    expect_family(&run);
    let regions = run.table("regions").with("group", "LIBC-MALLOC");
    let calls = |name: &str| regions.with("region", name).sum("calls");
    assert_eq!(["malloc", "calloc", "realloc", "valloc"].map(calls), [1011, 2, 7, 1]);
    let counter = run.table("counters").with("counter", "Memory Allocation");
    let values: Vec<_> = counter.iter().map(|row| row.real("value") as u64).collect();
    assert_eq!(values[..4], [100, 0, 100, 0]);
    assert_eq!(values.iter().max(), Some(&502_173));
    assert!(run.table("markers").is_empty());

    let run = scratch.measure(&["--heap", "--trace"], [compile("heap/operators.cc", &[])]);
    expect_operators(&run);
    let regions = run.table("regions");
    let calls = |name: &str| regions.with("region", name).sum("calls");
    assert_eq!(["operator new", "operator new[]", "operator delete[]"].map(calls), [8, 8, 6]);
}

#[test]
fn vampirtraces_variables_give_markers() {
    let scratch = Scratch::new();
    let job = scratch.purlin(words!["run", "-q", "-o", "run", "--", compile("heap/family.c", &[])]);
    job.env("VT_MEMTRACE", "yes").env("VT_MEMTRACE_MARKER", "yes").succeed();
    let markers = scratch.table("run", "markers");
    let count = |text: &str| markers.with("text", text).len();
    assert_eq!(["Allocated 700 Bytes", "Freed 700 Bytes", "Freed 77 Bytes"].map(count), [3, 0, 1]);
}

#[test]
fn the_guard_nests_and_is_per_thread() {
    let scratch = Scratch::new();
    let library = scratch.runtime_library();
    let program = linked("heap/guarded.c", &library, &["-pthread"]);
    for options in [&["--heap"][..], &["--heap", "--trace"]] {
        let heap = scratch.measure(options, [&program]).table("heap");
        assert_eq!(figures(&heap), [4, 15, 9], "{heap:?}");
        expect_figures(&heap, &[("other_thread", [1, 1, 1])]);
    }
    let heap =
        scratch.measure(&["--heap"], [linked("heap/arrays.F90", &library, &[])]).table("heap");
    assert_eq!(heap.sum("leaked_bytes"), 800, "{heap:?}");
}

#[test]
fn reports_show_the_peak_and_the_leaks() {
    let scratch = Scratch::new();
    let program = compile("heap/family.c", &[]);
    let summary =
        scratch.purlin(words!["run", "--heap", "-o", "run", "--", program]).succeed().stderr;
    let report = scratch.purlin(["report", "run"]).succeed().stdout;
    let place = format!("family.c:{}", line_of("heap/family.c", "the leak"));
    for text in [&summary, &report] {
        for part in ["1,021 allocations", "leaked in 6 blocks", "makes_the_peak", "churns", &place]
        {
            assert!(text.contains(part), "no {part} in\n{text}");
        }
    }
    assert!(report.contains("\nLeaks"), "{report}");
}

#[test]
fn without_the_option_the_table_names_it() {
    let scratch = Scratch::new();
    let run = scratch.measure(&[], [compile("heap/family.c", &[])]);
    assert!(run.table("heap-totals").is_empty());
    let hint = scratch.purlin(words!["table", run.directory, "heap"]).succeed().stderr;
    assert!(hint.contains("--heap"), "{hint}");
}

#[test]
fn a_scripts_summary_says_whose_heap_it_shows_and_counts_each_process_once() {
    let (scratch, program) = (Scratch::new(), compile("heap/family.c", &[]));
    let command = words!["run", "--heap", "--", "bash", "-c", "\"$0\"; true", program];
    let summary = scratch.purlin(command).succeed().stderr;
    let heading = format!("Heap  of {} only\n", program.file_name().unwrap().display());
    assert!(summary.contains(&heading) && summary.contains(", 2 processes"), "{summary}");
}
