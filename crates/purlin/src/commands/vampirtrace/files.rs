//! The files that VampirTrace left at a job's end.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use purlin_analysis::Analysis;
use purlin_analysis::job::Job;
use purlin_export::flat_profile::FlatProfile;
use purlin_format::directory;
use purlin_format::options::naming::FLAT_PROFILE;
use purlin_format::read::Process;
use purlin_format::records::Paradigm;

use super::trace;
use crate::{output, terminal};

/// The file has them all.
pub const PRINTED_REGIONS: usize = 30;

/// Writes them, unless another process has taken them on under `key`.
pub fn write_due_files(analysis: &Analysis, job: &Job, key: &[u8]) -> Result<()> {
    let is_due = |program: &&Process| program.image.flat_profile || program.image.unify;
    let Some(program) = program_of(analysis, job).filter(is_due) else {
        return Ok(());
    };
    if directory::take_reports(analysis.run.path.as_os_str().as_bytes(), key) == Ok(false) {
        return Ok(());
    }
    if program.image.unify {
        trace::write_due(analysis, program);
    }
    if !program.image.flat_profile {
        return Ok(());
    }
    write_profile(analysis, job, &with_ending(prefix_of(program), FLAT_PROFILE), PRINTED_REGIONS)
}

/// The path of a program's files, less their endings.
pub fn prefix_of(program: &Process) -> &Path {
    Path::new(OsStr::from_bytes(&program.image.prefix))
}

pub fn with_ending(prefix: &Path, ending: &str) -> PathBuf {
    let mut path = prefix.to_owned();
    path.as_mut_os_string().push(ending);
    path
}

/// Stores the flat profile, and prints some of its regions.
pub fn write_profile(analysis: &Analysis, job: &Job, path: &Path, printed: usize) -> Result<()> {
    let profile = FlatProfile::new(analysis, job);
    let mut text = Vec::new();
    profile.write(usize::MAX, &mut text)?;
    let printed = match output::replace_file(path, 0o666, &text) {
        Ok(()) if printed == 0 => return Ok(()),
        Ok(()) => printed,
        Err(error) => {
            terminal::warning(format_args!("cannot write {}: {error:#}", path.display()));
            usize::MAX
        }
    };
    output::write(None, |out| Ok(profile.write(printed, out)?))
}

/// The process that the files are named for. The script around a program is not it, and the
/// script around an MPI job has none.
pub fn program_of<'a>(analysis: &'a Analysis, job: &Job) -> Option<&'a Process> {
    let is_program = |process: &&Process| {
        let mut paradigms = process.regions.values().map(|region| region.paradigm);
        process.rank.is_some()
            || paradigms.any(|paradigm| matches!(paradigm, Paradigm::User | Paradigm::Compiler))
    };
    let members = job.members(&analysis.run);
    let is_own = |process: &&Process| trace::job_of(&analysis.run, process) == job.number;
    members
        .iter()
        .filter(is_own)
        .find(is_program)
        .or(members.first().filter(|_| analysis.jobs.len() == 1))
}
