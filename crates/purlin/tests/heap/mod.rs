//! `--heap`, on programs whose allocations are known beforehand.

mod allocators;
mod figures;
mod situations;

use crate::support::{Run, Table, compile, source};
use std::path::{Path, PathBuf};

/// The heap adapter's exports. The allocator's functions are not among them.
pub const EXPORTS: &str = "VT_User_memhooks_off__ VT_User_memhooks_off___f VT_USER_MEMHOOKS_OFF__ \
    vt_user_memhooks_off__ vt_user_memhooks_off___ vt_user_memhooks_off____ \
    VT_User_memhooks_on__ VT_User_memhooks_on___f VT_USER_MEMHOOKS_ON__ \
    vt_user_memhooks_on__ vt_user_memhooks_on___ vt_user_memhooks_on____";

/// Allocations, bytes and leaked bytes.
fn figures(rows: &Table) -> [u64; 3] {
    ["allocations", "bytes", "leaked_bytes"].map(|column| rows.sum(column))
}

#[track_caller]
fn expect_figures(heap: &Table, expected: &[(&str, [u64; 3])]) {
    for (function, expected) in expected {
        assert_eq!(figures(&heap.with("function", *function)), *expected, "{function} in {heap:?}");
    }
}

/// What `heap/family.c` gives with any allocator.
#[track_caller]
fn expect_family(run: &Run) {
    assert_eq!(run.output.stdout, "ok\n", "{}", run.output);
    let heap = run.table("heap");
    let expected = [
        ("churns", [1000, 100_000, 0]),
        ("leaks", [3, 2100, 2100]),
        ("clears", [1, 77, 0]),
        ("aligns", [4, 6158, 0]),
        ("grows", [6, 111_125, 0]),
        ("shrinks_to_nothing", [1, 40, 0]),
        ("asks_for_nothing", [1, 0, 0]),
        ("fails", [1, 55, 55]),
        ("copies", [1, 18, 18]),
        ("makes_the_peak", [2, 500_000, 0]),
    ];
    expect_figures(&heap, &expected);
    assert_eq!([heap.sum("leaked_bytes"), heap.sum("leaked_blocks")], [2173, 6], "{heap:?}");
    assert_eq!(heap.with("function", "makes_the_peak").sum("peak_bytes"), 500_000);
    assert_eq!(heap.sum("peak_bytes"), run.table("heap-totals").only().int("peak_bytes"));
}

/// What `heap/operators.cc` gives wherever its operators are diverted.
#[track_caller]
fn expect_operators(run: &Run) {
    let heap = run.table("heap");
    expect_figures(&heap, &[("single", [6, 62, 0]), ("arrays", [6, 63, 0])]);
    expect_plain_operators(&heap);
}

#[track_caller]
fn expect_plain_operators(heap: &Table) {
    let expected = [
        ("sets_aside", [1, 999, 0]),
        ("handles", [1, 77, 77]),
        ("leaks", [1, 80, 80]),
        ("fills", [1, 1000, 0]),
    ];
    expect_figures(heap, &expected);
    assert_eq!(heap.sum("leaked_bytes"), 157, "{heap:?}");
    let stack = heap.with("function", "leaks").only();
    assert!(stack.text("stack").ends_with("all;leaks"), "{stack:?}");
}

/// Compiles a program that uses `vt_user.h`.
fn linked(name: &str, library: &Path, flags: &[&str]) -> PathBuf {
    let include = format!("-I{}", source("../../include").display());
    compile(name, &[&["-DVTRACE", &include, library.to_str().unwrap()], flags].concat())
}
