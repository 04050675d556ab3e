//! How each thread's time divides, from the profile alone.

use crate::Analysis;
use crate::job::rank_of;
use crate::mpi::Interval;
use crate::regions::{Regions, Tree};
use purlin_format::read::Process;
use purlin_format::records::{MarkKind, Paradigm, Role, ThreadId};
use rustc_hash::FxHashMap;

/// Parallel regions outside the span are overlooked if they cannot be more than this share of it.
const NEGLIGIBLE: f64 = 0.02;
/// The unit of a thread's start time, in seconds.
const KERNEL_TICK_S: f64 = 0.01;

/// What a thread is to its process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThreadKind {
    /// The one that started MPI, or else the first.
    Main,
    /// Another one that took part in OpenMP teams.
    Worker,
    /// Any other. How long it lived is not known.
    Other,
}

/// One thread's time, in seconds. The parts do not overlap, but for `parallel_s` and `io_s`.
#[derive(Clone, Debug, PartialEq)]
pub struct ThreadActivity {
    /// The process's number.
    pub process: usize,
    /// Its job.
    pub job: u32,
    /// Its world rank.
    pub rank: Option<u32>,
    /// The thread's number.
    pub thread: usize,
    /// What it is.
    pub kind: ThreadKind,
    /// The time that counts, the same for all threads of a process: from `MPI_Init` (or the last
    /// reset) to `MPI_Finalize`, or else the process's life; less pauses.
    pub span_s: f64,
    /// In MPI calls, also in one that has not returned.
    pub mpi_s: f64,
    /// Waiting in OpenMP's barriers, task waits and ordered sections.
    pub openmp_wait_s: f64,
    /// A worker's time outside parallel regions.
    pub idle_s: f64,
    /// Waiting for critical sections and for locks, of OpenMP or POSIX threads.
    pub lock_s: f64,
    /// In POSIX threads' joins, barriers and condition waits.
    pub thread_wait_s: f64,
    /// What the above leave of the span. None for [`ThreadKind::Other`], and unless
    /// `mpi_is_whole` and `openmp_is_whole`.
    pub useful_s: Option<f64>,
    /// The part of the useful time in file I/O; 0 without `--io`.
    pub io_s: f64,
    /// Within parallel regions, with the waits in them.
    pub parallel_s: f64,
    /// False if a filter or a failure hid MPI calls, or they could not be timed.
    pub mpi_is_whole: bool,
    /// False if OpenMP's regions were hidden, or also cover time outside the span.
    pub openmp_is_whole: bool,
}

/// In order of process and thread. A rank that never finished starting MPI has none.
pub(crate) fn of(analysis: &Analysis) -> Vec<ThreadActivity> {
    let processes = analysis.processes().filter_map(|(number, _)| of_process(analysis, number));
    processes.flatten().collect()
}

fn of_process(analysis: &Analysis, number: usize) -> Option<Vec<ThreadActivity>> {
    let process = &analysis.run.processes[number];
    let mut interval = Interval::whole(process);
    if process.rank.is_none() {
        interval.start.get_or_insert(process.start());
    }
    let span_s = process.clock.seconds(interval.active()?);
    let is_intact = process.profile_failure.is_none() && process.damage.is_empty();
    let lacks = |hidden| is_intact && process.marks.iter().all(|mark| mark.kind != hidden);
    let (mpi, all_timed) = mpi_ticks(analysis, number, &interval);
    let main = main_thread(process);
    let threads = process.threads.iter().enumerate().map(|(thread, info)| ThreadActivity {
        process: number,
        job: process.job,
        rank: rank_of(process),
        thread,
        kind: if thread == main { ThreadKind::Main } else { ThreadKind::Other },
        span_s,
        mpi_s: mpi.get(&info.record.id).map_or(0.0, |&ticks| process.clock.seconds(ticks)),
        openmp_wait_s: 0.0,
        idle_s: 0.0,
        lock_s: 0.0,
        thread_wait_s: 0.0,
        useful_s: None,
        io_s: 0.0,
        parallel_s: 0.0,
        mpi_is_whole: all_timed && lacks(MarkKind::MpiHidden),
        openmp_is_whole: true,
    });
    let mut threads: Vec<_> = threads.collect();
    for tree in Tree::all_of(number, process, analysis.regions()) {
        threads[tree.thread].add(&tree, process, analysis.regions());
    }
    let openmp_is_whole = lacks(MarkKind::OpenMpHidden)
        && process.notes.iter().all(|note| *note.kind != *b"openmp")
        && parallel_s_outside(process, &interval, &threads) <= NEGLIGIBLE * span_s;
    for thread in &mut threads {
        thread.openmp_is_whole = openmp_is_whole;
        thread.settle();
    }
    Some(threads)
}

impl ThreadActivity {
    fn add(&mut self, tree: &Tree, process: &Process, regions: &Regions) {
        let mut within_team = Vec::with_capacity(tree.paths.len());
        for path in &tree.paths {
            let region = &regions[path.region];
            let is_nested = path.parent.is_some_and(|parent| within_team[parent]);
            within_team.push(is_nested || region.role == Role::Parallel);
            let Some(times) = path.figures.times else { continue };
            let part = match (region.role, region.paradigm) {
                (Role::Parallel, _) if !is_nested => {
                    self.parallel_s += process.clock.seconds(times.inclusive);
                    if self.kind == ThreadKind::Other {
                        self.kind = ThreadKind::Worker;
                    }
                    continue;
                }
                (Role::Lock | Role::Critical, _) => &mut self.lock_s,
                (Role::ThreadBarrier, Paradigm::OpenMp)
                | (Role::ImplicitBarrier | Role::TaskWait | Role::Ordered, _) => {
                    &mut self.openmp_wait_s
                }
                (Role::ThreadBarrier | Role::ThreadWait | Role::Condition, _) => {
                    &mut self.thread_wait_s
                }
                (_, Paradigm::Io) => &mut self.io_s,
                _ => continue,
            };
            *part += process.clock.seconds(times.exclusive);
        }
    }

    fn settle(&mut self) {
        if self.kind == ThreadKind::Worker {
            self.idle_s = (self.span_s - self.parallel_s).max(0.0);
        }
        let lost = self.mpi_s + self.openmp_wait_s + self.idle_s + self.lock_s + self.thread_wait_s;
        let is_known = self.kind != ThreadKind::Other && self.mpi_is_whole && self.openmp_is_whole;
        self.useful_s = is_known.then(|| (self.span_s - lost).max(0.0));
    }
}

fn main_thread(process: &Process) -> usize {
    let starts_mpi = |id| process.region_of(id).is_some_and(|region| region.role == Role::Startup);
    let node = process.nodes.values().find(|node| starts_mpi(node.id));
    node.and_then(|node| process.thread_number(node.thread)).unwrap_or(0)
}

/// Each thread's time in MPI, and whether all calls were timed.
fn mpi_ticks(
    analysis: &Analysis,
    number: usize,
    interval: &Interval,
) -> (FxHashMap<ThreadId, u64>, bool) {
    let process = &analysis.run.processes[number];
    let (mut sums, mut all_timed) = (FxHashMap::<ThreadId, u64>::default(), true);
    let mut add = |node, ticks| {
        if analysis.sites.of(number, node).is_some_and(|site| site.is_in_share()) {
            let sum = sums.entry(process.nodes[&node].thread).or_default();
            *sum = sum.saturating_add(ticks);
        }
    };
    for (bucket, totals) in interval.totals(process) {
        add(bucket.node, totals.ticks);
        all_timed &= totals.untimed == 0;
    }
    if !interval.is_closed {
        let end = process.paused_since.unwrap_or(interval.end);
        for call in process.threads.iter().filter_map(|thread| thread.pending.as_ref()) {
            add(call.node, end.saturating_sub(call.entered.max(interval.start.unwrap_or(0))));
        }
    }
    (sums, all_timed)
}

/// The most that parallel regions can have lasted outside the interval: their totals cover the
/// process's whole life.
fn parallel_s_outside(process: &Process, interval: &Interval, threads: &[ThreadActivity]) -> f64 {
    let time_in = |role| {
        let has_role = |node| process.region_of(node).is_some_and(|region| region.role == role);
        let calls = process.totals.iter().filter(|(bucket, _)| has_role(bucket.node));
        calls.fold(0.0, |sum, (_, totals)| sum + process.clock.seconds(totals.ticks))
    };
    let since_start = |ticks: u64| process.clock.seconds(ticks.saturating_sub(process.start()));
    let opened_s = since_start(interval.start.unwrap_or(0)) - time_in(Role::Startup);
    let closed_s = since_start(interval.end) + time_in(Role::Shutdown);
    let workers = threads.iter().filter(|thread| thread.kind == ThreadKind::Worker);
    let outside = workers.map(|worker| {
        let info = &process.threads[worker.thread];
        let born_s =
            info.record.started.saturating_sub(process.image.started) as f64 * KERNEL_TICK_S;
        let before = opened_s - born_s - KERNEL_TICK_S;
        let after = info.idle_since.map_or(0.0, since_start) - closed_s;
        (before.max(0.0) + after.max(0.0)).min(worker.parallel_s)
    });
    outside.fold(0.0, f64::max)
}
