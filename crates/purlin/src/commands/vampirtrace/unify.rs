//! `vtunify`: writes a run's `<prefix>.otf` after the job.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use purlin_analysis::Analysis;
use purlin_analysis::job::Job;
use purlin_format::directory::MANIFEST;
use purlin_format::job::Launched;
use purlin_format::options::naming::{FLAT_PROFILE, TRACE};
use purlin_format::read::{Process, Run};

use super::files::{self, PRINTED_REGIONS, prefix_of, program_of, with_ending};
use super::{misuse, print, print_version, trace};
use crate::launch::environment::variable;
use crate::{interrupt, output, reading, runs, terminal};

const HELP: &str = "\
Usage: vtunify [OPTIONS] PREFIX

Writes PREFIX.otf from the newest run with that prefix, also if the job was killed.
PREFIX may be a run directory too. The run stays as it is.

Options:
  -o PREFIX      the prefix of the files to write
  -f FILE        write the flat profile there; after VT_MODE=STAT, by default PREFIX.prof.txt
  --stats        write only summaries, and no events
  -q, --quiet    print nothing but warnings
  -h, --help     print this
  -V, --version  print the version

These are accepted, and needless: -k --keeplocal -p --progress -v --verbose --autostart
  --nocompress --nosnapshots --maxsnapshots N --nomsgmatch --droprecvs";

#[derive(Default)]
struct Args {
    output: Option<PathBuf>,
    profile: Option<PathBuf>,
    only_summaries: bool,
    quiet: bool,
}

pub fn execute(arguments: &[OsString]) -> Result<()> {
    let (mut args, mut operands, mut words) = (Args::default(), Vec::new(), arguments.iter());
    while let Some(word) = words.next() {
        let option = word.to_string_lossy();
        let mut value = || words.next().ok_or_else(|| misuse(format!("{option} needs a value")));
        match &*option {
            "-h" | "--help" => return print(HELP),
            "-V" | "--version" => return print_version("vtunify"),
            "-o" => args.output = Some(without_ending(value()?)),
            "-f" => args.profile = Some(value()?.into()),
            "--stats" => args.only_summaries = true,
            "-q" | "--quiet" => args.quiet = true,
            "--maxsnapshots" => _ = value()?,
            "-k" | "--keeplocal" | "-p" | "--progress" | "-v" | "--verbose" | "--autostart"
            | "--nocompress" | "--nosnapshots" | "--nomsgmatch" | "--droprecvs" => {}
            "--" => operands.extend(&mut words),
            _ if option.starts_with('-') => {
                return Err(misuse(format!("vtunify has no option {option}; see vtunify --help")));
            }
            _ => operands.push(word),
        }
    }
    let prefix = match operands[..] {
        [prefix] => prefix,
        // Older versions took the number of streams first.
        [count, prefix] if count.to_string_lossy().parse::<u32>().is_ok() => prefix,
        _ => return Err(misuse("vtunify needs one prefix; see vtunify --help".into())),
    };
    // A script's `mpirun vtunify-mpi` starts many.
    if Launched::detect(&variable).is_some_and(|launched| launched.rank > 0) {
        return Ok(());
    }
    interrupt::clean_up_on_signals();
    unify(&without_ending(prefix), &args)
}

fn without_ending(word: &OsStr) -> PathBuf {
    let word = word.as_bytes();
    OsStr::from_bytes(word.strip_suffix(TRACE.as_bytes()).unwrap_or(word)).into()
}

fn unify(named: &Path, args: &Args) -> Result<()> {
    let is_run = Run::is_at(named);
    let directory = if is_run { named.into() } else { find_run(named)? };
    let analysis = reading::open(&directory)?;
    let programs = analysis.jobs.iter().filter_map(|job| Some((job, program_of(&analysis, job)?)));
    // Of jobs with one prefix, the last would have replaced the others' files.
    let mut programs = Vec::from_iter(programs.rev());
    if !is_run {
        programs.sort_by_key(|(_, program)| !has_name(program, named));
    }
    if programs.is_empty() {
        bail!("no program was recorded in {}", directory.display());
    }
    if !is_run || args.output.is_some() {
        programs.truncate(1);
    }
    reading::print_doubts_about_calls(&analysis);
    programs.into_iter().rev().try_for_each(|(job, program)| {
        // The run may have been moved since.
        let beside = directory.with_file_name(prefix_of(program).file_name().unwrap_or_default());
        let prefix = args.output.as_deref().unwrap_or(if is_run { &beside } else { named });
        write_files(&analysis, job, program, prefix, args)
    })
}

fn write_files(
    analysis: &Analysis,
    job: &Job,
    program: &Process,
    prefix: &Path,
    args: &Args,
) -> Result<()> {
    let style = trace::Style { events: !args.only_summaries, progress: !args.quiet };
    let anchor = trace::write(analysis, program, prefix, style)?;
    if !args.quiet {
        let run = runs::shortened(&analysis.run.path).display();
        terminal::note(format_args!("wrote {} from {run}", anchor.display()));
    }
    let due = program.image.flat_profile.then(|| with_ending(prefix, FLAT_PROFILE));
    let Some(path) = args.profile.clone().or(due) else { return Ok(()) };
    files::write_profile(analysis, job, &path, if args.quiet { 0 } else { PRINTED_REGIONS })
}

fn has_name(process: &Process, prefix: &Path) -> bool {
    prefix_of(process).file_name() == prefix.file_name()
}

/// The newest run beside `prefix` whose files have its name.
fn find_run(prefix: &Path) -> Result<PathBuf> {
    let folder = output::parent(prefix);
    let entries =
        fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?;
    let runs = entries.flatten().filter_map(|entry| {
        let started = fs::metadata(entry.path().join(MANIFEST)).ok()?.modified().ok()?;
        Some((started, entry.file_name()))
    });
    let mut runs = Vec::from_iter(runs);
    runs.sort();
    let is_it = |run: &PathBuf| {
        Run::open(run).is_ok_and(|run| run.processes.iter().any(|it| has_name(it, prefix)))
    };
    let mut newest_first = runs.into_iter().rev().map(|(_, run)| prefix.with_file_name(run));
    newest_first.find(is_it).with_context(|| {
        let name = prefix.file_name().unwrap_or_default().display();
        format!("no run in {} has the prefix {name}; name the run's directory", folder.display())
    })
}
