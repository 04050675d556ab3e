//! Programs behave as they do alone. Each checks itself, and each test that it was sampled.

use super::*;
use crate::support::{require_program, source};

#[test]
fn no_system_call_is_cut_short() {
    let scratch = Scratch::new();
    for options in sources() {
        let run = scratch.measure(options, [program("blocking.c", &[])]);
        let hotspots = run.table("hotspots");
        assert!(hotspots.sum("samples") > 30, "{hotspots:?}");
        assert!(seconds(&hotspots, "at_last") > 0.02, "{hotspots:?}");
    }
}

#[test]
fn timers_signals_stacks_registers_and_descriptors_stay_the_programs() {
    let (scratch, possessions) = (Scratch::new(), program("possessions.c", &[]));
    let alone = scratch.job([&possessions]).succeed();
    for options in sources() {
        let run = scratch.measure(options, [&possessions]);
        assert_eq!(run.output.stdout, alone.stdout);
        let hotspots = run.table("hotspots");
        expect_seconds(&hotspots, "with_timers", 0.2);
        for function in ["with_signal_stack", "with_registers", "with_threads"] {
            assert!(seconds(&hotspots, function) > 0.02, "{function} in {hotspots:?}");
        }
    }
}

#[test]
fn gprof_still_gets_its_profile() {
    let (scratch, busy) = (Scratch::new(), compile("sampling/busy.c", &["-pg"]));
    expect_seconds(&scratch.measure(&[], words![busy, "0.2"]).table("hotspots"), "busy", 0.2);
    let gprof = require_program("gprof", "binutils");
    let flat = scratch.job(words![gprof, "--brief", "--flat-profile", busy]).succeed();
    let line = flat.stdout.lines().find(|line| line.ends_with(" busy")).expect(&flat.stdout);
    let own_s: f64 = line.split_whitespace().nth(2).unwrap().parse().unwrap();
    assert!((0.08..0.4).contains(&own_s), "{flat}");
}

#[test]
fn tiny_stacks_do_not_overflow() {
    // Binding a symbol lazily takes more stack than these have.
    let (scratch, tiny) = (Scratch::new(), program("tiny_stacks.c", &["-Wl,-z,now"]));
    for options in sources() {
        let hotspots = scratch.measure(options, [&tiny]).table("hotspots");
        for (thread, wanted) in [(0, 0.12), (1, 0.06)] {
            expect_seconds(&hotspots.with("thread", thread), "cramped", wanted);
        }
    }
    let run = scratch.measure(&[], words![tiny, "too small"]);
    expect_seconds(&run.table("hotspots"), "cramped", 0.06);
}

#[test]
fn signal_stacks_are_used_only_as_natively() {
    let (scratch, stacks) = (Scratch::new(), program("signal_stacks.c", &[]));
    scratch.job([&stacks]).succeed();
    let modes = sources().into_iter().map(|options| [&["run"], options].concat());
    for (index, mode) in modes.chain([vec!["roofline"]]).enumerate() {
        let directory = scratch.join(format!("{index}.purlin"));
        let mut words = words!["-q", "-o", directory, "--", stacks];
        words.splice(..0, mode.into_iter().map(Into::into));
        let run = Run { output: scratch.purlin(words).succeed(), directory };
        let hotspots = run.table("hotspots");
        for function in ["abandoned", "in_handler", "after_jump", "in_child"] {
            assert!(seconds(&hotspots, function) > 0.0, "{function} in {hotspots:?}");
        }
        assert!(warnings(&run, "unsampled").contains("SS_AUTODISARM"));
    }
}

#[test]
fn the_loader_the_unwinder_and_the_allocator_may_be_interrupted() {
    let scratch = Scratch::new();
    let command = [program("locks.cc", &["-ldl"]), program("plug_in.c", &["-shared", "-fPIC"])];
    for options in sources() {
        let run = scratch.measure(&[options, &["--trace"]].concat(), &command);
        let hotspots = run.table("hotspots");
        assert!(seconds(&hotspots, "plugged_in") > 0.0, "{hotspots:?}");
        assert!(hotspots.iter().any(|row| row.text("function").contains("dawdle")), "{hotspots:?}");
    }
}

#[test]
fn no_signal_outlives_an_exec() {
    let scratch = Scratch::new();
    for options in sources() {
        let run = scratch.measure(options, [program("hands_over.c", &[])]);
        let sampled = |process: &Process| !process.samples.stacks.is_empty();
        assert!(processes(&run.directory)[1..].iter().any(sampled));
    }
}

#[test]
fn sanitized_programs_are_sampled() {
    let scratch = Scratch::new();
    for flag in ["-fsanitize=thread", "-fsanitize=address"] {
        let threads = program("one_cpu.c", &[flag]);
        // Some sanitizers cannot cope with the widest randomisation of addresses.
        let run =
            scratch.measure(&[], words![require_program("setarch", "util-linux"), "-R", threads]);
        assert!(!run.output.stderr.contains("Sanitizer"), "{}", run.output);
        expect_seconds(&run.table("hotspots"), "long_one", 0.4);
    }
}

#[test]
fn interpreters_are_sampled() {
    let scratch = Scratch::new();
    let python = "import time\nwhile time.process_time() < 0.25: pass\nprint('ok')";
    let node = "while (process.cpuUsage().user < 250000); console.log('ok')";
    for command in [
        words!["/usr/bin/python3", "-X", "faulthandler", "-c", python],
        words![require_program("node", "nodejs"), "-e", node],
    ] {
        let run = scratch.measure(&[], command);
        assert_eq!(run.output.stdout, "ok\n");
        let usage = processes(&run.directory).remove(0).samples.threads;
        assert!(usage.values().map(|it| it.sampled_ns).sum::<u64>() > 150_000_000, "{usage:?}");
    }
}

#[test]
fn rust_still_reports_its_stack_overflow() {
    let scratch = Scratch::new();
    scratch.job(words!["rustc", "--edition=2024", source("sampling/overflows.rs")]).succeed();
    let output = scratch.purlin(["run", "-q", "-o", "run", "--", "./overflows"]).run();
    assert!(output.stderr.contains("has overflowed its stack"), "{output}");
    assert!(scratch.table("run", "hotspots").with("thread", 1).sum("samples") > 0);
}
