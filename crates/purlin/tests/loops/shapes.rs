//! Control flow in assembly, which no compiler can rearrange.

use std::fs;

use super::{RUN, count, nest};
use crate::support::{Scratch, compile, source};

#[test]
fn every_shape_has_its_figures_and_keeps_them_without_the_binary() {
    let scratch = Scratch::new();
    let (assembly, program) = (source("loops/shapes.S"), scratch.join("shapes"));
    fs::copy(compile("loops/shapes.c", &[assembly.to_str().unwrap()]), &program).unwrap();
    let loops = count(&scratch, [&program]);

    for (function, expected) in [
        ("nested", &[[1, 3, 30, 30 * 25], [2, 30, 630, 630]][..]),
        ("two_latches", &[[1, 3, 60, 0]]),
        ("at_entry", &[[1, 3, 15, 0]]),
        ("long_body", &[[1, 3, 12, 12 * 450]]),
        ("strings", &[[1, 3, 18, 0]]),
        ("split", &[[1, 3, 36, 9]]),
        ("irreducible", &[[1, 11, 77, 0]]),
        ("switches", &[[1, 3, 24, 24], [1, 3, 24, 12]]),
        ("never_returns", &[]),
    ] {
        assert_eq!(nest(&loops, function), expected, "{function}");
    }
    let of = |function: &str| loops.with("function", function);
    assert_eq!(of("strings").only().int("bytes"), 18 * 200);
    let ambiguous = of("ambiguous").only();
    assert!(ambiguous["entries"].is_null() && ambiguous["trips"].is_null(), "{ambiguous:?}");
    assert_eq!(ambiguous.int("iterations"), 9);

    let [outer, inner] = [1, 2].map(|depth| of("nested").with("depth", depth).only());
    assert_eq!((&inner["parent"], inner.real("trips")), (&outer["id"], 21.0));
    for (column, expected) in [
        ("instructions", 30 * 4 + 630 * 3),
        ("bytes", 630 * 8),
        ("exclusive_instructions", 30 * 4),
        ("exclusive_flops", 30 * 4),
        ("exclusive_bytes", 0),
    ] {
        assert_eq!(outer.int(column), expected, "{column}");
    }
    let shares = ["share_fp32", "share_128", "share_fp64", "share_scalar", "share_256"];
    assert_eq!(shares.map(|column| outer.real(column)), [0.16, 0.16, 0.84, 0.84, 0.0]);
    assert!(of("strings").only()["share_scalar"].is_null());
    assert!(outer.text("file").ends_with("shapes.S"));

    fs::remove_file(&program).unwrap();
    assert_eq!(scratch.table(RUN, "loops"), loops);

    // Without their tables the two switches cannot be told apart, and nothing is guessed.
    fs::write(scratch.join(RUN).join("loops"), "damaged").unwrap();
    assert_eq!(scratch.table(RUN, "warnings").with("kind", "damage").len(), 1);
    let bare = scratch.table(RUN, "loops");
    assert_eq!(nest(&bare, "nested"), nest(&loops, "nested"));
    assert!(bare.with("function", "switches").is_empty(), "{bare:?}");
}
