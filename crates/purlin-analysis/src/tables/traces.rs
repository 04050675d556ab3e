//! The table `traces`.

use crate::Analysis;
use crate::job::rank_of;
use crate::table::row;
use purlin_format::event::Event;
use purlin_format::read::Process;
use serde::{Deserialize, Serialize};

row! {
    /// One process's events.
    #[derive(Serialize, Deserialize)]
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

impl TraceRow {
    pub(crate) fn empty(number: usize, process: &Process) -> TraceRow {
        TraceRow {
            process: number,
            rank: rank_of(process),
            events: 0,
            bytes: 0,
            folds: 0,
            folded_calls: 0,
            lost_chunks: 0,
            job: process.job,
        }
    }

    #[inline]
    pub(crate) fn count(&mut self, event: &Event) {
        // These only restate what is open.
        self.events += u64::from(!matches!(event, Event::Open(_) | Event::Switch(_)));
        if let Event::Polls(polls) = event {
            self.folds += 1;
            let calls = polls.sites.iter().map(|site| site.calls);
            self.folded_calls = calls.fold(self.folded_calls, u64::saturating_add);
        }
    }
}

/// In order of process.
pub fn rows(analysis: &Analysis) -> Vec<TraceRow> {
    let scans = analysis.run.processes.iter().zip(analysis.scans());
    scans.filter(|(process, _)| process.image.trace).map(|(_, scan)| scan.trace.clone()).collect()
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
