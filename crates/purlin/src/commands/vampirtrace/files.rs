//! The files that VampirTrace left at a job's end.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::Result;
use purlin_analysis::Analysis;
use purlin_analysis::job::Job;
use purlin_export::flat_profile::FlatProfile;
use purlin_format::directory;
use purlin_format::options::naming::FLAT_PROFILE;
use purlin_format::read::Process;
use purlin_format::records::Paradigm;

use crate::{output, terminal};

/// The file has them all.
const PRINTED_REGIONS: usize = 30;

/// Writes them, unless another process has taken them on under `key`.
pub fn write_due_files(analysis: &Analysis, job: &Job, key: &[u8]) -> Result<()> {
    let Some(program) = program_of(analysis, job).filter(|one| one.image.flat_profile) else {
        return Ok(());
    };
    if directory::take_reports(analysis.run.path.as_os_str().as_bytes(), key) == Ok(false) {
        return Ok(());
    }
    let profile = FlatProfile::new(analysis, job);
    let path = [&program.image.prefix, FLAT_PROFILE.as_bytes()].concat();
    let path = Path::new(OsStr::from_bytes(&path));
    let mut text = Vec::new();
    profile.write(usize::MAX, &mut text)?;
    let printed = match output::replace_file(path, 0o666, &text) {
        Ok(()) => PRINTED_REGIONS,
        Err(error) => {
            terminal::warning(format_args!("cannot write {}: {error:#}", path.display()));
            usize::MAX
        }
    };
    output::write(None, |out| Ok(profile.write(printed, out)?))
}

/// The process that the files are named for. The script around a program is not it, and the
/// script around an MPI job has none.
fn program_of<'a>(analysis: &'a Analysis, job: &Job) -> Option<&'a Process> {
    let is_program = |process: &&Process| {
        let mut paradigms = process.regions.values().map(|region| region.paradigm);
        process.rank.is_some()
            || paradigms.any(|paradigm| matches!(paradigm, Paradigm::User | Paradigm::Compiler))
    };
    let members = job.members(&analysis.run);
    members.iter().find(is_program).or(members.first().filter(|_| analysis.jobs.len() == 1))
}
