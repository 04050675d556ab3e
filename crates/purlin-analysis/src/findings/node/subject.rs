//! A process and its threads, with what the detectors ask of all of them.

use super::library_calls::{Call, Family, Finder};
use super::most;
use crate::activity::{ThreadActivity, ThreadKind};
use crate::findings::Source;
use crate::findings::wording::who;
use crate::job::{Job, rank_of};
use crate::samples::{Activity, Amount, Code, LineId, Sampled};
use crate::{Analysis, text};
use purlin_format::live::Ending;
use purlin_format::read::{Process, ThreadUsage};
use purlin_format::records::{NodeId, Role};
use purlin_format::samples::Sample;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::rc::Rc;

/// Fewer samples could as well lie in the next function.
pub const FEWEST_SAMPLES: u64 = 10;

/// A process that may have a fault.
pub struct Subject<'a> {
    pub analysis: &'a Analysis,
    pub number: usize,
    pub process: &'a Process,
    pub rank: Option<u32>,
    /// By their numbers.
    pub threads: Vec<Thread<'a>>,
    pub span_s: f64,
    /// The main thread's part of the span outside MPI.
    pub outside_mpi_s: f64,
    is_alone: bool,
    finder: Rc<Finder>,
}

pub struct Thread<'a> {
    pub activity: &'a ThreadActivity,
    /// None if it was not sampled.
    pub usage: Option<&'a ThreadUsage>,
    /// The samples of the program's own work, each with the innermost region that was open.
    pub work: Vec<(NodeId, &'a Sampled)>,
    /// Their time.
    pub work_s: f64,
}

impl<'a> Subject<'a> {
    /// A job's ranks, or outside MPI all its processes.
    pub fn all_of(analysis: &'a Analysis, job: &Job) -> Vec<Self> {
        let threads = analysis.activity();
        let [start, end] = [job.processes.start, job.processes.end]
            .map(|number| threads.partition_point(|thread| thread.process < number));
        let processes = threads[start..end].chunk_by(|a, b| a.process == b.process);
        let counted = processes.filter(|threads| job.size.is_none() || threads[0].rank.is_some());
        let lasting = job.members(&analysis.run).iter().filter(|it| it.ending != Ending::Exec);
        let is_alone = lasting.count() <= 1;
        let finder = Rc::<Finder>::default();
        counted.map(|threads| Self::new(analysis, threads, is_alone, finder.clone())).collect()
    }

    fn new(
        analysis: &'a Analysis,
        activities: &'a [ThreadActivity],
        is_alone: bool,
        finder: Rc<Finder>,
    ) -> Self {
        let number = activities[0].process;
        let process = &analysis.run.processes[number];
        let mut work: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (&place, stack) in &process.samples.stacks {
            let sampled = analysis.samples().of_event(number, &Sample { place, cpu_ns: 0 });
            let is_waiting = process.region_of(stack.node).is_some_and(|it| it.role == Role::Lock);
            if let Some(sampled) =
                sampled.filter(|it| it.activity == Activity::Compute && !is_waiting)
            {
                work.entry(stack.thread).or_default().push((stack.node, sampled));
            }
        }
        let threads = activities.iter().zip(&process.threads).map(|(activity, info)| {
            let work = work.remove(&info.record.id).unwrap_or_default();
            let work_s = work.iter().map(|(_, sampled)| sampled.amount).sum::<Amount>().seconds();
            Thread { activity, usage: process.samples.threads.get(&info.record.id), work, work_s }
        });
        let threads: Vec<_> = threads.collect();
        let span_s = activities[0].span_s;
        let mpi_s = threads.iter().find(|it| it.is_main()).map_or(0.0, |it| it.activity.mpi_s);
        let (rank, outside_mpi_s) = (rank_of(process), span_s - mpi_s);
        Self { analysis, number, process, rank, threads, span_s, outside_mpi_s, is_alone, finder }
    }

    /// `rank 2`, `the program`, or one of several as `process 3 (solver)`.
    pub fn name(&self) -> String {
        if self.rank.is_some() || self.is_alone {
            return who(self.rank.as_slice());
        }
        let program = text::from_bytes(&self.process.image.executable);
        format!("process {} ({})", self.number, text::base_name(&program))
    }

    pub fn main(&self) -> Option<&Thread<'a>> {
        self.threads.iter().find(|thread| thread.is_main())
    }

    pub fn code(&self) -> &'a Code {
        &self.analysis.samples().code
    }

    pub fn library_call(&self, family: Family, sampled: &Sampled) -> Option<Call> {
        self.finder.find(self.code(), family, sampled.stack)
    }

    pub fn seconds(&self, ticks: u64) -> f64 {
        self.process.clock.seconds(ticks)
    }

    /// How many CPUs it has. Its affinity is only its first thread's, which OpenMP may have bound.
    pub fn cpus(&self) -> usize {
        let mut cpus = BTreeSet::from_iter(&self.process.cpus);
        let usages = self.threads.iter().filter_map(|thread| thread.usage);
        cpus.extend(usages.clone().flat_map(|usage| usage.cpus.keys()));
        if usages.count() == 0 { cpus.len().max(self.threads.len()) } else { cpus.len().max(1) }
    }

    /// The threads that matter to its pace: not a library's idle pool, nor a helper.
    pub fn working_threads(&self) -> impl Iterator<Item = &Thread<'a>> {
        let least_s = 0.1 * most(self.threads.iter().map(|thread| thread.work_s));
        let is_rank = self.rank.is_some();
        self.threads.iter().filter(move |it| it.work_s > least_s || is_rank && it.is_main())
    }

    pub fn source(&self, line: LineId) -> Source {
        let code = self.code();
        let function = Some(code.function(line).name.clone());
        Source { function, file: code[line].file.clone(), line: code[line].line }
    }

    /// The program's functions with time of their own among these samples, costliest first, each
    /// at its hottest line.
    pub fn hottest<'s>(
        &self,
        samples: impl IntoIterator<Item = &'s Sampled>,
    ) -> Vec<(Source, f64)> {
        let times = self.code().by_program_function(samples).into_iter();
        let sure = times.filter(|time| time.own.samples >= FEWEST_SAMPLES);
        sure.map(|time| (self.source(time.hottest), time.own.seconds())).collect()
    }
}

impl<'a> Thread<'a> {
    pub fn number(&self) -> usize {
        self.activity.thread
    }

    pub fn is_main(&self) -> bool {
        self.activity.kind == ThreadKind::Main
    }

    pub fn samples(&self) -> impl Iterator<Item = &'a Sampled> + Clone {
        self.work.iter().map(|&(_, sampled)| sampled)
    }

    /// All its CPU time; 0 if that is not known.
    pub fn cpu_s(&self) -> f64 {
        self.usage.map_or(0.0, |usage| usage.cpu_ns as f64 / 1e9)
    }

    /// Its wait for a CPU; 0 if that is not known.
    pub fn queued_s(&self) -> f64 {
        self.usage.and_then(|usage| usage.run_queue).map_or(0.0, |it| it.wait_ns as f64 / 1e9)
    }

    /// The part of that wait which falls on so much of its CPU time.
    pub fn queued_during(&self, cpu_s: f64) -> f64 {
        self.queued_s() * (cpu_s / self.cpu_s().max(1e-9)).min(1.0)
    }

    /// From when to when it lived, in ticks, as far as is known.
    pub fn life(&self, process: &Process) -> (u64, u64) {
        let since = self.usage.map_or(process.start(), |usage| usage.since);
        let until = self.usage.and_then(|usage| usage.run_queue).map_or(process.end, |it| it.until);
        (since, until.max(since.saturating_add(1)))
    }
}
