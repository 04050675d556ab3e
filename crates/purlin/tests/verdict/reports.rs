//! The summary, the text report and ArithInt's report.

use std::fs;

use super::*;
use crate::support::{Mpi, PURLIN};
use crate::words;

const ARITHINT: [&str; 4] = ["-peak_gflops", "20", "-peak_bw", "10"];

#[test]
fn the_summary_groups_many_threads_and_the_report_lists_them() {
    let scratch = Scratch::new();
    let summary = roofline(&scratch, &PEAKS, [loops(), "19".into()]).succeed().stderr;
    for words in [
        &["program", "1.00 G", "memory-bound"][..],
        &["20 threads", "1.00 G", "memory-bound"],
        &["computes", "480 M", "3.00", "compute-bound"],
        &["streams", "0.125", "memory-bound"],
        &["52.0% fp64", "48.0% fp32", "48.0% scalar"],
        &["20.0 GFLOP/s", "10.0 GB/s", "given", "2.00 FLOP/B"],
        &["at the core", "without the stack", "cache reuse"],
    ] {
        assert!(has_line(&summary, words), "no {words:?} in {summary}");
    }
    assert!(summary.lines().count() <= 24 && !summary.contains("MPI"), "{summary}");
    let report = scratch.purlin(["report", "run"]).succeed().stdout;
    assert!(has_line(&report, &["thread 19", "50.0 M", "1.04"]), "{report}");
    assert!(has_line(&report, &["copies", "no-flops", "loops.c:"]), "{report}");
}

#[test]
fn a_static_program_runs_natively_and_what_it_starts_is_partial() {
    let scratch = Scratch::new();
    let program = compile("verdict/starter.c", &["-static"]);
    let alone = roofline(&scratch, &[], [&program]).run().expect_code(3);
    assert!(alone.stderr.contains("statically linked"), "{alone}");
    let warning = scratch.table("run", "warnings").only();
    assert!(warning["kind"] == "partial-counts" && warning.text("text").contains("statically"));
    assert_eq!(scratch.table("run", "work").len(), 0);

    let parent = roofline(&scratch, &PEAKS, [program, loops()]).succeed();
    assert!(parent.stderr.contains("partial counts"), "{parent}");
    let row = scratch.table("run.2", "roofline").with("scope", "program").only();
    assert!(row["partial"] == true && row["gflops"].is_null(), "{row:?}");
}

#[test]
fn the_users_tunables_and_the_programs_arguments_are_kept() {
    let scratch = Scratch::new();
    let script = "echo $GLIBC_TUNABLES $0 $1";
    let job = scratch.purlin(["roofline", "-q", "sh", "-c", script, "-peak_bw", "0"]);
    let output = job.env("GLIBC_TUNABLES", "glibc.malloc.check=0").succeed();
    assert_eq!(output.stdout, "glibc.malloc.check=0:glibc.pthread.rseq=0 -peak_bw 0\n");
}

#[test]
fn arithints_spellings_leave_its_report() {
    let scratch = Scratch::new();
    roofline(&scratch, &[&ARITHINT[..], &["-q"]].concat(), [loops(), "1".into()]).succeed();
    let file = fs::read_to_string(scratch.join("ArithInt_loops.out")).unwrap();
    assert_eq!(file, scratch.purlin(["report", "run", "--format", "arithint"]).succeed().stdout);
    assert!(file.starts_with("Program: loops\nThreads: 2\n"), "{file}");
    assert!(file.contains("Ridge point: 2.0000"), "{file}");
    let second = file.split("\n\n").find(|part| part.starts_with("Thread 1")).unwrap();
    assert!(
        second.contains(&format!("FLOPs: {FLOPS}\n")) && second.ends_with("MEMORY-BOUND"),
        "{file}"
    );

    let uncounted = scratch.measure(&[], [loops()]).directory;
    let refusal = scratch.purlin(words!["report", uncounted, "--format", "arithint"]).run();
    assert!(refusal.expect_code(1).stderr.contains("purlin roofline"));
}

#[test]
fn ranks_write_one_arithint_report_together() {
    let (scratch, mpi) = (Scratch::new(), Mpi::open_mpi());
    let job = scratch.job(mpi.launch(3, PURLIN)).args(["roofline"]).args(ARITHINT);
    let output = job.args(words!["--", mpi.compile(LOOPS, &["-DWITH_MPI"])]).succeed();
    assert_eq!(output.stderr.matches("wrote ArithInt_loops.out").count(), 1, "{output}");
    assert_eq!(scratch.names(), ["ArithInt_loops.out", "loops.purlin"]);
    let file = fs::read_to_string(scratch.join("ArithInt_loops.out")).unwrap();
    assert!((0..3).all(|rank| file.contains(&format!("(rank {rank} thread 0)"))), "{file}");
}
