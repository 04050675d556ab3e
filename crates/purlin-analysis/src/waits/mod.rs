//! Who waits for whom, and why: wait states, their first causes, and the critical path.

mod results;

pub use results::*;

use crate::Analysis;

/// The waits of a run.
#[derive(Default)]
pub struct Waits {
    /// One for each job that has a trace, in order.
    pub jobs: Vec<JobWaits>,
}

impl Waits {
    pub(crate) fn of(_analysis: &Analysis) -> Waits {
        Waits::default()
    }

    /// Those of the job with this number, if it has a trace.
    pub fn of_job(&self, job: u32) -> Option<&JobWaits> {
        self.jobs.iter().find(|waits| waits.job == job)
    }
}
