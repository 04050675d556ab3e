//! `MPI_Pcontrol`, levels 0 to 4. `scripted.c` explains the letters.

use super::{RUN, Report, files, job, printed};
use crate::support::Scratch;

fn barriers(scratch: &Scratch) -> u64 {
    scratch.table(RUN, "mpi-sites").with("call", "MPI_Barrier").sum("calls")
}

/// Rank 0's application time, pauses and lifetime.
fn times(scratch: &Scratch) -> [f64; 3] {
    let rank = scratch.table(RUN, "mpi-ranks").with("rank", 0).only();
    let process = scratch.table(RUN, "processes").with("rank", 0).only();
    [rank.real("app_s"), rank.real("paused_s"), process.real("wall_s")]
}

#[test]
fn a_pause_leaves_out_calls_and_application_time() {
    let scratch = Scratch::new();
    job(&scratch, "scripted.c").args(["b00bszz1bs0b7b"]).succeed();
    assert_eq!(barriers(&scratch), 6);
    assert_eq!(scratch.table(RUN, "messages").only().int("messages"), 1);
    let [app_s, paused_s, wall_s] = times(&scratch);
    assert!(paused_s >= 0.99 && app_s + paused_s <= wall_s, "{app_s} {paused_s} {wall_s}");
}

#[test]
fn o_starts_paused() {
    let scratch = Scratch::new();
    job(&scratch, "scripted.c").args(["bbz1b"]).env("MPIP", "-o").succeed();
    assert_eq!(files(&scratch)[0].calls("Barrier"), 2.0);
    assert!(times(&scratch)[1] >= 0.49);
}

#[test]
fn a_reset_clears_sites_histograms_messages_and_time() {
    let scratch = Scratch::new();
    job(&scratch, "scripted.c").args(["bbsszz2bs"]).succeed();
    assert_eq!(barriers(&scratch), 2);
    assert_eq!(scratch.table(RUN, "regions").with("region", "MPI_Barrier").sum("calls"), 2);
    assert_eq!(scratch.table(RUN, "messages").only().int("bytes"), 100);
    assert_eq!(scratch.table(RUN, "warnings").with("kind", "reset").len(), 2);
    let [app_s, _, wall_s] = times(&scratch);
    assert!(app_s + 0.99 <= wall_s, "{app_s} {wall_s}");
    assert_eq!(printed(&scratch, "mpip").row("Aggregate Point", &["Send"])[0], "100");
}

#[test]
fn snapshots_keep_the_counters_and_come_in_order() {
    let scratch = Scratch::new();
    job(&scratch, "scripted.c").args(["b3bb4b2b3bbbb"]).env("MPIP", "").succeed();
    let found: Vec<_> = files(&scratch)
        .iter()
        .map(|report| (report.has("Task Time"), report.calls("Barrier")))
        .collect();
    assert_eq!(found, [(false, 2.0), (true, 6.0), (false, 2.0), (false, 10.0)]);

    let snapshot =
        |number| scratch.purlin(["report", "--format", "mpip", "--snapshot", number]).run();
    assert_eq!(Report(snapshot("2").expect_code(0).stdout).calls("Barrier"), 6.0);
    assert!(snapshot("4").expect_code(1).stderr.contains("no snapshot 4"));
}

#[test]
fn a_snapshot_is_written_without_the_variable_and_with_z() {
    for flags in [None, Some("-z")] {
        let scratch = Scratch::new();
        let job = job(&scratch, "scripted.c").args(["b3b"]);
        flags.into_iter().fold(job, |job, flags| job.env("MPIP", flags)).succeed();
        let counts: Vec<_> = files(&scratch).iter().map(|report| report.calls("Barrier")).collect();
        assert_eq!(counts, [2.0], "{flags:?}");
    }
}
