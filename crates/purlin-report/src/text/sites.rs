//! Where the time in MPI goes: by call site, and by MPI function.

use super::page::{Fit, Ink, Page};
use super::units::{MISSING, bytes, count, duration, percent};
use super::{Length, location, omitted, shorten};
use crate::Tables;
use purlin_analysis::tables::jobs::JobRow;
use purlin_analysis::tables::mpi_site_totals::SiteTotalRow;

pub fn costliest(page: &mut Page, tables: &Tables, job: &JobRow, length: Length, limit: usize) {
    let sites: Vec<_> = tables
        .sites
        .iter()
        .filter(|site| site.job == job.job && site.share_of_mpi.is_some())
        .collect();
    if sites.is_empty() {
        return;
    }
    let shown = &sites[..sites.len().min(limit)];
    let which = if shown.len() < sites.len() {
        format!("{} of {}, ", shown.len(), sites.len())
    } else {
        String::new()
    };
    page.heading(Ink::Strong, "Costliest call sites", &format!("{which}summed over ranks"));
    let is_wide = page.width() >= 100;
    let rows = shown.iter().map(|site| {
        let cells = [
            percent(site.share_of_mpi),
            time(site.time_s),
            count(site.calls),
            if is_wide && site.bytes_sent > 0 { bytes(site.bytes_sent) } else { String::new() },
            site.call.to_string(),
            site.function.as_deref().map(shorten::bare_function).unwrap_or_default(),
            // A module's name is not worth squeezing the function for.
            location(
                site.function.as_deref(),
                site.file.as_deref(),
                site.line,
                site.module.as_deref().filter(|_| is_wide),
            ),
        ];
        (cells, callers(site))
    });
    let columns = [
        ("share", Fit::Number, Ink::Strong),
        ("time", Fit::Number, Ink::Plain),
        ("calls", Fit::Number, Ink::Plain),
        ("sent", Fit::Number, Ink::Plain),
        ("call", Fit::Text, Ink::Accent),
        ("function", Fit::Function, Ink::Plain),
        ("where", Fit::Text, Ink::Plain),
    ];
    page.grid_with_remarks(columns, rows);
    if length == Length::Full {
        spread(page, shown);
    }
}

/// The site's callers, nearest first.
fn callers(site: &SiteTotalRow) -> String {
    let stack = site.stack.as_deref().unwrap_or_default().rsplit(';').skip(1);
    let names =
        stack.map(|name| format!("← {}", shorten::function(&shorten::bare_function(name), 36)));
    names.collect::<Vec<_>>().join(" ")
}

fn spread(page: &mut Page, sites: &[&SiteTotalRow]) {
    let shared: Vec<_> = sites.iter().filter(|site| site.ranks > 1).take(8).collect();
    if shared.is_empty() {
        return;
    }
    let rank = |rank: Option<u32>| rank.map(|rank| format!("[{rank}]")).unwrap_or_default();
    page.heading(
        Ink::Strong,
        "Spread over ranks",
        "the rank that waits least is often the late one",
    );
    page.grid(
        [
            ("least", Fit::Number, Ink::Plain),
            ("rank", Fit::Word, Ink::Faint),
            ("most", Fit::Number, Ink::Plain),
            ("rank", Fit::Word, Ink::Faint),
            ("call", Fit::Text, Ink::Accent),
            ("function", Fit::Function, Ink::Plain),
            ("where", Fit::Text, Ink::Plain),
        ],
        shared.into_iter().map(|site| {
            [
                time(site.rank_min_s),
                rank(site.min_rank),
                time(site.rank_max_s),
                rank(site.max_rank),
                site.call.to_string(),
                site.function.as_deref().map(shorten::bare_function).unwrap_or_default(),
                location(None, site.file.as_deref(), site.line, None),
            ]
        }),
    );
}

pub fn by_function(page: &mut Page, tables: &Tables, job: &JobRow) {
    const LIMIT: usize = 20;
    let mut calls: Vec<_> = tables.calls.iter().filter(|call| call.job == job.job).collect();
    let all = calls.len();
    calls.truncate(LIMIT);
    calls.sort_by_key(|call| call.share_of_mpi.is_none());
    if calls.is_empty() {
        return;
    }
    let moved = |count: u64| {
        if count > 0 { bytes(count) } else { String::new() }
    };
    page.heading(Ink::Strong, "MPI functions", "starting and ending MPI are outside the share");
    page.grid(
        [
            ("share", Fit::Number, Ink::Strong),
            ("time", Fit::Number, Ink::Plain),
            ("calls", Fit::Number, Ink::Plain),
            ("call", Fit::Text, Ink::Accent),
            ("longest", Fit::Number, Ink::Plain),
            ("sent", Fit::Number, Ink::Plain),
            ("I/O", Fit::Number, Ink::Plain),
            ("RMA", Fit::Number, Ink::Plain),
        ],
        calls.iter().map(|call| {
            [
                percent(call.share_of_mpi),
                time(call.time_s),
                count(call.calls),
                call.call.to_string(),
                time(call.max_s),
                moved(call.bytes_sent),
                moved(call.io_bytes),
                moved(call.rma_bytes),
            ]
        }),
    );
    omitted(page, all, LIMIT, "mpi-calls");
}

fn time(seconds: Option<f64>) -> String {
    seconds.map_or(MISSING.into(), duration)
}
