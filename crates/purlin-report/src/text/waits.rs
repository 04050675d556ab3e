//! Who waits for whom, and the critical path.

use super::page::{Fit, Ink, Page};
use super::shorten::bare_function;
use super::units::{MISSING, duration, percent};
use super::{location, rank_list};
use crate::Tables;
use purlin_analysis::tables::critical_path::PathRow;
use purlin_analysis::tables::waits::WaitRow;
use std::collections::{BTreeMap, BTreeSet};

const LIMIT: usize = 8;
/// Smaller parts of a list's whole are left to the table.
const LEAST_SHARE: f64 = 0.005;

pub fn section(page: &mut Page, tables: &Tables, job: u32) {
    waits(page, tables.waits.iter().filter(|row| row.job == job));
    path(page, tables.critical_path.iter().filter(|row| row.job == job));
}

/// The rows that share a key, with their time: the longest few.
fn longest<'a, T, K: Ord>(
    rows: impl Iterator<Item = &'a T>,
    key: impl Fn(&'a T) -> K,
    time_s: impl Fn(&T) -> f64,
) -> Vec<(f64, Vec<&'a T>)> {
    let mut groups = BTreeMap::<K, (f64, Vec<&T>)>::new();
    for row in rows {
        let group = groups.entry(key(row)).or_default();
        group.0 += time_s(row);
        group.1.push(row);
    }
    let mut groups = Vec::from_iter(groups.into_values());
    groups.sort_by(|a, b| b.0.total_cmp(&a.0));
    let whole_s: f64 = groups.iter().map(|group| group.0).sum();
    groups.into_iter().take(LIMIT).filter(|group| group.0 >= LEAST_SHARE * whole_s).collect()
}

/// `2`, or with threads `2 t1-3`, or outside MPI `t1-3`.
fn who(all: impl Iterator<Item = (Option<u32>, Option<usize>)>, with_threads: bool) -> String {
    let (ranks, threads): (BTreeSet<_>, BTreeSet<_>) = all.unzip();
    let ranks = Vec::from_iter(ranks.into_iter().flatten());
    let threads = Vec::from_iter(threads.into_iter().flatten().map(|thread| thread as u32));
    let ranks = (!ranks.is_empty()).then(|| rank_list(&ranks));
    let shows_threads = !threads.is_empty() && (with_threads || ranks.is_none() || threads != [0]);
    let threads = shows_threads.then(|| format!("t{}", rank_list(&threads)));
    let words = Vec::from_iter(ranks.into_iter().chain(threads));
    if words.is_empty() { MISSING.into() } else { words.join(" ") }
}

fn waits<'a>(page: &mut Page, rows: impl Iterator<Item = &'a WaitRow>) {
    let key = |row: &'a WaitRow| {
        (row.kind, row.site, &row.call, row.root_rank, row.root_thread, &row.root_function)
    };
    let groups = longest(rows, key, |row| row.time_s);
    if groups.is_empty() {
        return;
    }
    page.heading(Ink::Strong, "Waits", "summed over all who wait, by first cause");
    page.grid(
        [
            ("time", Fit::Number, Ink::Plain),
            ("kind", Fit::Word, Ink::Plain),
            ("who", Fit::Text, Ink::Plain),
            ("in", Fit::Text, Ink::Accent),
            ("where", Fit::Text, Ink::Plain),
            ("for", Fit::Word, Ink::Plain),
            ("busy in", Fit::Function, Ink::Plain),
        ],
        groups.iter().map(|(time_s, rows)| {
            let first = rows[0];
            let call = first.call.as_deref().unwrap_or_default();
            let has_threads = first.site.is_none();
            [
                duration(*time_s),
                first.kind.into(),
                who(rows.iter().map(|row| (row.rank, Some(row.thread))), has_threads),
                // An OpenMP construct's name ends with its line.
                call.split_once(" @")
                    .filter(|_| first.line.is_some())
                    .map_or(call, |it| it.0)
                    .into(),
                match first.line {
                    Some(_) => location(None, first.file.as_deref(), first.line, None),
                    None => first.function.as_deref().map(bare_function).unwrap_or_default(),
                },
                who([(first.root_rank, first.root_thread)].into_iter(), has_threads),
                first.root_function.as_deref().unwrap_or_default().into(),
            ]
        }),
    );
}

fn path<'a>(page: &mut Page, rows: impl Iterator<Item = &'a PathRow> + Clone) {
    let key = |row: &'a PathRow| (&row.function, row.line.filter(|_| row.source == "mpi"));
    let groups = longest(rows.clone(), key, |row| row.time_s);
    if groups.is_empty() {
        return;
    }
    let share = |rows: &[&PathRow]| percent(Some(rows.iter().map(|row| row.share).sum()));
    let length = duration(rows.clone().map(|row| row.time_s).sum());
    let ranks = longest(rows, |row| row.rank, |row| row.time_s).into_iter().take(3);
    let ranks =
        ranks.filter_map(|(_, rows)| Some(format!("rank {} {}", rows[0].rank?, share(&rows))));
    let remark = Vec::from_iter([length].into_iter().chain(ranks)).join(", ");
    page.heading(Ink::Strong, "Critical path", &remark);
    page.grid(
        [
            ("time", Fit::Number, Ink::Plain),
            ("share", Fit::Number, Ink::Plain),
            ("imbalance", Fit::Number, Ink::Plain),
            ("most on", Fit::Word, Ink::Plain),
            ("function", Fit::Function, Ink::Accent),
            ("where", Fit::Text, Ink::Plain),
        ],
        groups.iter().map(|(time_s, rows)| {
            let first = rows[0];
            [
                duration(*time_s),
                share(rows),
                duration(rows.iter().map(|row| row.imbalance_s).sum()),
                who([(first.rank, Some(first.thread))].into_iter(), false),
                first.function.as_deref().unwrap_or("(off the CPU, or not sampled)").into(),
                location(None, first.file.as_deref(), first.line, None),
            ]
        }),
    );
}
