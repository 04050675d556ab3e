//! The data of the section "Heap and I/O".

use super::packed::{MOST_ROWS, packed};
use super::{Run, Sources};
use purlin_analysis::tables::heap::HeapRow;
use purlin_analysis::tables::heap_totals;
use serde_json::{Value, json};
use std::cmp::Reverse;

pub fn part(Run { analysis, tables }: &Run, sources: &mut Sources) -> Value {
    let heap = by_interest(&analysis.heap().rows);
    let shown = Vec::from_iter(heap.iter().copied().take(MOST_ROWS).map(with_caller_as_stack));
    sources.want_first(&heap, |row| (&row.file, row.line));
    let mut totals = heap_totals::rows(analysis);
    totals.sort_by_key(|row| Reverse(row.peak_bytes));
    let mut files = Vec::from_iter(&tables.io);
    files.sort_by(|a, b| b.time_s.total_cmp(&a.time_s));
    json!({
        "heap": packed(shown.iter().chain(heap.into_iter().skip(MOST_ROWS)), MOST_ROWS),
        "totals": packed(&totals, MOST_ROWS),
        "files": packed(files, MOST_ROWS),
    })
}

/// In order of a row's best place by any figure, among the program's own rows or else among all.
/// MPI has thousands of stacks, which would push a small leak out of the page.
fn by_interest(rows: &[HeapRow]) -> Vec<&HeapRow> {
    let figures: [fn(&HeapRow) -> u64; 4] =
        [|it| it.bytes, |it| it.leaked_bytes, |it| it.peak_bytes, |it| it.allocations];
    let mut places = Vec::from_iter(rows.iter().map(|row| ((usize::MAX, true), row)));
    for figure in figures {
        places.sort_by_key(|(_, row)| Reverse(figure(row)));
        let mut own = 0;
        for (among_all, (best, row)) in
            places.iter_mut().take_while(|it| figure(it.1) > 0).enumerate()
        {
            let is_own = row.kind == "program";
            *best = (if is_own { own } else { among_all }, !is_own).min(*best);
            own += usize::from(is_own);
        }
    }
    places.sort_by_key(|&(best, _)| best);
    places.into_iter().map(|(_, row)| row).collect()
}

/// Of a stack, the page shows who called `function`. A whole one may be too long for it.
fn with_caller_as_stack(row: &HeapRow) -> HeapRow {
    let caller = row.stack.as_ref().zip(row.function.as_ref()).and_then(|(stack, function)| {
        let frame = function.replace(';', ",");
        stack.rsplit(';').skip_while(|&it| it != frame).nth(1)
    });
    HeapRow { stack: caller.map(Into::into), ..row.clone() }
}
