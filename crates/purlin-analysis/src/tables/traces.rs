//! The table `traces`.

use crate::job::rank_of;
use crate::table::row;
use crate::{Analysis, Progress};
use purlin_format::event::Event;
use purlin_format::read::{Process, Run};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

/// A login node has many cores, and many users.
const MOST_THREADS: usize = 8;

row! {
    /// One process's events.
    pub struct TraceRow {
        /// The process.
        pub process: usize,
        /// Its world rank.
        pub rank: Option<u32>,
        /// The events that can be read.
        pub events: u64,
        /// Their size.
        pub bytes: u64,
        /// Those of them that stand for a run of unsuccessful polls.
        pub folds: u64,
        /// The calls in those runs.
        pub folded_calls: u64,
        /// Blocks of events that are missing or damaged.
        pub lost_chunks: u32,
        /// The process's job.
        pub job: u32,
    }
}

/// In order of process.
pub fn rows(analysis: &Analysis) -> Vec<TraceRow> {
    analysis.traces().to_vec()
}

/// Reads every event of the run, several processes at a time.
pub(crate) fn scan(run: &Run, progress: &Progress) -> Vec<TraceRow> {
    let traced: Vec<_> =
        run.processes.iter().enumerate().filter(|(_, process)| process.image.trace).collect();
    let workers =
        thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS).min(traced.len());
    let next = AtomicUsize::new(0);
    let take = || {
        traced
            .get(next.fetch_add(1, Ordering::Relaxed))
            .map(|&(number, process)| row_of(number, process))
    };
    let (sender, receiver) = mpsc::channel();
    let mut rows = Vec::new();
    let mut keep = |row| {
        rows.push(row);
        progress("reading events", rows.len(), traced.len());
    };
    progress("reading events", 0, traced.len());
    thread::scope(|scope| {
        for sender in std::iter::repeat_n(sender, workers) {
            let work = move || std::iter::from_fn(take).try_for_each(|row| sender.send(row));
            // Where no thread can be started, the work is done below.
            _ = thread::Builder::new().spawn_scoped(scope, work);
        }
        receiver.iter().chain(std::iter::from_fn(take)).for_each(&mut keep);
    });
    rows.sort_by_key(|row| row.process);
    rows
}

fn row_of(number: usize, process: &Process) -> TraceRow {
    let mut row = TraceRow {
        process: number,
        rank: rank_of(process),
        events: 0,
        bytes: 0,
        folds: 0,
        folded_calls: 0,
        lost_chunks: 0,
        job: process.job,
    };
    for thread in process.trace().threads {
        row.bytes +=
            thread.chunks.iter().map(|chunk| u64::from(chunk.header.end.offset)).sum::<u64>();
        let lost = thread.for_each(|_, event| {
            row.events += 1;
            if let Event::Polls(polls) = event {
                row.folds += 1;
                row.folded_calls = polls
                    .sites
                    .iter()
                    .fold(row.folded_calls, |sum, site| sum.saturating_add(site.calls));
            }
        });
        row.lost_chunks = row.lost_chunks.saturating_add(lost);
    }
    row
}

/// The sums over a job's processes; `process` and `rank` are those of the first.
pub fn total(rows: &[&TraceRow]) -> Option<TraceRow> {
    rows.iter().map(|&row| row.clone()).reduce(|sum, row| TraceRow {
        events: sum.events + row.events,
        bytes: sum.bytes + row.bytes,
        folds: sum.folds + row.folds,
        folded_calls: sum.folded_calls.saturating_add(row.folded_calls),
        lost_chunks: sum.lost_chunks.saturating_add(row.lost_chunks),
        ..sum
    })
}
