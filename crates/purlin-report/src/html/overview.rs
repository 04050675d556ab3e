//! The data of the section "Overview".

use super::packed::{MOST_ROWS, packed, shortened};
use super::{Run, Sources};
use crate::text::warning_sentences;
use purlin_analysis::tables::time_split;
use serde_json::{Value, json};

const MOST_BARS: usize = 20_000;
const MOST_SENTENCES: usize = 50;

pub fn part(Run { analysis, tables }: &Run, sources: &mut Sources) -> Value {
    sources.want_first(&tables.findings, |row| (&row.file, row.line));
    sources.want_first(&tables.pending, |row| (&row.file, row.line));
    let efficiency = tables.efficiency.iter().take(MOST_SENTENCES).map(|it| {
        json!({ "job": it.job, "process": it.process, "metrics": packed(&it.rows, MOST_ROWS), "gap": it.gap })
    });
    let hangs = tables.hangs.iter().take(MOST_SENTENCES);
    let hangs = hangs.map(|(_, it)| json!({ "title": it.title, "sentences": it.sentences }));
    let doubts = warning_sentences(&tables.warnings);
    // Only a whole trace is replayed.
    let is_replayed = |job| analysis.waits().of_job(job).is_some_and(|it| it.replay.is_some());
    json!({
        "jobs": packed(&tables.jobs, MOST_ROWS),
        "findings": packed(&tables.findings, MOST_ROWS),
        "hangs": Vec::from_iter(hangs),
        "pending": packed(&tables.pending, MOST_ROWS),
        "efficiency": Vec::from_iter(efficiency),
        "split": packed(&time_split::rows(analysis), MOST_BARS),
        "doubts": Vec::from_iter(doubts.iter().take(MOST_SENTENCES).map(|it| shortened(it))),
        "omittedDoubts": doubts.len().saturating_sub(MOST_SENTENCES),
        "isTraced": !tables.traces.is_empty(),
        "hasAllWaits": tables.jobs.iter().all(|it| it.ranks.is_none() || is_replayed(it.job)),
    })
}
