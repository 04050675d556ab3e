//! How much of the cores' time went into useful work.

use super::Length;
use super::page::{Fit, Ink, Page, bar};
use super::room::Room;
use super::units::{duration, percent};
use crate::Tables;
use purlin_analysis::findings::wording::{self, capital};
use purlin_analysis::tables::efficiency::*;
use purlin_analysis::tables::jobs::JobRow;

const BAR: usize = 20;
/// The full report has a tree for at most this many processes outside MPI.
const MOST_PROCESSES: usize = 4;

/// Those of an MPI job, or without one of the processes that ran longest.
fn shown<'a>(tables: &'a Tables, job: Option<&JobRow>) -> Vec<&'a Efficiency> {
    let is_wanted = |it: &&Efficiency| job.map_or(it.process.is_some(), |job| it.job == job.job);
    let mut shown = Vec::from_iter(tables.efficiency.iter().filter(is_wanted));
    let runtime_s = |it: &Efficiency| it.rows.first().map_or(0.0, |row| row.runtime_s);
    shown.sort_by(|a, b| runtime_s(b).total_cmp(&runtime_s(a)));
    shown.truncate(MOST_PROCESSES);
    shown
}

/// A line beneath the summary's title, or the full report's trees.
pub fn section(page: &mut Page, tables: &Tables, job: Option<&JobRow>, room: Room) {
    let shown = shown(tables, job);
    if room.length == Length::Full {
        let names_process = shown.len() > 1;
        shown.iter().for_each(|efficiency| tree(page, efficiency, names_process));
    } else if let Some(text) = shown.first().filter(|_| room.rows > 1).and_then(|it| line(it)) {
        page.clipped_line(Ink::Plain, &format!("  {text}"));
    }
}

fn line(efficiency: &Efficiency) -> Option<String> {
    let value = |metric| efficiency.get(metric).map(wording::percent);
    let factors = match (value(MPI_PARALLEL), value(OPENMP_PARALLEL)) {
        (Some(mpi), Some(openmp)) => format!("MPI {mpi} × OpenMP {openmp}"),
        _ => format!(
            "load balance {} × communication {}",
            value(LOAD_BALANCE)?,
            value(COMMUNICATION)?
        ),
    };
    Some(format!("Efficiency {} = {factors}", value(PARALLEL)?))
}

fn tree(page: &mut Page, efficiency: &Efficiency, names_process: bool) {
    let title = match efficiency.process.filter(|_| names_process) {
        Some(process) => format!("Efficiency of process {process}"),
        None => "Efficiency".into(),
    };
    let rows = &efficiency.rows;
    let remark = rows.first().map(|row| {
        format!("POP's multiplicative metrics over {}; 80% is acceptable", duration(row.runtime_s))
    });
    page.heading(Ink::Strong, &title, &remark.unwrap_or_default());
    let parent_of = |row: &&EfficiencyRow| rows.iter().find(|it| Some(it.metric) == row.parent);
    if !rows.is_empty() {
        page.grid(
            [
                ("metric", Fit::Word, Ink::Plain),
                ("value", Fit::Number, Ink::Strong),
                ("", Fit::Word, Ink::Accent),
                ("the rest is lost to", Fit::Text, Ink::Faint),
            ],
            rows.iter().map(|row| {
                let depth = std::iter::successors(Some(row), parent_of).count() - 1;
                let value = Some(row.value);
                let name = "  ".repeat(depth) + row.metric;
                [name, percent(value), bar(value, BAR), loss(row.metric).into()]
            }),
        );
    }
    if let Some(gap) = efficiency.gap {
        let text = if rows.is_empty() { format!("Not known: {gap}") } else { capital(gap) };
        page.paragraph(Ink::Faint, "", &format!("{text}."));
    }
}

fn loss(metric: &str) -> &'static str {
    match metric {
        LOAD_BALANCE => "uneven work",
        COMMUNICATION => "even the busiest one's waits",
        MPI_PARALLEL => "MPI",
        "mpi-load-balance" => "uneven work of ranks",
        "mpi-communication" => "the busiest rank's time in MPI",
        "serialisation" => "ranks that take turns",
        "transfer" => "moving data",
        OPENMP_PARALLEL => "OpenMP",
        "openmp-load-balance" => "uneven or serial work of threads",
        "openmp-communication" => "barriers and locks",
        _ => "",
    }
}
