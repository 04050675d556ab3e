//! Loops as compilers make them.

use super::{count, figures, nest};
use crate::support::{Scratch, compile, compile_with, line_of};

const NESTS: &str = "loops/nests.c";
const SWEEP: &str = "loops/sweep.f90";
const AS_WRITTEN: [&str; 2] = ["-fno-tree-vectorize", "-fno-unroll-loops"];

fn check_nests(compiler: &str, flags: &[&str]) {
    let program = compile_with(compiler, NESTS, &[flags, &AS_WRITTEN].concat());
    let loops = count(&Scratch::new(), [program]);
    let loops = loops.filter(|row| row["file"].as_str().is_some_and(|file| file.ends_with(NESTS)));
    let context = format!("{compiler} {flags:?}: {loops:?}");
    let starting = |first: &str| loops.with("line", line_of(NESTS, first));
    for (function, first, last, expected) in [
        ("cube", "planes begin", "planes end", [1, 1, 3, 1200]),
        ("cube", "rows begin", "rows end", [2, 3, 15, 1200]),
        ("cube", "columns begin", "columns end", [3, 15, 600, 1200]),
        ("inlining", "inlining begins", "inlining ends", [1, 1, 5, 200]),
        ("inlining", "total begins", "total ends", [2, 5, 200, 200]),
        ("mixed", "mixed begins", "mixed ends", [1, 1, 5, 25]),
    ] {
        let found = starting(first);
        let found =
            found.iter().map(|row| (row.text("function"), row.int("last_line"), figures(row)));
        let expected = (function, line_of(NESTS, last), expected);
        assert_eq!(found.collect::<Vec<_>>(), [expected], "{context}");
    }
    assert_eq!(nest(&loops, "switching"), [[1, 1, 40, 30]; 2], "{context}");
    assert_eq!(loops.len(), 8, "{context}");
    assert_eq!(starting("total begins").only()["inlined_from"], "total");
    assert!(starting("columns begin").only()["inlined_from"].is_null());
    let mixed = starting("mixed begins").only();
    let shares = ["share_fp32", "share_128", "share_fp64", "share_scalar"];
    assert_eq!(shares.map(|column| mixed.real(column)), [0.8, 0.8, 0.2, 0.2]);
}

#[test]
fn gcc_keeps_the_nests_of_the_source() {
    check_nests("gcc", &["-O0"]);
    check_nests("gcc", &["-O2"]);
    check_nests("gcc", &["-O2", "-fno-pie", "-no-pie"]);
}

#[test]
fn clang_keeps_the_nests_of_the_source() {
    check_nests("clang", &["-O0"]);
    check_nests("clang", &["-O2"]);
}

#[test]
fn a_vectorised_fortran_loop_has_half_the_trips() {
    for (flags, lanes, width) in [
        (&["-O0"][..], 1, "share_scalar"),
        (&["-O2", "-fno-inline", "-fno-tree-vectorize"], 1, "share_scalar"),
        (&["-O2", "-fno-inline", "-fvect-cost-model=dynamic"], 2, "share_128"),
    ] {
        let loops = count(&Scratch::new(), [compile(SWEEP, flags)]);
        let loops = loops.filter(|row| row.text("function").starts_with("sweep"));
        let expected = [[1, 2, 20, 2560], [2, 20, 1280 / lanes, 2560]];
        assert_eq!(loops.iter().map(figures).collect::<Vec<_>>(), expected, "{flags:?}");
        for (row, first) in loops.iter().zip(["columns begin", "rows begin"]) {
            // gfortran gives all of a vector loop, its test too, the line of the body.
            let is_vector = lanes > 1 && row.int("depth") == 2;
            let starts = line_of(SWEEP, first)..=line_of(SWEEP, first) + u64::from(is_vector);
            assert!(starts.contains(&row.int("line")), "{flags:?}: {row:?}");
            // `end do` has code only in some builds.
            let ends =
                line_of(SWEEP, "rows end")..=line_of(SWEEP, "rows end") + 3 - row.int("depth");
            assert!(ends.contains(&row.int("last_line")), "{flags:?}: {row:?}");
            assert_eq!([width, "share_fp64"].map(|column| row.real(column)), [1.0; 2]);
        }
    }
}
