//! `purlin collect`: fetches what killed processes have left in this host's scratch directory.

use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::ValueHint;
use purlin_analysis::text;
use purlin_analysis::units::counted;
use purlin_format::read::{OpenError, Run};
use purlin_format::{system, write};

use crate::{runs, terminal};

const EXAMPLES: &str = "\
Examples:
  purlin collect app.purlin                            on the host of a killed job
  srun --ntasks-per-node 1 purlin collect app.purlin   on all its hosts, before the allocation ends";

/// Move a killed job's data from this host's scratch directory to the run
///
/// Only for runs with --scratch, or on a file system that cannot map files. A process that exits
/// moves its own data, and one that still runs is left alone.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The run directory [default: the newest run in the current folder]
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    directory: Option<PathBuf>,
}

pub fn execute(args: Args) -> Result<()> {
    let directory = runs::named_or_newest(args.directory)?;
    if !Run::is_at(&directory) {
        return Err(OpenError::NotARun(directory).into());
    }
    let (host, moved) = (text::from_bytes(&system::host()), ended_processes(&directory)?);
    terminal::note(match moved {
        0 => format!("{host}: no ended process has data in scratch"),
        _ => format!("{host}: collected {}", counted(moved, "recording")),
    });
    Ok(())
}

/// Collects for this host's processes that have ended, and says for how many.
pub fn ended_processes(directory: &Path) -> Result<u64> {
    let path = directory.as_os_str().as_bytes();
    let pids = Vec::from_iter(write::recorded_pids(path).into_iter().flatten());
    let ended = pids.into_iter().filter(|&pid| !write::is_running(path, pid));
    let outcomes = Vec::from_iter(ended.map(|pid| write::collect(path, pid)));
    if let Some(error) = outcomes.iter().find_map(|outcome| outcome.err()) {
        bail!(
            "cannot move {} from scratch to {}: {}",
            counted(outcomes.iter().filter(|it| it.is_err()).count() as u64, "recording"),
            directory.display(),
            io::Error::from(error),
        );
    }
    Ok(outcomes.iter().filter(|&&outcome| outcome == Ok(true)).count() as u64)
}
