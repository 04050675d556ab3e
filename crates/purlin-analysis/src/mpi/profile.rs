//! One job's MPI statistics at one moment.

use super::{Interval, Moment, Site, Spread, Statistics};
use crate::Analysis;
use crate::job::{Job, rank_of};
use purlin_format::records::Flow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// One rank's figures. They leave out starting and ending MPI.
#[derive(Clone, Debug)]
pub struct RankProfile {
    /// The process's number.
    pub process: usize,
    /// Its world rank.
    pub rank: u32,
    /// What its figures cover.
    pub interval: Interval,
    /// The length of that, less pauses.
    pub app_s: Option<f64>,
    /// Its calls that returned, over all threads.
    pub returned: Statistics,
    /// The time so far of its calls that have not.
    pub pending_s: f64,
    /// How many of its threads called MPI.
    pub threads: usize,
}

impl RankProfile {
    /// All its time in MPI.
    pub fn mpi_s(&self) -> f64 {
        self.returned.time_s + self.pending_s
    }
}

/// One site's figures.
#[derive(Clone, Debug)]
pub struct SiteProfile {
    /// The site.
    pub site: Arc<Site>,
    /// Over all ranks.
    pub total: Statistics,
    /// For each rank that reached it, by index in [`Profile::ranks`].
    pub by_rank: Vec<(usize, Statistics)>,
}

/// A cell of the histograms. Sizes are given as the bits that they need, and at least 3.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SizeClass {
    /// The MPI function.
    pub call: Arc<str>,
    /// The size of the communicator.
    pub rank_bits: u32,
    /// The bytes of one call.
    pub byte_bits: u32,
}

/// A job's MPI statistics.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    /// The job's number.
    pub job: u32,
    /// The ranks that were recorded, in order.
    pub ranks: Vec<RankProfile>,
    /// The sites that were reached, by number.
    pub sites: BTreeMap<u32, SiteProfile>,
    /// Collective calls by size.
    pub collectives: BTreeMap<SizeClass, Statistics>,
    /// Point-to-point sends by size.
    pub sends: BTreeMap<SizeClass, Statistics>,
    /// How many sending calls are known to lie in each range of sizes, ends included.
    pub sent_sizes: BTreeMap<(u64, u64), u64>,
}

impl Profile {
    /// Gathers the job's ranks. Those that never reached `moment` are left out.
    pub fn new(analysis: &Analysis, job: &Job, moment: Moment) -> Profile {
        let mut profile = Profile { job: job.number, ..Profile::default() };
        for number in job.processes.clone() {
            let process = &analysis.run.processes[number];
            if let (Some(rank), Some(interval)) =
                (rank_of(process), Interval::until(process, moment))
            {
                profile.add_sizes(analysis, number, &interval);
                profile.add_rank(analysis, number, rank, interval);
            }
        }
        profile
    }

    /// The sum of the ranks' time in MPI.
    pub fn mpi_s(&self) -> f64 {
        self.ranks.iter().fold(0.0, |sum, rank| sum + rank.mpi_s())
    }

    /// The sum of the ranks' application time.
    pub fn app_s(&self) -> Option<f64> {
        self.ranks.iter().filter_map(|rank| rank.app_s).reduce(|sum, app_s| sum + app_s)
    }

    /// How a figure of a site varies over the ranks that reached it.
    pub fn spread(
        &self,
        site: &SiteProfile,
        figure: impl Fn(&Statistics) -> f64,
    ) -> Option<Spread> {
        Spread::of(
            site.by_rank
                .iter()
                .map(|(index, statistics)| (self.ranks[*index].rank, figure(statistics))),
        )
    }

    fn add_rank(&mut self, analysis: &Analysis, number: usize, rank: u32, interval: Interval) {
        let process = &analysis.run.processes[number];
        let mut returned = Statistics::default();
        for (site, statistics) in statistics_by_site(analysis, number, &interval) {
            if site.is_in_share() {
                returned.add(&statistics);
            }
            let empty = || SiteProfile {
                site: site.clone(),
                total: Statistics::default(),
                by_rank: Vec::new(),
            };
            let entry = self.sites.entry(site.number).or_insert_with(empty);
            entry.total.add(&statistics);
            entry.by_rank.push((self.ranks.len(), statistics));
        }

        let in_share =
            |node| analysis.sites.of(number, node).is_some_and(|site| site.is_in_share());
        let pending = process.threads.iter().filter_map(|thread| thread.pending.as_ref());
        let pending: Vec<_> =
            pending.filter(|pending| !interval.is_closed && in_share(pending.node)).collect();
        let waited = |entered: u64| {
            process
                .clock
                .seconds(interval.end.saturating_sub(entered.max(interval.start.unwrap_or(0))))
        };
        let nodes = interval
            .totals(process)
            .map(|(bucket, _)| bucket.node)
            .chain(pending.iter().map(|pending| pending.node));
        let threads: BTreeSet<_> =
            nodes.filter(|&node| in_share(node)).map(|node| process.nodes[&node].thread).collect();
        self.ranks.push(RankProfile {
            process: number,
            rank,
            app_s: interval.active().map(|ticks| process.clock.seconds(ticks)),
            returned,
            pending_s: pending.iter().fold(0.0, |sum, pending| sum + waited(pending.entered)),
            threads: threads.len(),
            interval,
        });
    }

    fn add_sizes(&mut self, analysis: &Analysis, number: usize, interval: &Interval) {
        let process = &analysis.run.processes[number];
        for (bucket, totals) in interval.totals(process) {
            let Some(site) = analysis.sites.of(number, bucket.node) else {
                continue;
            };
            let histogram = match bucket.flow {
                Flow::Sent => &mut self.sends,
                Flow::Contributed => &mut self.collectives,
                _ if site.role.is_collective() => &mut self.collectives,
                _ => continue,
            };
            let statistics = Statistics::of(bucket.flow, totals, &process.clock);
            let [rank_bits, byte_bits] =
                [bucket.size_bits, bucket.byte_bits].map(|bits| bits.clamp(3, 64));
            histogram
                .entry(SizeClass { call: site.call.clone(), rank_bits, byte_bits })
                .or_default()
                .add(&statistics);
            let calls =
                self.sent_sizes.entry((statistics.sent.min, statistics.sent.max)).or_default();
            *calls = calls.saturating_add(statistics.calls);
        }
    }
}

/// One process's figures for each site that it reached, in order of site.
pub fn statistics_by_site(
    analysis: &Analysis,
    number: usize,
    interval: &Interval,
) -> Vec<(Arc<Site>, Statistics)> {
    let process = &analysis.run.processes[number];
    let mut by_site = BTreeMap::new();
    for (bucket, totals) in interval.totals(process) {
        if let Some(site) = analysis.sites.of(number, bucket.node) {
            let (_, statistics) =
                by_site.entry(site.number).or_insert_with(|| (site.clone(), Statistics::default()));
            statistics.add(&Statistics::of(bucket.flow, totals, &process.clock));
        }
    }
    by_site.into_values().collect()
}
