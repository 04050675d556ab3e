//! The table `io`.

use crate::job::rank_of;
use crate::table::row;
use crate::{Analysis, text};
use purlin_format::io::FileTotals;
use std::collections::BTreeMap;

row! {
    /// What one process did with one file.
    pub struct IoRow {
        /// The process.
        pub process: usize,
        /// Its world rank.
        pub rank: Option<u32>,
        /// The absolute path, or a name such as `<pipe>`.
        pub path: String,
        /// Calls that read.
        pub reads: u64,
        /// The bytes that the program got.
        pub bytes_read: u64,
        /// Calls that wrote.
        pub writes: u64,
        /// The bytes that the program handed over.
        pub bytes_written: u64,
        /// The time in calls of any kind.
        pub time_s: f64,
        /// Calls that opened it.
        pub opens: u64,
        /// Calls of any kind that failed.
        pub failures: u64,
    }
}

/// In order of process, then most time first.
pub fn rows(analysis: &Analysis) -> Vec<IoRow> {
    let mut rows = Vec::new();
    for (number, process) in analysis.processes() {
        // Such as a standard stream that was only flushed.
        let is_idle = |totals: &FileTotals| {
            FileTotals { ticks: 0, ..*totals } == FileTotals::default()
                && process.clock.seconds(totals.ticks) < 1e-3
        };
        let used = process.files.values().filter(|(_, totals)| !is_idle(totals));
        rows.extend(used.map(|(file, totals)| IoRow {
            process: number,
            rank: rank_of(process),
            path: text::from_bytes(&file.path),
            reads: totals.reads,
            bytes_read: totals.bytes_read,
            writes: totals.writes,
            bytes_written: totals.bytes_written,
            time_s: process.clock.seconds(totals.ticks),
            opens: totals.opens,
            failures: totals.failures,
        }));
    }
    rows.sort_by(|a, b| a.process.cmp(&b.process).then(b.time_s.total_cmp(&a.time_s)));
    rows
}

/// What several rows add up to.
#[derive(Clone, Debug, Default)]
pub struct Sum {
    /// How many rows.
    pub rows: u64,
    /// As in [`IoRow`].
    pub reads: u64,
    /// As in [`IoRow`].
    pub bytes_read: u64,
    /// As in [`IoRow`].
    pub writes: u64,
    /// As in [`IoRow`].
    pub bytes_written: u64,
    /// As in [`IoRow`].
    pub time_s: f64,
    /// As in [`IoRow`].
    pub failures: u64,
}

impl Sum {
    fn add(&mut self, row: &IoRow) {
        self.rows += 1;
        self.reads = self.reads.saturating_add(row.reads);
        self.bytes_read = self.bytes_read.saturating_add(row.bytes_read);
        self.writes = self.writes.saturating_add(row.writes);
        self.bytes_written = self.bytes_written.saturating_add(row.bytes_written);
        self.failures = self.failures.saturating_add(row.failures);
        self.time_s += row.time_s;
    }
}

/// The sum of all rows, and each path's over its processes, most time first.
pub fn by_path(rows: &[IoRow]) -> (Sum, Vec<(&str, Sum)>) {
    let (mut all, mut paths) = (Sum::default(), BTreeMap::<&str, Sum>::new());
    for row in rows {
        all.add(row);
        paths.entry(&row.path).or_default().add(row);
    }
    let mut paths: Vec<_> = paths.into_iter().collect();
    paths.sort_by(|(_, a), (_, b)| b.time_s.total_cmp(&a.time_s));
    (all, paths)
}
