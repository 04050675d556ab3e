//! Each example gives its one finding, and none when it is mended.

use super::{Measured, assert_at, assert_says, example, launch};
use crate::support::line_of;

const BOTH_WAYS: [&[&str]; 2] = [&["run"], &["run", "--trace"]];

#[test]
fn imbalance_names_the_rank_its_line_and_where_the_others_wait() {
    let source = example("imbalance");
    for how in BOTH_WAYS {
        let run = Measured::new(how, launch(&source, 4, &[], &[]));
        let finding = run.finding("imbalance");
        assert_eq!((finding.int("rank"), finding.text("ranks")), (2, "2"));
        assert_at(&finding, &source, "poly", "y = y * x + 1");
        assert_says(&finding, "Rank 2 arrives late: it spends ");
        let line = line_of(&source, "MPI_Allreduce");
        assert_says(&finding, &format!("They wait for it in MPI_Allreduce (imbalance.c:{line})."));

        let first = run.summary.trim_start().lines().next().unwrap();
        assert!(first.contains("finding") && run.summary.lines().count() <= 24, "{}", run.summary);
        assert!(run.summary.contains("Rank 2 arrives late"), "{}", run.summary);
        let report = run.scratch.purlin(["report"]).succeed().stdout;
        assert!(report.contains("outside MPI in all") && report.contains("Share the"), "{report}");
    }
}

#[test]
fn a_chain_of_late_senders_is_charged_to_its_first_rank() {
    let source = example("late_sender");
    for how in BOTH_WAYS {
        let finding = Measured::new(how, launch(&source, 4, &[], &[])).finding("late-sender");
        assert_eq!(finding.text("ranks"), "0");
        assert_at(&finding, &source, "prepare", "0.999 * value");
        assert_says(
            &finding,
            &format!("MPI_Recv (late_sender.c:{})", line_of(&source, "MPI_Recv")),
        );
        if how.contains(&"--trace") {
            assert_says(&finding, "Ranks 2-3 wait for it through other ranks");
        }
    }
}

#[test]
fn a_late_receiver_holds_up_its_senders() {
    let source = example("late_receiver");
    for how in BOTH_WAYS {
        let finding = Measured::new(how, launch(&source, 2, &[], &[])).finding("late-receiver");
        assert_eq!(finding.text("ranks"), "0");
        assert_at(&finding, &source, "digest", "0.999 * value");
        assert_says(&finding, "Rank 1 waits for it in MPI_Ssend");
    }
}

#[test]
fn imbalance_that_moves_needs_a_trace_and_the_summary_says_so() {
    let source = example("moving_imbalance");
    let profiled = Measured::new(&["run"], launch(&source, 2, &[], &[]));
    assert!(profiled.findings().is_empty(), "{}", profiled.summary);
    let traced = Measured::new(&["run", "--trace"], launch(&source, 2, &[], &[]));
    if profiled.was_disturbed() || traced.was_disturbed() {
        return eprintln!("skipped: ranks that lose their CPUs are late by turns too");
    }
    assert!(profiled.summary.contains("--trace"), "{}", profiled.summary);
    let finding = traced.finding("imbalance");
    assert_eq!(finding.text("ranks"), "0-1");
    assert_at(&finding, &source, "refine", "0.999 * value");
}

#[test]
fn tiny_messages_are_one_finding_for_all_their_ranks() {
    let source = example("tiny_messages");
    // Without a summary, the long trace is read only once.
    for how in [BOTH_WAYS[0], &["run", "--trace", "-q"]] {
        let run = Measured::new(how, launch(&source, 2, &[], &[]));
        // The stopwatch is around all the calls, so it also times their recording.
        let finding = run.finding_less("tiny-messages", 200_000.0 * 150e-9);
        assert_eq!(finding.text("ranks"), "0-1");
        assert_at(&finding, &source, "shift", "MPI_Sendrecv");
        assert_says(&finding, "200,000 of 8 B");
    }
}

#[test]
fn polling_is_found_at_its_call() {
    let source = example("polling");
    for how in BOTH_WAYS {
        let finding = Measured::new(how, launch(&source, 2, &[], &[])).finding("polling");
        assert_at(&finding, &source, "main", "MPI_Iprobe");
        assert_says(&finding, "100,000 calls of MPI_Iprobe");
    }
}

#[test]
fn mended_programs_give_no_finding() {
    let names = [
        "imbalance",
        "late_sender",
        "late_receiver",
        "moving_imbalance",
        "tiny_messages",
        "polling",
    ];
    for name in names {
        // A trace only adds to what a profile finds.
        let run = Measured::new(BOTH_WAYS[1], launch(&example(name), 2, &[], &["--mended"]));
        assert!(run.findings().is_empty(), "{name}: {}", run.summary);
    }
}

#[test]
fn a_balanced_program_gives_no_finding_even_on_too_few_cores() {
    for (how, ranks) in [(BOTH_WAYS[0], 2), (BOTH_WAYS[0], 3), (BOTH_WAYS[1], 2), (BOTH_WAYS[1], 4)]
    {
        let run = Measured::new(how, launch(&example("balanced"), ranks, &[], &[]));
        assert!(run.findings().is_empty(), "{ranks} ranks: {}", run.summary);
    }
}
