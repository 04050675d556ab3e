//! Reports for a terminal: the one-screen summary, and the full text.

mod doubts;
mod overview;
mod page;
mod pending;
mod ranks;
mod roofline;
mod shorten;
mod sites;
mod traffic;
mod units;

pub use doubts::sentences as warning_sentences;
pub use page::Style;
pub use roofline::missing_roofs;

use crate::Tables;
use page::{Ink, Page};
use purlin_analysis::tables::jobs::JobRow;
use purlin_analysis::text::{base_name, number_list};

/// A terminal of 24 lines, less one for the prompt.
const SCREEN: usize = 23;
const FEWEST_SITES: usize = 3;

/// How much a report shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    /// What fits on one screen, about the job that took longest.
    Summary,
    /// Every job, in more detail.
    Full,
}

impl Length {
    fn pick<T>(self, summary: T, full: T) -> T {
        if self == Length::Summary { summary } else { full }
    }
}

/// Renders a run. `directory` is its path as it should be typed in a shell.
pub fn render(tables: &Tables, directory: &str, length: Length, style: Style) -> String {
    // The summary gives the call sites and functions whatever room the rest leaves.
    let mut sites = length.pick(8, 20);
    loop {
        let text = compose(tables, directory, length, style, sites);
        if length == Length::Full || text.lines().count() <= SCREEN {
            return text;
        }
        if sites == FEWEST_SITES {
            // Only the gaps between sections are left to give up.
            return text.split_inclusive('\n').filter(|line| *line != "\n").collect();
        }
        sites -= 1;
    }
}

fn compose(tables: &Tables, directory: &str, length: Length, style: Style, sites: usize) -> String {
    let mut page = Page::new(style);
    let mut jobs: Vec<&JobRow> = tables.jobs.iter().filter(|job| job.ranks.is_some()).collect();
    if jobs.len() > 1 {
        overview::jobs(&mut page, &jobs, length);
    }
    if length == Length::Summary {
        jobs = jobs.into_iter().max_by(|a, b| a.wall_s.total_cmp(&b.wall_s)).into_iter().collect();
    }
    let is_counted = !tables.roofline.is_empty();
    // The work is the whole run's: it goes under the title only if that stands for the run.
    let is_one_job = tables.jobs.iter().filter(|job| job.ranks.is_some()).count() == 1;
    if !is_one_job {
        roofline::title(&mut page, tables);
        roofline::section(&mut page, tables, length, sites);
    }
    for job in &jobs {
        overview::title(&mut page, tables, job);
        if is_one_job {
            roofline::section(&mut page, tables, length, sites);
        }
        traffic::trace(&mut page, tables, job);
        ranks::section(&mut page, tables, job, length);
        pending::section(&mut page, tables, job, length);
        sites::costliest(
            &mut page,
            tables,
            job,
            length,
            sites - length.pick(usize::from(is_counted), 0),
        );
        if length == Length::Full {
            sites::by_function(&mut page, tables, job);
            traffic::section(&mut page, tables, job);
        }
    }
    if jobs.is_empty() && !is_counted {
        overview::without_mpi(&mut page, tables);
    }
    if length == Length::Full || (jobs.is_empty() && !is_counted) {
        overview::processes(&mut page, tables, length);
    }
    doubts::section(&mut page, tables, length);
    overview::next_steps(&mut page, tables, directory, length);
    page.finish()
}

/// `file.c:12`, or the module where there is no line and the function does not name it already.
fn location(
    function: Option<&str>,
    file: Option<&str>,
    line: Option<u32>,
    module: Option<&str>,
) -> String {
    match (file, line, module.map(base_name)) {
        (Some(file), Some(line), _) => format!("{}:{line}", base_name(file)),
        (.., Some(module))
            if !function.is_some_and(|name| name.starts_with(&format!("{module}+"))) =>
        {
            module.into()
        }
        _ => String::new(),
    }
}

/// Ascending ranks as `0,4-7`; a long list is cut, and says how long it is.
fn rank_list(ranks: &[u32]) -> String {
    const ROOM: usize = 16;
    let list = number_list(ranks.iter().copied());
    match list.get(..=ROOM).map(|start| start.rsplit_once(',')) {
        Some(Some((start, _))) => format!("{start},… ({})", ranks.len()),
        _ => list,
    }
}

/// Says how many rows a section left out, and which table has them.
fn omitted(page: &mut Page, all: usize, shown: usize, table: &str) {
    if all > shown {
        page.paragraph(
            Ink::Faint,
            "",
            &format!("… and {} more in the table {table}", units::count((all - shown) as u64)),
        );
    }
}

#[cfg(test)]
mod tests;
