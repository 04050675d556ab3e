//! What is wrong, and what to do about it.

use super::Length;
use super::page::{Ink, Page};
use super::room::Room;
use super::units::counted;
use crate::Tables;

pub fn section(page: &mut Page, tables: &Tables, room: Room) {
    let findings = &tables.findings;
    if findings.is_empty() {
        return page.heading(Ink::Strong, "No findings", "no fault stands out from the noise");
    }
    let shown = findings.len().min(room.findings);
    let remark = match (findings.len(), shown) {
        (1, _) => String::new(),
        (all, shown) if all == shown => "the greatest gain first".into(),
        (all, shown) => format!("{shown} of {all}, the greatest gain first"),
    };
    page.heading(Ink::Alarm, &counted(findings.len() as u64, "finding"), &remark);
    let names_jobs = tables.jobs.iter().filter(|job| job.ranks.is_some()).count() > 1;
    for (finding, number) in findings.iter().zip(1..=shown) {
        let bullet = if findings.len() > 1 { format!("{number}. ") } else { String::new() };
        let margin = " ".repeat(bullet.len());
        let job = if names_jobs { format!("Job {}: ", finding.job) } else { String::new() };
        page.paragraph(Ink::Plain, &bullet, &(job + &finding.text));
        if room.length == Length::Full {
            for sentence in finding.evidence.lines() {
                page.paragraph(Ink::Plain, &format!("{margin}- "), sentence);
            }
        }
        if room.length == Length::Full || number == 1 && !room.is_terse {
            page.paragraph(Ink::Accent, &format!("{margin}→ "), &finding.next_step);
        }
    }
}
