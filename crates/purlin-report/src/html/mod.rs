//! The HTML report: one document with the scripts of `web/`, and a part of the data for each section.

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
use serde::Serialize;
use serde_json::Value;
use sources::Sources;
use std::io::{self, Write};

/// What the user chose.
pub struct Options {
    /// The run's directory, as a word for a shell.
    pub directory: String,
    /// Whether the page may hold source text.
    pub has_source: bool,
}

/// What the sections draw on.
struct Run<'a> {
    analysis: &'a Analysis,
    tables: Tables,
    options: &'a Options,
}

/// The page's data, as `web/core/data.js` describes it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Page {
    version: &'static str,
    title: String,
    directory: String,
    is_served: bool,
    overview: Value,
    timeline: Value,
    mpi: Value,
    roofline: Value,
    memory: Value,
    code: Value,
    changes: Value,
}

impl Page {
    /// The report on a run.
    pub fn of(analysis: &Analysis, options: &Options) -> Page {
        let run = &Run { analysis, tables: Tables::of(analysis), options };
        let sources = &mut Sources::default();
        let jobs = run.tables.jobs.iter();
        let main = jobs.max_by(|a, b| {
            a.ranks.is_some().cmp(&b.ranks.is_some()).then(a.wall_s.total_cmp(&b.wall_s))
        });
        let command = main.map(|job| &job.command).filter(|command| !command.is_empty());
        Page {
            version: env!("CARGO_PKG_VERSION"),
            title: command.unwrap_or(&options.directory).clone(),
            directory: options.directory.clone(),
            is_served: false,
            overview: overview::part(run, sources),
            timeline: timeline::part(run, sources),
            mpi: mpi::part(run, sources),
            roofline: roofline::part(run, sources),
            memory: memory::part(run, sources),
            // Last, as it holds the source text that the others have asked for.
            code: code::part(run, sources),
            changes: Value::Null,
        }
    }

    /// Writes the document.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        document::write(self, self.is_served, out)
    }
}
