//! The data of the section "Heap and I/O".

use super::packed::{MOST_ROWS, packed};
use super::{Run, Sources};
use purlin_analysis::tables::heap_totals;
use serde_json::{Value, json};
use std::cmp::Reverse;

pub fn part(Run { analysis, tables }: &Run, sources: &mut Sources) -> Value {
    let mut heap = Vec::from_iter(&analysis.heap().rows);
    heap.sort_by_key(|row| Reverse(row.bytes));
    sources.want_first(&heap, |row| (&row.file, row.line));
    let mut totals = heap_totals::rows(analysis);
    totals.sort_by_key(|row| Reverse(row.peak_bytes));
    let mut files = Vec::from_iter(&tables.io);
    files.sort_by(|a, b| b.time_s.total_cmp(&a.time_s));
    json!({
        "heap": packed(heap, MOST_ROWS),
        "totals": packed(&totals, MOST_ROWS),
        "files": packed(files, MOST_ROWS),
    })
}
