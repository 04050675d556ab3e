//! `purlin import`: another tool's trace as a run directory.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::ValueHint;
use purlin_analysis::tables::warnings;
use purlin_analysis::text;
use purlin_import::{Counts, Trace};
use purlin_report::text::warning_sentences;

use crate::{interrupt, reading, staging, terminal};

const EXAMPLES: &str = "\
Examples:
  purlin import scorep-app/traces.otf2 -o app.purlin      a trace of Score-P
  purlin import app_trace/eztrace_log.otf2 -o app.purlin  one of EZTrace
  purlin report app.purlin                                then as with any run";

/// Turn another tool's OTF2 trace into a run directory
///
/// The directory appears whole or not at all. The table `warnings` says what was left out.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The trace's anchor file, or the folder that holds it
    #[arg(value_name = "TRACE.otf2", value_hint = ValueHint::AnyPath)]
    trace: PathBuf,
    /// The run directory to make; it must not exist
    #[arg(short, long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    output: PathBuf,
}

pub fn execute(args: Args) -> Result<()> {
    interrupt::clean_up_on_signals();
    let (source, directory) = (args.trace.display(), args.output.display());
    let trace = Trace::open(&args.trace).map_err(anyhow::Error::msg);
    let trace = trace.with_context(|| format!("cannot import {source}"))?;
    let progress = reading::progress();
    let written = staging::write_folder(&args.output, |fresh| {
        trace.write(fresh, |done, all| progress("importing processes", done, all))
    });
    let Counts { processes, threads, events } =
        written.with_context(|| format!("cannot import {source} into {directory}"))?;
    drop(trace);

    let doubts = warnings::about_totals(&reading::open(&args.output)?);
    reading::print_sentences(warning_sentences(&doubts));
    let counted = |count, one, many| format!("{count} {}", if count == 1 { one } else { many });
    terminal::note(format_args!(
        "imported {} of {} in {}; next: purlin report {}",
        counted(events, "event", "events"),
        counted(threads as u64, "thread", "threads"),
        counted(processes as u64, "process", "processes"),
        text::shell_word(&text::from_path(&args.output)),
    ));
    Ok(())
}
