//! The table `heap-totals`.

use super::heap::HeapRow;
use crate::Analysis;
use crate::heap::is_finished;
use crate::job::rank_of;
use crate::table::row;

row! {
    /// What one process allocated.
    pub struct HeapTotalRow {
        /// The process.
        pub process: usize,
        /// Its world rank.
        pub rank: Option<u32>,
        /// Blocks.
        pub allocations: u64,
        /// Their bytes, as requested.
        pub bytes: u64,
        /// The most bytes that were live at once.
        pub peak_bytes: u64,
        /// The bytes that were never freed.
        pub leaked_bytes: u64,
        /// Their blocks.
        pub leaked_blocks: u64,
        /// Bytes that libraries keep until the end.
        pub kept_bytes: u64,
        /// Whether it was followed to its exit. If not, its leaks are the blocks that were live.
        pub finished: bool,
    }
}

/// In order of process; only those whose heap was watched.
pub fn rows(analysis: &Analysis) -> Vec<HeapTotalRow> {
    let mut rest = &analysis.heap().rows[..];
    let mut rows = Vec::new();
    for (number, process) in analysis.processes() {
        let Some(heap) = &process.heap else { continue };
        let own;
        (own, rest) = rest.split_at(rest.partition_point(|row| row.process <= number));
        let sum = |column: fn(&HeapRow) -> u64| own.iter().map(column).fold(0, u64::saturating_add);
        rows.push(HeapTotalRow {
            process: number,
            rank: rank_of(process),
            allocations: sum(|row| row.allocations),
            bytes: sum(|row| row.bytes),
            peak_bytes: heap.peak_bytes,
            leaked_bytes: sum(|row| row.leaked_bytes),
            leaked_blocks: sum(|row| row.leaked_blocks),
            kept_bytes: sum(|row| row.kept_bytes),
            finished: is_finished(process),
        });
    }
    rows
}
