//! What the commands that make a web page share.

use std::env;
use std::path::Path;

use anyhow::{Context, Result};
use purlin_analysis::Analysis;
use purlin_report::html::{Options, Page};
use purlin_timeline::Index;

use super::report::word_for;
use crate::output;

/// The options of every command that makes a web page.
#[derive(clap::Args)]
pub struct PageArgs {
    /// Leave the program's source text out of the web page
    #[arg(long)]
    no_source: bool,
}

/// A run's page, and the index of its trace if it has one.
pub struct Prepared {
    pub page: Page,
    pub index: Option<Index>,
}

impl PageArgs {
    pub fn prepare(&self, analysis: &Analysis, is_served: bool) -> Result<Prepared> {
        // The index comes first, since its pass over the events gives the waits too.
        let index = index_of(analysis)?;
        let options =
            Options { directory: word_for(analysis), has_source: !self.no_source, is_served };
        Ok(Prepared { page: Page::of(analysis, &options), index })
    }
}

impl Prepared {
    pub fn write(&self, file: Option<&Path>) -> Result<()> {
        output::write(file, |out| Ok(self.page.write(self.index.as_ref(), out)?))
    }
}

fn index_of(analysis: &Analysis) -> Result<Option<Index>> {
    // A login node's /tmp is small, or is memory. Where the trace lies there is room for its like.
    let (temporary, own) = (env::temp_dir(), analysis.run.path.as_path());
    let mut folders = [own, &temporary];
    if env::var_os("TMPDIR").is_some() {
        folders.reverse();
    }
    Index::build(analysis, &folders)
        .context("cannot store the timeline's index; set TMPDIR to a folder with room for it")
}
