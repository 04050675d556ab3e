//! Which report files a job leaves, and what mpiP calls them.

use super::Form;
use purlin_analysis::job::Job;
use purlin_analysis::mpi::{Moment, snapshots};
use purlin_format::mpip_flags::{Flags, ReportStyle};
use purlin_format::read::Run;
use purlin_format::records::MarkKind;
use purlin_format::system::base_name;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

/// In order: one for each `MPI_Pcontrol(3)` or `(4)`, then those that `MPIP` asks for at the end.
pub fn due_reports(run: &Run, job: &Job, flags: &Flags) -> Vec<(Moment, Form)> {
    let ranks = job.members(run).iter().filter(|process| process.rank.is_some());
    let Some(furthest) = ranks.rev().max_by_key(|process| snapshots(process).count()) else {
        return Vec::new();
    };
    let during = snapshots(furthest).enumerate().map(|(index, mark)| {
        (
            Moment::Snapshot(index),
            if mark.kind == MarkKind::ConciseReport { Form::Concise } else { Form::Verbose },
        )
    });
    let at_the_end: &[Form] = match flags.style {
        _ if flags.no_final_report || job.mpip(run).is_none() => &[],
        ReportStyle::Verbose => &[Form::Verbose],
        ReportStyle::Concise => &[Form::Concise],
        ReportStyle::Both => &[Form::Concise, Form::Verbose],
    };
    during.chain(at_the_end.iter().map(|&form| (Moment::End, form))).collect()
}

/// `PROGRAM.RANKS.PID`, to which a file's name adds `.N.mpiP`.
pub fn file_stem(run: &Run, job: &Job, flags: &Flags) -> OsString {
    let image = &job.leader(run).image;
    let mut stem =
        OsStr::from_bytes(base_name(flags.executable.as_deref().unwrap_or(&image.executable)))
            .to_owned();
    stem.push(format!(".{}.{}", job.size.unwrap_or(1), image.pid));
    stem
}
