//! What is wrong, and what to do about it.

use super::Length;
use super::page::{Ink, Page};
use super::room::{Part, Room};
use super::units::counted;
use crate::Tables;
use purlin_analysis::findings::is_worth_telling;
use purlin_analysis::findings::wording::percent;

/// The share of MPI from which the waits behind it matter.
const WORTH_A_TRACE: f64 = 0.15;

pub fn section(page: &mut Page, tables: &Tables, room: Room) {
    match tables.findings.is_empty() {
        // Over a job that hangs, that would read as a clean bill of health.
        true if !tables.pending.is_empty() => {}
        true => page.heading(
            Ink::Strong,
            "No findings",
            "no known fault takes both 5% of the run and 50 ms",
        ),
        false => list(page, tables, room),
    }
    if let Some(share) = unexplained_share(tables).filter(|_| room.rows > 1) {
        let hint = format!(
            "Every rank spends {} or more in MPI: --trace would show who waits for whom.",
            percent(share)
        );
        page.paragraph(Ink::Plain, "", &hint);
    }
}

/// The least share of MPI on a rank, if it is large and only a trace could explain it.
fn unexplained_share(tables: &Tables) -> Option<f64> {
    let explains =
        |kind| ["tiny-messages", "polling", "shared-core", "descheduled"].contains(&kind);
    let is_explained = tables.findings.iter().any(|finding| explains(finding.kind));
    if is_explained || !tables.traces.is_empty() || !tables.pending.is_empty() {
        return None;
    }
    let jobs = tables.jobs.iter().filter(|job| job.ranks > Some(1));
    let job = jobs.max_by(|a, b| a.wall_s.total_cmp(&b.wall_s))?;
    let ranks = tables.ranks.iter().filter(|rank| rank.job == job.job);
    let times = ranks.filter_map(|rank| rank.mpi_s.zip(rank.mpi_share));
    let (mpi_s, share) = times.min_by(|a, b| a.1.total_cmp(&b.1))?;
    (share >= WORTH_A_TRACE && is_worth_telling(mpi_s, job.wall_s)).then_some(share)
}

fn list(page: &mut Page, tables: &Tables, room: Room) {
    let findings = &tables.findings;
    let shown = findings.len().min(room.findings);
    let is_ranked = findings.is_sorted_by(|a, b| a.gain_s >= b.gain_s);
    let order = if is_ranked { "the greatest gain first" } else { "faults before tuning" };
    let remark = match (findings.len(), shown) {
        (1, _) => String::new(),
        (all, shown) if all == shown => order.into(),
        (all, shown) => format!("{shown} of {all}, {order}"),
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
        if room.length == Length::Full || number == 1 && room.holds(Part::Ranks) {
            page.paragraph(Ink::Accent, &format!("{margin}→ "), &finding.next_step);
        }
    }
}
