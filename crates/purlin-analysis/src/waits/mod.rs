//! Who waits for whom, and why: wait states, their first causes, and the critical path.
//!
//! A `feed` turns each process's events into calls. `matching` goes through a job's calls once, and
//! holds only what is in flight. It tells an `observer`, and `accounts` is the one that makes these
//! results.

mod accounts;
mod call;
pub(crate) mod doubts;
mod feed;
mod matching;
mod observer;
mod results;
mod spots;
mod traced;
mod witness;

pub use results::*;
pub use witness::{Delivery, Witness};

use crate::job::rank_of;
use crate::stored::Stored;
use crate::team::Team;
use crate::timeline::Timeline;
use crate::{Analysis, Reading};
use accounts::Accounts;
use feed::{Merge, Merged, ProcessFeed, Sources};
use spots::{SpotId, Spots};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

const TASK: &str = "finding waits";

/// The waits of a run.
#[derive(Default)]
pub struct Waits {
    /// One for each job that has a trace, in order.
    pub jobs: Vec<JobWaits>,
}

impl Waits {
    /// Those that are stored, or else from a pass over the events.
    pub(crate) fn of(analysis: &Analysis, witness: Option<&mut dyn Witness>) -> Waits {
        let stored = witness.is_none().then(|| Stored::Waits.load(analysis)).flatten();
        let stored = stored.and_then(|jobs| Waits::named(analysis, jobs));
        let found = || Waits::named(analysis, find(analysis, Team::default(), witness));
        stored.or_else(found).unwrap_or_default()
    }

    pub(crate) fn named(analysis: &Analysis, jobs: Vec<JobWaits<SpotId>>) -> Option<Waits> {
        let spots = jobs.first().map(|_| Spots::of(analysis));
        let spot = |id| spots.as_ref()?.find(id).cloned();
        Some(Waits {
            jobs: jobs.into_iter().map(|job| job.with_spots(spot)).collect::<Option<_>>()?,
        })
    }

    /// Those of the job with this number, if it has a trace.
    pub fn of_job(&self, job: u32) -> Option<&JobWaits> {
        self.jobs.iter().find(|waits| waits.job == job)
    }
}

/// Reads every event. Only the leader gets the waits.
pub(crate) fn find(
    analysis: &Analysis,
    team: Team,
    mut witness: Option<&mut dyn Witness>,
) -> Vec<JobWaits<SpotId>> {
    if !analysis.run.processes.iter().any(|process| process.image.trace) {
        return Vec::new();
    }
    // Names come first, as finding them tells of its own progress.
    let samples = analysis.samples();
    let (spots, reading) = (Spots::of(analysis), Arc::default());
    let timeline = Timeline::of(analysis).counted_in(&reading);
    let sources = Sources { timeline, sites: &analysis.sites, samples, spots: &spots };
    let has_events = team.read_each(analysis, "finding events", |_, it| traced::has_events(it));
    let has_events = team.share(has_events);
    let chunks = Reading::chunks_of(&analysis.run) as usize;
    let progress = || (analysis.progress)(TASK, reading.chunks() as usize, chunks + 1);
    let jobs = analysis.jobs.iter().filter_map(|job| {
        let traced = Vec::from_iter(job.processes.clone().filter(|&number| has_events[number]));
        let locations =
            Vec::from_iter(traced.iter().flat_map(|&number| threads_of(analysis, number)));
        locations.first()?;
        let (all, groups) = (locations.len(), team.suppliers());
        let firsts = (0..).zip(&locations).filter(|(_, location)| location.thread == 0);
        let open = |group| {
            let own = firsts.clone().skip(group).step_by(groups);
            Merged::new(
                own.map(|(first, it)| ProcessFeed::new(sources, it.process, first, all)).collect(),
            )
        };
        team.supply(groups, open, |refill| {
            let witness = witness.as_mut().map(|it| &mut **it as &mut dyn Witness);
            let mut accounts = Accounts::new(&spots, locations.clone(), witness);
            let mut merge = Merge::new(groups, refill);
            let fill = |batch: &mut _| {
                progress();
                merge.fill(batch, refill)
            };
            let members = matching::run((analysis, job, &spots), &locations, fill, &mut accounts);
            accounts.end_testimony();
            accounts.summary(analysis, job, &members)
        })
    });
    let jobs = jobs.collect();
    (analysis.progress)(TASK, chunks + 1, chunks + 1);
    jobs
}

fn threads_of(analysis: &Analysis, number: usize) -> impl Iterator<Item = Location> {
    let process = &analysis.run.processes[number];
    let location = move |thread| Location { process: number, rank: rank_of(process), thread };
    (0..process.threads.len()).map(location)
}

/// Hashes all that the numbers in the results stand for.
pub(crate) fn hash_names(analysis: &Analysis, hasher: &mut impl Hasher) {
    for spot in Spots::of(analysis).all() {
        (&spot.name, &spot.function, &spot.file, spot.line).hash(hasher);
    }
    analysis.samples().code.hash(hasher);
}
