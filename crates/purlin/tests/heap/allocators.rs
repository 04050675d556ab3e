//! Allocators other than the C library's.

use super::{expect_family, expect_figures, expect_operators, expect_plain_operators};
use crate::support::{Run, Scratch, compile, require_file};
use crate::words;

const JEMALLOC: &str = "/usr/lib/x86_64-linux-gnu/libjemalloc.so.2";

#[test]
fn jemalloc_is_seen_before_or_after_purlin() {
    let scratch = Scratch::new();
    require_file(JEMALLOC, "libjemalloc2");
    let ours = scratch.runtime_library().into_os_string().into_string().unwrap();
    let checks: [(_, fn(&Run)); 2] =
        [("heap/family.c", expect_family), ("heap/operators.cc", expect_operators)];
    for (index, (name, expect)) in checks.into_iter().enumerate() {
        for (order, preloads) in [[JEMALLOC, &ours], [&ours, JEMALLOC]].iter().enumerate() {
            let directory = scratch.join(format!("preloaded{index}{order}"));
            let job = scratch.job([compile(name, &[])]).env("LD_PRELOAD", preloads.join(":"));
            let job = job.env("PURLIN_HEAP", "1").env("PURLIN_OUTPUT", &directory);
            let output = job.env("MALLOC_CONF", "stats_print:true").succeed();
            assert!(output.stderr.contains("jemalloc statistics"), "{output}");
            expect(&Run { directory, output });
        }
        expect(&scratch.measure(&["--heap"], [compile(name, &[JEMALLOC])]));
    }
}

#[test]
fn an_allocator_in_the_executable_gives_a_warning_and_no_zeros() {
    let scratch = Scratch::new();
    let run = scratch.measure(&["--heap"], [compile("heap/own_malloc.c", &["-fno-builtin"])]);
    assert_eq!(run.output.stdout, "ok\n");
    assert!(run.output.stderr.contains("its own malloc"), "{}", run.output);
    assert_eq!(run.table("warnings").only().text("kind"), "heap-unseen");
    assert!(run.table("heap").is_empty() && run.table("heap-totals").is_empty());
}

#[test]
fn operators_that_cannot_be_diverted_are_seen_through_malloc() {
    let scratch = Scratch::new();
    for flag in ["-DOWN_NEW", "-static-libstdc++"] {
        let run = scratch.measure(&["--heap"], [compile("heap/operators.cc", &[flag])]);
        expect_plain_operators(&run.table("heap"));
    }
    let plugin = compile("heap/operators.cc", &["-shared", "-fPIC"]);
    let run = scratch.measure(&["--heap"], [compile("heap/plugin_host.c", &["-ldl"]), plugin]);
    expect_plain_operators(&run.table("heap"));
}

#[test]
fn sanitizers_work_with_and_without_the_option() {
    let scratch = Scratch::new();
    for sanitizer in ["-fsanitize=address", "-fsanitize=thread"] {
        // ThreadSanitizer cannot cope with all of a recent kernel's address randomisation.
        let command = words![
            "env",
            "ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0",
            "setarch",
            "-R",
            compile("heap/family.c", &[sanitizer]),
            "plain"
        ];
        assert_eq!(scratch.measure(&[], &command).output.stdout, "ok\n");
        let heap = scratch.measure(&["--heap"], &command).table("heap");
        expect_figures(&heap, &[("churns", [1000, 100_000, 0]), ("leaks", [3, 2100, 2100])]);
    }
}
