//! Samples in a trace, beside MPI's calls.

use super::*;
use crate::support::Mpi;
use purlin_format::event::Event;
use purlin_format::records::NodeId;
use purlin_format::samples::Activity;

fn phases(scratch: &Scratch, options: &[&str]) -> Run {
    let mpi = Mpi::open_mpi();
    scratch.measure(options, mpi.launch(2, mpi.compile("sampling/phases.c", &["-O2"])))
}

fn sample_times(process: &Process) -> Vec<u64> {
    let events = process.trace().threads[0].events();
    events.filter(|(_, event)| matches!(event, Event::Sample(_))).map(|(time, _)| time).collect()
}

fn total_samples(process: &Process) -> usize {
    process.samples.stacks.values().map(|stack| stack.samples as usize).sum()
}

/// Checks the order of a rank's events, and gives its samples within the barrier.
fn check_order(process: &Process) -> usize {
    let (mut last, mut open, mut calls, mut in_barrier) = (0, NodeId::NONE, 0, 0);
    let is = |node, name: &[u8]| process.region_of(node).is_some_and(|it| *it.name == *name);
    let lost = process.trace().threads[0].for_each(|time, event| {
        assert!(time >= std::mem::replace(&mut last, time));
        match event {
            Event::Enter(node) => {
                open = node;
                calls += usize::from(is(node, b"MPI_Sendrecv"));
            }
            Event::Leave => open = NodeId::NONE,
            Event::Sample(sample) if is(open, b"MPI_Barrier") => {
                let stack = &process.samples.stacks[&sample.place];
                assert_ne!(stack.activity, Activity::Compute);
                in_barrier += usize::from((stack.activity, stack.node) == (Activity::Mpi, open));
            }
            _ => {}
        }
    });
    assert_eq!((lost, calls), (0, 200_000));
    in_barrier
}

#[test]
fn each_sample_is_an_event_in_its_place() {
    let scratch = Scratch::new();
    for options in sources() {
        let run = phases(&scratch, &[options, &["--trace"]].concat());
        let ranks = processes(&run.directory);
        // Neither the launcher nor MPI's helper threads are there.
        assert_eq!(Vec::from_iter(ranks.iter().map(|it| it.samples.threads.len())), [1, 1]);
        for process in &ranks {
            assert_eq!(sample_times(process).len(), total_samples(process));
            let usage = process.samples.threads.values().next().unwrap();
            assert!((70_000_000..130_000_000).contains(&usage.paused_ns), "{usage:?}");
            let mut in_mpi =
                process.samples.stacks.values().filter(|it| it.activity == Activity::Mpi);
            assert!(
                in_mpi.all(|stack| stack.is_whole
                    && stack.frames[0] == process.nodes[&stack.node].frames[0])
            );
        }
        check_order(&ranks[0]);
        // A rank that yields to others may hardly run while it waits.
        let waited = check_order(&ranks[1]);
        assert!(waited > 0 || options.is_empty(), "no sample fell in the barrier");
        let hotspots = run.table("hotspots");
        expect_seconds(&hotspots, "alone", 0.25);
        assert_eq!(seconds(&hotspots, "paused"), 0.0);
    }
}

#[test]
fn only_the_chosen_ranks_keep_their_samples_times() {
    let scratch = Scratch::new();
    let ranks = processes(&phases(&scratch, &["--ranks", "1", "--max-size", "100K"]).directory);
    assert!(sample_times(&ranks[0]).is_empty() && total_samples(&ranks[0]) > 20);
    assert!(!sample_times(&ranks[1]).is_empty());
}

#[test]
fn a_window_bounds_the_events_and_not_the_totals() {
    let scratch = Scratch::new();
    let run = scratch.measure(&["--window", "0.1:0.3"], words![program("busy.c", &[]), "0.4"]);
    expect_seconds(&run.table("hotspots"), "busy", 0.4);
    let events = run.table("events").with("kind", "sample");
    let times = Vec::from_iter(events.iter().map(|row| row.real("time_s")));
    assert!(!times.is_empty() && times.iter().all(|time| (0.09..0.31).contains(time)), "{times:?}");
}

#[test]
fn a_budget_bounds_the_events_and_not_the_totals() {
    if !has_task_clock() {
        return;
    }
    let (scratch, options) =
        (Scratch::new(), [&FAST[..], &["--trace", "--max-size", "16K"]].concat());
    let run = scratch.measure(&options, words![program("busy.c", &[]), "0.4"]);
    expect_seconds(&run.table("hotspots"), "busy", 0.4);
    let process = &processes(&run.directory)[0];
    assert!(
        (8 << 10..=16 << 10)
            .contains(&process.path.with_extension("events").metadata().unwrap().len())
    );
    assert!(sample_times(process).len() < total_samples(process));
    assert_ne!(warnings(&run, "max-size"), "");
}
