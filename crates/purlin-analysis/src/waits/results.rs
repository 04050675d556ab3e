//! What the analysis of waits finds.

use crate::mpi::Site;
use crate::samples::StackId;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// What a thread waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Kind {
    /// A message that has not been sent.
    LateSender,
    /// A receive that has not been posted.
    LateReceiver,
    /// The last rank to reach a barrier, or an operation among all.
    Collective,
    /// The root of a broadcast or a scatter.
    LateBroadcast,
    /// As the root of a reduction or a gather: the last rank.
    EarlyReduce,
    /// The last thread of its team.
    OmpBarrier,
    /// An OpenMP lock or critical section.
    OmpLock,
    /// The last thread to reach a `pthread_barrier_t`.
    ThreadBarrier,
    /// A lock of POSIX threads.
    ThreadLock,
}

impl Kind {
    /// Each at the index that `as usize` gives.
    pub const ALL: [Kind; 9] = [
        Kind::LateSender,
        Kind::LateReceiver,
        Kind::Collective,
        Kind::LateBroadcast,
        Kind::EarlyReduce,
        Kind::OmpBarrier,
        Kind::OmpLock,
        Kind::ThreadBarrier,
        Kind::ThreadLock,
    ];

    /// Its name in tables.
    pub fn name(self) -> &'static str {
        match self {
            Kind::LateSender => "late-sender",
            Kind::LateReceiver => "late-receiver",
            Kind::Collective => "collective",
            Kind::LateBroadcast => "late-broadcast",
            Kind::EarlyReduce => "early-reduce",
            Kind::OmpBarrier => "omp-barrier",
            Kind::OmpLock => "omp-lock",
            Kind::ThreadBarrier => "thread-barrier",
            Kind::ThreadLock => "thread-lock",
        }
    }

    /// Whether it is a wait in an MPI call, and not one among the threads of a process.
    pub fn is_mpi(self) -> bool {
        self <= Kind::EarlyReduce
    }
}

/// A thread of the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Location {
    /// Its process's number.
    pub process: usize,
    /// That process's world rank.
    pub rank: Option<u32>,
    /// Its number there.
    pub thread: usize,
}

/// An MPI call site, or a region such as a barrier.
#[derive(Clone, Debug, Default)]
pub struct Spot {
    /// The MPI function or the region; none outside all regions.
    pub name: Option<Arc<str>>,
    /// The function that makes an MPI call.
    pub function: Option<Arc<str>>,
    /// The source file.
    pub file: Option<Arc<str>>,
    /// The line there.
    pub line: Option<u32>,
    /// The site, if it is one.
    pub site: Option<Arc<Site>>,
    /// Otherwise its number in [`crate::regions::Regions`].
    pub region: Option<usize>,
}

/// The waits of one kind that one thread had in one spot, with one cause and one root.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Wait<S = Arc<Spot>> {
    /// What it waited for.
    pub kind: Kind,
    /// Who waited.
    pub waiter: Location,
    /// Where.
    pub spot: S,
    /// Whose arrival ended the waits, if that is known.
    pub cause: Option<Location>,
    /// The start of the chain, as an index in [`JobWaits::roots`].
    pub root: Option<usize>,
    /// The calls that waited. One with several roots counts for the greatest.
    pub calls: u64,
    /// The time.
    pub time_s: f64,
}

/// A first cause: a thread that reached a spot late, and not because it had waited itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Root<S = Arc<Spot>> {
    /// The thread.
    pub location: Location,
    /// Where it arrived late, such as its `MPI_Send`.
    pub spot: S,
    /// Whether it kept ranks waiting in MPI, and not threads of its own process.
    pub is_mpi: bool,
    /// The waiting for this thread itself, summed over those who waited.
    pub direct_s: f64,
    /// That, and the waiting further down the chains.
    pub total_s: f64,
    /// The run time that spreading its delay evenly would save: an estimate. It is the mean of the
    /// waiting over the ranks, or over the threads, and at most its time on the critical path.
    pub gain_s: f64,
    /// The sampled stacks that it ran for longer than those who waited, since they had last met.
    /// The greatest comes first.
    pub stacks: Vec<Excess<StackId>>,
    /// The same by innermost region or MPI call, from the events' times.
    pub spots: Vec<Excess<S>>,
}

/// Something of which a [`Root`] did more than those who waited for it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Excess<T> {
    /// What.
    pub what: T,
    /// The part of the delay that it explains. A list's shares add up to at most 1.
    pub share: f64,
}

/// Where the name of a [`PathPart`] comes from.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Source {
    /// The samples.
    Samples,
    /// The innermost region.
    Region,
    /// The MPI call.
    Mpi,
    /// It has none.
    None,
}

impl Source {
    /// Its name in tables.
    pub fn name(self) -> &'static str {
        ["samples", "region", "mpi", "none"][self as usize]
    }
}

/// One thread's time on the critical path in one function, region or MPI call.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PathPart {
    /// The thread.
    pub location: Location,
    /// The sampled function, or else the region or MPI call; none for time that has neither.
    pub function: Option<Arc<str>>,
    /// The source file.
    pub file: Option<Arc<str>>,
    /// A sampled function's hottest line on the path, or the line of the region or the call.
    pub line: Option<u32>,
    /// What names it.
    pub source: Source,
    /// The time.
    pub time_s: f64,
    /// Its part of what the function takes on the path beyond its mean over all threads.
    pub imbalance_s: f64,
}

/// A job from the first return of `MPI_Init` to the last call of `MPI_Finalize`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Replay {
    /// As it ran.
    pub runtime_s: f64,
    /// With zero latency and unlimited bandwidth.
    pub ideal_s: f64,
}

/// What could not be paired.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Orphan {
    /// A send without a receive.
    Send,
    /// A receive without a send.
    Receive,
    /// A collective call without all the others.
    Collective,
}

/// Why it could not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Reason {
    /// Nothing in the trace explains it.
    Unexplained,
    /// The other side has no events, or belongs to another job.
    Untraced,
    /// Events were not kept for a while, or are lost.
    Gap,
    /// A trace ends before `MPI_Finalize`.
    Unfinished,
    /// Too much else was in flight.
    Overflow,
}

/// One process's operations that have no partner, for one reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unmatched {
    /// The process's number.
    pub process: usize,
    /// What they are.
    pub orphan: Orphan,
    /// Why.
    pub reason: Reason,
    /// How many.
    pub count: u64,
}

/// Receives that ended before their sends began, which shows that clocks disagree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reversed {
    /// How many.
    pub messages: u64,
    /// By how much, at most.
    pub most_s: f64,
}

/// The waits of one job. While they are stored, spots are numbers.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct JobWaits<S = Arc<Spot>> {
    /// The job's number.
    pub job: u32,
    /// The longest first.
    pub waits: Vec<Wait<S>>,
    /// The greatest gain first.
    pub roots: Vec<Root<S>>,
    /// The critical path, the longest part first.
    pub path: Vec<PathPart>,
    /// None outside MPI, and unless every rank's trace is whole.
    pub replay: Option<Replay>,
    /// The messages whose two ends were paired.
    pub messages: u64,
    /// In order of process.
    pub unmatched: Vec<Unmatched>,
    /// Messages that seem to go back in time.
    pub reversed: Reversed,
}

impl<S> JobWaits<S> {
    /// The same with each spot replaced, unless there is no replacement for one.
    pub(super) fn with_spots<T>(self, find: impl Fn(S) -> Option<T>) -> Option<JobWaits<T>> {
        let JobWaits { job, waits, roots, path, replay, messages, unmatched, reversed } = self;
        let wait = |Wait { kind, waiter, spot, cause, root, calls, time_s }| {
            Some(Wait { kind, waiter, spot: find(spot)?, cause, root, calls, time_s })
        };
        let excess = |Excess { what, share }| Some(Excess { what: find(what)?, share });
        let root = |root: Root<S>| {
            let Root { location, spot, is_mpi, direct_s, total_s, gain_s, stacks, spots } = root;
            let (spot, spots) =
                (find(spot)?, spots.into_iter().map(excess).collect::<Option<_>>()?);
            Some(Root { location, spot, is_mpi, direct_s, total_s, gain_s, stacks, spots })
        };
        let waits = waits.into_iter().map(wait).collect::<Option<_>>()?;
        let roots = roots.into_iter().map(root).collect::<Option<_>>()?;
        Some(JobWaits { job, waits, roots, path, replay, messages, unmatched, reversed })
    }
}
