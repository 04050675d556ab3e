//! How each rank's time divides into work, time without a CPU, and MPI calls.

use super::node::shortening_s;
use crate::Analysis;
use crate::job::Job;
use crate::mpi::is_poll;
use crate::mpi::{Profile, RankProfile, Site, share};
use crate::samples::Activity;
use purlin_format::records::{Flow, Role, ThreadId};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::sync::Arc;

/// A message of at most this many bits of length, so under 256 bytes, costs only its latency.
const TINY_BITS: u32 = 8;
/// The share of its time that a rank may have lost to its neighbours on a CPU, for all one knows.
const CROWDED_DOUBT: f64 = 0.35;

/// One rank's calls from one site.
#[derive(Clone)]
pub struct Calls {
    pub site: Arc<Site>,
    pub calls: u64,
    /// With the time so far of a call that has not returned.
    pub time_s: f64,
    /// The calls that sent or contributed data.
    pub sending: u64,
    /// Those of them whose data was tiny, and its bytes.
    pub tiny: u64,
    pub tiny_bytes: u64,
}

impl Calls {
    /// Whether the call returns at once, whatever it finds.
    pub fn are_polls(&self) -> bool {
        is_poll(&self.site.call)
    }
}

/// A rank, as seen by the thread that makes its MPI calls.
pub struct Rank {
    pub process: usize,
    pub rank: u32,
    pub thread: usize,
    /// Its time outside MPI, between the start and the end of MPI.
    pub outside_s: f64,
    /// The part of that in which it was ready to run, and had no CPU.
    pub lost_s: f64,
    /// By how much `lost_s` may be wrong.
    pub doubt_s: f64,
    /// The share of its time in MPI in which it had no CPU; none unless the kernel told.
    pub mpi_lost_share: Option<f64>,
    /// By the site's number. Starting MPI is left out.
    pub sites: BTreeMap<u32, Calls>,
}

impl Rank {
    /// The time that it would spend outside MPI on a core of its own.
    pub fn work_s(&self) -> f64 {
        self.outside_s - self.lost_s
    }

    fn of(analysis: &Analysis, profile: &RankProfile, crowded: &FxHashSet<&[u8]>) -> Option<Rank> {
        let process = &analysis.run.processes[profile.process];
        let time_s = |sites: &BTreeMap<u32, Calls>| -> f64 {
            sites.values().filter(|calls| calls.site.is_in_share()).map(|calls| calls.time_s).sum()
        };
        let mut threads = calls_by_thread(analysis, profile);
        // The first thread speaks for the rank, unless another does most of its communication.
        let weight = |thread: usize, sites| time_s(sites) * if thread == 0 { 2.0 } else { 1.0 };
        let numbered = process.threads.iter().enumerate().filter_map(|(thread, info)| {
            Some((thread, info.record.id, weight(thread, threads.get(&info.record.id)?)))
        });
        let (thread, id, _) = numbered.rev().max_by(|a, b| a.2.total_cmp(&b.2))?;
        let sites = threads.remove(&id)?;
        let (app_s, mpi_s) = (profile.app_s?, time_s(&sites));
        let outside_s = (app_s - mpi_s).max(0.0);
        let mut rank = Rank {
            process: profile.process,
            rank: profile.rank,
            thread,
            outside_s,
            lost_s: 0.0,
            doubt_s: 0.0,
            mpi_lost_share: None,
            sites,
        };
        rank.share_out_queueing(analysis, mpi_s, crowded.contains(&*process.image.host));
        Some(rank)
    }

    /// The kernel gives one time in the run queue for a thread's whole life. This finds the part
    /// of it that fell outside MPI.
    fn share_out_queueing(&mut self, analysis: &Analysis, mpi_s: f64, is_crowded: bool) {
        let process = &analysis.run.processes[self.process];
        let Some(usage) = process.samples.threads.get(&process.threads[self.thread].record.id)
        else {
            self.doubt_s = if is_crowded { CROWDED_DOUBT * self.outside_s } else { 0.0 };
            return;
        };
        let threads = analysis.samples().of_process(self.process).iter();
        let stacks = threads.filter(|one| one.thread == self.thread).flat_map(|one| &one.stacks);
        let (mut outside_cpu_s, mut mpi_cpu_s, mut samples) = (0.0, 0.0, 0.0_f64);
        for sampled in stacks {
            samples += sampled.amount.samples as f64;
            match &sampled.site {
                Some(site) if site.is_in_share() => mpi_cpu_s += sampled.amount.seconds(),
                None if sampled.activity != Activity::Mpi => {
                    outside_cpu_s += sampled.amount.seconds();
                }
                _ => {}
            }
        }
        let off_s = (self.outside_s - outside_cpu_s).max(0.0);
        let mpi_off_s = (mpi_s - mpi_cpu_s).max(0.0);
        let queued_s = usage.run_queue.map(|queue| queue.wait_ns as f64 / 1e9);
        self.lost_s = match queued_s {
            // A library that spins is off its CPU only in the queue; one that sleeps is hardly in it.
            Some(queued_s) if queued_s >= 0.8 * mpi_off_s => {
                (queued_s - mpi_off_s).clamp(0.0, off_s)
            }
            Some(queued_s) => queued_s.min(off_s),
            None if is_crowded => off_s,
            None => 0.0,
        };
        // A rank that mostly sleeps did its queueing while it started MPI.
        let starting_cpu_s = usage.sampled_ns as f64 / 1e9 - outside_cpu_s - mpi_cpu_s;
        if starting_cpu_s > outside_cpu_s {
            self.lost_s *= outside_cpu_s / (outside_cpu_s + starting_cpu_s);
        }
        self.mpi_lost_share = queued_s
            .map(|queued_s| share((queued_s - self.lost_s).min(mpi_off_s), mpi_s).unwrap_or(0.0));
        // Where the samples decide it, it has their scatter: two standard deviations.
        let scatter_s = 2.0 * usage.sampled_ns as f64 / 1e9 / samples.max(1.0).sqrt();
        self.doubt_s = scatter_s.min(self.lost_s);
    }
}

/// The hosts on which the ranks outnumber the CPUs that they may use.
fn crowded_hosts<'a>(analysis: &'a Analysis, profile: &Profile) -> FxHashSet<&'a [u8]> {
    let mut hosts: FxHashMap<&[u8], (usize, FxHashSet<u32>)> = FxHashMap::default();
    for process in profile.ranks.iter().map(|rank| &analysis.run.processes[rank.process]) {
        let (ranks, cpus) = hosts.entry(&process.image.host).or_default();
        *ranks += 1;
        cpus.extend(&process.cpus);
    }
    hosts.retain(|_, (ranks, cpus)| (1..*ranks).contains(&cpus.len()));
    hosts.into_keys().collect()
}

fn calls_by_thread(
    analysis: &Analysis,
    profile: &RankProfile,
) -> FxHashMap<ThreadId, BTreeMap<u32, Calls>> {
    let process = &analysis.run.processes[profile.process];
    let mut threads: FxHashMap<_, BTreeMap<_, _>> = FxHashMap::default();
    let mut add = |node, change: &dyn Fn(&mut Calls)| {
        let Some(site) = analysis.sites.of(profile.process, node) else { return };
        let sites = threads.entry(process.nodes[&node].thread).or_default();
        let (calls, time_s, sending, tiny, tiny_bytes) = Default::default();
        let blank = || Calls { site: site.clone(), calls, time_s, sending, tiny, tiny_bytes };
        if site.role != Role::Startup {
            change(sites.entry(site.number).or_insert_with(blank));
        }
    };
    for (bucket, totals) in profile.interval.totals(process) {
        add(bucket.node, &|sum| {
            sum.calls = sum.calls.saturating_add(totals.calls);
            sum.time_s += process.clock.seconds(totals.ticks);
            if matches!(bucket.flow, Flow::Sent | Flow::Contributed) {
                sum.sending = sum.sending.saturating_add(totals.calls);
                if bucket.byte_bits <= TINY_BITS {
                    sum.tiny = sum.tiny.saturating_add(totals.calls);
                    sum.tiny_bytes = sum.tiny_bytes.saturating_add(totals.bytes);
                }
            }
        });
    }
    for pending in process.threads.iter().filter_map(|thread| thread.pending.as_ref()) {
        let ticks = process.end.saturating_sub(pending.entered);
        add(pending.node, &|sum| sum.time_s += process.clock.seconds(ticks));
    }
    threads
}

/// The ranks of a job that finished starting MPI.
pub struct Ranks<'a> {
    pub job: &'a Job,
    pub length_s: f64,
    /// In order; never empty.
    pub all: Vec<Rank>,
}

impl Ranks<'_> {
    /// One for each job that has any.
    pub fn of_jobs(analysis: &Analysis) -> impl Iterator<Item = Ranks<'_>> {
        let of_job = |(job, profile): (_, &Profile)| {
            let crowded = crowded_hosts(analysis, profile);
            let all = profile
                .ranks
                .iter()
                .filter_map(|rank| Rank::of(analysis, rank, &crowded))
                .collect();
            Ranks { job, length_s: super::length_s(analysis, job), all }
        };
        let jobs = analysis.jobs.iter().zip(analysis.profiles());
        jobs.map(of_job).filter(|ranks| !ranks.all.is_empty())
    }

    /// By how much the busiest rank would be less busy, were each rid of its cost in MPI. A rank
    /// that waits anyway gains nothing.
    pub fn shortening_s(&self, cost_s: impl Fn(&Rank) -> f64) -> f64 {
        let busy = |rank| (rank, cost_s(rank));
        shortening_s(self.all.iter().map(busy).map(|(rank, cost)| (rank.outside_s + cost, cost)))
    }

    /// The ranks that have at least half the greatest amount, and the one that has the greatest.
    pub fn most_affected(&self, amount: impl Fn(&Rank) -> f64) -> Option<(Vec<u32>, &Rank)> {
        let worst = self.all.iter().rev().max_by(|a, b| amount(a).total_cmp(&amount(b)))?;
        let half = amount(worst) / 2.0;
        let ranks = self.all.iter().filter(|rank| amount(rank) >= half).map(|rank| rank.rank);
        Some((ranks.collect(), worst))
    }
}

/// The mean of a figure over some ranks; 0 for none.
pub fn mean<'a>(ranks: impl IntoIterator<Item = &'a Rank>, figure: impl Fn(&Rank) -> f64) -> f64 {
    let add = |(sum, count), rank| (sum + figure(rank), count + 1.0);
    let (sum, count) = ranks.into_iter().fold((0.0, 0.0_f64), add);
    sum / count.max(1.0)
}
