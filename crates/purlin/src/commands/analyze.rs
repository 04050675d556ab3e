//! `purlin analyze`: stores a run's names and results, alone or as an MPI job.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::ValueHint;
use purlin_analysis::Analysis;
use purlin_analysis::tables::warnings;
use purlin_analysis::team::{Link, Team};
use purlin_format::job::Launched;
use purlin_report::text::warning_sentences;

use super::collect;
use crate::launch::environment::variable;
use crate::mpi::{self, World};
use crate::{reading, roofs, runs, terminal};

const EXAMPLES: &str = "\
Examples:
  purlin analyze app.purlin                            before rebuilding, or copying the run away
  mpirun -n 8 purlin analyze app.purlin                a large trace, split among processes
  PURLIN_DEBUG_PATH=~/debug purlin analyze app.purlin  with separate debug files from ~/debug";

/// Store a run's symbols, roofs and results, so that it stands alone and opens quickly
///
/// Every command that reads a run stores its symbols in passing, if the directory can be written.
/// Under a launcher, the processes share the events out, through the MPI library that goes with it
/// or that PURLIN_MPI_LIBRARY names.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The run directory [default: the newest run in the current folder]
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    directory: Option<PathBuf>,
    /// Do not start MPI: for a script in which only one rank of a job analyses
    #[arg(long)]
    alone: bool,
}

pub fn execute(args: Args) -> Result<()> {
    let directory = runs::named_or_newest(args.directory);
    let launched = Launched::detect(&variable).filter(|it| !args.alone && it.size != Some(1));
    let Some(launched) = launched else { return lead(directory, Team::default()) };
    let world = match World::join(launched.size) {
        Ok(world) => world,
        Err(_) if launched.rank > 0 => return Ok(()),
        Err(error) => {
            terminal::warning(format_args!(
                "{error:#}; one process does all the work. Set {} to the library's path",
                mpi::VARIABLE
            ));
            return lead(directory, Team::default());
        }
    };
    let team = Team::over(&world);
    let outcome = if world.member() == 0 { lead(directory, team) } else { help(directory, team) };
    world.leave();
    outcome
}

/// Opens the run, and stores its names. The others then need no binary.
fn prepare(directory: &Path) -> Result<Analysis> {
    if let Err(error) = collect::ended_processes(directory) {
        terminal::warning(format_args!("{error:#}"));
    }
    let analysis = reading::open(directory)?;
    let (work, regions, samples) = (analysis.work(), analysis.regions(), analysis.samples());
    let errors = [&analysis.stacks.store_error, &work.functions.store_error, &regions.store_error];
    let more = [&samples.store_error, &work.loops.store_error];
    if let Some(error) = errors.into_iter().chain(more).flatten().next() {
        bail!("cannot store the symbols in {}: {error}. {ADVICE}", directory.display());
    }
    roofs::store_copy(&analysis)?;
    Ok(analysis)
}

const ADVICE: &str = "Analyze a copy that you can write to.";

fn lead(directory: Result<PathBuf>, team: Team) -> Result<()> {
    let analysis = directory.and_then(|directory| prepare(&directory));
    team.share(Some(analysis.as_ref().ok().map(Analysis::digest)));
    let analysis = analysis?;
    let objection = team.gather(None::<String>).into_iter().flatten().flatten().next();
    let helped = if team.share(Some(objection.is_none())) { team } else { Team::default() };
    if let Some(objection) = objection {
        terminal::warning(format_args!("{objection}; one process does all the work"));
    }
    let directory = analysis.run.path.display();
    let stored = analysis.store_results(helped);
    if let Err(error) = stored {
        bail!("cannot store the results in {directory}: {error}. {ADVICE}");
    }
    reading::print_sentences(warning_sentences(&warnings::rows(&analysis)));
    let is_named = analysis.stacks.modules.iter().all(|module| module.trouble.is_none())
        && analysis.work().functions.troubles.is_empty()
        && analysis.regions().troubles.is_empty()
        && analysis.samples().troubles.is_empty();
    terminal::note(match is_named {
        true => format!("{directory} now stands without the program's files"),
        false => format!("{directory} holds the names that could be found"),
    });
    Ok(())
}

/// The leader speaks for all, so this reports no failure of its own.
fn help(directory: Result<PathBuf>, team: Team) -> Result<()> {
    let Some(digest) = team.share(None::<Option<u64>>) else { return Ok(()) };
    let silent = || Box::new(|_, _, _| {}) as purlin_analysis::Progress;
    let run = directory.and_then(|directory| reading::read_with(&directory, &silent()));
    let analysis = run.map(|run| Analysis::new(run, silent())).and_then(|analysis| {
        (analysis.digest() == digest).then_some(analysis).context(
            "not all processes see the same run: it may still be running, or have data in scratch",
        )
    });
    team.gather(analysis.as_ref().err().map(|error| format!("{error:#}")));
    match (team.share(None), analysis) {
        (true, Ok(analysis)) => Ok(analysis.store_results(team)?),
        _ => Ok(()),
    }
}
