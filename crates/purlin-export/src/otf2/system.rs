//! Definitions of where the program ran: hosts, processes and threads.

use super::definitions::Definitions;
use super::encoding::{UNDEFINED, definition, domain, group, location, location_group};
use super::encoding::{paradigm, paradigm_class};
use super::events::Written;
use purlin_analysis::job::{command_of, rank_of};
use purlin_analysis::tables::warnings;
use purlin_analysis::{Analysis, text};
use purlin_format::read::Process;
use std::collections::{BTreeMap, HashMap, HashSet};

/// A thread's location. A process's first thread has the process's number, as Scalasca expects.
pub fn location_of(process: usize, thread: usize) -> u64 {
    (thread as u64) << 32 | process as u64
}

/// The places of a run.
pub struct System {
    /// Every location, by process and thread, then one for each rank that left no files.
    pub locations: Vec<u64>,
    /// For each process, its first index in `locations`.
    pub first_location: Vec<usize>,
    /// For each process, its host's node in the system tree.
    pub hosts: Vec<u32>,
    /// For each job, the index of its rank 0 in `ranks`: OTF2 knows only one MPI world.
    pub first_rank: BTreeMap<u32, u64>,
    ranks: Vec<u64>,
    paradigms: HashSet<u8>,
}

impl System {
    /// Defines all but the locations.
    pub fn define(analysis: &Analysis, definitions: &mut Definitions) -> System {
        let (locations, first_location, hosts, first_rank, ranks, paradigms) = Default::default();
        let mut system = System { locations, first_location, hosts, first_rank, ranks, paradigms };
        let machine = define_node(definitions, "machine", "machine", UNDEFINED, domain::MACHINE);
        let several_jobs = analysis.jobs.iter().filter(|job| job.size.is_some()).count() > 1;
        let rank_name = |job: u32, rank: u32| match several_jobs {
            true => format!("MPI Rank {rank} of job {job}"),
            false => format!("MPI Rank {rank}"),
        };

        let mut nodes = HashMap::new();
        for (number, process) in analysis.processes() {
            let host = *nodes.entry(&process.image.host).or_insert_with_key(|host| {
                let name = text::from_bytes(host);
                define_node(definitions, &name, "node", machine, domain::SHARED_MEMORY)
            });
            let name = match rank_of(process) {
                Some(rank) => rank_name(process.job, rank),
                None => format!("Process {number}"),
            };
            let parent = process.parent.filter(|&parent| parent < number);
            define_process(definitions, &name, host, parent.map_or(UNDEFINED, |it| it as u32));
            describe(definitions, number, process);
            system.hosts.push(host);
            system.first_location.push(system.locations.len());
            let threads = 0..process.threads.len().max(1);
            system.locations.extend(threads.map(|thread| location_of(number, thread)));
        }

        for job in &analysis.jobs {
            system.first_rank.insert(job.number, system.ranks.len() as u64);
            let ranks = job.members(&analysis.run).iter().zip(job.processes.clone());
            let ranks = ranks.filter_map(|(process, number)| Some((rank_of(process)?, number)));
            let known: HashMap<_, _> = ranks.collect();
            for rank in 0..job.size.unwrap_or(0) {
                let number = known.get(&rank).copied().unwrap_or_else(|| {
                    let name = format!("{} (not recorded)", rank_name(job.number, rank));
                    let number = define_process(definitions, &name, machine, UNDEFINED) as usize;
                    system.locations.push(location_of(number, 0));
                    number
                });
                system.ranks.push(location_of(number, 0));
            }
        }
        if !system.ranks.is_empty() {
            system.introduce(definitions, paradigm::MPI);
        }
        note_doubts(analysis, definitions);
        system
    }

    /// Defines a paradigm and the locations that its groups count in, unless that is done.
    pub fn introduce(&mut self, definitions: &mut Definitions, number: u8) {
        let (name, class, members) = match number {
            _ if !self.paradigms.insert(number) => return,
            paradigm::MPI => ("MPI", paradigm_class::PROCESS, &self.ranks),
            paradigm::OPENMP => ("OpenMP", paradigm_class::THREAD_FORK_JOIN, &self.locations),
            paradigm::PTHREAD => ("Pthread", paradigm_class::THREAD_CREATE_WAIT, &self.locations),
            _ => ("User", paradigm_class::PROCESS, &self.locations),
        };
        definitions.group(name, [group::COMM_LOCATIONS, number], members);
        let name = definitions.string(name);
        definitions.add(definition::PARADIGM, |out| _ = out.u8(number).u32(name).u8(class));
    }

    /// Defines a communicator of threads, given by their indices in [`Self::locations`].
    pub fn define_team(
        &mut self,
        definitions: &mut Definitions,
        name: &str,
        paradigm: u8,
        members: impl Iterator<Item = usize>,
    ) -> u32 {
        self.introduce(definitions, paradigm);
        let members: Vec<_> = members.map(|index| index as u64).collect();
        let group = definitions.group(name, [group::COMM_GROUP, paradigm], &members);
        definitions.comm(name, group, None)
    }
}

pub fn define_location(definitions: &mut Definitions, id: u64, written: &Written) {
    let name = match id >> 32 {
        0 => definitions.string("Master thread"),
        thread => definitions.string(&format!("Thread {thread}")),
    };
    definitions.add(definition::LOCATION, |out| {
        out.u64(id).u32(name).u8(location::CPU_THREAD).u64(written.events).u32(id as u32);
    });
    let losses = [
        ("purlin::lost_chunks", written.lost_chunks.into()),
        ("purlin::messages_without_peer", written.peerless),
    ];
    for (name, count) in losses.into_iter().filter(|&(_, count)| count > 0) {
        definitions.figure(definition::LOCATION_PROPERTY, id, name, count);
    }
}

fn define_node(all: &mut Definitions, name: &str, class: &str, parent: u32, domain: u8) -> u32 {
    let [name, class] = [name, class].map(|text| all.string(text));
    let id =
        all.define(definition::SYSTEM_TREE_NODE, |out| _ = out.u32(name).u32(class).u32(parent));
    all.add(definition::SYSTEM_TREE_NODE_DOMAIN, |out| _ = out.u32(id).u8(domain));
    id
}

fn define_process(definitions: &mut Definitions, name: &str, host: u32, parent: u32) -> u32 {
    let name = definitions.string(name);
    definitions.define(definition::LOCATION_GROUP, |out| {
        out.u32(name).u8(location_group::PROCESS).u32(host).u32(parent);
    })
}

fn add_property(definitions: &mut Definitions, process: usize, name: &str, value: &str) {
    definitions.property(definition::LOCATION_GROUP_PROPERTY, process as u64, name, value);
}

fn describe(definitions: &mut Definitions, number: usize, process: &Process) {
    add_property(definitions, number, "purlin::command", &command_of(process));
    add_property(definitions, number, "purlin::ending", &process.ending.to_string());
    if !process.cpus.is_empty() {
        let cpus = text::number_list(process.cpus.iter().copied());
        add_property(definitions, number, "purlin::cpus", &cpus);
    }
    let figures = [
        ("purlin::pid", Some(process.image.pid.into())),
        ("purlin::job", Some(process.job.into())),
        ("purlin::rank", rank_of(process).map(u64::from)),
        ("purlin::ranks", process.rank.as_ref().map(|rank| rank.size.into())),
        ("purlin::peak_rss_bytes", process.peak_rss_bytes),
    ];
    for (name, value) in figures.into_iter().filter_map(|(name, value)| Some((name, value?))) {
        definitions.figure(definition::LOCATION_GROUP_PROPERTY, number as u64, name, value);
    }
}

/// Says what the events lack. A warning about the whole run goes to the first process.
fn note_doubts(analysis: &Analysis, definitions: &mut Definitions) {
    for (&process, regions) in &analysis.region_totals().untimed {
        let names: Vec<_> = regions.iter().map(|&index| &*analysis.regions()[index].name).collect();
        add_property(definitions, process, "purlin::muted", &names.join("; "));
    }
    let mut texts = BTreeMap::<_, Vec<_>>::new();
    for warning in warnings::about_totals(analysis) {
        texts.entry(warning.process.unwrap_or(0)).or_default().push(warning.text);
    }
    for (&process, texts) in texts.range(..analysis.run.processes.len()) {
        add_property(definitions, process, "purlin::warnings", &texts.join(" | "));
    }
}
