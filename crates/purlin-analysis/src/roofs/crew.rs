//! How many threads ran some code at once, and so shared a host's roofs.

use crate::work::{Amount, Kind, Work, breakdown};
use purlin_format::read::Run;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// The threads, of all ranks, that ran some code at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Crew {
    /// On the host that had most.
    pub threads: usize,
    /// On all hosts.
    pub lanes: usize,
}

/// The crews of a run's code.
pub struct Crews {
    /// That of the whole program.
    pub program: Crew,
    /// In the order of [`Work::functions`].
    pub functions: Vec<Crew>,
    /// In the order of [`Work::loops`].
    pub loops: Vec<Crew>,
    /// In the order of [`Work::regions`].
    pub regions: Vec<Crew>,
}

/// A thread's process and number, and its weight in some code. A large job has millions.
type Part = ((u32, u32), f32);

impl Crews {
    pub(crate) fn of(run: &Run, work: &Work) -> Crews {
        let part = |thread: (usize, usize), own: &Amount, all: &Amount| {
            let weight = if all.flops > 0 { own.flops } else { own.instructions };
            ((thread.0 as u32, thread.1 as u32), weight as f32)
        };
        let mut functions = vec![Vec::new(); work.functions.list.len()];
        let mut loops = vec![Vec::new(); work.loops.list.len()];
        for (number, process) in run.processes.iter().enumerate() {
            for ((thread, index, kind), own) in breakdown(&work.functions, number, process) {
                if kind == Kind::Program {
                    functions[index].push(part((number, thread), &own, &work.by_function[&index]));
                }
            }
            for ((thread, index), own) in work.loops.breakdown(number, process) {
                let all = &work.loops.list[index].total.inclusive;
                loops[index].push(part((number, thread), &own.inclusive, all));
            }
        }
        let (hosts, total) = (Hosts::of(run), work.total());
        let threads =
            work.threads.iter().map(|it| part((it.process, it.thread), &it.program, &total));
        let regions = work.regions.iter().map(|region| {
            let parts = region.parts.iter().map(|own| {
                let thread = &work.threads[own.thread];
                part((thread.process, thread.thread), &own.amount, &region.total)
            });
            hosts.crew(&Vec::from_iter(parts))
        });
        Crews {
            regions: regions.collect(),
            program: hosts.crew(&Vec::from_iter(threads)),
            functions: functions.iter().map(|parts| hosts.crew(parts)).collect(),
            loops: loops.iter().map(|parts| hosts.crew(parts)).collect(),
        }
    }
}

/// Where and when a run's threads lived.
struct Hosts {
    /// By process and thread: the host's index, and the first and last second.
    lives: HashMap<(u32, u32), (usize, (f64, f64))>,
    /// For each host, how many CPUs the run had there, if that is known.
    cpus: Vec<Option<usize>>,
}

impl Hosts {
    fn of(run: &Run) -> Hosts {
        let (mut hosts, mut lives) = (HashMap::new(), HashMap::new());
        let mut cpus: Vec<Option<BTreeSet<u32>>> = Vec::new();
        for (number, process) in run.processes.iter().enumerate() {
            let host = *hosts.entry(&process.image.host).or_insert_with(|| {
                cpus.push(Some(BTreeSet::new()));
                cpus.len() - 1
            });
            // The affinity is only the first thread's, which OpenMP may have bound.
            if process.samples.threads.is_empty() && process.threads.len() > 1 {
                cpus[host] = None;
            }
            if let Some(cpus) = &mut cpus[host] {
                cpus.extend(&process.cpus);
                cpus.extend(process.samples.threads.values().flat_map(|usage| usage.cpus.keys()));
            }
            for (thread, info) in process.threads.iter().enumerate() {
                let usage = process.samples.threads.get(&info.record.id);
                let since = usage.map_or(process.start(), |usage| usage.since);
                let until = usage.and_then(|it| it.run_queue).map_or(process.end, |it| it.until);
                let life = (process.clock.time_s(since), process.clock.time_s(until));
                lives.insert((number as u32, thread as u32), (host, life));
            }
        }
        let counts = cpus.into_iter().map(|cpus| cpus.map(|it| it.len()).filter(|&it| it > 0));
        Hosts { lives, cpus: counts.collect() }
    }

    /// A helper thread or a shell does not count: a member has a tenth of the busiest one's weight.
    fn crew(&self, parts: &[Part]) -> Crew {
        let most = parts.iter().map(|part| part.1).fold(1.0, f32::max);
        let members = parts.iter().filter(|(_, weight)| weight * 10.0 >= most);
        let mut hosts = BTreeMap::<_, Vec<_>>::new();
        for &(host, life) in members.filter_map(|(thread, _)| self.lives.get(thread)) {
            hosts.entry(host).or_default().push(life);
        }
        let at_once =
            Vec::from_iter(hosts.iter().map(|(&host, lives)| {
                most_at_once(lives).min(self.cpus[host].unwrap_or(usize::MAX))
            }));
        let threads = at_once.iter().copied().max().unwrap_or(1);
        Crew { threads, lanes: at_once.iter().sum::<usize>().max(1) }
    }
}

/// Samples each span at its middle, since an `exec` makes two of them touch.
fn most_at_once(spans: &[(f64, f64)]) -> usize {
    let (mut starts, mut ends): (Vec<_>, Vec<_>) = spans.iter().copied().unzip();
    starts.sort_by(f64::total_cmp);
    ends.sort_by(f64::total_cmp);
    let open_at = |time: f64| {
        let begun = starts.partition_point(|&start| start <= time);
        begun.saturating_sub(ends.partition_point(|&end| end < time))
    };
    spans.iter().map(|(start, end)| open_at((start + end) / 2.0)).max().unwrap_or(0).max(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn processes_that_follow_each_other_do_not_share_the_host() {
        assert_eq!(most_at_once(&[(0.0, 1.001), (1.0, 2.0), (2.0, 3.0)]), 1);
        assert_eq!(most_at_once(&[(0.0, 9.0), (0.1, 9.0), (0.1, 4.0), (9.5, 12.0)]), 3);
    }

    #[test]
    fn a_crew_has_those_who_did_the_work_and_no_more_than_the_cpus() {
        // Four ranks on a host with 8 CPUs, and four on one with 2.
        let lives = (0..8).map(|rank: u32| ((rank, 0), (rank as usize / 4, (0.0, 1.0))));
        let hosts = Hosts { lives: lives.collect(), cpus: vec![Some(8), Some(2)] };
        let crew = |flops: [u8; 8]| {
            let parts = (0..).zip(flops).map(|(rank, flops)| ((rank, 0), f32::from(flops)));
            let crew = hosts.crew(&Vec::from_iter(parts));
            (crew.threads, crew.lanes)
        };
        assert_eq!(crew([100; 8]), (4, 6));
        assert_eq!(crew([100, 9, 0, 0, 0, 0, 0, 0]), (1, 1));
        assert_eq!(crew([100, 0, 0, 0, 100, 0, 0, 0]), (1, 2));
    }
}
