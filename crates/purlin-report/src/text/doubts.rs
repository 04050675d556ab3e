//! Reasons to doubt the figures.

use super::page::{Ink, Page};
use super::room::Room;
use super::{Length, omitted, rank_list, regions};
use crate::Tables;
use purlin_analysis::tables::warnings::{MUTED, NO_DEBUG_INFO, WarningRow};
use purlin_analysis::work::STRETCHED;
use std::collections::HashMap;

pub fn section(page: &mut Page, tables: &Tables, room: Room) {
    let length = room.length;
    // Beside a roofline, the summary has no room for advice on the lines of call sites.
    let is_crowded = room.is_terse || length == Length::Summary && !tables.roofline.is_empty();
    let shown = tables.warnings.iter().filter(|row| match &*row.kind {
        NO_DEBUG_INFO => !is_crowded,
        // A serial program's summary has nothing that it would explain.
        STRETCHED => !is_crowded || !tables.efficiency.is_empty(),
        // The section on regions names them.
        MUTED => !regions::are_present(tables),
        _ => true,
    });
    let sentences = sentences(&shown.cloned().collect::<Vec<_>>());
    if sentences.is_empty() {
        return;
    }
    let limit = length.pick(room.rows.clamp(2, 3), 40);
    page.heading(Ink::Alarm, "Warnings", "");
    for sentence in sentences.iter().take(limit) {
        page.paragraph(Ink::Plain, "- ", sentence);
    }
    omitted(page, sentences.len(), limit, "warnings");
}

/// One sentence for each distinct warning, in their order, naming the ranks that it concerns.
pub fn sentences(warnings: &[WarningRow]) -> Vec<String> {
    let mut groups: Vec<Vec<&WarningRow>> = Vec::new();
    let mut positions = HashMap::new();
    for warning in warnings {
        let position = *positions
            .entry((warning.job, warning.rank.is_some(), &warning.text))
            .or_insert(groups.len());
        groups.resize_with(groups.len().max(position + 1), Vec::new);
        groups[position].push(warning);
    }
    let names_jobs = warnings.iter().any(|warning| warning.rank.is_some() && warning.job > Some(0));
    let sentence = |group: &Vec<&WarningRow>| {
        let first = group[0];
        let mut ranks: Vec<_> = group.iter().filter_map(|warning| warning.rank).collect();
        ranks.dedup();
        let job = first.job.filter(|&job| names_jobs || (job > 0 && first.process.is_none()));
        let subject = match (&ranks[..], first.process) {
            ([rank], _) => format!("rank {rank}: "),
            ([_, ..], _) => format!("ranks {}: ", rank_list(&ranks)),
            ([], Some(process)) if group.len() == 1 => format!("process {process}: "),
            ([], Some(_)) => format!("{} processes: ", group.len()),
            ([], None) => String::new(),
        };
        format!(
            "{}{subject}{}",
            job.map(|job| format!("job {job}, ")).unwrap_or_default(),
            first.text
        )
    };
    groups.iter().map(sentence).collect()
}
