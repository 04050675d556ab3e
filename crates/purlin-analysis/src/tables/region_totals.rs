//! The table `region-totals`.

use crate::Analysis;
use crate::mpi::share;
use crate::table::{Cell, Kind, Value, row};
use std::sync::Arc;

pub use purlin_format::records::Paradigm;

row! {
    /// One region, over all threads of the run.
    pub struct RegionTotalRow {
        /// Its name.
        pub region: Arc<str>,
        /// Its group.
        pub group: Arc<str>,
        /// What recorded it.
        pub paradigm: Paradigm,
        /// Where it is defined.
        pub file: Option<Arc<str>>,
        /// The line there.
        pub line: Option<u32>,
        /// The calls that were entered.
        pub calls: u64,
        /// Their time with what they called.
        pub inclusive_s: Option<f64>,
        /// Their time without it.
        pub exclusive_s: Option<f64>,
        /// `exclusive_s` over that of all regions. Waits for a condition are no part of it.
        pub share: Option<f64>,
        /// The calls of threads in which it is muted, which the times leave out.
        pub muted_calls: u64,
        /// The calls that were only counted.
        pub untimed_calls: u64,
        /// The threads that entered it.
        pub threads: usize,
        /// The least inclusive time of one of them.
        pub thread_min_s: Option<f64>,
        /// The most.
        pub thread_max_s: Option<f64>,
    }
}

impl Cell for Paradigm {
    const KIND: Kind = Kind::Text;

    fn value(&self) -> Value<'_> {
        Value::Text(match self {
            Paradigm::User => "user",
            Paradigm::Mpi => "mpi",
            Paradigm::Compiler => "function",
            Paradigm::Process => "process",
            Paradigm::Pthread => "pthread",
            Paradigm::OpenMp => "openmp",
            Paradigm::Heap => "heap",
            Paradigm::Io => "io",
            Paradigm::Measurement => "measurement",
        })
    }
}

/// Most exclusive time first; then those without times, most calls first.
pub fn rows(analysis: &Analysis) -> Vec<RegionTotalRow> {
    let totals = analysis.region_totals();
    let busy = totals.regions.iter().filter(|&(&index, _)| !analysis.regions()[index].is_idling());
    let whole_s = busy.filter_map(|(_, sum)| sum.exclusive_s).sum();
    let rows = totals.regions.iter().map(|(&index, sum)| {
        let region = &analysis.regions()[index];
        RegionTotalRow {
            region: region.name.clone(),
            group: region.group.clone(),
            paradigm: region.paradigm,
            file: region.file.clone(),
            line: region.line,
            calls: sum.calls,
            inclusive_s: sum.inclusive_s,
            exclusive_s: sum.exclusive_s,
            share: sum
                .exclusive_s
                .filter(|_| !region.is_idling())
                .and_then(|time_s| share(time_s, whole_s)),
            muted_calls: sum.muted,
            untimed_calls: sum.untimed,
            threads: sum.threads,
            thread_min_s: sum.extremes_s.map(|(least, _)| least),
            thread_max_s: sum.extremes_s.map(|(_, most)| most),
        }
    });
    let mut rows: Vec<_> = rows.collect();
    let time = |row: &RegionTotalRow| row.exclusive_s.unwrap_or(-1.0);
    rows.sort_by(|a, b| time(b).total_cmp(&time(a)).then(b.calls.cmp(&a.calls)));
    rows
}
