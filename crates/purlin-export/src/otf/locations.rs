//! OTF's processes, one for each thread, numbered and named as VampirTrace did.

use super::lines::Lines;
use purlin_analysis::job::rank_of;
use purlin_analysis::{Analysis, text};
use purlin_format::read::Process;
use purlin_format::records::Role;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;

/// A thread's number goes above these bits of its process's id, while both fit.
const PROCESS_BITS: u32 = 20;

/// A process, or a rank that left no record.
struct Slot {
    name: String,
    process: Option<usize>,
    /// The ids of its threads; never empty.
    threads: Vec<u32>,
}

pub struct Locations {
    slots: Vec<Slot>,
    by_process: HashMap<usize, usize>,
    /// By job and rank: the thread that other ranks' records name.
    ranks: HashMap<(u32, u32), u32>,
}

impl Locations {
    pub fn new(analysis: &Analysis, processes: &[usize]) -> Self {
        let all = &analysis.run.processes;
        let mut ranked = HashMap::new();
        for &number in processes.iter().rev() {
            let process = &all[number];
            ranked.extend(rank_of(process).map(|rank| ((process.job, rank), number)));
        }
        let has_ranks = HashSet::<_>::from_iter(ranked.keys().map(|&(job, _)| job));
        let mut places = Vec::new();
        for job in analysis.jobs.iter().filter(|job| has_ranks.contains(&job.number)) {
            let ranks = (0..job.size.unwrap_or(0).min(1 << 24)).map(|rank| (job.number, rank));
            places.extend(ranks.map(|key| (Some(key), ranked.get(&key).copied())));
        }
        let placed = HashSet::<_>::from_iter(places.iter().filter_map(|place| place.1));
        let others = processes.iter().filter(|number| !placed.contains(number));
        places.extend(others.map(|&number| (None, Some(number))));

        let count = |process: Option<usize>| process.map_or(1, |it| all[it].threads.len().max(1));
        let fits = places.len() < 1 << PROCESS_BITS
            && places.iter().all(|place| count(place.1) <= 1 << (32 - PROCESS_BITS));
        let mut last = places.len() as u32;
        let mut locations =
            Self { slots: Vec::new(), by_process: HashMap::new(), ranks: HashMap::new() };
        for (index, (rank, process)) in places.into_iter().enumerate() {
            let threads = (0..count(process) as u32).map(|thread| match thread {
                1.. if !fits => {
                    last += 1;
                    last
                }
                _ => (thread << PROCESS_BITS) + index as u32 + 1,
            });
            let threads = Vec::from_iter(threads);
            let name = match rank {
                Some((job, rank)) if has_ranks.len() > 1 => format!("{job}/{rank}"),
                _ => index.to_string(),
            };
            let speaker = threads[process.map_or(0, |number| mpi_thread(&all[number]))];
            locations.ranks.extend(rank.map(|rank| (rank, speaker)));
            locations.by_process.extend(process.map(|number| (number, index)));
            locations.slots.push(Slot { name, process, threads });
        }
        locations
    }

    /// The ids of a process's threads. One without any has an id all the same.
    pub fn threads(&self, process: usize) -> &[u32] {
        &self.slots[self.by_process[&process]].threads
    }

    pub fn rank(&self, job: u32, rank: Option<u32>) -> Option<u32> {
        self.ranks.get(&(job, rank?)).copied()
    }

    pub fn all(&self) -> impl Iterator<Item = u32> {
        self.slots.iter().flat_map(|slot| slot.threads.iter().copied())
    }

    /// The ranks that left no record.
    pub fn absent(&self) -> impl Iterator<Item = u32> {
        self.slots.iter().filter(|slot| slot.process.is_none()).map(|slot| slot.threads[0])
    }

    pub fn by_host(&self, analysis: &Analysis) -> BTreeMap<String, Vec<u32>> {
        let mut hosts = BTreeMap::<_, Vec<u32>>::new();
        for slot in &self.slots {
            let Some(number) = slot.process else { continue };
            let host = text::from_bytes(&analysis.run.processes[number].image.host);
            hosts.entry(host).or_default().extend(&slot.threads);
        }
        hosts
    }

    pub fn define(&self, out: &mut Lines) -> io::Result<()> {
        for Slot { name, process, threads } in &self.slots {
            let remark = if process.is_none() { " (not recorded)" } else { "" };
            out.number("DP", threads[0]).text("NM", &format!("Process {name}{remark}")).end()?;
            for (thread, &id) in threads.iter().enumerate().skip(1) {
                let name = format!("Thread {name}:{thread}");
                out.number("DP", id).text("NM", &name).number("PT", threads[0]).end()?;
            }
        }
        Ok(())
    }
}

/// The first thread that communicates.
fn mpi_thread(process: &Process) -> usize {
    let communicates = |role: Role| role == Role::PointToPoint || role.is_collective();
    let nodes = process.nodes.values();
    let nodes =
        nodes.filter(|node| process.region_of(node.id).is_some_and(|it| communicates(it.role)));
    let threads = HashSet::<_>::from_iter(nodes.map(|node| node.thread));
    process.threads.iter().position(|thread| threads.contains(&thread.record.id)).unwrap_or(0)
}
