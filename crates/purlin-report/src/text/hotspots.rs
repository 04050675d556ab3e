//! Where the computing goes, from CPU samples: by function, and by line.

use super::page::{Fit, Ink, Page};
use super::room::Room;
use super::units::{counted, duration, percent};
use super::{Length, location, omitted, regions, shorten};
use crate::Tables;
use purlin_analysis::samples::FEW_SAMPLES;
use purlin_analysis::tables::hotspot_functions::FunctionRow;

/// With fewer, a summary has better uses for its lines.
const FEWEST_IN_SUMMARY: u64 = 20;
/// With fewer rows each, one longer list says more.
const FEWEST_OF_TWO_LISTS: usize = 4;
/// A job with less than this part of the busiest one's samples is a script or a helper.
const MINOR_JOB: u64 = 20;

fn samples(functions: &[FunctionRow]) -> u64 {
    functions.iter().map(|row| row.samples).fold(0, u64::saturating_add)
}

/// Whether the summary has this section, if there is room.
pub fn are_present(tables: &Tables) -> bool {
    of_summary(tables).is_some()
}

fn by_job(tables: &Tables) -> impl Iterator<Item = &[FunctionRow]> {
    tables.hot_functions.chunk_by(|a, b| a.job == b.job)
}

/// The functions of the job that the summary is about.
fn of_summary(tables: &Tables) -> Option<&[FunctionRow]> {
    let parallel = tables.jobs.iter().filter(|job| job.ranks.is_some());
    let longest = parallel.max_by(|a, b| a.wall_s.total_cmp(&b.wall_s));
    let jobs = by_job(tables).filter(|rows| longest.is_none_or(|job| job.job == rows[0].job));
    jobs.max_by_key(|rows| samples(rows)).filter(|rows| samples(rows) >= FEWEST_IN_SUMMARY)
}

pub fn section(page: &mut Page, tables: &Tables, room: Room) {
    if room.length == Length::Summary {
        // These measure the same functions, and have more to say of them.
        let is_told = !tables.roofline.is_empty() || regions::are_present(tables) && room.is_terse;
        let Some(rows) = of_summary(tables).filter(|_| !is_told) else { return };
        let is_alone = rows[0].max_rank.is_none() && !regions::are_present(tables);
        if is_alone && room.rows >= FEWEST_OF_TWO_LISTS {
            functions(page, "", rows, room);
            return lines(page, tables, "", rows[0].job, room);
        }
        let factor = if is_alone && !room.is_terse { 2 } else { 1 };
        return functions(page, "", rows, Room { rows: factor * room.rows, ..room });
    }
    let most = by_job(tables).map(samples).max().unwrap_or(0);
    for rows in by_job(tables).filter(|rows| samples(rows) >= most / MINOR_JOB) {
        let job = rows[0].job;
        let whose = match tables.jobs.iter().find(|row| row.job == job) {
            _ if by_job(tables).count() == 1 => String::new(),
            Some(row) if row.ranks.is_none() => " outside MPI jobs".into(),
            _ => format!(" of job {job}"),
        };
        functions(page, &whose, rows, room);
        lines(page, tables, &whose, job, room);
    }
}

/// The summary leaves out what a few stray samples hit.
fn is_shown(share: Option<f64>, room: Room) -> bool {
    share.is_some_and(|share| share > room.length.pick(0.01, 0.0))
}

fn functions(page: &mut Page, whose: &str, all: &[FunctionRow], room: Room) {
    let shown =
        all.iter().enumerate().take_while(|(at, row)| *at == 0 || is_shown(row.share, room));
    let shown = &all[..shown.count().min(room.rows)];
    let remark = match samples(all) {
        few @ ..FEW_SAMPLES => format!("only {}, so the figures are rough", counted(few, "sample")),
        many => format!("CPU time spent computing, from {}", counted(many, "sample")),
    };
    page.heading(Ink::Strong, &format!("Hottest functions{whose}"), &remark);
    let (is_full, is_wide) = (room.length == Length::Full, page.width() >= 100);
    let has_spread = shown.iter().any(|row| row.min_rank != row.max_rank);
    let extreme = |seconds: Option<f64>, rank: Option<u32>| match seconds.zip(rank) {
        Some((seconds, rank)) if has_spread => format!("{} [{rank}]", duration(seconds)),
        _ => String::new(),
    };
    let columns = [
        ("share", Fit::Number, Ink::Strong),
        ("own", Fit::Number, Ink::Plain),
        ("total", Fit::Number, Ink::Plain),
        ("least rank", Fit::Number, Ink::Plain),
        ("most rank", Fit::Number, Ink::Plain),
        ("function", Fit::Function, Ink::Accent),
        ("hottest line", Fit::Text, Ink::Plain),
    ];
    let rows = shown.iter().map(|row| {
        let place = match called_from(row) {
            Some(caller) if !is_full => format!("from {caller}"),
            Some(_) => location(Some(&row.function), None, None, row.module.as_deref()),
            None => {
                let module = row.module.as_deref().filter(|_| is_wide || !has_spread);
                location(Some(&row.function), row.file.as_deref(), row.line, module)
            }
        };
        let cells = [
            percent(row.share),
            duration(row.time_s),
            if is_wide && is_full || !has_spread {
                duration(row.inclusive_s)
            } else {
                String::new()
            },
            extreme(row.rank_min_s, row.min_rank),
            extreme(row.rank_max_s, row.max_rank),
            shorten::bare_function(&row.function),
            place,
        ];
        (cells, if is_full { caller_remark(row) } else { String::new() })
    });
    page.grid_with_remarks(columns, rows);
    if is_full {
        let with_own_time = all.iter().filter(|row| row.samples > 0).count();
        omitted(page, with_own_time, shown.len(), "hotspot-functions");
    }
}

/// The program's line that calls a library's function, or its function where there is no line.
fn called_from(row: &FunctionRow) -> Option<String> {
    let caller = row.caller.as_deref()?;
    let place = location(None, row.caller_file.as_deref(), row.caller_line, None);
    let place = if place.is_empty() { shorten::bare_function(caller) } else { place };
    let is_only = row.caller_share.is_some_and(|share| share >= 0.9);
    Some(if is_only { place } else { place + " and others" })
}

fn caller_remark(row: &FunctionRow) -> String {
    let Some(caller) = row.caller.as_deref() else { return String::new() };
    let caller = shorten::function(&shorten::bare_function(caller), 36);
    let place = location(None, row.caller_file.as_deref(), row.caller_line, None);
    let place = if place.is_empty() { place } else { format!(" ({place})") };
    format!("← {} of it from {caller}{place}", percent(row.caller_share))
}

fn lines(page: &mut Page, tables: &Tables, whose: &str, job: u32, room: Room) {
    let all = tables.hot_lines.iter().filter(|row| row.job == job && row.line.is_some());
    let all = Vec::from_iter(all.filter(|row| is_shown(row.share, room)));
    if all.is_empty() {
        return;
    }
    let limit = room.length.pick(room.rows, room.rows / 2);
    let remark = "with the library functions that they call";
    page.heading(Ink::Strong, &format!("Hottest lines{whose}"), remark);
    page.grid(
        [
            ("share", Fit::Number, Ink::Strong),
            ("time", Fit::Number, Ink::Plain),
            ("in libraries", Fit::Number, Ink::Plain),
            ("line", Fit::Text, Ink::Accent),
            ("function", Fit::Function, Ink::Plain),
        ],
        all.iter().take(limit).map(|row| {
            [
                percent(row.share),
                duration(row.time_s),
                if row.library_s > 0.0 { duration(row.library_s) } else { String::new() },
                location(None, row.file.as_deref(), row.line, None),
                shorten::bare_function(&row.function),
            ]
        }),
    );
    if room.length == Length::Full {
        omitted(page, all.len(), limit, "hotspot-lines");
    }
}
