//! `purlin demo`: real measurements of small workloads, on any machine.

mod built_in;
mod counted;
mod with_mpi;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use purlin_format::directory::EXTENSION;
use tempfile::TempDir;

use super::{report, run};
use crate::{cache, output, reading, roofs, terminal};

const EXAMPLES: &str = "\
Examples:
  purlin demo                             measure, and print the summaries
  purlin table demo.purlin mpi-sites      then look at the data behind them";

/// Measure a built-in workload; needs no MPI and no compiler
///
/// The built-in workload runs on a small stand-in for an MPI library. If mpicc is in PATH, the
/// same workload is then measured on that MPI too, on this host only, into DIR-mpi. Two loops
/// are counted into DIR-roofline; the first time, this machine's roofs are measured for them.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The run directory, or a numbered sibling if it is taken
    #[arg(short, long, value_name = "DIR", default_value = "demo.purlin")]
    #[arg(value_hint = clap::ValueHint::DirPath)]
    output: PathBuf,
}

pub fn execute(args: Args) -> Result<()> {
    let programs = cache::in_first_usable(|cache| Ok(TempDir::with_prefix_in("demo-", cache)?))?;
    heading(
        "Heat in a rod, on two processes with unequal shares. No MPI is used: a built-in stand-in\n\
         carries the messages over a socket. Calls are timed, and lines sampled, as in any job.",
    )?;
    show(&built_in::measure(programs.path(), &args.output)?)?;
    show_roofline(programs.path(), &sibling(&args.output, "-roofline"))?;
    show_mpi(programs.path(), &sibling(&args.output, "-mpi"))
}

fn show_roofline(programs: &Path, wanted: &Path) -> Result<()> {
    heading(
        "\nTwo loops over one array, as `purlin roofline` counts them: `rescale` streams through it,\n\
         and `iterate` computes in registers.",
    )?;
    let mut analysis = reading::open(&counted::measure(programs, wanted)?)?;
    roofs::measure_if_missing(&mut analysis);
    roofs::store_copy(&analysis)?;
    report::write_summary(&analysis)
}

fn show_mpi(programs: &Path, wanted: &Path) -> Result<()> {
    let Some(compiler) = with_mpi::compiler() else {
        return heading("\nWith mpicc in PATH, the demo also measures the rod on a real MPI.");
    };
    match with_mpi::prepare(&compiler, programs) {
        Ok(job) => {
            heading(&format!("\nThe rod again, in C, on {}.", job.library_name))?;
            show(&job.measure(wanted).context("the MPI demo failed")?)
        }
        Err(why) => {
            terminal::warning(format_args!("left out the MPI demo: {why:#}"));
            Ok(())
        }
    }
}

/// The options of the workloads. Events are kept so that every table has rows.
fn run_args(directory: &Path, command: Vec<OsString>) -> run::Args {
    run::Args { output: Some(directory.into()), trace: true, command, ..Default::default() }
}

/// `demo-mpi.purlin` for `demo.purlin` and `-mpi`.
fn sibling(directory: &Path, suffix: &str) -> PathBuf {
    let mut name = directory.components().as_path().as_os_str().to_owned();
    if directory.extension().is_some_and(|end| *end == EXTENSION[1..]) {
        name = directory.with_extension("").into();
        name.extend([suffix, EXTENSION].map(std::ffi::OsStr::new));
    } else {
        name.push(suffix);
    }
    name.into()
}

fn heading(text: &str) -> Result<()> {
    output::write(None, |out| Ok(writeln!(out, "{text}\n")?))
}

fn show(directory: &Path) -> Result<()> {
    report::write_summary(&reading::open(directory)?)
}
