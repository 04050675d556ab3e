//! `purlin finish` (hidden): writes the files that are due at a job's end without a command.

use std::ffi::{OsStr, OsString};
use std::fs::Permissions;
use std::io::{self, BufWriter, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use purlin_analysis::job::Job;
use purlin_analysis::{Analysis, text};
use purlin_export::mpip::{self, Form, Report};
use purlin_format::directory;
use purlin_format::job::Launched;
use purlin_format::live::Ending;
use purlin_format::options::vampirtrace::files_key;

use super::vampirtrace;
use crate::{output, reading, terminal};

/// Write mpiP's and VampirTrace's files that are due, once for each job
#[derive(clap::Args)]
#[command(hide = true)]
pub struct Args {
    /// The run directory
    #[arg(value_name = "DIR")]
    directory: PathBuf,
    /// The key under which a job's ranks are done [default: every job that has ended]
    #[arg(long, value_name = "KEY", allow_hyphen_values = true)]
    job: Option<OsString>,
    /// Wait for the children that outlive this process's job, then write its trace again
    #[arg(long, value_name = "LIVE_FILE", conflicts_with = "job")]
    follow: Option<PathBuf>,
}

pub fn execute(args: Args) -> Result<()> {
    if let Some(program) = &args.follow {
        return vampirtrace::follow(&args.directory, program);
    }
    write_due_files(&reading::open(&args.directory)?, args.job.as_deref())
}

/// Sees to VampirTrace's files for a rank that could not: it crashed, or never started MPI.
pub fn after_rank(run: &Path, launched: &Launched) -> Result<()> {
    let (path, key) = (run.as_os_str().as_bytes(), files_key(&launched.key));
    let is_last = |size| directory::mark_done(path, &key, launched.rank, size) == Ok(true);
    if !launched.size.is_some_and(is_last) {
        return Ok(());
    }
    write_due_files(&reading::open(run)?, Some(OsStr::from_bytes(&key)))
}

/// Writes the files of the job with this key, or of every job that has ended, unless another
/// process has taken them on.
pub fn write_due_files(analysis: &Analysis, only: Option<&OsStr>) -> Result<()> {
    let run = &analysis.run;
    for job in &analysis.jobs {
        let leader = job.leader(run);
        let own_key = leader.rank.as_ref().map_or(&leader.image.job, |rank| &rank.job);
        let is_done = |key: &[u8]| match only {
            Some(only) => key == only.as_bytes(),
            None => !job
                .members(run)
                .iter()
                .any(|process| process.rank.is_some() && process.ending == Ending::Running),
        };
        if leader.rank.is_some() && is_done(own_key) {
            write_reports(analysis, job, own_key)?;
        }
        let key = files_key(own_key);
        if is_done(&key) {
            vampirtrace::write_due_files(analysis, job, &key)?;
        }
    }
    Ok(())
}

fn write_reports(analysis: &Analysis, job: &Job, key: &[u8]) -> Result<()> {
    let run = &analysis.run;
    let (flags, mistakes) = job.mpip_flags(run);
    let due = mpip::due_reports(run, job, &flags);
    // If the claim cannot be recorded, a report too many is better than none.
    if due.is_empty() || directory::take_reports(run.path.as_os_str().as_bytes(), key) == Ok(false)
    {
        return Ok(());
    }
    mistakes.iter().for_each(terminal::warning);
    if flags.debug {
        announce(&format!("job {} of {}: {flags:?}", job.number, text::from_path(&run.path)));
    }
    let named = flags.output_dir.as_deref().unwrap_or(b".");
    let (folder, stem) = (job.path_of(run, named), mpip::file_stem(run, job, &flags));
    let named = text::from_bytes(named);
    for (moment, form) in due {
        let Some(report) = Report::new(analysis, job, moment, &flags) else {
            continue;
        };
        match store(&report, form, &folder, &stem) {
            Ok(name) => announce(&format!(
                "Storing mpiP output in [{named}/{}].",
                text::from_bytes(name.as_bytes())
            )),
            Err(error) => {
                terminal::warning(format_args!(
                    "cannot write mpiP's report in {named}: {error}; it goes to standard output"
                ));
                output::write(None, |out| Ok(report.write(form, out)?))?;
            }
        }
    }
    Ok(())
}

/// Makes `STEM.N.mpiP` with the first N that is free, whole or not at all, and gives its name.
fn store(report: &Report, form: Form, folder: &Path, stem: &OsStr) -> io::Result<OsString> {
    let mut file = tempfile::Builder::new()
        .prefix(".purlin-")
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder)
        .map_err(|error| io::Error::from(error.kind()))?;
    let mut out = BufWriter::new(file.as_file_mut());
    report.write(form, &mut out)?;
    out.into_inner()?.sync_all()?;
    let mut number = 0u64;
    loop {
        number += 1;
        let mut name = stem.to_owned();
        name.push(format!(".{number}.mpiP"));
        match file.persist_noclobber(folder.join(&name)) {
            Ok(_) => return Ok(name),
            Err(failure) if failure.error.kind() == io::ErrorKind::AlreadyExists => {
                file = failure.file
            }
            Err(failure) => return Err(failure.error),
        }
    }
}

/// Job scripts look for mpiP's own wording.
fn announce(message: &str) {
    let _ = io::stderr().write_all(format!("mpiP: {}\n", text::printable(message)).as_bytes());
}
