//! One time for the events of all hosts.
//!
//! A sample of the messages and collectives between hosts gives each host's offset and drift. A
//! pass over all of them then moves a host's clock on wherever something would still arrive before
//! it was sent. The processes of one host share a clock, and keep their order.

mod correction;
mod crossings;
mod evidence;
mod fit;
mod repair;

pub use correction::{Line, Scale};

use crate::Analysis;
use crate::job::rank_of;
use crate::team::Team;
use correction::Correction;
use crossings::Crossings;
use purlin_format::read::{HostClocks, Process, Run, host_numbers};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// What is known of one host's clock.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct HostClock {
    /// From its recorded time to the common one, before repairs.
    pub line: Line,
    /// From each of these common times on, so many nanoseconds are added in all.
    pub repairs: Arc<[(u64, u64)]>,
    /// How many comparisons with another host the line rests on.
    pub comparisons: u64,
    /// How far off it may be from its job's first host's, in nanoseconds, if there is a bound.
    pub uncertainty: Option<f64>,
}

/// The clocks of a run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Clocks {
    /// By [`host_numbers`]; empty if the recorded times hold.
    pub hosts: Vec<HostClock>,
    host_of: Vec<usize>,
}

/// Where a run's ranks are.
struct Places<'a> {
    run: &'a Run,
    host_of: Vec<usize>,
    /// Processes by job and rank.
    by_rank: FxHashMap<(u32, u32), usize>,
}

impl Places<'_> {
    fn process_of(&self, asker: &Process, rank: u32) -> Option<usize> {
        self.by_rank.get(&(asker.job, rank)).copied()
    }

    /// For each host, from its first rank's start to its last one's end.
    fn spans(&self) -> Vec<[f64; 2]> {
        let mut spans = vec![[f64::MAX, 0.0]; self.hosts()];
        for (process, &host) in self.run.processes.iter().zip(&self.host_of) {
            let [start, end] =
                [process.start(), process.end].map(|it| process.clock.time_s(it) * 1e9);
            if process.rank.is_some() {
                spans[host] = [spans[host][0].min(start), spans[host][1].max(end)];
            }
        }
        spans
    }

    fn hosts(&self) -> usize {
        self.host_of.iter().max().map_or(0, |last| last + 1)
    }
}

impl Clocks {
    /// With a trace from several hosts, this reads every event twice. All members get the result.
    pub(crate) fn of(analysis: &Analysis, team: Team) -> Clocks {
        let run = &analysis.run;
        let ranks = analysis.processes().filter_map(|(at, it)| Some(((it.job, rank_of(it)?), at)));
        let places =
            Places { run, host_of: host_numbers(run.processes.iter()), by_rank: ranks.collect() };
        // Another tool has set its own clocks.
        let mut own = run.processes.iter().filter(|it| it.imported.is_none());
        let is_traced = own.any(|it| it.image.trace && it.rank.is_some());
        if run.host_clocks == HostClocks::AsRecorded || places.hosts() < 2 || !is_traced {
            return Clocks::default();
        }
        let samples = team.read_each(analysis, "comparing clocks", |number, _| {
            evidence::sample(Crossings::of(&places, number), run.processes.len())
        });
        let mut hosts = samples.map(|it| fit::lines(&places.spans(), evidence::pairs(&places, it)));
        hosts.iter_mut().for_each(|hosts| start_at_zero(&places, hosts));
        let open = |number| Crossings::of(&places, number);
        team.supply(run.processes.len(), open, |refill| {
            let hosts = hosts.as_deref_mut().unwrap_or_default();
            repair::run(&places.host_of, hosts, refill, &analysis.progress);
        });
        Clocks { hosts: team.share(hosts), host_of: places.host_of }
    }

    fn host(&self, process: usize) -> Option<&HostClock> {
        self.hosts.get(*self.host_of.get(process)?)
    }

    /// A converter from the ticks of the process with this number.
    pub fn scale(&self, run: &Run, number: usize) -> Scale {
        Scale::new(run.processes[number].clock.scale(), self.host(number).map(Correction::of))
    }

    /// One moment of the process with this number, in seconds since the run's start.
    pub fn time_s(&self, number: usize, process: &Process, ticks: u64) -> f64 {
        let recorded_s = process.clock.time_s(ticks);
        self.host(number).map_or(recorded_s, |host| {
            Correction::of(host).apply((recorded_s * 1e9).round() as u64) as f64 / 1e9
        })
    }
}

fn start_at_zero(places: &Places, hosts: &mut [HostClock]) {
    let start = |(process, &host): (&Process, &usize)| {
        let recorded = process.clock.time_s(process.start()) * 1e9;
        recorded + hosts[host].line.at(recorded)
    };
    let starts = places.run.processes.iter().zip(&places.host_of).map(start);
    let origin = starts.reduce(f64::min).unwrap_or(0.0);
    hosts.iter_mut().for_each(|host| host.line.offset -= origin);
}
