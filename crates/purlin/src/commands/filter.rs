//! `purlin filter`: a filter file for the next run.

use std::path::PathBuf;

use anyhow::Result;
use clap::ValueHint;
use purlin_analysis::proposal::{Limits, Proposal};
use purlin_analysis::text;
use purlin_report::text::filter_file;

use crate::{output, reading, runs, terminal};

const EXAMPLES: &str = "\
Examples:
  purlin filter app.purlin -o app.filter           leave out the small, frequent regions
  purlin run --trace --filter app.filter -- ./app  the next run
  purlin filter --shorter-than 100                 leave out more, from the newest run here";

/// Propose a filter file for the regions that cost most to record beside their own time
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The run directory [default: the newest run in the current folder]
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    directory: Option<PathBuf>,
    /// Write to FILE, not to standard output
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,
    /// Only regions whose mean call, with its callees, is shorter
    #[arg(long, value_name = "MICROSECONDS", default_value = "5", value_parser = positive)]
    shorter_than: f64,
    /// Only regions with at least this many calls in the run
    #[arg(long, value_name = "N", default_value = "1000")]
    min_calls: u64,
}

fn positive(text: &str) -> Result<f64, &'static str> {
    let number = text.parse::<f64>().ok().filter(|number| number.is_finite() && *number > 0.0);
    number.ok_or("expected a number above 0, such as 2.5")
}

pub fn execute(args: Args) -> Result<()> {
    let analysis = reading::open(&runs::named_or_newest(args.directory)?)?;
    reading::print_doubts(&analysis);
    let limits = Limits { mean_s: args.shorter_than / 1e6, calls: args.min_calls };
    let proposal = Proposal::of(&analysis, limits);
    if proposal.rules.is_empty() {
        terminal::note("the filter has no rule: no function or user region is small and frequent");
    }
    let directory = text::from_path(runs::shortened(&analysis.run.path));
    let file = filter_file(&proposal, limits, &text::shell_word(&directory));
    output::write(args.output.as_deref(), |out| Ok(out.write_all(file.as_bytes())?))
}
