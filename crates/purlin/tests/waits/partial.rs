//! Small written traces: gaps, missing ranks, wrong clocks, threads, chains and the replay.

use purlin_format::event::{Collective, Message, Receive};

use super::written::{COMMS, Call, Part, START, Written, call, region};

const MS: u64 = 1_000_000;

fn message(peer: u32, sequence: u64) -> Message {
    Message { comm: COMMS[0], peer: Some(peer), sequence, ..Message::default() }
}

/// Times are milliseconds since MPI's start.
fn timed(name: &'static str, [enter, leave]: [u64; 2], parts: &[Part]) -> Call {
    call(name, START + enter * MS, START + leave * MS, parts)
}

fn send(at: u64, to: u32, sequence: u64) -> Call {
    timed("MPI_Send", [at, at], &[Part::Send(message(to, sequence))])
}

fn receive(times: [u64; 2], from: u32, sequence: u64) -> Call {
    let receive = Receive { order: times[1], message: message(from, sequence) };
    timed("MPI_Recv", times, &[Part::Receive(receive)])
}

fn barrier(times: [u64; 2]) -> Call {
    let operation = region("MPI_Barrier");
    let event = Collective { comm: COMMS[0], sequence: 1, operation, ..Collective::default() };
    timed("MPI_Barrier", times, &[Part::Collective(event)])
}

fn before_gap(mut call: Call) -> Call {
    call.parts.push(Part::Gap);
    call
}

/// Rank, cause, root and milliseconds.
fn waits(job: &Written) -> Vec<[u64; 4]> {
    let rows = job.table("waits");
    let mut rows = Vec::from_iter(rows.iter().map(|row| {
        let time = (row.real("time_s") * 1e3).round() as u64;
        [row.int("rank"), row.int("cause_rank"), row.int("root_rank"), time]
    }));
    rows.sort();
    rows
}

#[track_caller]
fn assert_warned(job: &Written, kind: &str, text: &str) {
    let warning = job.table("warnings").only();
    assert!(warning.text("kind") == kind && warning.text("text").contains(text), "{warning:?}");
}

#[test]
fn a_chain_splits_a_wait_between_the_roots() {
    let job = Written::new(&[
        vec![send(100, 1, 1)],
        vec![receive([0, 100], 0, 1), send(150, 2, 1)],
        vec![receive([20, 150], 1, 1), send(150, 3, 1)],
        vec![receive([0, 150], 2, 1)],
    ]);
    let last = [[3, 2, 0, 100], [3, 2, 1, 30], [3, 2, 2, 20]];
    assert_eq!(waits(&job), [[[1, 0, 0, 100], [2, 1, 0, 100], [2, 1, 1, 30]], last].concat());
}

#[test]
fn nothing_is_paired_by_guesswork_across_a_gap() {
    let sends = |[a, b, c]: [u64; 3]| vec![send(10, 1, a), send(50, 1, b), send(90, 1, c)];
    let receives =
        |[a, c]: [u64; 2]| vec![before_gap(receive([0, 11], 0, a)), receive([60, 91], 0, c)];
    let numbered = Written::new(&[sends([1, 2, 3]), receives([1, 3])]);
    assert_eq!(waits(&numbered), [[1, 0, 0, 40]]);
    assert_warned(&numbered, "partial-waits", "1 send unmatched because the trace has gaps");
    let unnumbered = Written::new(&[sends([0; 3]), receives([0; 2])]);
    assert_eq!(waits(&unnumbered), [[1, 0, 0, 10]]);
    assert_warned(&unnumbered, "partial-waits", "2 sends, 1 receive unmatched");
}

#[test]
fn an_untraced_rank_costs_only_the_waits_that_it_may_have_caused() {
    let job = Written::new(&[
        vec![send(30, 1, 1), barrier([31, 90])],
        vec![receive([0, 31], 0, 1), receive([32, 60], 2, 1), barrier([70, 90])],
        vec![],
    ]);
    assert_eq!(waits(&job), [[1, 0, 0, 30]]);
    let text = "1 receive, 2 collective calls unmatched because a rank is not traced";
    assert_warned(&job, "partial-waits", text);
    assert!(
        job.table("efficiency").with("metric", "transfer").iter().all(|it| it["value"].is_null())
    );
}

#[test]
fn clocks_that_disagree_leave_only_waits_that_are_far_longer() {
    let job = |sent| {
        Written::new(&[
            vec![send(sent, 1, 1)],
            vec![receive([10, 110], 0, 1), timed("MPI_Test", [600, 601], &[])],
        ])
    };
    let (near, far) = (job(112), job(580));
    assert_eq!(waits(&near), [[1, 0, 0, 100]]);
    assert!(waits(&far).is_empty());
    assert_warned(&near, "clock-skew", "1 operation ended before the other side began");
    assert_warned(&far, "clock-skew", "470 ms");
}

#[test]
fn threads_on_one_channel_get_the_messages_that_they_received() {
    let receivers = vec![vec![receive([0, 101], 0, 2)], vec![receive([10, 41], 0, 1)]];
    let job = Written::with_threads(&[vec![vec![send(40, 1, 1), send(100, 1, 2)]], receivers]);
    assert_eq!(waits(&job), [[1, 0, 0, 30], [1, 0, 0, 100]]);
    assert!(job.table("warnings").is_empty());
}

#[test]
fn a_cancelled_send_leaves_its_turn_to_the_next() {
    let doomed = Part::Send(Message { request: 1, ..message(1, 1) });
    let cancel = timed("MPI_Wait", [60, 61], &[Part::Cancel(1)]);
    let job = Written::new(&[
        vec![timed("MPI_Isend", [1, 2], &[doomed]), send(50, 1, 2), cancel, send(90, 1, 0)],
        vec![receive([10, 51], 0, 1), receive([70, 91], 0, 2)],
    ]);
    assert_eq!(waits(&job), [[1, 0, 0, 60]]);
    assert!(job.table("warnings").is_empty());
}

#[test]
fn sends_that_nobody_receives_are_given_up_and_later_ones_still_pair() {
    let lost = |sequence| Part::Send(Message { tag: 9, ..message(1, sequence) });
    let flood = (1..=140_000).map(|it| call("MPI_Send", START + it, START + it, &[lost(it)]));
    let sends = flood.chain([send(80, 1, 1)]).collect();
    let job = Written::new(&[sends, vec![receive([50, 81], 0, 1)]]);
    assert_eq!(waits(&job), [[1, 0, 0, 30]]);
    assert_warned(&job, "partial-waits", "140,000 sends unmatched because too many");
}

#[test]
fn the_ideal_replay_keeps_work_and_order_and_drops_transfers() {
    // 100 ms of work, a transfer of 40, 50 ms of work, and a barrier that takes 10.
    let job = Written::new(&[
        vec![send(100, 1, 1), barrier([120, 200])],
        vec![receive([0, 140], 0, 1), barrier([190, 200])],
    ]);
    let transfer = job.table("efficiency").with("metric", "transfer").only().real("value");
    assert!((transfer - 150.0 / 200.0).abs() < 1e-6, "{transfer}");
}
