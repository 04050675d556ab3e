//! Who waits for whom, and why: wait states, their first causes, and the critical path.
//!
//! `matching` reads a job's events once, and holds only what is in flight. It tells an
//! `observer`, and `accounts` is the one that makes these results.

mod accounts;
mod calls;
pub(crate) mod doubts;
mod matching;
mod observer;
mod results;
mod spots;
mod stretch;
mod traced;
mod witness;

pub use results::*;
pub use witness::{Delivery, Witness};

use crate::job::{Job, rank_of};
use crate::timeline::{Steps, Timeline};
use crate::{Analysis, Reading};
use accounts::Accounts;
use spots::Spots;
use std::sync::Arc;

const TASK: &str = "finding waits";

/// The waits of a run.
#[derive(Default)]
pub struct Waits {
    /// One for each job that has a trace, in order.
    pub jobs: Vec<JobWaits>,
}

impl Waits {
    pub(crate) fn of(analysis: &Analysis, mut witness: Option<&mut dyn Witness>) -> Waits {
        if !analysis.run.processes.iter().any(|process| process.image.trace) {
            return Waits::default();
        }
        // Names come first, as finding them tells of its own progress.
        analysis.samples();
        let (spots, reading) = (Spots::of(analysis), Arc::default());
        let timeline = Timeline::of(analysis).counted_in(&reading);
        let chunks = Reading::chunks_of(&analysis.run) as usize;
        let progress = || (analysis.progress)(TASK, reading.chunks() as usize, chunks + 1);
        let jobs = analysis.jobs.iter().filter_map(|job| {
            let threads = Some(threads_of(timeline, job)).filter(|threads| !threads.is_empty())?;
            let locations = threads.iter().map(|it| it.0).collect();
            let witness = witness.as_mut().map(|it| &mut **it as &mut dyn Witness);
            let mut accounts = Accounts::new(&spots, locations, witness);
            let members = matching::run(analysis, job, &spots, threads, &mut accounts, progress);
            accounts.end_testimony();
            Some(accounts.summary(analysis, job, &members))
        });
        let jobs = jobs.collect();
        (analysis.progress)(TASK, chunks + 1, chunks + 1);
        Waits { jobs }
    }

    /// Those of the job with this number, if it has a trace.
    pub fn of_job(&self, job: u32) -> Option<&JobWaits> {
        self.jobs.iter().find(|waits| waits.job == job)
    }
}

/// The threads of the job's traced processes.
fn threads_of(timeline: Timeline, job: &Job) -> Vec<(Location, Steps)> {
    let processes = job.processes.clone().zip(job.members(timeline.run));
    let threads = processes.filter(|(_, it)| traced::has_events(it)).flat_map(|(process, it)| {
        let location = move |thread| Location { process, rank: rank_of(it), thread };
        (0..).map(location).zip(timeline.threads(process))
    });
    threads.collect()
}
