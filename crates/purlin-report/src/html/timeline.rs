//! The data of the section "Timeline".

use super::packed::{MOST_ROWS, packed};
use super::{Page, Run, Sources, document};
use purlin_timeline::{Index, Notable};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::io;

/// With more spans and messages, a file would open slowly.
const IN_A_FILE: u64 = 400_000;
/// A server has the rest.
const IN_A_SERVED_PAGE: u64 = 60_000;
const FEWEST: u64 = 1000;
/// Of the critical path, and of the root causes.
const MOST_RANKS: usize = 24;

/// The ranks whose calls a reader will look for.
pub fn notable(Run { tables, .. }: &Run) -> Notable {
    let path = tables.critical_path.iter().map(|it| (it.job, it.rank, it.time_s));
    let roots = tables.waits.iter().map(|it| (it.job, it.root_rank, it.time_s));
    Notable {
        blamed: tables.findings.iter().filter_map(|it| Some((it.job, it.rank?))).collect(),
        others: with_most_time(path).chain(with_most_time(roots)).collect(),
    }
}

fn with_most_time(
    parts: impl Iterator<Item = (u32, Option<u32>, f64)>,
) -> impl Iterator<Item = (u32, u32)> {
    let mut sums = BTreeMap::<_, f64>::new();
    for (job, rank, time_s) in parts {
        if let Some(rank) = rank {
            *sums.entry((job, rank)).or_default() += time_s;
        }
    }
    let mut sums = Vec::from_iter(sums);
    sums.sort_by(|a, b| b.1.total_cmp(&a.1));
    sums.into_iter().take(MOST_RANKS).map(|(rank, _)| rank)
}

/// The finest sketch that takes no more than `room` bytes.
pub fn carrier(page: &Page, index: Option<&Index>, room: usize) -> io::Result<String> {
    let Some(index) = index else { return document::carrier("timeline", &Value::Null) };
    let mut items = if page.is_served { IN_A_SERVED_PAGE } else { IN_A_FILE };
    loop {
        let text = document::carrier("timeline", &index.sketch(items, &page.notable)?)?;
        if text.len() <= room || items <= FEWEST {
            return Ok(text);
        }
        items /= 2;
    }
}

/// The tables below the picture.
pub fn waits(Run { tables, .. }: &Run, sources: &mut Sources) -> Value {
    sources.want_first(&tables.waits, |row| (&row.file, row.line));
    sources.want_first(&tables.critical_path, |row| (&row.file, row.line));
    json!({
        "waits": packed(&tables.waits, MOST_ROWS),
        "path": packed(&tables.critical_path, MOST_ROWS),
    })
}
