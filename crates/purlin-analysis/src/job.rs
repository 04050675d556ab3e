//! The jobs of a run: one directory may hold several, if a script or a spawn started them.

use crate::text;
use purlin_format::mpip_flags::Flags;
use purlin_format::read::{Process, Run};
use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// The processes of one launch.
#[derive(Clone, Debug)]
pub struct Job {
    /// The number that users see.
    pub number: u32,
    /// Its indices in [`Run::processes`]; never empty. Ranks come first, in order.
    pub processes: Range<usize>,
    /// The size of `MPI_COMM_WORLD`, if any process started MPI.
    pub size: Option<u32>,
}

impl Job {
    pub(crate) fn all_of(run: &Run) -> Vec<Job> {
        let mut start = 0;
        let jobs = run.processes.chunk_by(|a, b| a.job == b.job).map(|members| {
            let processes = start..start + members.len();
            start = processes.end;
            let ranks = members.iter().filter_map(|process| process.rank.as_ref());
            let size = ranks.map(|rank| rank.size.max(rank.rank.saturating_add(1))).max();
            Job { number: members[0].job, processes, size }
        });
        jobs.collect()
    }

    /// All its processes.
    pub fn members<'a>(&self, run: &'a Run) -> &'a [Process] {
        &run.processes[self.processes.clone()]
    }

    /// The process that speaks for it: its lowest rank, or else its first.
    pub fn leader<'a>(&self, run: &'a Run) -> &'a Process {
        &run.processes[self.processes.start]
    }

    /// The ranks of which there is no data, as inclusive ranges.
    pub fn missing_ranks(&self, run: &Run) -> Vec<(u32, u32)> {
        let mut gaps = Vec::new();
        let mut next = 0;
        for rank in self.members(run).iter().filter_map(rank_of).chain(self.size) {
            if rank > next {
                gaps.push((next, rank - 1));
            }
            next = rank.saturating_add(1);
        }
        gaps
    }

    /// The value that `MPIP` had, if it was set.
    pub fn mpip<'a>(&self, run: &'a Run) -> Option<&'a [u8]> {
        let image = &self.leader(run).image;
        image.mpip_set.then_some(&image.mpip)
    }

    /// What `MPIP` asked for, and the mistakes in it.
    pub fn mpip_flags(&self, run: &Run) -> (Flags, Vec<String>) {
        Flags::parse(self.mpip(run).unwrap_or_default())
    }

    /// A path as the job meant it: relative to the folder in which it started.
    pub fn path_of(&self, run: &Run, path: &[u8]) -> PathBuf {
        Path::new(OsStr::from_bytes(&self.leader(run).image.directory))
            .join(OsStr::from_bytes(path))
    }
}

/// Whether so few of `ranks` have left data that it would be out of all proportion to list the others.
pub fn are_mostly_absent(ranks: u64, recorded: usize) -> bool {
    const MOST_RANKS_PER_PROCESS: u64 = 4096;
    ranks > MOST_RANKS_PER_PROCESS * recorded as u64
}

/// A process's world rank.
pub fn rank_of(process: &Process) -> Option<u32> {
    process.rank.as_ref().map(|rank| rank.rank)
}

/// A process's command line, quoted as for a shell.
pub fn command_of(process: &Process) -> String {
    if process.image.command.is_empty() {
        return String::new();
    }
    let words =
        process.arguments().map(|word| text::shell_word(&text::from_bytes(word)).into_owned());
    words.collect::<Vec<_>>().join(" ")
}
