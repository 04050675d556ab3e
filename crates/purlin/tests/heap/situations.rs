//! Threads, forks, kills, MPI and the translator.

use super::{expect_family, expect_figures, expect_operators, figures};
use crate::support::{Mpi, Run, Scratch, compile, line_of};
use crate::words;

#[test]
fn threads_free_each_others_blocks() {
    let scratch = Scratch::new();
    for options in [&["--heap"][..], &["--heap", "--trace"]] {
        let run = scratch.measure(options, [compile("heap/threads.c", &["-pthread"])]);
        let heap = run.table("heap");
        let expected = [
            ("fills", [40_000, 4_160_000, 0]),
            ("swaps", [200_000, 120_000_000, 0]),
            ("leaves_to_destructor", [300, 9900, 0]),
        ];
        expect_figures(&heap, &expected);
        assert_eq!(heap.sum("leaked_bytes"), 0, "{heap:?}");
        assert_eq!(run.table("heap-totals").only().int("peak_bytes"), 4_000_000);
        let held = heap.with("line", line_of("heap/threads.c", "held at the peak")).only();
        assert_eq!((held.int("peak_bytes"), held.text("stack")), (4_000_000, "work;fills"));
    }
}

#[test]
fn the_peak_is_exact_whichever_thread_allocates_and_frees() {
    let (scratch, program) = (Scratch::new(), compile("heap/relay.c", &["-pthread"]));
    for seed in 1..=6 {
        let run = scratch.measure(&["--heap"], words![program, seed.to_string()]);
        let heap = run.table("heap");
        let shares = ["small", "large"].map(|name| heap.with("function", name).sum("peak_bytes"));
        let peak = run.table("heap-totals").only().int("peak_bytes");
        assert_eq!(run.output.stdout, format!("{peak} {} {}\n", shares[0], shares[1]), "{seed}");
    }
}

#[test]
fn constructors_are_counted_or_said_to_be_missed() {
    let scratch = Scratch::new();
    let measure = |flags: &[&str]| {
        let library = compile("heap/early.c", &[&["-shared", "-fPIC"], flags].concat());
        let flags = ["-Wl,--no-as-needed", library.to_str().unwrap()];
        scratch.measure(&["--heap"], [compile("heap/family.c", &flags)])
    };
    let run = measure(&[]);
    expect_figures(&run.table("heap"), &[("starts", [1, 123, 0])]);
    assert!(run.table("warnings").is_empty());
    // This one takes our place as the first, and frees its block once we watch.
    let run = measure(&["-Wl,-z,initfirst"]);
    expect_family(&run);
    assert_eq!(run.table("warnings").only().text("kind"), "heap-late");
}

#[test]
fn a_program_that_takes_all_memory_goes_on() {
    let scratch = Scratch::new();
    let run = scratch.measure(&["--heap"], [compile("heap/exhausts.c", &[])]);
    assert_eq!(run.output.stdout, "ok\n");
    // Either every call was followed, or the figures say that they are partial.
    let totals = run.table("heap-totals").only();
    let is_warned = !run.table("warnings").is_empty();
    assert_eq!(totals["finished"], !is_warned);
    assert!(is_warned || totals.int("leaked_bytes") == 0, "{totals:?}");
    assert!(totals.int("peak_bytes") > 10_000_000, "{totals:?}");
}

#[test]
fn a_coroutine_needs_little_stack_for_its_first_allocation() {
    let (scratch, program) = (Scratch::new(), compile("heap/small_stack.c", &["-Wl,-z,now"]));
    for options in [&["--heap"][..], &["--heap", "--trace"]] {
        let run = scratch.measure(options, [&program]);
        let used: u32 = run.output.stdout.trim().parse().unwrap();
        assert!(used < 4096, "{used} bytes with {options:?}");
        expect_figures(&run.table("heap"), &[("coroutine", [1, 10, 0])]);
    }
}

#[test]
fn a_forked_child_counts_only_its_own_blocks() {
    let scratch = Scratch::new();
    let run = scratch.measure(&["--heap"], [compile("heap/forks.c", &["-pthread", "-ldl"])]);
    let heap = run.table("heap");
    expect_figures(
        &heap.with("process", 0),
        &[("in_parent", [1, 1000, 1000]), ("in_child", [0; 3])],
    );
    assert_eq!(figures(&heap.filter(|row| row.int("process") > 0)), [40, 960, 960]);
    assert_eq!(run.table("heap-totals").with("peak_bytes", 24).len(), 40);
}

#[test]
fn a_killed_run_has_its_peak_and_says_what_leaks_mean() {
    let scratch = Scratch::new();
    let program = compile("heap/killed.c", &[]);
    let output = scratch.purlin(words!["run", "--heap", "-o", "run", "--", program]).run();
    assert!(output.stderr.contains("still live in 10 blocks"), "{output}");
    let (heap, totals) = (scratch.table("run", "heap"), scratch.table("run", "heap-totals").only());
    assert_eq!(figures(&heap), [11, 15_000, 10_000]);
    assert_eq!(
        [totals.int("peak_bytes"), heap.with("allocations", 10).sum("peak_bytes")],
        [10_000; 2]
    );
    assert_eq!(totals["finished"], false);
    assert_eq!(scratch.table("run", "warnings").with("kind", "heap-live").len(), 1);
}

#[test]
fn mpis_blocks_go_to_the_line_that_called_it() {
    let (scratch, mpi) = (Scratch::new(), Mpi::open_mpi());
    let program = mpi.compile("heap/ranks.c", &[]);
    let heap = scratch.measure(&["--heap", "--trace"], mpi.launch(2, &program)).table("heap");
    for rank in 0..2 {
        let heap = heap.with("rank", rank);
        let own = heap.with("kind", "program").filter(|row| row.int("leaked_bytes") > 0);
        let big = 50_000_000 * (rank + 1);
        assert_eq!(figures(&own), [2, big + 11, big + 11], "{own:?}");
        expect_figures(&own, &[("combines", [1, 11, 11])]);
        let copy = heap.with("function", "main").with("line", line_of("heap/ranks.c", "the copy"));
        assert!(!copy.is_empty());
        assert_eq!(copy, copy.with("kind", "mpi").with("via", "MPI_Comm_dup"));
        // Purlin asks for each new communicator's group, and the program never does.
        let asked = heap.filter(|row| row["via"].as_str().is_some_and(|via| via.contains("roup")));
        assert!(asked.is_empty(), "{asked:?}");
    }
}

#[test]
fn under_roofline_neither_the_heap_nor_the_counts_change() {
    let scratch = Scratch::new();
    let counted = |name: &str, options: &[&str], program: &str| {
        let job = scratch.purlin(["roofline", "-q", "-o", name]).args(options);
        let output = job.args(words!["--", compile(program, &["-Wl,-z,now"])]).succeed();
        Run { directory: scratch.join(name), output }
    };
    let (with, without) =
        (counted("with", &["--heap"], "heap/family.c"), counted("without", &[], "heap/family.c"));
    expect_family(&with);
    let in_free = |run: &Run| {
        let work = run.table("work");
        work.filter(|row| row.text("function").ends_with("free")).sum("instructions")
    };
    let (with, without) = (in_free(&with), in_free(&without));
    // Our own look-ups at the start leave the allocator's lists a little different.
    assert!(without > 10_000 && with.abs_diff(without) < 500, "{with} and {without}");
    expect_operators(&counted("operators", &["--heap"], "heap/operators.cc"));
}
