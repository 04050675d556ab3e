//! The table `efficiency`: the POP metrics, in their multiplicative form.

use crate::Analysis;
use crate::activity::{ThreadActivity, ThreadKind};
use crate::job::Job;
use crate::mpi::Interval;
use crate::regions::Tree;
use crate::table::row;
use crate::work::Stretch;
use purlin_format::live::Ending;
use purlin_format::records::Role;
use std::collections::HashMap;

/// The product of all factors.
pub const PARALLEL: &str = "parallel";
/// Mean useful time over the greatest.
pub const LOAD_BALANCE: &str = "load-balance";
/// The greatest useful time over the runtime.
pub const COMMUNICATION: &str = "communication";
/// The part of [`PARALLEL`] that is lost in MPI, for a job that also uses OpenMP.
pub const MPI_PARALLEL: &str = "mpi-parallel";
/// The rest.
pub const OPENMP_PARALLEL: &str = "openmp-parallel";
const MPI_COMMUNICATION: &str = "mpi-communication";

/// How far two measurements of one time may differ, as a share of the runtime.
const TOLERANCE: f64 = 0.05;

row! {
    /// One efficiency of one job, or of one OpenMP process outside MPI.
    pub struct EfficiencyRow {
        /// Its name.
        pub metric: &'static str,
        /// From 0 to 1.
        pub value: f64,
        /// The metric that it is a factor of.
        pub parent: Option<&'static str>,
        /// The job.
        pub job: u32,
        /// The process, if it is one outside MPI.
        pub process: Option<usize>,
        /// The runtime that it refers to.
        pub runtime_s: f64,
    }
}

/// A job's or a process's metrics.
#[derive(Clone, Debug, Default)]
pub struct Efficiency {
    /// The job.
    pub job: u32,
    /// The process, if it is one outside MPI.
    pub process: Option<usize>,
    /// Each before its factors.
    pub rows: Vec<EfficiencyRow>,
    /// Why some or all are left out.
    pub gap: Option<&'static str>,
}

/// In order of job; each metric before its factors.
pub fn rows(analysis: &Analysis) -> Vec<EfficiencyRow> {
    all(analysis).into_iter().flat_map(|efficiency| efficiency.rows).collect()
}

/// One for each MPI job, and for each other process that has OpenMP workers.
pub fn all(analysis: &Analysis) -> Vec<Efficiency> {
    let mut all = Vec::new();
    for threads in analysis.activity().chunk_by(|a, b| a.job == b.job) {
        let Some(job) = analysis.jobs.iter().find(|job| job.number == threads[0].job) else {
            continue;
        };
        let processes = threads.chunk_by(|a, b| a.process == b.process);
        let is_fair = || is_undistorted(analysis, job);
        if job.size.is_some() {
            let ranks = Vec::from_iter(processes.filter(|threads| threads[0].rank.is_some()));
            all.push(Efficiency::new(job, None, |it| {
                is_fair()?;
                it.add_job(analysis, job, &ranks)
            }));
        } else {
            all.extend(processes.filter(|threads| has_workers(threads)).map(|threads| {
                Efficiency::new(job, Some(threads[0].process), |it| {
                    is_fair()?;
                    let runtime_s = runtime_s(analysis, &[threads])?;
                    it.add_top(runtime_s, of_teams(analysis, &[threads], runtime_s)?);
                    Ok(())
                })
            }));
        }
    }
    all
}

type Gap = &'static str;

/// Load balance and communication efficiency.
#[derive(Clone, Copy)]
struct Factors {
    balance: f64,
    communication: f64,
}

impl Factors {
    fn of(useful_s: &[f64], runtime_s: f64) -> Result<Factors, Gap> {
        let most_s = useful_s.iter().copied().fold(0.0, f64::max);
        let mean_s = useful_s.iter().sum::<f64>() / useful_s.len() as f64;
        let factors = Factors {
            balance: (mean_s / most_s).min(1.0),
            communication: (most_s / runtime_s).min(1.0),
        };
        (most_s > 0.0).then_some(factors).ok_or("no useful time was measured")
    }

    fn product(self) -> f64 {
        self.balance * self.communication
    }
}

/// Two factors of `product` from 0 to 1, of which the first is `first` within the tolerance.
fn split(product: f64, first: f64) -> Option<[f64; 2]> {
    let fitted = first.min(1.0).max(product);
    ((fitted - first).abs() <= TOLERANCE * fitted && fitted > 0.0)
        .then_some([fitted, product / fitted])
}

impl Efficiency {
    /// The value of one metric.
    pub fn get(&self, metric: &str) -> Option<f64> {
        self.rows.iter().find(|row| row.metric == metric).map(|row| row.value)
    }

    fn new(
        job: &Job,
        process: Option<usize>,
        fill: impl FnOnce(&mut Efficiency) -> Result<(), Gap>,
    ) -> Efficiency {
        let mut efficiency = Efficiency { job: job.number, process, ..Efficiency::default() };
        efficiency.gap = fill(&mut efficiency).err();
        efficiency
    }

    fn add(
        &mut self,
        runtime_s: f64,
        parent: Option<&'static str>,
        metrics: &[(&'static str, f64)],
    ) {
        let (job, process) = (self.job, self.process);
        let row =
            |&(metric, value)| EfficiencyRow { metric, value, parent, job, process, runtime_s };
        self.rows.extend(metrics.iter().map(row));
    }

    fn add_top(&mut self, runtime_s: f64, factors: Factors) {
        self.add(runtime_s, None, &[(PARALLEL, factors.product())]);
        let both = [(LOAD_BALANCE, factors.balance), (COMMUNICATION, factors.communication)];
        self.add(runtime_s, Some(PARALLEL), &both);
    }

    fn add_job(
        &mut self,
        analysis: &Analysis,
        job: &Job,
        ranks: &[&[ThreadActivity]],
    ) -> Result<(), Gap> {
        if Some(ranks.len() as u32) != job.size {
            return Err("some ranks were not measured");
        }
        let runtime_s = runtime_s(analysis, ranks)?;
        let outside_mpi = ranks.iter().map(|threads| outside_mpi_s(threads, runtime_s));
        let mpi = Factors::of(&outside_mpi.collect::<Result<Vec<_>, _>>()?, runtime_s)?;
        let uses_openmp =
            |threads: &&[ThreadActivity]| has_workers(threads) || !threads[0].openmp_is_whole;
        if !ranks.iter().any(uses_openmp) {
            self.add_top(runtime_s, mpi);
            return self.add_replay(analysis, runtime_s, COMMUNICATION, mpi);
        }

        let hybrid = of_teams(analysis, ranks, runtime_s);
        if let Ok(hybrid) = hybrid {
            self.add_top(runtime_s, hybrid);
        }
        let openmp =
            hybrid.map(|hybrid| hybrid.product() / mpi.product()).ok().filter(|it| *it <= 1.0);
        self.add(runtime_s, openmp.map(|_| PARALLEL), &[(MPI_PARALLEL, mpi.product())]);
        let both = [("mpi-load-balance", mpi.balance), (MPI_COMMUNICATION, mpi.communication)];
        self.add(runtime_s, Some(MPI_PARALLEL), &both);
        let replay = self.add_replay(analysis, runtime_s, MPI_COMMUNICATION, mpi);

        let hybrid = hybrid?;
        let openmp = openmp
            .ok_or("threads work while their rank is in MPI, so OpenMP has no part of its own")?;
        self.add(runtime_s, Some(PARALLEL), &[(OPENMP_PARALLEL, openmp)]);
        let [balance, communication] = split(openmp, hybrid.balance / mpi.balance)
            .ok_or("OpenMP evens out what MPI loses, so its part has no factors below 1")?;
        let both = [("openmp-load-balance", balance), ("openmp-communication", communication)];
        self.add(runtime_s, Some(OPENMP_PARALLEL), &both);
        replay
    }

    fn add_replay(
        &mut self,
        analysis: &Analysis,
        runtime_s: f64,
        parent: &'static str,
        mpi: Factors,
    ) -> Result<(), Gap> {
        let waits = analysis.waits().of_job(self.job);
        let waits = waits.ok_or("serialisation and transfer need a trace: run with --trace")?;
        let replay = waits.replay.as_ref();
        let factors = replay
            .filter(|replay| (replay.runtime_s - runtime_s).abs() <= TOLERANCE * runtime_s)
            .and_then(|replay| split(mpi.communication, replay.ideal_s / runtime_s));
        let [transfer, serialisation] =
            factors.ok_or("serialisation and transfer need a trace of the whole run")?;
        self.add(
            runtime_s,
            Some(parent),
            &[("serialisation", serialisation), ("transfer", transfer)],
        );
        Ok(())
    }
}

fn is_undistorted(analysis: &Analysis, job: &Job) -> Result<(), Gap> {
    match Stretch::of_job(analysis, job) {
        Some(stretch) if stretch.is_full => Err("the full cache simulation slows all code"),
        Some(stretch) if stretch.change_of_balance() > TOLERANCE => {
            Err("the cache simulation slowed some threads more than others; use `purlin run`")
        }
        _ => Ok(()),
    }
}

fn has_workers(threads: &[ThreadActivity]) -> bool {
    threads.iter().any(|thread| thread.kind == ThreadKind::Worker)
}

/// The longest span, if the processes' spans cover the same part of the run.
fn runtime_s(analysis: &Analysis, processes: &[&[ThreadActivity]]) -> Result<f64, Gap> {
    let runtime_s = processes.iter().map(|threads| threads[0].span_s).fold(0.0, f64::max);
    let (mut least_s, mut most_s) = (f64::INFINITY, 0.0_f64);
    for threads in processes {
        let process = &analysis.run.processes[threads[0].process];
        let interval = Interval::whole(process);
        let started_s = || process.marks.first().map_or(0, |mark| mark.ticks);
        let discarded = match interval.was_reset {
            true => interval.start.unwrap_or(0).saturating_sub(started_s()),
            false => 0,
        };
        let skipped_s = process.clock.seconds(interval.paused.saturating_add(discarded));
        (least_s, most_s) = (least_s.min(skipped_s), most_s.max(skipped_s));
        let is_unknown = !interval.is_closed && process.ending == Ending::Unknown;
        if is_unknown && threads[0].span_s < (1.0 - TOLERANCE) * runtime_s {
            return Err("it is not known when some ranks died");
        }
    }
    if most_s - least_s > TOLERANCE * runtime_s {
        return Err("the ranks were recorded for different parts of the run");
    }
    (runtime_s > 0.0).then_some(runtime_s).ok_or("no time was recorded")
}

/// The useful time of a rank as MPI sees it: that of its main thread.
fn outside_mpi_s(threads: &[ThreadActivity], runtime_s: f64) -> Result<f64, Gap> {
    let main = threads.iter().find(|thread| thread.kind == ThreadKind::Main);
    let main = main.filter(|main| main.mpi_is_whole).ok_or("some MPI calls were not timed")?;
    let others = threads.iter().filter(|thread| thread.kind == ThreadKind::Other);
    let others_s: f64 = others.map(|thread| thread.mpi_s).sum();
    if others_s > TOLERANCE * runtime_s && main.thread_wait_s > TOLERANCE * runtime_s {
        return Err("the main thread leaves MPI to other threads");
    }
    Ok((main.span_s - main.mpi_s).max(0.0))
}

/// Over the main threads and all OpenMP workers.
fn of_teams(
    analysis: &Analysis,
    processes: &[&[ThreadActivity]],
    runtime_s: f64,
) -> Result<Factors, Gap> {
    let mut useful_s = Vec::new();
    for threads in processes {
        for thread in threads.iter().filter(|thread| thread.kind != ThreadKind::Other) {
            useful_s.push(
                thread
                    .useful_s
                    .ok_or("OpenMP was not recorded, or not just for the time that counts")?,
            );
        }
        if !has_lasting_workers(analysis, threads) {
            return Err("OpenMP's threads came and went, so their number is not known");
        }
    }
    Factors::of(&useful_s, runtime_s)
}

/// Whether all workers existed at one time. A runtime may replace them, and each would then count
/// as a core that is mostly idle.
fn has_lasting_workers(analysis: &Analysis, threads: &[ThreadActivity]) -> bool {
    let (number, regions) = (threads[0].process, analysis.regions());
    let process = &analysis.run.processes[number];
    let workers = || threads.iter().filter(|thread| thread.kind == ThreadKind::Worker);
    if workers().all(|worker| process.threads[worker.thread].idle_since.is_some()) {
        return true;
    }
    // Or else one construct's teams were, on average, too large to do without any of them.
    let mut calls = HashMap::<usize, [u64; 2]>::new();
    for tree in Tree::all_of(number, process, regions) {
        let is_worker = threads[tree.thread].kind == ThreadKind::Worker;
        for path in tree.paths.iter().filter(|path| regions[path.region].role == Role::Parallel) {
            // A worker's tree starts at a team that it joins; deeper ones it has started itself.
            let joins = is_worker && path.parent.is_none();
            let sum = &mut calls.entry(path.region).or_default()[usize::from(joins)];
            *sum = sum.saturating_add(path.figures.calls);
        }
    }
    let widest = calls.values().map(|&[started, joined]| joined.div_ceil(started.max(1))).max();
    widest >= Some(workers().count() as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn factors_stay_within_0_and_1_and_keep_their_product() {
        assert_eq!(split(0.4, 0.5), Some([0.5, 0.8]));
        assert_eq!(split(0.4, 1.02), Some([1.0, 0.4]));
        assert_eq!(split(0.4, 0.39), Some([0.4, 1.0]));
        assert_eq!([split(0.4, 1.2), split(0.4, 0.3), split(0.0, 0.0)], [None; 3]);
    }
}
