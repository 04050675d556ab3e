//! Messages between ranks, and the size of the trace.

use super::omitted;
use super::page::{Fit, Ink, Page};
use super::units::{bytes, count, counted, duration};
use crate::Tables;
use purlin_analysis::tables::jobs::JobRow;
use purlin_analysis::tables::{clocks, traces};
use std::cmp::Reverse;

pub fn section(page: &mut Page, tables: &Tables, job: &JobRow) {
    const LIMIT: usize = 8;
    let mut pairs: Vec<_> = tables.messages.iter().filter(|pair| pair.job == job.job).collect();
    if pairs.is_empty() {
        return;
    }
    pairs.sort_by_key(|pair| Reverse(pair.bytes));
    page.heading(Ink::Strong, "Messages", "point to point, heaviest first");
    page.grid(
        ["from", "to", "messages", "bytes"].map(|title| (title, Fit::Number, Ink::Plain)),
        pairs.iter().take(LIMIT).map(|pair| {
            [
                pair.sender.to_string(),
                pair.receiver.to_string(),
                count(pair.messages),
                bytes(pair.bytes),
            ]
        }),
    );
    omitted(page, pairs.len(), LIMIT, "messages");
}

/// The size of a job's trace, or of the whole run's.
pub fn trace(page: &mut Page, tables: &Tables, job: Option<&JobRow>) {
    let rows = tables.traces.iter().filter(|trace| job.is_none_or(|job| trace.job == job.job));
    let rows: Vec<_> = rows.collect();
    let Some(total) = traces::total(&rows) else {
        return;
    };
    let mut text = format!("traced {} in {}", counted(total.events, "event"), bytes(total.bytes));
    if total.folds > 0 {
        let polls = counted(total.folded_calls, "poll");
        text += &format!("; {polls} folded, with exact counts");
    }
    if let Some(uncertainty_s) = clocks::uncertainty_s(&tables.clocks) {
        text += &format!("; clocks aligned within {}", duration(uncertainty_s));
    }
    page.paragraph(Ink::Plain, "", &text);
}
