//! The trace's locations as processes and threads, and its groups as lists of those.

use crate::otf2::encoding::{UNDEFINED, group, group_flag, paradigm};
use crate::otf2::{Archive, Definitions, Group, Merge, Property};
use std::collections::{BTreeMap, HashMap, HashSet};

/// Who wrote the trace, as far as that changes its meaning.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Writer {
    Purlin,
    /// It calls all regions the user's, and names the program where a host or a source file belongs.
    EzTrace,
    Other,
}

#[derive(Clone, Copy)]
pub struct Place {
    pub job: u64,
    pub rank: u32,
    pub size: u32,
}

pub struct Process {
    pub group: u32,
    /// Its threads, in order.
    pub locations: Vec<u64>,
    pub place: Option<Place>,
}

pub struct Layout {
    pub writer: Writer,
    pub processes: Vec<Process>,
    /// Each location's process and thread.
    pub threads: HashMap<u64, (usize, usize)>,
    /// Whether locations have definitions of their own.
    pub has_local: bool,
    /// The names of the groups that regions and metrics are in.
    pub region_groups: HashMap<u32, u32>,
    pub metric_groups: HashMap<u32, u32>,
    /// After this process come only the places that an export holds for ranks without files.
    pub last_recorded: usize,
    /// The jobs that have ranks.
    pub mpi_jobs: HashSet<u64>,
    by_group: HashMap<u32, usize>,
}

impl Layout {
    pub fn of(archive: &Archive, all: &Definitions) -> Result<Self, String> {
        let mut groups: BTreeMap<u32, Vec<u64>> = BTreeMap::new();
        for (&id, location) in &all.locations {
            groups.entry(location.group).or_default().push(id);
        }
        if groups.is_empty() {
            return Err("it defines no location".into());
        }
        let mut layout = Self {
            writer: writer_of(archive, all),
            processes: Vec::new(),
            threads: HashMap::new(),
            has_local: Merge::any_has_local(archive, all),
            region_groups: names_of_groups(all, group::REGIONS),
            metric_groups: names_of_groups(all, group::METRIC),
            last_recorded: groups.len() - 1,
            mpi_jobs: HashSet::new(),
            by_group: HashMap::new(),
        };
        for (process, (group, locations)) in groups.into_iter().enumerate() {
            let threads = locations.iter().enumerate().map(|(thread, &id)| (id, (process, thread)));
            layout.threads.extend(threads);
            layout.by_group.insert(group, process);
            layout.processes.push(Process { group, locations, place: None });
        }
        layout.give_ranks(all);
        let has_job = |it: &Process| all.number_in(properties_of(all, it.group), "purlin::job");
        let last = layout.processes.iter().rposition(|process| has_job(process).is_some());
        layout.last_recorded = last.unwrap_or(layout.last_recorded);
        Ok(layout)
    }

    fn give_ranks(&mut self, all: &Definitions) {
        let world = world_of(all, paradigm::MPI);
        for (location, rank) in world.iter().zip(0..) {
            if let Some(&(process, _)) = self.threads.get(location) {
                let place = Place { job: 0, rank, size: world.len() as u32 };
                self.processes[process].place.get_or_insert(place);
            }
        }
        // An OTF2 trace has one world, and a run may have several.
        for process in &mut self.processes {
            let number = |name| all.number_in(properties_of(all, process.group), name);
            if let (Some(rank), Some(size)) = (number("purlin::rank"), number("purlin::ranks")) {
                let job = number("purlin::job").unwrap_or(0);
                process.place = Some(Place { job, rank: rank as u32, size: size as u32 });
                self.mpi_jobs.insert(job);
            }
        }
    }

    pub fn process_of(&self, group: u64) -> Option<usize> {
        self.by_group.get(&group.try_into().ok()?).copied()
    }

    /// A location's world rank, if it is in the job.
    pub fn rank_of(&self, location: u64, job: u64) -> Option<u32> {
        let place = self.processes[self.threads.get(&location)?.0].place?;
        (place.job == job).then_some(place.rank)
    }

    /// The name of the machine that a group of locations ran on; empty if the trace does not say.
    pub fn host<'a>(&self, all: &'a Definitions, group: u32) -> &'a [u8] {
        const MOST_LEVELS: usize = 64;
        let first = all.location_groups.get(&group).map(|group| group.node);
        let upwards = std::iter::successors(first, |id| Some(all.tree.get(id)?.parent));
        let is_host = |id: &u32| {
            all.hosts.contains(id)
                || all.tree.get(id).is_some_and(|it| all.text(it.class) == b"node")
        };
        let node = upwards.take(MOST_LEVELS).find(is_host).or(first);
        node.and_then(|id| all.tree.get(&id)).map_or(&[], |node| all.text(node.name))
    }
}

pub fn properties_of(all: &Definitions, group: u32) -> &[Property] {
    all.group_properties.get(&group).map_or(&[], Vec::as_slice)
}

/// The members of a communicator's group.
pub struct Members<'a> {
    group: &'a Group,
    /// What the group's numbers are indices of, unless they are locations themselves.
    world: Option<&'a [u64]>,
    own: u64,
}

impl<'a> Members<'a> {
    /// As the location `own` sees them.
    pub fn of(all: &'a Definitions, id: u32, own: u64) -> Option<Self> {
        let world = || all.worlds.iter().find(|world| world.0 == id).map(|world| &world.1);
        let group = all.groups.get(&id).or_else(world).filter(|_| id != UNDEFINED)?;
        let world = (group.kind == group::COMM_GROUP).then(|| world_of(all, group.paradigm));
        Some(Self { group, world, own })
    }

    pub fn is_self(&self) -> bool {
        self.group.kind == group::COMM_SELF
    }

    pub fn size(&self) -> u32 {
        if self.is_self() { 1 } else { self.group.members.len() as u32 }
    }

    pub fn location(&self, index: u32) -> Option<u64> {
        if self.is_self() {
            return (index == 0).then_some(self.own);
        }
        let member = *self.group.members.get(index as usize)?;
        self.world.map_or(Some(member), |world| world.get(member as usize).copied())
    }

    /// The location that an event means by a rank.
    pub fn peer(&self, rank: u32) -> Option<u64> {
        match self.world.filter(|_| self.group.flags & group_flag::GLOBAL_MEMBERS != 0) {
            Some(world) => world.get(rank as usize).copied(),
            None => self.location(rank),
        }
    }

    pub fn locations(&self) -> impl Iterator<Item = Option<u64>> {
        (0..self.size()).map(|index| self.location(index))
    }
}

fn world_of(all: &Definitions, paradigm: u8) -> &[u64] {
    all.worlds.iter().find(|world| world.1.paradigm == paradigm).map_or(&[], |it| &it.1.members)
}

fn writer_of(archive: &Archive, all: &Definitions) -> Writer {
    if archive.anchor.creator.starts_with("Purlin") {
        Writer::Purlin
    } else if all.regions.values().any(|region| all.text(region.name) == b"EZTrace finalize") {
        Writer::EzTrace
    } else {
        Writer::Other
    }
}

fn names_of_groups(all: &Definitions, kind: u8) -> HashMap<u32, u32> {
    let groups = all.groups.values().rev().filter(|group| group.kind == kind);
    groups.flat_map(|group| group.members.iter().map(|&id| (id as u32, group.name))).collect()
}
