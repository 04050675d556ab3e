//! Where each rank of a job is, or was when it died, and why the job does not get on.
//!
//! [`observe`] turns live files into [`RankState`]s, [`graph`] finds out who waits for whom, and
//! [`explain`] puts that into words. Ranks are read one after another, and any call may be about
//! to return, so only waits that have lasted count.

mod explain;
mod glance;
mod graph;
mod groups;
mod observe;
mod outside;
mod sentences;
mod state;

pub use explain::{Diagnosis, Trouble};
pub use glance::{Glance, SECOND_LOOK};
pub use groups::RankGroup;

use crate::Analysis;
use crate::job::Job;
use purlin_format::live::Ending;
use state::{Doing, Life, RankState};

/// How a job stands as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// Some of its processes run.
    Running,
    /// Some are on other hosts and have left no ending, so they may be running or dead.
    Unseen,
    /// All have ended, and not all of them well.
    Failed,
    /// All that were recorded have finalized MPI, and exited with status 0.
    EndedWell,
}

/// One job's status.
#[derive(Clone, Debug)]
pub struct Status {
    /// The job.
    pub job: u32,
    /// Whether it has ranks. If not, the numbers in `groups` are those of processes.
    pub is_mpi: bool,
    /// How it stands.
    pub standing: Standing,
    /// Its last sign of life in seconds since 1970, if its times are dates.
    pub last_alive: Option<f64>,
    /// How many ranks may be running on other hosts, and the oldest time at which one's file was
    /// written, in seconds since 1970.
    pub elsewhere: Option<(usize, f64)>,
    /// The ranks of which there is no data, as inclusive ranges.
    pub unmeasured: Vec<(u32, u32)>,
    /// Its ranks, like ones together, in order of their lowest.
    pub groups: Vec<RankGroup>,
    /// What holds it up, the gravest first.
    pub diagnoses: Vec<Diagnosis>,
}

impl Status {
    /// Without an `earlier` look, no running rank counts as blocked.
    pub fn of(analysis: &Analysis, job: &Job, earlier: Option<&Glance>) -> Status {
        let ranks = observe::ranks(analysis, job, earlier);
        let processes = || ranks.iter().map(|rank| &analysis.run.processes[rank.process]);
        let written =
            ranks.iter().zip(processes()).filter(|(rank, _)| rank.life == Life::Elsewhere);
        let written = Vec::from_iter(written.map(|(_, process)| glance::written_at(process)));
        // By one host's wall clock, as the others' may be far off.
        let first = job.leader(&analysis.run);
        let start_s = first.clock.wall_s(first.start()) - first.clock.time_s(first.start());
        let ends =
            processes().filter(|it| it.is_dated()).map(|it| start_s + it.clock.time_s(it.end));
        Status {
            job: job.number,
            is_mpi: job.size.is_some(),
            standing: standing(&ranks),
            last_alive: ends.reduce(f64::max),
            elsewhere: written
                .iter()
                .copied()
                .reduce(f64::min)
                .map(|oldest| (written.len(), oldest)),
            unmeasured: job.missing_ranks(&analysis.run),
            groups: groups::of(&ranks, job.size.unwrap_or(0)),
            diagnoses: explain::all(&ranks),
        }
    }
}

/// The certain diagnoses of the jobs that have ended with calls pending, each with its job.
pub fn of_dead_jobs(analysis: &Analysis) -> Vec<(u32, Diagnosis)> {
    let has_died_waiting = |job: &&Job| {
        let members = job.members(&analysis.run);
        members.iter().all(|process| process.rank.is_none() || process.ending != Ending::Running)
            && members.iter().flat_map(|process| &process.threads).any(|it| it.pending.is_some())
    };
    let diagnoses = analysis.jobs.iter().filter(has_died_waiting).flat_map(|job| {
        let diagnoses = explain::all(&observe::ranks(analysis, job, None));
        diagnoses.into_iter().map(|diagnosis| (job.number, diagnosis))
    });
    diagnoses.filter(|(_, diagnosis)| diagnosis.is_certain).collect()
}

fn standing(ranks: &[RankState]) -> Standing {
    let ended_well = |rank: &RankState| {
        matches!(
            (rank.life, &rank.doing),
            (Life::Ended(Ending::Exit(0) | Ending::Exec), Doing::Finished)
        )
    };
    if ranks.iter().any(|rank| rank.life.is_alive()) {
        Standing::Running
    } else if ranks.iter().any(|rank| rank.life == Life::Elsewhere) {
        Standing::Unseen
    } else if ranks.iter().all(ended_well) {
        Standing::EndedWell
    } else {
        Standing::Failed
    }
}

#[cfg(test)]
mod tests;
