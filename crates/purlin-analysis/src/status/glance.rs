//! An earlier look at a running job, to tell the calls that last from those that come and go.

use crate::mpi::is_poll;
use crate::text;
use purlin_format::live::Ending;
use purlin_format::read::{Process, Run};
use purlin_format::samples::PlaceId;
use purlin_format::system::{self, Task};
use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, UNIX_EPOCH};

/// The time between two looks.
pub const SECOND_LOOK: Duration = Duration::from_secs(1);

/// What the processes that had not ended were doing.
pub struct Glance(HashMap<PathBuf, Seen>);

pub(super) struct Seen {
    /// When each thread had last entered an MPI call.
    pub entered: Vec<u64>,
    pub calls_but_polls: u64,
    pub was_stopped: bool,
    pub sampled_ns: HashMap<PlaceId, u64>,
}

impl Glance {
    /// `None` if all have ended, so that a second look would show the same.
    pub fn at(run: &Run) -> Option<Glance> {
        let host = system::host();
        let may_run =
            |process: &&Process| process.ending == Ending::Running || is_elsewhere(process, &host);
        let seen = run.processes.iter().filter(may_run).map(|process| {
            let stacks = process.samples.stacks.iter();
            let seen = Seen {
                entered: process.threads.iter().filter_map(|it| it.last_entered).collect(),
                calls_but_polls: calls_but_polls(process),
                was_stopped: is_stopped(process),
                sampled_ns: stacks.map(|(&place, stack)| (place, stack.cpu_ns)).collect(),
            };
            (process.path.clone(), seen)
        });
        Some(Glance(seen.collect())).filter(|glance| !glance.0.is_empty())
    }

    pub(super) fn of(&self, process: &Process) -> Option<&Seen> {
        self.0.get(&process.path)
    }
}

pub(super) fn is_elsewhere(process: &Process, host: &[u8]) -> bool {
    process.ending == Ending::Unknown && process.imported.is_none() && *process.image.host != *host
}

pub(super) fn is_stopped(process: &Process) -> bool {
    process.ending == Ending::Running && Task::of(process.image.pid).is_some_and(|it| it.stopped)
}

pub(super) fn calls_but_polls(process: &Process) -> u64 {
    let totals = process.totals.iter().filter(|(bucket, _)| {
        process.region_of(bucket.node).is_some_and(|it| !is_poll(&text::from_bytes(&it.name)))
    });
    totals.fold(0, |sum, (_, totals)| sum.saturating_add(totals.calls))
}

/// When its live file was last written, in seconds since 1970.
pub(super) fn written_at(process: &Process) -> f64 {
    let modified = process.path.metadata().and_then(|metadata| metadata.modified()).ok();
    let modified = modified.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    modified.map_or(process.clock.wall_s(process.end), |since| since.as_secs_f64())
}
