//! Counted work, its time, and what limits it.

mod grids;
mod notes;
mod plot;

pub use notes::missing_roofs;

use super::page::{Ink, Page};
use super::room::Room;
use super::units::{MISSING, counted, duration, quantity};
use super::{Length, omitted, shorten};
use crate::Tables;
use grids::Line;
use purlin_analysis::tables::roofline::{self, RooflineRow};
use purlin_analysis::text::printable;

/// The summary leaves out code with less than this of the run.
const NEGLIGIBLE: f64 = 0.005;
/// It has room for no more of the user's regions.
const SUMMARY_REGIONS: usize = 4;

fn of_scope<'a>(tables: &'a Tables, scope: &str) -> Vec<&'a RooflineRow> {
    tables.roofline.iter().filter(|row| row.scope == scope).collect()
}

/// Without those that only ran in MPI or in the OpenMP runtime.
fn threads(tables: &Tables) -> Vec<&RooflineRow> {
    let mut threads = of_scope(tables, roofline::THREAD);
    threads.retain(|row| row.instructions > 0);
    threads
}

/// For a run without MPI, which has no job to head its report.
pub fn title(page: &mut Page, tables: &Tables) {
    let (Some(program), Some(basis)) = (tables.roofline.first(), &tables.basis) else { return };
    page.heading(Ink::Strong, &shorten::middle(&printable(&program.name), page.width()), "");
    let threads = counted(threads(tables).len() as u64, "thread");
    let mut facts =
        format!("{} wall time, {threads}", basis.wall_s.map_or(MISSING.into(), duration));
    if tables.processes.len() > 1 {
        facts += &format!(" in {}", counted(tables.processes.len() as u64, "process"));
    }
    facts += &format!(", {} instructions", quantity(program.instructions));
    page.paragraph(Ink::Plain, "", &facts);
}

pub fn section(page: &mut Page, tables: &Tables, room: Room) {
    let (length, limit) = (room.length, room.rows.max(2));
    let (Some(program), Some(basis)) = (tables.roofline.first(), &tables.basis) else { return };
    let title = program.verdict.map_or("Roofline".into(), |verdict| format!("Roofline: {verdict}"));
    let mix = notes::mix(basis);
    match program.partial {
        true => page.heading(Ink::Alarm, &format!("{title}, from partial counts (*)"), ""),
        false => page.heading(Ink::Strong, &title, &mix),
    }

    let threads = threads(tables);
    let is_crowded = threads.len() > length.pick(limit.min(5) - 1, 32);
    let groups = if is_crowded { roofline::grouped(&threads) } else { Vec::new() };
    let mut lines = vec![Line::of("program", program)];
    if is_crowded {
        lines.extend(groups.iter().map(Line::of_group));
    } else if threads.len() > 1 {
        lines.extend(threads.iter().map(|row| Line::of(&*row.name, row)));
    }
    let kernels = roofline::kernels(&tables.roofline);
    let notable = kernels.iter().filter(|(_, weight)| *weight >= NEGLIGIBLE).take(limit);
    let notable = Vec::from_iter(notable.map(|&(row, _)| Line::of_code(row)));
    let regions = of_scope(tables, roofline::REGION);
    let marked = heaviest(&regions, program, limit, Line::of_region);
    if length == Length::Summary {
        lines.extend(marked.iter().take(room.rows.min(SUMMARY_REGIONS)).cloned());
        lines.extend(notable.iter().cloned());
    }
    grids::verdicts(page, &lines, basis);

    if program.partial || mix.len() + title.len() + 2 > page.width() {
        page.paragraph(Ink::Plain, "", &mix);
    }
    let functions = of_scope(tables, roofline::FUNCTION);
    if program.flops > 0 {
        page.paragraph(Ink::Plain, "", &notes::roofs(basis, program, &functions, length));
    }
    let mut traffic = notes::traffic(basis, room.is_terse).to_owned();
    let is_open =
        lines.iter().chain(&marked).chain(&notable).any(|line| line.row.verdict.is_none());
    if is_open && basis.simulation.is_on && missing_roofs(basis).is_none() {
        traffic += " A verdict is left out where the figures allow two.";
    }
    page.paragraph(Ink::Faint, "", format!("{traffic} {}", notes::runtimes(program)).trim_end());
    if length == Length::Summary {
        return;
    }

    plot::section(page, tables);
    let loops = of_scope(tables, roofline::LOOP);
    let telling = notable.iter().filter(|line| line.row.scope == roofline::LOOP);
    let longest = heaviest(&functions, program, limit, Line::of_code);
    for (title, remark, all, lines) in [
        ("Work by region", "with callees", &regions, marked.clone()),
        ("Work by function", "without callees", &functions, longest),
        ("Work by loop", "the innermost that matter", &loops, telling.cloned().collect()),
    ] {
        if !lines.is_empty() {
            page.heading(Ink::Strong, title, &format!("over all threads, {remark}"));
            grids::verdicts(page, &lines, basis);
            omitted(page, all.len(), lines.len(), "roofline");
        }
    }
    if marked.iter().chain(&notable).any(|line| line.row.dram_bytes.is_some()) {
        page.heading(Ink::Strong, "Traffic", "bytes that each level gives and takes back");
        grids::traffic(page, &[&lines[..1], &marked, &notable].concat());
    }
}

fn heaviest<'a>(
    rows: &[&'a RooflineRow],
    program: &RooflineRow,
    limit: usize,
    line: fn(&'a RooflineRow) -> Line<'a>,
) -> Vec<Line<'a>> {
    let mut rows = rows.to_vec();
    rows.sort_by_key(|row| std::cmp::Reverse(row.flops.saturating_add(row.instructions)));
    rows.sort_by(|a, b| roofline::weight(b, program).total_cmp(&roofline::weight(a, program)));
    rows.into_iter().take(limit).map(line).collect()
}
