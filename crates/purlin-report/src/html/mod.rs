//! The HTML report: one document with the scripts of `web/`, and a part of the data for each section.

mod changes;
mod code;
mod document;
mod memory;
mod mpi;
mod overview;
mod packed;
mod roofline;
mod sources;
mod timeline;

use crate::Tables;
use purlin_analysis::Analysis;
use purlin_analysis::diff::Diff;
use purlin_timeline::{Index, Notable};
use serde::Serialize;
use serde_json::Value;
use sources::Sources;
use std::io::{self, Write};

/// A file is no larger, so that it can be mailed.
const MOST_BYTES: usize = 10_000_000;

/// What the user chose.
pub struct Options {
    /// The run's directory, as a word for a shell.
    pub directory: String,
    /// Whether the page may hold source text.
    pub has_source: bool,
    /// Whether `purlin view` is there to give more detail.
    pub is_served: bool,
}

/// What the sections draw on.
struct Run<'a> {
    analysis: &'a Analysis,
    tables: Tables,
}

/// The page's data but for its timeline, as `web/core/data.js` describes it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Page {
    version: &'static str,
    title: String,
    directory: String,
    is_served: bool,
    overview: Value,
    waits: Value,
    mpi: Value,
    code: Value,
    roofline: Value,
    memory: Value,
    changes: Value,
    sources: Value,
    #[serde(skip)]
    notable: Notable,
}

impl Page {
    /// The report on a run.
    pub fn of(analysis: &Analysis, options: &Options) -> Page {
        let run = &Run { analysis, tables: Tables::of(analysis) };
        let sources = &mut Sources::default();
        let main = run.tables.jobs.iter().max_by(|a, b| {
            a.ranks.is_some().cmp(&b.ranks.is_some()).then(a.wall_s.total_cmp(&b.wall_s))
        });
        let command = main.map(|job| &job.command).filter(|command| !command.is_empty());
        Page {
            version: env!("CARGO_PKG_VERSION"),
            title: packed::shortened(command.unwrap_or(&options.directory)),
            directory: options.directory.clone(),
            is_served: options.is_served,
            // In the order in which their lines get room in the page.
            overview: overview::part(run, sources),
            code: code::part(run, sources),
            roofline: roofline::part(run, sources),
            mpi: mpi::part(run, sources),
            waits: timeline::waits(run, sources),
            memory: memory::part(run, sources),
            sources: if options.has_source { sources.texts(analysis) } else { Value::Null },
            changes: Value::Null,
            notable: timeline::notable(run),
        }
    }

    /// Adds what has changed since another run. This one is B.
    pub fn with_changes(self, diff: &Diff) -> Page {
        Page { changes: changes::part(diff), ..self }
    }

    /// Writes the document, with as much of the run's timeline as there is room for.
    pub fn write(&self, index: Option<&Index>, out: &mut dyn Write) -> io::Result<()> {
        let head = document::head(self.is_served) + &document::carrier("page", self)?;
        let timeline = timeline::carrier(self, index, MOST_BYTES.saturating_sub(head.len()))?;
        [head, timeline].iter().try_for_each(|text| out.write_all(text.as_bytes()))
    }
}
