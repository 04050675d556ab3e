//! Instruction counts against those of an independent tool.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use super::{count, in_module};
use crate::support::{Scratch, compile, require_program};
use crate::words;

const FUNCTIONS: [&str; 9] = [
    "main",
    "next_random",
    "multiply",
    "fibonacci",
    "compare",
    "interpret",
    "is_even",
    "is_odd",
    "descend",
];

/// Each function's own instructions, and what the program printed.
fn callgrind(program: &Path) -> (BTreeMap<String, u64>, String) {
    let scratch = Scratch::new();
    let options = "--tool=callgrind --callgrind-out-file=profile --compress-strings=no \
        --compress-pos=no --separate-recs=1 --skip-plt=no";
    let valgrind = scratch.job([require_program("valgrind", "valgrind")]);
    let output = valgrind.args(options.split_whitespace()).args(words![program]).succeed();
    let profile = fs::read_to_string(scratch.join("profile")).unwrap();
    let (mut counts, mut function) = (BTreeMap::new(), "");
    let mut lines = profile.lines();
    while let Some(line) = lines.next() {
        if let Some(name) = line.strip_prefix("fn=") {
            function = name;
        } else if line.starts_with("calls=") {
            // The next line is the callee's cost.
            lines.next();
        } else if line.starts_with(|first: char| first.is_ascii_digit()) {
            let instructions: u64 = line.split(' ').nth(1).map_or(0, |word| word.parse().unwrap());
            *counts.entry(function.to_owned()).or_default() += instructions;
        }
    }
    (counts, output.stdout)
}

#[test]
fn instructions_per_function_equal_callgrinds() {
    for level in ["-O0", "-O2", "-O3"] {
        // Callgrind counts each repetition of a string instruction, so there must be none.
        let flags = [level, "-march=x86-64", "-mstringop-strategy=libcall"];
        let program = compile("counts/compiled.c", &flags);
        let (expected, printed) = callgrind(&program);
        let (work, output) = count([&program]);
        assert_eq!(output.stdout, printed);
        let work = in_module(&work, "compiled");
        let found = FUNCTIONS.map(|name| (name, work.with("function", name).sum("instructions")));
        assert_eq!(found, FUNCTIONS.map(|name| (name, expected[name])), "{level}");
    }
}
