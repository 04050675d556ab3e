//! The calls in which a job's ranks are, or were when they died, and why they hung there.

use super::page::{Fit, Ink, Page};
use super::room::Room;
use super::units::{MISSING, duration};
use super::{location, omitted, rank_list, shorten, status};
use crate::Tables;
use purlin_analysis::tables::jobs::JobRow;
use purlin_analysis::tables::pending::PendingRow;
use std::collections::BTreeMap;

/// Why jobs hung before they died. That matters more than any finding.
pub fn hangs(page: &mut Page, tables: &Tables, room: Room) {
    let names_jobs = tables.jobs.iter().filter(|job| job.ranks.is_some()).count() > 1;
    for (job, hang) in tables.hangs.iter().take(room.length.pick(1, 8)) {
        let mut hang = hang.clone();
        if names_jobs {
            hang.title = format!("Job {job}: {}", hang.title);
        }
        status::diagnosis(page, &hang, if room.is_terse { room.rows + 1 } else { usize::MAX });
    }
}

pub fn section(page: &mut Page, tables: &Tables, job: &JobRow, room: Room) {
    let mut by_place: BTreeMap<_, Vec<&PendingRow>> = BTreeMap::new();
    for call in tables.pending.iter().filter(|call| call.job == job.job) {
        by_place.entry((&call.call, &call.function, &call.file, call.line)).or_default().push(call);
    }
    // The few ranks that are somewhere else are the likely cause.
    let mut groups: Vec<_> = by_place.into_values().collect();
    groups.sort_by_key(|calls| (calls.len(), calls[0].rank));
    if groups.is_empty() {
        return;
    }
    let limit = room.length.pick(if room.is_terse { room.rows.max(2) } else { 4 }, 32);
    page.heading(Ink::Alarm, "Calls that had not returned", "");
    page.grid(
        [
            ("ranks", Fit::Word, Ink::Plain),
            ("for", Fit::Number, Ink::Plain),
            ("call", Fit::Text, Ink::Accent),
            ("peer", Fit::Number, Ink::Plain),
            ("tag", Fit::Number, Ink::Plain),
            ("function", Fit::Function, Ink::Plain),
            ("where", Fit::Text, Ink::Plain),
        ],
        groups.iter().take(limit).map(|calls| cells(calls)),
    );
    omitted(page, groups.len(), limit, "pending");
}

fn cells(calls: &[&PendingRow]) -> [String; 7] {
    let first = calls[0];
    let common = |field: fn(&PendingRow) -> Option<u32>| match calls
        .iter()
        .all(|call| field(call) == field(first))
    {
        true => field(first).map(|number| number.to_string()).unwrap_or_default(),
        false => "varies".into(),
    };
    let mut ranks: Vec<_> = calls.iter().filter_map(|call| call.rank).collect();
    ranks.dedup();
    let longest = calls.iter().map(|call| call.since_s).fold(0.0, f64::max);
    let waited = match calls.iter().any(|call| call.at_least) {
        true if longest == 0.0 => MISSING.into(),
        true => format!("≥{}", duration(longest)),
        false => duration(longest),
    };
    [
        rank_list(&ranks),
        waited,
        first.call.to_string(),
        common(|call| call.peer),
        common(|call| call.tag),
        first.function.as_deref().map(shorten::bare_function).unwrap_or_default(),
        location(
            first.function.as_deref(),
            first.file.as_deref(),
            first.line,
            first.module.as_deref(),
        ),
    ]
}
