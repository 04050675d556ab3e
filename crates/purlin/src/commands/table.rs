//! `purlin table`: one table of a run, for scripts.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::builder::{PossibleValue, PossibleValuesParser};
use clap::{ValueEnum, ValueHint};
use purlin_analysis::{table, tables};

use crate::roofs::PeakArgs;
use crate::{interrupt, output, reading, runs, terminal};

const EXAMPLES: &str = "\
Examples:
  purlin table app.purlin mpi-sites                  each rank at each call site
  purlin table mpi-calls                             each MPI function, in the newest run here
  purlin table app.purlin messages -o messages.json  the communication matrix
  purlin table app.purlin events -o events.parquet   the whole trace, for DuckDB or pandas";

/// Print one table of a run as CSV, JSON or Parquet
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, allow_missing_positional = true)]
pub struct Args {
    /// The run directory [default: the newest run in the current folder]
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    directory: Option<PathBuf>,
    /// The table
    #[arg(value_parser = names())]
    name: String,
    /// The format [default: the one that FILE ends in, else csv]
    #[arg(long)]
    format: Option<Format>,
    /// Write to FILE, not to standard output
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,
    #[command(flatten)]
    peaks: PeakArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Csv,
    Json,
    Parquet,
}

fn names() -> PossibleValuesParser {
    let name = |listing: &tables::Listing| {
        PossibleValue::new(listing.name).help(format!("one row per {}", listing.row))
    };
    PossibleValuesParser::new(tables::ALL.iter().map(name))
}

pub fn execute(args: Args) -> Result<()> {
    let listing =
        tables::ALL.iter().find(|listing| listing.name == args.name).context("no such table")?;
    interrupt::clean_up_on_signals();
    let file = args.output.as_deref();
    let named = || Format::from_str(file?.extension()?.to_str()?, true).ok();
    let format = args.format.or_else(named).unwrap_or(Format::Csv);
    if let Format::Parquet = format {
        output::refuse_terminal(file, "Parquet")?;
    }
    let peaks = args.peaks.peaks()?;
    let analysis = reading::open_with(&runs::named_or_newest(args.directory)?, peaks)?;
    match listing.name {
        "warnings" => {}
        "events" => reading::print_doubts_about_calls(&analysis),
        _ => reading::print_doubts(&analysis),
    }
    if listing.name == "roofline" {
        reading::print_missing_roofs(&analysis);
    }
    let rows = (listing.build)(&analysis);
    if rows.is_empty() {
        terminal::note(format_args!("the table {} is empty: {}", listing.name, listing.when_empty));
    }
    let write = match format {
        Format::Csv => table::write_csv,
        Format::Json => table::write_json,
        Format::Parquet => purlin_export::parquet::write,
    };
    let write = || output::write(file, |out| Ok(write(&*rows, out)?));
    reading::watch_events(&analysis, output::is_stored(file), write)
}
