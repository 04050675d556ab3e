//! Definitions of MPI's groups, communicators, windows and files.

use super::definitions::Definitions;
use super::encoding::{UNDEFINED, definition, group, paradigm};
use super::files::Files;
use super::system::System;
use purlin_analysis::job::Job;
use purlin_format::read::Process;
use purlin_format::records::{CommId, CommKind, Communicator, Group, GroupId, Stride};
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

/// A group. It leaves out processes of other jobs, whose ranks are not known.
pub struct Ranks {
    id: u32,
    /// Each member's world rank and its rank here, in order of the first.
    members: Vec<(u32, u32)>,
}

impl Ranks {
    /// The rank here of a world rank.
    #[inline]
    pub fn local(&self, world: u32) -> Option<u32> {
        let at_its_rank = self.members.get(world as usize).filter(|member| member.0 == world);
        let search = || self.members.binary_search_by_key(&world, |member| member.0).ok();
        at_its_rank.or_else(|| self.members.get(search()?)).map(|member| member.1)
    }
}

/// A communicator, window or file as one process sees it.
pub struct Comm {
    /// Its number among OTF2's communicators, windows or I/O handles.
    pub id: u32,
    pub kind: CommKind,
    /// Whom its ranks name: of an intercommunicator, the other group.
    pub peers: Arc<Ranks>,
    pub is_inter: bool,
}

/// What one job has defined so far.
pub struct Comms {
    first_rank: u64,
    size: u32,
    groups: HashMap<Vec<Stride>, Arc<Ranks>>,
    objects: HashMap<(u64, CommKind), u32>,
}

impl Comms {
    pub fn of(job: &Job, system: &System) -> Comms {
        let (groups, objects) = Default::default();
        let (first_rank, size) = (system.first_rank[&job.number], job.size.unwrap_or(0));
        Comms { first_rank, size, groups, objects }
    }

    /// Defines what a process of the job adds, and gives all that it has.
    pub fn define(
        &mut self,
        process: &Process,
        files: &mut Files,
        definitions: &mut Definitions,
    ) -> BTreeMap<CommId, Comm> {
        let groups = process.groups.iter().filter(|_| self.size > 0).collect::<Vec<_>>();
        let groups: HashMap<GroupId, _> =
            groups.into_iter().map(|(&id, group)| (id, self.group(group, definitions))).collect();
        let comms = process.communicators.values().filter_map(|record| {
            let own = groups.get(&record.group)?.as_ref()?;
            let remote = groups.get(&record.remote).and_then(Option::as_ref);
            let id = match self.objects.get(&(record.key, record.kind)) {
                Some(&id) => id,
                None => self.object(record, own, remote.map(Arc::as_ref), files, definitions),
            };
            self.objects.insert((record.key, record.kind), id);
            let (peers, is_inter) = (remote.unwrap_or(own).clone(), record.remote != GroupId::NONE);
            Some((record.id, Comm { id, kind: record.kind, peers, is_inter }))
        });
        comms.collect()
    }

    /// None if no member is of this job.
    fn group(&mut self, group: &Group, definitions: &mut Definitions) -> Option<Arc<Ranks>> {
        let key = group.members.to_vec();
        if let Some(known) = self.groups.get(&key) {
            return Some(known.clone());
        }
        let world: Vec<_> = group.ranks().flatten().filter(|&rank| rank < self.size).collect();
        world.first()?;
        let indices: Vec<_> = world.iter().map(|&rank| self.first_rank + u64::from(rank)).collect();
        let id = definitions.group("", [group::COMM_GROUP, paradigm::MPI], &indices);
        let mut members: Vec<_> = world.into_iter().zip(0..).collect();
        members.sort_unstable();
        Some(self.groups.entry(key).or_insert(Arc::new(Ranks { id, members })).clone())
    }

    fn object(
        &self,
        record: &Communicator,
        own: &Ranks,
        remote: Option<&Ranks>,
        files: &mut Files,
        definitions: &mut Definitions,
    ) -> u32 {
        let parent = self.objects.get(&(record.parent, CommKind::Communicator)).copied();
        let (name, no_flags) = (self.name(record, own, definitions), 0);
        let mut comm = || parent.unwrap_or_else(|| definitions.comm(&name, own.id, None));
        match (record.kind, remote) {
            (CommKind::Communicator, None) => definitions.comm(&name, own.id, parent),
            (CommKind::Communicator, Some(remote)) => {
                let name = definitions.string(&name);
                definitions.define(definition::INTER_COMM, |out| {
                    out.u32(name).u32(own.id).u32(remote.id).u32(UNDEFINED).u32(no_flags);
                })
            }
            (CommKind::Window, _) => {
                let (comm, name) = (comm(), definitions.string(&name));
                definitions.define(definition::RMA_WIN, |out| {
                    out.u32(name).u32(comm).u32(no_flags);
                })
            }
            (CommKind::File, _) => {
                let comm = comm();
                files.define_mpi_handle(definitions, &name, comm)
            }
        }
    }

    fn name(&self, record: &Communicator, own: &Ranks, definitions: &Definitions) -> String {
        let is_predefined = record.parent == 0 && record.remote == GroupId::NONE;
        let (what, number) = match (record.kind, record.id.0, own.members.len()) {
            (CommKind::Window, ..) => ("Window", definition::RMA_WIN),
            (CommKind::File, ..) => ("MPI file", definition::IO_HANDLE),
            (_, 1, size) if is_predefined && size == self.size as usize => {
                return "MPI_COMM_WORLD".into();
            }
            (_, 2, 1) if is_predefined => return "MPI_COMM_SELF".into(),
            _ => ("Communicator", definition::COMM),
        };
        format!("{what} {}", definitions.next_id(number))
    }
}
