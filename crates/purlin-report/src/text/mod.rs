//! Reports for a terminal: the one-screen summary, and the full text.

mod annotations;
mod calltree;
mod diff;
mod doubts;
mod efficiency;
mod filter;
mod findings;
mod heap;
mod hotspots;
mod io;
mod next;
mod overview;
mod page;
mod pending;
mod ranks;
mod regions;
mod roofline;
mod room;
pub(crate) mod shorten;
mod sites;
mod status;
mod traffic;
mod waits;

pub use diff::{excess_sentence, render as render_diff};
pub use doubts::sentences as warning_sentences;
pub use filter::filter_file;
pub use page::Style;
pub use roofline::missing_roofs;
pub use status::StatusPage;

use crate::Tables;
use page::{Ink, Page};
use purlin_analysis::tables::jobs::JobRow;
use purlin_analysis::text::base_name;
use purlin_analysis::units::{self, rank_list};
use room::{Part, Room, SCREEN};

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

type Section = fn(&mut Page, &Tables, Room);

/// The sections about the whole run, in their order. Each draws nothing if it has nothing to say.
const SECTIONS: &[(Part, Section)] = &[
    (Part::Regions, regions::section),
    (Part::CallTree, calltree::section),
    (Part::Hotspots, hotspots::section),
    (Part::Threads, regions::threads),
    (Part::Heap, heap::section),
    (Part::Io, io::section),
    (Part::Counters, annotations::counters),
    (Part::Markers, annotations::markers),
];

/// Renders a run. `directory` is its path as it should be typed in a shell.
pub fn render(tables: &Tables, directory: &str, length: Length, style: Style) -> String {
    if length == Length::Full {
        return compose(tables, directory, Room::FULL, style);
    }
    let mut text = String::new();
    for room in Room::summaries() {
        text = compose(tables, directory, room, style);
        if text.lines().count() <= SCREEN {
            break;
        }
    }
    // Only on a very narrow terminal is there anything to cut.
    text.split_inclusive('\n').take(SCREEN).collect()
}

fn compose(tables: &Tables, directory: &str, room: Room, style: Style) -> String {
    let (mut page, length) = (Page::new(style), room.length);
    let mut left_out = Vec::new();
    let mut part = |page: &mut Page, part: Part, draw: &dyn Fn(&mut Page)| match room.holds(part) {
        true => draw(page),
        false => left_out.extend(Page::would_show(style, draw).then_some(part)),
    };
    let mut jobs: Vec<&JobRow> = tables.jobs.iter().filter(|job| job.ranks.is_some()).collect();
    // The work is the whole run's: it goes under the title only if that stands for the run.
    let is_one_job = jobs.len() == 1;
    let is_counted = !tables.roofline.is_empty();
    let shows = |(_, section): &(Part, Section)| {
        let room = Room { length: Length::Summary, ..room };
        Page::would_show(style, &|page| section(page, tables, room))
    };
    let is_blank = jobs.is_empty() && !is_counted && !SECTIONS.iter().any(shows);
    pending::hangs(&mut page, tables, room);
    if !is_blank && tables.hangs.is_empty() || !tables.findings.is_empty() {
        findings::section(&mut page, tables, room);
    }
    if jobs.len() > 1 {
        overview::jobs(&mut page, &jobs, room);
    }
    if length == Length::Summary {
        jobs = jobs.into_iter().max_by(|a, b| a.wall_s.total_cmp(&b.wall_s)).into_iter().collect();
    }
    if is_blank {
        overview::without_mpi(&mut page, tables);
    } else if !is_one_job {
        match is_counted {
            true => roofline::title(&mut page, tables),
            false if jobs.is_empty() => overview::serial_title(&mut page, tables),
            false => {}
        }
        if jobs.is_empty() {
            traffic::trace(&mut page, tables, None);
            efficiency::section(&mut page, tables, None, room);
        }
        roofline::section(&mut page, tables, room);
    }
    for job in &jobs {
        overview::title(&mut page, tables, job);
        traffic::trace(&mut page, tables, Some(job));
        efficiency::section(&mut page, tables, Some(job), room);
        if is_one_job {
            roofline::section(&mut page, tables, room);
        }
        part(&mut page, Part::Ranks, &|page| ranks::section(page, tables, job, room));
        pending::section(&mut page, tables, job, room);
        let rows = (room.rows - length.pick(usize::from(is_counted), 0)).max(1);
        part(&mut page, Part::Sites, &|page| sites::costliest(page, tables, job, length, rows));
        if length == Length::Full {
            sites::by_function(&mut page, tables, job);
            traffic::section(&mut page, tables, job);
            waits::section(&mut page, tables, job.job);
        }
    }
    for job in tables.jobs.iter().filter(|job| length == Length::Full && job.ranks.is_none()) {
        waits::section(&mut page, tables, job.job);
    }
    for (name, section) in SECTIONS {
        part(&mut page, *name, &|page| section(page, tables, room));
    }
    if length == Length::Full || is_blank {
        overview::processes(&mut page, tables, length);
    }
    doubts::section(&mut page, tables, room);
    next::section(&mut page, tables, directory, room, &left_out);
    let text = page.finish();
    text.split_inclusive('\n').filter(|line| room.has_gaps || *line != "\n").collect()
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
