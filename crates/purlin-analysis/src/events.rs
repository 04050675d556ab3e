//! Reading a run's events: one by one, or all at once for their sums.

use crate::clocks::Clocks;
use crate::tables::counters::CounterSums;
use crate::tables::markers::MarkerSums;
use crate::tables::traces::TraceRow;
use crate::team::Team;
use crate::{Analysis, Progress};
use purlin_format::event::Event;
use purlin_format::read::{self, Process};
use serde::{Deserialize, Serialize};
use std::io;

/// What one pass over a process's events finds.
#[derive(Serialize, Deserialize)]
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

/// The outcome of `work` for each item, in order. Several are done at a time.
pub fn spread<I: Sync, T: Send>(
    task: &'static str,
    items: &[I],
    progress: &Progress,
    work: impl Fn(usize, &I) -> T + Sync,
) -> Vec<T> {
    progress(task, 0, items.len());
    let tell = |done, _: &T| {
        progress(task, done, items.len());
        true
    };
    read::spread(items.iter().enumerate(), |(number, item)| work(number, item), tell)
}

impl Scan {
    /// One for each process. Only the leader gets them.
    pub fn all(analysis: &Analysis, team: Team) -> Vec<Scan> {
        let clocks = analysis.clocks();
        let scan = |number, process: &Process| Scan::of(number, process, clocks);
        team.read_each(analysis, "reading events", scan).unwrap_or_default()
    }

    fn of(number: usize, process: &Process, clocks: &Clocks) -> Scan {
        let time_s = |ticks| clocks.time_s(number, process, ticks);
        let mut trace = TraceRow::empty(number, process);
        let (mut counters, mut markers) = (CounterSums::default(), MarkerSums::default());
        for thread in process.trace().threads {
            let mut events = thread.events();
            while let Some((ticks, event)) = events.next_other() {
                trace.count(&event);
                match event {
                    Event::Value(value) => counters.add(process, time_s(ticks), value),
                    Event::Marker(marker) => markers.add(time_s(ticks), &marker),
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
