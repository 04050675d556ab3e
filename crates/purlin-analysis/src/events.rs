//! Reading a run's events: one by one, or all at once for their sums.

use crate::Progress;
use crate::tables::counters::CounterSums;
use crate::tables::markers::MarkerSums;
use crate::tables::traces::TraceRow;
use purlin_format::event::Event;
use purlin_format::read::{Process, Run};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::{io, thread};

/// A login node has many cores, and many users.
const MOST_THREADS: usize = 8;

/// What one pass over a process's events finds.
pub(crate) struct Scan {
    pub trace: TraceRow,
    pub counters: CounterSums,
    pub markers: MarkerSums,
}

/// Gives each event of a process, but enters and leaves, with its thread's number and its ticks,
/// until `visit` fails.
pub(crate) fn try_for_each(
    process: &Process,
    mut visit: impl FnMut(usize, u64, Event) -> io::Result<()>,
) -> io::Result<()> {
    for (number, thread) in process.trace().threads.iter().enumerate() {
        let mut events = thread.events();
        std::iter::from_fn(|| events.next_other())
            .try_for_each(|(ticks, event)| visit(number, ticks, event))?;
    }
    Ok(())
}

/// The outcome of `read` for each process, in order. Several are read at a time.
pub(crate) fn read_all<T: Send>(
    run: &Run,
    progress: &Progress,
    read: impl Fn(usize, &Process) -> T + Sync,
) -> Vec<T> {
    spread("reading events", &run.processes, progress, read)
}

/// The outcome of `work` for each item, in order. Several are done at a time.
pub fn spread<I: Sync, T: Send>(
    task: &'static str,
    items: &[I],
    progress: &Progress,
    work: impl Fn(usize, &I) -> T + Sync,
) -> Vec<T> {
    let count = items.len();
    let workers = thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    let next = AtomicUsize::new(0);
    let take = || {
        let number = next.fetch_add(1, Ordering::Relaxed);
        items.get(number).map(|item| (number, work(number, item)))
    };
    let (sender, receiver) = mpsc::channel();
    let mut outcomes = Vec::new();
    let mut keep = |outcome| {
        outcomes.push(outcome);
        progress(task, outcomes.len(), count);
    };
    progress(task, 0, count);
    thread::scope(|scope| {
        for sender in std::iter::repeat_n(sender, workers.min(count)) {
            let work = move || std::iter::from_fn(take).try_for_each(|one| sender.send(one));
            // Where no thread can be started, the work is done below.
            _ = thread::Builder::new().spawn_scoped(scope, work);
        }
        receiver.iter().chain(std::iter::from_fn(take)).for_each(&mut keep);
    });
    outcomes.sort_by_key(|(number, _)| *number);
    outcomes.into_iter().map(|(_, outcome)| outcome).collect()
}

impl Scan {
    pub fn of(number: usize, process: &Process) -> Scan {
        let mut trace = TraceRow::empty(number, process);
        let (mut counters, mut markers) = (CounterSums::default(), MarkerSums::default());
        for thread in process.trace().threads {
            let mut events = thread.events();
            while let Some((ticks, event)) = events.next_other() {
                trace.count(&event);
                match event {
                    Event::Value(value) => counters.add(process, ticks, value),
                    Event::Marker(marker) => markers.add(process, ticks, &marker),
                    _ => {}
                }
            }
            trace.events += events.passed_calls;
            counters.end_thread();
            trace.lost_chunks = trace.lost_chunks.saturating_add(events.lost_chunks);
            let chunks = thread.chunks.iter().chain(&thread.sample_chunks);
            let sizes = chunks.map(|chunk| u64::from(chunk.header.end.offset));
            trace.bytes += sizes.sum::<u64>();
        }
        Scan { trace, counters, markers }
    }
}
