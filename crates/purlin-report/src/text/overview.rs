//! What ran.

use super::page::{Fit, Ink, Page};
use super::room::Room;
use super::units::{MISSING, bytes, counted, duration, percent};
use super::{Length, hotspots, omitted, regions, shorten};
use crate::Tables;
use purlin_analysis::tables::jobs::JobRow;
use purlin_analysis::tables::processes::ProcessRow;
use purlin_analysis::tables::region_totals::Paradigm;
use purlin_analysis::text::printable;
use std::collections::{BTreeMap, HashSet};

fn name_of(job: &JobRow) -> &str {
    if job.command.is_empty() { "Unknown command" } else { &job.command }
}

pub fn title(page: &mut Page, tables: &Tables, job: &JobRow) {
    let several = tables.jobs.iter().filter(|job| job.ranks.is_some()).count() > 1;
    let name =
        if several { format!("Job {}: {}", job.job, name_of(job)) } else { name_of(job).into() };
    page.heading(Ink::Strong, &shorten::middle(&printable(&name), page.width()), "");
    let mut facts = format!(
        "{} wall time, {}",
        duration(job.wall_s),
        counted(job.ranks.unwrap_or(0).into(), "rank"),
    );
    if let Some(hosts) = job.hosts {
        facts += &format!(" on {}", counted(hosts as u64, "host"));
    }
    if job.mpi_share.is_some() {
        facts += &format!(", {} in MPI", percent(job.mpi_share));
    }
    page.paragraph(Ink::Plain, "", &facts);
}

/// For a run without MPI.
pub fn serial_title(page: &mut Page, tables: &Tables) {
    let Some(job) = tables.jobs.iter().max_by(|a, b| a.wall_s.total_cmp(&b.wall_s)) else { return };
    page.heading(Ink::Strong, &shorten::middle(&printable(name_of(job)), page.width()), "");
    let mut facts = format!("{} wall time", duration(job.wall_s));
    // After an `exec`, the same process goes on in another row.
    if let count @ 2.. = tables.processes.iter().filter(|row| row.ending != "exec").count() {
        facts += &format!(", {}", counted(count as u64, "process"));
    }
    // An MPI library that is linked statically shows only by its helper threads.
    let has = |paradigm| tables.regions.iter().any(|row| row.paradigm == paradigm);
    let has_more = has(Paradigm::Pthread) || hotspots::are_present(tables);
    if has_more && !has(Paradigm::OpenMp) && !regions::are_present(tables) {
        facts += ", no MPI calls";
    }
    page.paragraph(Ink::Plain, "", &facts);
}

pub fn jobs(page: &mut Page, jobs: &[&JobRow], room: Room) {
    let length = room.length;
    let limit = length.pick(room.rows.min(3), usize::MAX);
    page.heading(
        Ink::Strong,
        &counted(jobs.len() as u64, "MPI job"),
        length.pick("the longest follows", ""),
    );
    page.grid(
        [
            ("job", Fit::Number, Ink::Plain),
            ("ranks", Fit::Number, Ink::Plain),
            ("wall", Fit::Number, Ink::Plain),
            ("MPI", Fit::Number, Ink::Plain),
            ("command", Fit::Text, Ink::Plain),
        ],
        jobs.iter().take(limit).map(|job| {
            let ranks = job.ranks.unwrap_or(0).to_string();
            [
                job.job.to_string(),
                ranks,
                duration(job.wall_s),
                percent(job.mpi_share),
                job.command.clone(),
            ]
        }),
    );
    omitted(page, jobs.len(), limit, "jobs");
}

pub fn without_mpi(page: &mut Page, tables: &Tables) {
    let (title, advice) = match tables.processes.is_empty() {
        true => ("Nothing was recorded", "No program started with Purlin's library in it."),
        false => {
            ("No MPI calls were recorded", "That is right for a program that does not use MPI.")
        }
    };
    page.heading(Ink::Strong, title, "");
    page.paragraph(Ink::Plain, "", advice);
    page.paragraph(Ink::Plain, "- ", "If MPI is linked statically, link it as a shared library.");
    page.paragraph(
        Ink::Plain,
        "- ",
        "If the ranks run on other hosts or in a container, put purlin next to the program:",
    );
    page.line(&[(Ink::Accent, "    mpirun -n 4 purlin run -- ./app")]);
}

/// As many as there is room for, in order. Before others come the largest, and the first of each
/// program and of each ending.
fn notable(processes: &[ProcessRow], limit: usize) -> impl Iterator<Item = &ProcessRow> {
    let largest = processes.iter().rev().max_by_key(|process| process.peak_rss_bytes);
    let mut kinds = HashSet::new();
    let firsts =
        processes.iter().filter(|it| kinds.insert((it.command.split(' ').next(), &it.ending)));
    let mut shown = BTreeMap::new();
    for process in largest.into_iter().chain(firsts).chain(processes) {
        if shown.len() < limit {
            shown.insert(process.process, process);
        }
    }
    shown.into_values()
}

pub fn processes(page: &mut Page, tables: &Tables, length: Length) {
    if tables.processes.is_empty() {
        return;
    }
    let limit = length.pick(5, 16);
    page.heading(Ink::Strong, "Processes", "");
    page.grid(
        [
            ("rank", Fit::Number, Ink::Plain),
            ("host", Fit::Text, Ink::Plain),
            ("cpus", Fit::Text, Ink::Plain),
            ("wall", Fit::Number, Ink::Plain),
            ("memory", Fit::Number, Ink::Plain),
            ("ending", Fit::Word, Ink::Plain),
            ("command", Fit::Text, Ink::Plain),
        ],
        notable(&tables.processes, limit).map(|process| {
            [
                process.rank.map(|rank| rank.to_string()).unwrap_or_default(),
                process.host.clone(),
                process.cpus.clone().unwrap_or(MISSING.into()),
                duration(process.wall_s),
                process.peak_rss_bytes.map_or(MISSING.into(), bytes),
                process.ending.clone(),
                process.command.clone(),
            ]
        }),
    );
    omitted(page, tables.processes.len(), limit, "processes");
}
