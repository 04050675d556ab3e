//! Where the time goes by region: the costliest, the muted, and those of threads.

use super::page::{Fit, Ink, Page};
use super::room::Room;
use super::units::{MISSING, count, counted, duration, percent};
use super::{Length, location, omitted, shorten};
use crate::Tables;
use purlin_analysis::tables::region_totals::{Paradigm, RegionTotalRow};
use std::cmp::Reverse;

const TABLE: &str = "region-totals";

/// Whether the program's own code has regions.
pub fn are_present(tables: &Tables) -> bool {
    tables.regions.iter().any(|row| matches!(row.paradigm, Paradigm::User | Paradigm::Compiler))
}

/// A time that leaves out the calls of some threads is a lower bound.
pub fn time(seconds: Option<f64>, muted_calls: u64) -> String {
    let bound = if muted_calls > 0 { "≥" } else { "" };
    seconds.map_or(MISSING.into(), |seconds| format!("{bound}{}", duration(seconds)))
}

fn place(row: &RegionTotalRow) -> String {
    location(None, row.file.as_deref(), row.line, None)
}

fn which(shown: usize, all: usize) -> String {
    if shown < all { format!("{shown} of {}, ", count(all as u64)) } else { String::new() }
}

pub fn section(page: &mut Page, tables: &Tables, room: Room) {
    if !are_present(tables) {
        return children(page, tables, room);
    }
    // Waits for a condition have no share, and are shown with the threads.
    let timed: Vec<_> = tables.regions.iter().filter(|row| row.share.is_some()).collect();
    let shown = &timed[..timed.len().min(room.rows)];
    let is_summed = timed.iter().any(|row| row.threads > 1);
    let remark = format!(
        "{}by their own time{}",
        which(shown.len(), timed.len()),
        if is_summed { ", summed over threads" } else { "" }
    );
    page.heading(Ink::Strong, "Costliest regions", &remark);
    let has_groups = shown.iter().any(|row| row.group != shown[0].group);
    let shows_groups = has_groups && room.length == Length::Full && page.width() >= 100;
    page.grid(
        [
            ("share", Fit::Number, Ink::Strong),
            ("own", Fit::Number, Ink::Plain),
            ("total", Fit::Number, Ink::Plain),
            ("calls", Fit::Number, Ink::Plain),
            ("region", Fit::Function, Ink::Accent),
            ("group", Fit::Text, Ink::Plain),
            ("where", Fit::Text, Ink::Plain),
        ],
        shown.iter().map(|row| {
            [
                percent(row.share),
                time(row.exclusive_s, row.muted_calls),
                time(row.inclusive_s, row.muted_calls),
                count(row.calls),
                row.region.to_string(),
                if shows_groups { row.group.to_string() } else { String::new() },
                place(row),
            ]
        }),
    );
    match room.length {
        Length::Summary => muted_line(page, &muted(tables)),
        Length::Full => muted_list(page, &muted(tables), room),
    }
}

/// Without regions of the program's own, most of its time is in none, so these get no shares.
fn children(page: &mut Page, tables: &Tables, room: Room) {
    let rows = Vec::from_iter(tables.regions.iter().filter(|it| it.paradigm == Paradigm::Process));
    if rows.is_empty() || room.length == Length::Summary {
        return;
    }
    page.heading(Ink::Strong, "Starting and awaiting processes", "summed over threads");
    page.grid(
        [
            ("time", Fit::Number, Ink::Strong),
            ("calls", Fit::Number, Ink::Plain),
            ("call", Fit::Function, Ink::Accent),
        ],
        rows.iter().map(|row| {
            [time(row.exclusive_s, row.muted_calls), count(row.calls), row.region.to_string()]
        }),
    );
}

/// Most untimed calls first.
pub fn muted(tables: &Tables) -> Vec<&RegionTotalRow> {
    let is_muted = |row: &&RegionTotalRow| row.untimed_calls > 0 && row.paradigm != Paradigm::Mpi;
    let mut rows: Vec<_> = tables.regions.iter().filter(is_muted).collect();
    rows.sort_by_key(|row| Reverse(row.untimed_calls));
    rows
}

fn muted_line(page: &mut Page, muted: &[&RegionTotalRow]) {
    let name = |row: &&RegionTotalRow| {
        let name = shorten::function(&shorten::bare_function(&row.region), 40);
        format!("{name} ({})", counted(row.calls, "call"))
    };
    let line = |shown: usize| {
        let names = Vec::from_iter(muted[..shown].iter().map(name)).join(", ");
        let more = muted.len() - shown;
        let more = if more > 0 { format!(" and {more} more") } else { String::new() };
        format!("  Muted, only counted: {names}{more}")
    };
    let mut lines = (1..=muted.len().min(4)).rev().map(line);
    let fitting = lines.find(|line| line.chars().count() <= page.width());
    if let Some(line) = fitting.or_else(|| (!muted.is_empty()).then(|| line(1))) {
        page.clipped_line(Ink::Plain, &line);
    }
}

fn muted_list(page: &mut Page, muted: &[&RegionTotalRow], room: Room) {
    if muted.is_empty() {
        return;
    }
    let remark =
        "too small or too deep to time: counted exactly, with their time in their callers'";
    page.heading(Ink::Strong, "Muted functions", remark);
    page.grid(
        [
            ("calls", Fit::Number, Ink::Strong),
            ("untimed", Fit::Number, Ink::Plain),
            ("region", Fit::Function, Ink::Accent),
            ("where", Fit::Text, Ink::Plain),
        ],
        muted.iter().take(room.rows).map(|row| {
            [count(row.calls), count(row.untimed_calls), row.region.to_string(), place(row)]
        }),
    );
    omitted(page, muted.len(), room.rows, TABLE);
}

/// OpenMP's constructs, and the calls in which threads wait for each other.
pub fn threads(page: &mut Page, tables: &Tables, room: Room) {
    let concerns_threads =
        |row: &&RegionTotalRow| matches!(row.paradigm, Paradigm::OpenMp | Paradigm::Pthread);
    let mut rows: Vec<_> = tables.regions.iter().filter(concerns_threads).collect();
    if rows.is_empty() {
        return;
    }
    rows.sort_by(|a, b| b.inclusive_s.unwrap_or(0.0).total_cmp(&a.inclusive_s.unwrap_or(0.0)));
    let has_openmp = rows.iter().any(|row| row.paradigm == Paradigm::OpenMp);
    page.heading(
        Ink::Strong,
        if has_openmp { "Threads and OpenMP" } else { "Threads" },
        &format!("{}summed, with the least and most of a thread", which(room.rows, rows.len())),
    );
    let extreme = |row: &RegionTotalRow, seconds| match row.threads {
        1 => String::new(),
        _ => time(seconds, 0),
    };
    let is_wide = page.width() >= 100;
    let is_in_name = |row: &RegionTotalRow| row.region.ends_with(&place(row));
    page.grid(
        [
            ("time", Fit::Number, Ink::Strong),
            ("calls", Fit::Number, Ink::Plain),
            ("threads", Fit::Number, Ink::Plain),
            ("least", Fit::Number, Ink::Plain),
            ("most", Fit::Number, Ink::Plain),
            ("region", Fit::Function, Ink::Accent),
            ("where", Fit::Text, Ink::Plain),
        ],
        rows.iter().take(room.rows).map(|row| {
            [
                time(row.inclusive_s, row.muted_calls),
                count(row.calls),
                count(row.threads as u64),
                extreme(row, row.thread_min_s),
                extreme(row, row.thread_max_s),
                row.region.to_string(),
                if is_wide && !is_in_name(row) { place(row) } else { String::new() },
            ]
        }),
    );
}
