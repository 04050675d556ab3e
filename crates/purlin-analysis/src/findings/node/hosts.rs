//! Which of a job's threads ran on the same CPUs, and how long they waited for them.

use super::subject::{Subject, Thread};
use super::{greatest, most};
use crate::findings::wording::{place, seconds};
use crate::findings::{Finding, Nature};
use crate::text::number_list;
use std::collections::{BTreeMap, BTreeSet};

/// A thread that waits for a smaller part of the time in which it is ready meets only the system's noise.
const LEAST_QUEUED_SHARE: f64 = 0.15;
/// Less of a thread's time on a CPU is a visit, as before it was bound.
const LEAST_CPU_SHARE: f64 = 0.05;
/// So many threads ready for each CPU, on average, are too many.
const CROWDED: f64 = 1.1;

pub type Member<'a> = (&'a Subject<'a>, &'a Thread<'a>);

/// Some CPUs of one host, and the working threads that ran on them and on no others.
#[derive(Default)]
pub struct Pool<'a> {
    pub cpus: BTreeSet<u32>,
    pub members: Vec<Member<'a>>,
}

pub fn pools<'a>(subjects: &'a [Subject<'a>]) -> Vec<Pool<'a>> {
    let mut hosts: BTreeMap<_, Vec<Pool>> = BTreeMap::new();
    for subject in subjects {
        let image = &subject.process.image;
        let pools = hosts.entry((&*image.host, &*image.boot_id)).or_default();
        for thread in subject.working_threads() {
            let mut pool = Pool { cpus: cpus_of(thread), members: vec![(subject, thread)] };
            if pool.cpus.is_empty() {
                continue;
            }
            while let Some(at) = pools.iter().position(|it| !it.cpus.is_disjoint(&pool.cpus)) {
                let mut other = pools.swap_remove(at);
                other.cpus.append(&mut pool.cpus);
                other.members.append(&mut pool.members);
                pool = other;
            }
            pools.push(pool);
        }
    }
    hosts.into_values().flatten().collect()
}

fn cpus_of(thread: &Thread) -> BTreeSet<u32> {
    let cpus = thread.usage.into_iter().flat_map(|usage| &usage.cpus);
    let least = LEAST_CPU_SHARE * most(cpus.clone().map(|(_, &time)| time as f64));
    cpus.filter(|(_, time)| **time as f64 >= least).map(|(&cpu, _)| cpu).collect()
}

impl Pool<'_> {
    /// Whether the job itself asks for more than these CPUs can give.
    pub fn is_crowded(&self) -> bool {
        let lives = self.members.iter().map(|(subject, thread)| {
            let (since, until) = thread.life(subject.process);
            let start_s = subject.process.clock.first().monotonic as f64 / 1e9;
            [since, until]
                .map(|it| start_s + subject.seconds(it.saturating_sub(subject.process.start())))
        });
        let first_s = lives.clone().map(|[since_s, _]| since_s).fold(f64::INFINITY, f64::min);
        // Ranks sleep through much of MPI's start.
        let span_s = most(self.members.iter().map(|(subject, _)| subject.span_s));
        let is_mpi = self.members.iter().any(|(subject, _)| subject.rank.is_some());
        let window_s = if is_mpi { span_s } else { most(lives.map(|[_, end_s]| end_s)) - first_s };
        let ready_s: f64 = self.members.iter().map(|(_, it)| it.cpu_s() + it.queued_s()).sum();
        self.members.len() > self.cpus.len()
            && ready_s > CROWDED * self.cpus.len() as f64 * window_s
    }

    /// `CPU 3` or `CPUs 0-3`.
    pub fn name(&self) -> String {
        let noun = if self.cpus.len() == 1 { "CPU" } else { "CPUs" };
        format!("{noun} {}", number_list(self.cpus.iter().copied()))
    }
}

/// The thread that waits longest for a CPU, and what such waits cost its job.
pub struct Starved<'a> {
    pub pool: &'a Pool<'a>,
    pub subject: &'a Subject<'a>,
    pub thread: &'a Thread<'a>,
    /// All ranks with a thread that waits at least half as long.
    pub ranks: Vec<u32>,
    gain_s: f64,
}

impl<'a> Starved<'a> {
    pub fn among(subjects: &[Subject], pools: impl Iterator<Item = &'a Pool<'a>>) -> Option<Self> {
        let members = pools.flat_map(|pool| pool.members.iter().map(move |member| (pool, *member)));
        let waiting = Vec::from_iter(members.filter(|(_, (_, thread))| {
            thread.queued_s() > LEAST_QUEUED_SHARE * (thread.cpu_s() + thread.queued_s())
        }));
        let &(pool, (subject, thread)) = greatest(&waiting, |(_, (_, it))| it.queued_s())?;
        let alike = waiting.iter().filter(|(_, (_, it))| it.queued_s() >= thread.queued_s() / 2.0);
        let ranks = BTreeSet::from_iter(alike.filter_map(|(_, (subject, _))| subject.rank));
        let needed_s = match subject.rank {
            Some(_) => most(subjects.iter().map(needed_s)).max(replayed_s(subjects).unwrap_or(0.0)),
            None => needed_s(subject),
        };
        let gain_s = thread.queued_s().min(subject.span_s - needed_s);
        Some(Starved { pool, subject, thread, ranks: ranks.into_iter().collect(), gain_s })
    }

    /// All but the kind and the words.
    pub fn finding(&self) -> Finding {
        let Self { subject, thread, .. } = self;
        let (since, until) = thread.life(subject.process);
        let asleep_s = subject.seconds(until - since) - thread.cpu_s() - thread.queued_s();
        let source = subject.hottest(thread.samples()).into_iter().next().unwrap_or_default().0;
        let mut evidence = vec![format!(
            "Thread {} of {} runs for {}, waits in the run queue for {}, and sleeps or is blocked for {}.",
            thread.number(),
            subject.name(),
            seconds(thread.cpu_s()),
            seconds(thread.queued_s()),
            seconds(asleep_s.max(0.0)),
        )];
        evidence.extend(place(&source).map(|function| format!("It works mostly in {function}.")));
        Finding {
            job: subject.process.job,
            rank: subject.rank,
            ranks: self.ranks.clone(),
            source,
            gain_s: self.gain_s,
            evidence,
            nature: Nature::LostCpu,
            ..Finding::default()
        }
    }
}

/// The least time that a process would take if each thread had a CPU.
fn needed_s(subject: &Subject) -> f64 {
    most(subject.working_threads().map(|thread| {
        thread
            .work_s
            .max(thread.activity.useful_s.unwrap_or(0.0) - queued_at_work_s(subject, thread))
    }))
}

/// The same for a traced job, whose ranks may work one after another.
fn replayed_s(subjects: &[Subject]) -> Option<f64> {
    let Subject { analysis, process, .. } = subjects.first()?;
    let replay = analysis.waits().of_job(process.job)?.replay?;
    let queued_s = subjects.iter().flat_map(|subject| {
        subject.working_threads().map(move |thread| queued_at_work_s(subject, thread))
    });
    Some(replay.ideal_s - queued_s.sum::<f64>())
}

/// The part of a thread's wait for a CPU that fell in its useful time. The rest fell in MPI or
/// OpenMP, as far as it was off its CPU there: a thread that sleeps as its work is hardly queued.
fn queued_at_work_s(subject: &Subject, thread: &Thread) -> f64 {
    let (since, until) = thread.life(subject.process);
    let elsewhere_s = subject.seconds(until - since) - thread.activity.useful_s.unwrap_or(0.0);
    let off_elsewhere_s = (elsewhere_s - (thread.cpu_s() - thread.work_s)).max(0.0);
    thread.queued_during(thread.work_s).max(thread.queued_s() - off_elsewhere_s)
}
