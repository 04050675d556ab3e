//! Warnings about what was left out on purpose.

use super::warnings::{Doubt, MUTED};
use crate::Analysis;
use purlin_format::event::GapReason;
use purlin_format::records::Paradigm;

const MOST_NAMES: usize = 3;

/// Those about one process. This reads every event.
pub(super) fn of(analysis: &Analysis, number: usize) -> Vec<Doubt> {
    let process = &analysis.run.processes[number];
    let gaps = &analysis.scans()[number].gaps;
    let mut doubts = Vec::from_iter(muted(analysis, number));
    let was_off = process
        .regions
        .values()
        .any(|region| region.paradigm == Paradigm::Measurement && *region.name == *b"tracing off");
    if was_off || gaps.contains_key(&GapReason::Off) {
        let text = "the program switched recording off for a while; those calls are missing";
        doubts.push(("switched-off", text.into()));
    }
    if gaps.contains_key(&GapReason::Budget) {
        let text = "events end early, at the limit of --max-size or VT_MAX_FLUSHES; the totals \
            are not affected";
        doubts.push(("max-size", text.into()));
    }
    doubts
}

fn muted(analysis: &Analysis, number: usize) -> Option<Doubt> {
    let totals = analysis.region_totals();
    let mut regions = Vec::from_iter(totals.untimed.get(&number)?.iter().copied());
    regions.retain(|&region| analysis.regions()[region].paradigm != Paradigm::Mpi);
    regions.sort_by_key(|region| std::cmp::Reverse(totals.regions[region].untimed));
    let names = regions.iter().take(MOST_NAMES).map(|&region| &*analysis.regions()[region].name);
    let mut names = Vec::from_iter(names).join(", ");
    if let more @ 1.. = regions.len().saturating_sub(MOST_NAMES) {
        names += &format!(" and {more} more");
    }
    let text = format!("tiny or very deep calls of {names} were counted, but not timed or traced");
    (!regions.is_empty()).then_some((MUTED, text))
}
