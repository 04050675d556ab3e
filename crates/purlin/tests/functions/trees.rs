//! However a function is entered and left, the call tree is the source's.

use std::path::PathBuf;

use super::{ALL, assert_tree, calls, paths};
use crate::support::{Scratch, compile, source};
use crate::words;

fn branches() -> PathBuf {
    compile("functions/branches.c", &[source("functions/branches.S").to_str().unwrap()])
}

const BRANCHES: &str = "
    main 1
    main;after 1
    main;jumps_on 10
    main;jumps_on;middle 10
    main;jumps_on;middle;leaf 10
    main;jumps_if 10
    main;jumps_if;leaf 5
    main;falls_through 10
    main;falls_through;fallen_into 10
    main;jumps_out 10
    main;jumps_to_wrapper 10
    main;loops 10
    main;switches 10
    main;has_cold 10
    main;has_cold;leaf 30
    main;split 10
    main;split;leaf 5
    main;rest_of_split 10
    main;rest_of_split;split 10
    main;rest_of_split;split;leaf 10
    main;calls_clones 10
    main;calls_clones;cloned 20
    main;even 10
    main;even;odd 10
    main;even;odd;even 10
    main;recurses 10
    main;recurses;recurses 10
    main;recurses;recurses;recurses 10";

#[test]
fn tail_calls_loops_and_clones() {
    let scratch = Scratch::new();
    let run = scratch.measure(&["--functions", "*", "--trace"], [branches()]);
    assert_tree(&run.table("calltree"), BRANCHES);
    assert_eq!(run.table("regions").with("region", "cloned").only().int("calls"), 20);
    assert!(run.table("work").is_empty());
}

#[test]
fn roofline_has_the_same_tree_and_its_usual_counts() {
    let scratch = Scratch::new();
    let count = |name: &str, options: &[&str]| {
        scratch
            .purlin(["roofline", "-q", "-o", name])
            .args(options)
            .args(words!["--", branches()])
            .succeed();
        let work = scratch.table(name, "work").with("module", branches().to_str().unwrap());
        assert!(work.sum("instructions") > 1000, "{work:?}");
        ["instructions", "bytes", "stack_bytes"].map(|column| work.sum(column))
    };
    assert_eq!(count("with", ALL), count("without", &[]));
    assert_tree(&scratch.table("with", "calltree"), BRANCHES);
}

#[test]
fn a_function_ends_at_the_return_of_one_that_is_not_recorded() {
    let scratch = Scratch::new();
    let run = scratch.measure(&["--functions", "jumps_on", "--functions", "after"], [branches()]);
    assert_tree(&run.table("calltree"), "jumps_on 10\nafter 1");
}

#[test]
fn an_endless_chain_of_tail_calls_is_counted_in_little_memory() {
    let scratch = Scratch::new();
    let run = scratch.measure(ALL, words![branches(), "10000000"]);
    assert_eq!([calls(&run, "even"), calls(&run, "odd")], [5_000_000; 2]);
    assert_eq!(paths(&run.table("calltree"))["main;after"], 1);
    assert!(run.table("processes").only().int("peak_rss_bytes") < 50 << 20);
}

#[test]
fn exceptions_jumps_handlers_and_coroutines() {
    let (scratch, program) = (Scratch::new(), compile("functions/escapes.cc", &["-O2"]));
    for command in [words![program], words![program, "alternate"]] {
        let run = scratch.measure(ALL, command);
        let tree = run.table("calltree");
        // Where another stack's calls hang is the recorder's choice.
        let has = |row: &crate::support::Row, word| row.text("path").contains(word);
        assert_tree(
            &tree.filter(|row| !has(row, "coroutine") && !has(row, "handle")),
            "main 1
            main;after 1
            main;guarded 10
            main;guarded;throws 10
            main;guarded;cleans_up 10
            main;jumps 10
            main;jumps_inline 10
            main;raises 20
            main;raises;after 10
            main;takes 10
            main;takes;after 10",
        );
        for (end, expected) in [
            ("coroutine", 1),
            ("coroutine;gives", 10),
            ("handled", 10),
            ("handled;after", 10),
            ("jumps_from_handler", 10),
        ] {
            let row = tree.filter(|row| row.text("path").ends_with(end)).only();
            assert_eq!(row.int("calls"), expected, "{row:?}");
        }
    }
}

#[test]
fn threads_and_children() {
    let (scratch, program) = (Scratch::new(), compile("functions/family.c", &["-pthread"]));
    let options =
        ["main", "work", "thread_body", "forks", "starts_again"].map(|name| ["--functions", name]);
    let run = scratch.measure(options.as_flattened(), [program]);
    let tree = run.table("calltree").filter(|row| row.text("path").ends_with("work"));
    let first = tree.with("process", 0);
    assert_tree(&first.with("thread", 0), "main;forks;work 1\nmain;work 1");
    for thread in [1, 2] {
        assert_tree(&first.with("thread", thread), "thread_body;work 1000");
    }
    assert_eq!(tree.with("process", 1).sum("calls"), 2);
    assert_tree(&tree.with("process", 2), "main;work 1");
}
