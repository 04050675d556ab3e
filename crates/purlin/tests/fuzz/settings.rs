//! Filter files, group files and `MPIP` that are made to be slow or huge. Anything worse than
//! linear takes hours on them, and so meets the job's time limit.

use std::fs;

use purlin_format::filter::MAX_FILE_BYTES;

use crate::support::{Scratch, compile};
use crate::words;

const LONG: usize = 200_000;

#[test]
fn awkward_patterns_are_matched_in_time() {
    let scratch = Scratch::new();
    let patterns = [
        format!("{}z", "*e".repeat(LONG)),
        format!("*{}", "[".repeat(LONG)),
        format!("*[{}", "[:x".repeat(LONG / 3)),
        format!("{}z", "*?".repeat(LONG)),
    ];
    let mut filter = patterns.each_ref().map(|pattern| format!("{pattern} -- 0\n")).concat();
    filter += &format!("{}({} -- 0 C\n", "f".repeat(LONG), "*".repeat(LONG));
    filter += "@0-4294967295\nafter -- 18446744073709551615 S:1-4294967295\n";
    let mut groups = String::from_iter((0..LONG / 2).map(|number| format!("g{number}=x\n")));
    groups += &format!("awkward={}\nlast=desc*\n", patterns.join(";"));
    fs::write(scratch.join("filter"), filter).unwrap();
    fs::write(scratch.join("groups"), groups).unwrap();

    let program = compile("compiler/recursion.c", &["-finstrument-functions"]);
    let run = scratch.measure(&["--filter", "filter", "--groups", "groups"], words![program, "5"]);
    let descend = run.table("regions").with("region", "descend").only();
    assert_eq!((descend.int("calls"), descend.text("group")), (5, "last"));
}

#[test]
fn giant_files_are_refused_and_never_read_in_part() {
    let scratch = Scratch::new();
    fs::write(scratch.join("long"), "#".repeat(MAX_FILE_BYTES + 1)).unwrap();
    fs::write(scratch.join("foreign"), "x\n".repeat(LONG)).unwrap();
    for (file, cause) in [
        ("long", "longer than 8 MiB"),
        ("/dev/zero", "longer than 8 MiB"),
        ("foreign", "1000 or more bad lines"),
    ] {
        for flag in ["--filter", "--groups"] {
            let output = scratch.purlin(["run", flag, file, "true"]).run().expect_code(2);
            assert!(output.stderr.contains(cause) && output.stderr.len() < 2000, "{output}");
        }
    }
    let job = scratch.job(["echo", "ran"]).env("LD_PRELOAD", scratch.runtime_library());
    let output = job.env("PURLIN_FILTER", "/dev/zero").env("PURLIN_OUTPUT", "run").succeed();
    assert!(output.stdout == "ran\n" && output.stderr.contains("longer than 8 MiB"), "{output}");
}

#[test]
fn the_longest_mpip_that_the_kernel_passes_costs_a_few_lines() {
    let scratch = Scratch::new();
    for flags in [format!("-{}", "q".repeat(130_000)), format!("-k {}", "9".repeat(130_000))] {
        let output = scratch.purlin(["run", "echo", "ran"]).env("MPIP", flags).succeed();
        assert_eq!(output.stdout, "ran\n");
        assert!(output.stderr.len() < 10_000, "{} bytes of warnings", output.stderr.len());
    }
}
