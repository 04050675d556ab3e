//! Lateness with less to go on, and with more.

use super::{Measured, OF_THE_MACHINE, assert_at, assert_says, launch};
use crate::support::{Row, Scratch, line_of};

const LATE: &str = "findings/late.c";
const OPENMP: &str = "-fopenmp";

fn measure(how: &[&str], flags: &[&str], way: &str) -> Measured {
    Measured::new(how, launch(LATE, 2, &[&[OPENMP], flags].concat(), &[way]))
}

fn late(how: &[&str], flags: &[&str], way: &str) -> Row {
    let finding = measure(how, flags, way).finding("imbalance");
    assert_eq!(finding.text("ranks"), "1");
    finding
}

#[test]
fn without_samples_the_rank_is_known_and_the_code_is_not() {
    let finding = late(&["run", "--no-sample"], &[], "wall");
    assert!(finding["function"].is_null() && finding["line"].is_null(), "{finding:?}");
    assert_says(&finding, "Rank 0 waits for it in MPI_Barrier");
}

#[test]
fn regions_stand_in_for_samples() {
    let finding = late(&["run", "--no-sample"], &["-finstrument-functions"], "wall");
    assert_at(&finding, LATE, "compute", "void compute(");
}

#[test]
fn a_stripped_program_is_named_by_address() {
    let finding = late(&["run"], &["-s"], "work");
    assert!(finding.text("function").starts_with("late+0x"), "{finding:?}");
    assert!(finding["line"].is_null(), "{finding:?}");
}

#[test]
fn ranks_with_the_same_fault_are_named_together() {
    let finding =
        Measured::new(&["run"], launch(LATE, 4, &[OPENMP], &["two"])).finding("imbalance");
    assert_says(&finding, "Ranks 1,3 arrive late: each spends");
}

#[test]
fn threads_do_not_add_up_to_more_than_the_ranks_time() {
    let run = measure(&["run"], &[], "threads");
    let finding = run.findings().with("kind", "imbalance").only();
    assert_at(&finding, LATE, "compute", "0.999 * value");
    assert!(
        finding.real("gain_s") < 0.6 * run.scratch.table("run.purlin", "jobs")[0].real("wall_s")
    );
}

#[test]
fn the_evidence_says_what_the_late_rank_has_more_of() {
    assert_says(&late(&["run"], &[], "sleep"), "Rank 1 is asleep or blocked for");
    // These runs have too few samples to be sized within a tenth.
    let late = |how: &[&str], flags: &[&str], way: &str| measure(how, flags, way).findings().only();
    assert_says(&late(&["run", "--io"], &[], "io"), "in file I/O, against");
    assert_says(&late(&["run", "--heap"], &[], "heap"), "Rank 1 makes 20.0 k allocations");
    let roofline = ["roofline", "--cache-sim=off", "--peak-gflops=10", "--peak-bw=10"];
    assert_says(
        &late(&roofline, &[], "work"),
        "Rank 1 executes 400 M FLOPs, against 40.0 M on rank 0",
    );
}

#[test]
fn polling_for_a_late_rank_is_one_finding_that_names_both() {
    let finding = measure(&["run"], &[], "poll").findings().only();
    assert_eq!((finding.text("kind"), finding.int("rank")), ("polling", 0));
    let line = line_of(LATE, "0.999 * value");
    assert_says(&finding, &format!("in compute (late.c:{line})"));
}

#[test]
fn a_killed_job_has_its_finding() {
    let scratch = Scratch::new();
    let job = scratch.purlin(["run", "-q", "-o", "killed", "--"]);
    let mut running = job.args(launch(LATE, 2, &[OPENMP], &["hang"])).alone().start();
    running.await_output("hanging", 1);
    running.kill_all();
    let findings = scratch.table("killed", "findings");
    let finding = findings.filter(|row| !OF_THE_MACHINE.contains(&row.text("kind"))).only();
    assert_eq!((finding.text("kind"), finding.int("rank")), ("imbalance", 1));
    assert_at(&finding, LATE, "compute", "0.999 * value");
}
