//! Stacks are unwound from any instruction, and never guessed.

use super::*;
use purlin_format::samples::Activity;

/// Each stack of `run`, from the root.
fn folded(scratch: &Scratch, run: &Run) -> Vec<String> {
    let file = run.directory.with_extension("folded");
    scratch.purlin(words!["export", run.directory, "--format", "folded-cpu", "-o", file]).succeed();
    let text = std::fs::read_to_string(file).unwrap();
    text.lines().map(|line| line.rsplit_once(' ').unwrap().0.into()).collect()
}

/// All that the program itself runs reaches its first function.
#[track_caller]
fn expect_whole(run: &Run) {
    let process = &processes(&run.directory)[0];
    let stacks = || process.samples.stacks.values().filter(|it| it.activity == Activity::Compute);
    // The loader's start, and the compiler's code that runs destructors, have no rules.
    let cut: u64 = stacks().filter(|stack| !stack.is_whole).map(|stack| stack.samples).sum();
    let all: u64 = stacks().map(|stack| stack.samples).sum();
    let cut_stacks = Vec::from_iter(stacks().filter(|stack| !stack.is_whole));
    assert!(all > 20 && cut <= 1 + all / 200, "{cut} of {all}: {cut_stacks:x?}");
}

#[test]
fn prologues_stubs_the_vdso_and_signal_handlers_are_unwound() {
    let scratch = Scratch::new();
    let awkward = program("awkward.c", &["-fno-builtin", "-Wl,-z,lazy"]);
    for options in sources() {
        let run = scratch.measure(options, words![awkward, "rules"]);
        expect_whole(&run);
        let stacks = folded(&scratch, &run);
        for (function, callers) in [("saves", "mixture;realigns;"), ("touch", "mixture;realigns;")]
        {
            for stack in stacks.iter().filter(|stack| stack.ends_with(function)) {
                assert!(stack.ends_with(&format!("{callers}{function}")), "{stack}");
            }
        }
        let in_handler =
            Vec::from_iter(stacks.iter().filter(|stack| stack.contains("handler;mixture")));
        assert!(!in_handler.is_empty(), "{stacks:#?}");
        assert!(in_handler.iter().all(|stack| stack.contains("main;")), "{in_handler:#?}");
    }
}

#[test]
fn fortran_and_cxx_are_unwound() {
    let scratch = Scratch::new();
    for name in ["hotspots/shares.f90", "hotspots/shares.cpp"] {
        expect_whole(&scratch.measure(&[], [compile(name, &["-O2", "-fomit-frame-pointer"])]));
    }
}

#[test]
fn without_a_sound_rule_a_stack_ends() {
    let scratch = Scratch::new();
    let awkward = program("awkward.c", &["-fno-builtin", "-Wl,-z,lazy"]);
    let run = scratch.measure(&[], words![awkward, "none"]);
    let (hotspots, stacks) = (run.table("hotspots"), folded(&scratch, &run));
    for function in ["no_rules", "wrong_rules"] {
        expect_seconds(&hotspots, function, 0.1);
        let mut own = stacks.iter().filter(|stack| stack.ends_with(function)).peekable();
        assert!(own.peek().is_some() && own.all(|stack| !stack.contains("main")), "{stacks:#?}");
    }
}
