//! What the cache simulation did to a run's times, and where it fell short.

use super::blocks::Blocks;
use super::{ThreadWork, time};
use crate::Analysis;
use crate::job::Job;
use purlin_format::caches::{CacheSim, INEXACT};
use purlin_format::read::Process;
use purlin_format::samples::{Activity, PlaceId};
use std::collections::HashMap;
use std::ops::Range;

/// The kind of the warning that the simulation has made the run longer.
pub const STRETCHED: &str = "stretched";

/// A shorter time is not worth a warning, and nor is a smaller share.
const NOTABLE_S: f64 = 0.25;
const NOTABLE_SHARE: f64 = 0.1;
/// A thread sets the pace if it has this part of the busiest one's time.
const LEAST_WORK: f64 = 0.1;

/// One thread's computing.
#[derive(Clone, Copy)]
struct Pace {
    /// As long as it would take without the simulation.
    native_s: f64,
    /// What the simulation added.
    cost_s: f64,
}

/// By how much the simulation slowed the working threads of some processes.
pub struct Stretch {
    /// All their code ran in it, so no time is the program's own.
    pub is_full: bool,
    paces: Vec<Pace>,
}

impl Stretch {
    /// None if the job had no cache model.
    pub fn of_job(analysis: &Analysis, job: &Job) -> Option<Stretch> {
        Self::of(analysis, job.processes.clone())
    }

    fn of(analysis: &Analysis, numbers: Range<usize>) -> Option<Stretch> {
        let processes = &analysis.run.processes;
        let modes =
            || processes[numbers.clone()].iter().filter_map(|it| Some(it.caches.as_ref()?.mode));
        modes().next()?;
        let threads = analysis.work().threads.iter().zip(&analysis.measures().threads);
        let own = threads.filter(|(thread, _)| numbers.contains(&thread.process));
        let mut paces = Vec::from_iter(own.map(|(thread, measure)| {
            let [plain_s, purlin_s] = sampled_s(&processes[thread.process], thread);
            let native_s =
                measure.time.as_ref().map_or(plain_s, |time| time.cpu_s.value.max(plain_s));
            Pace { native_s, cost_s: (plain_s + purlin_s - native_s).max(0.0) }
        }));
        let whole_s = |pace: &Pace| pace.native_s + pace.cost_s;
        let most_s = paces.iter().map(whole_s).fold(0.0, f64::max);
        paces.retain(|pace| whole_s(pace) > LEAST_WORK * most_s);
        Some(Stretch { is_full: modes().any(|mode| mode == CacheSim::Full), paces })
    }

    /// The most that it cost one thread.
    pub fn most_s(&self) -> f64 {
        self.paces.iter().map(|pace| pace.cost_s).fold(0.0, f64::max)
    }

    /// The wait that it caused by costing some threads more than the mean.
    pub fn imbalance_s(&self) -> f64 {
        self.most_s() - self.total(|pace| pace.cost_s) / self.paces.len().max(1) as f64
    }

    /// By how much it changed the mean time of computing over the greatest.
    pub fn change_of_balance(&self) -> f64 {
        let balance = |time_s: fn(&Pace) -> f64| {
            let most_s = self.paces.iter().map(time_s).fold(0.0, f64::max);
            if most_s > 0.0 { self.total(time_s) / self.paces.len() as f64 / most_s } else { 1.0 }
        };
        (balance(|pace| pace.native_s) - balance(|pace| pace.native_s + pace.cost_s)).abs()
    }

    fn total(&self, figure: fn(&Pace) -> f64) -> f64 {
        self.paces.iter().map(figure).sum()
    }
}

/// The time of a thread's samples in plain code, and in Purlin, which includes simulated code.
fn sampled_s(process: &Process, thread: &ThreadWork) -> [f64; 2] {
    let id = process.threads[thread.thread].record.id;
    [&[Activity::Compute, Activity::Branching][..], &[Activity::Purlin]].map(|activities| {
        let stacks = process.samples.stacks.values();
        let own = stacks.filter(|stack| stack.thread == id && activities.contains(&stack.activity));
        own.map(|stack| stack.cpu_ns as f64 / 1e9).sum()
    })
}

/// A thread's nanoseconds by sampled place, where the simulation changes them. What simulated runs
/// would have taken natively goes from Purlin to their code: else code that is cheap to simulate
/// would lose more of its share than other code.
pub(crate) fn restored_ns(
    analysis: &Analysis,
    number: usize,
    thread: usize,
) -> HashMap<PlaceId, u64> {
    let process = &analysis.run.processes[number];
    if process.caches.is_none() {
        return HashMap::new();
    }
    let (work, stacks) = (analysis.work(), &process.samples.stacks);
    let found = work.threads.binary_search_by_key(&(number, thread), |it| (it.process, it.thread));
    let Ok(thread) = found.map(|index| &work.threads[index]) else { return HashMap::new() };
    let blocks = Blocks::of(&work.functions, process, thread);
    let lacking = time::samples(process, &blocks)
        .filter(|it| !it.is_branching)
        .map(|it| (it.place, (it.seconds * 1e9 - stacks[&it.place].cpu_ns as f64).max(0.0)));
    let lacking = Vec::from_iter(lacking);
    let lacking_ns: f64 = lacking.iter().map(|(_, nanoseconds)| nanoseconds).sum();
    let purlin_ns = sampled_s(process, thread)[1] * 1e9;
    let moved_ns = lacking_ns.min(purlin_ns);
    if moved_ns <= 0.0 {
        return HashMap::new();
    }
    let gains = lacking.into_iter().map(|(place, ns)| (place, ns * moved_ns / lacking_ns));
    let own = stacks
        .iter()
        .filter(|(_, it)| it.thread == blocks.thread && it.activity == Activity::Purlin);
    let losses = own.map(|(&place, it)| (place, -(it.cpu_ns as f64) * moved_ns / purlin_ns));
    let changes = gains.chain(losses);
    changes.map(|(place, change)| (place, (stacks[&place].cpu_ns as f64 + change) as u64)).collect()
}

/// The warnings about the whole run. The runtime adds those about single processes.
pub(crate) fn doubts(analysis: &Analysis) -> Vec<(&'static str, String)> {
    let processes = &analysis.run.processes;
    let Some(stretch) = Stretch::of(analysis, 0..processes.len()) else { return Vec::new() };
    let mut doubts = Vec::new();
    let (native_s, cost_s) = (stretch.total(|it| it.native_s), stretch.total(|it| it.cost_s));
    if stretch.is_full {
        let text = "the full simulation slows all code, so times are stretched, and there are no \
                    hotspots, efficiencies or findings on time; `purlin run` gives those";
        doubts.push((STRETCHED, text.into()));
    } else if stretch.most_s() >= NOTABLE_S && cost_s >= NOTABLE_SHARE * (native_s + cost_s) {
        let percent = (100.0 * cost_s / (native_s + cost_s)).round();
        let text = format!(
            "the cache simulation took {percent}% of the time of computing, so wall times and waits \
             are stretched; the roofline's times and the hotspots leave it out"
        );
        doubts.push((STRETCHED, text));
    }

    let is_long = stretch.paces.iter().any(|pace| pace.native_s + pace.cost_s >= 4.0 * NOTABLE_S);
    if is_long && analysis.measures().program.traffic.is_none() {
        let advice = if stretch.is_full { "" } else { "; run it longer, or with --cache-sim full" };
        let text = "the cache model saw too little of the program to give its traffic";
        doubts.push((INEXACT, format!("{text}{advice}")));
    }
    let mut geometries = processes.iter().filter_map(|it| Some(it.caches.as_ref()?.geometry));
    if let Some(first) = geometries.next()
        && let Some(other) = geometries.find(|other| *other != first)
    {
        let text = format!("the traffic is summed over different caches: {first} and {other}");
        doubts.push((INEXACT, text));
    }
    doubts
}
