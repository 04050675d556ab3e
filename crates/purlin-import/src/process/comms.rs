//! The communicators, windows and files that a process uses.

use super::Converter;
use crate::layout::Members;
use crate::otf2::encoding::{UNDEFINED, paradigm, root};
use purlin_format::records::{CommId, CommKind, Communicator, Group, GroupId, Stride};
use purlin_format::user::{UserComm, UserCommId};
use std::collections::HashMap;

/// What kind of definition a number names.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum On {
    Comm = 1,
    Window = 2,
    File = 3,
}

pub struct Comm<'a> {
    pub record: Communicator,
    /// The group that its events' ranks count in; none if it is not defined.
    peers: Option<Members<'a>>,
    pub size: u32,
    pub collectives: u64,
    pub receives: u64,
}

#[derive(Default)]
pub struct Comms<'a> {
    pub list: Vec<Comm<'a>>,
    pub groups: Vec<Group<'static>>,
    pub user_comms: Vec<UserComm<'a>>,
    user_comms_by_number: HashMap<u32, Option<UserCommId>>,
    by_number: HashMap<(On, u32), CommId>,
    groups_by_number: HashMap<u32, GroupId>,
}

impl<'a> Comms<'a> {
    pub fn get(&mut self, id: CommId) -> &mut Comm<'a> {
        &mut self.list[id.0 as usize - 1]
    }
}

/// The trace's numbers are the same in all processes already.
fn key_of(on: On, number: u32) -> u64 {
    (on as u64) << 62 | u64::from(number)
}

impl Converter<'_> {
    pub(super) fn comm(&mut self, on: On, number: u32) -> CommId {
        match self.comms.by_number.get(&(on, number)) {
            Some(&id) => id,
            None => self.add_comm(on, number),
        }
    }

    /// `None` for a communicator of MPI's.
    pub(super) fn user_comm(&mut self, number: u32) -> Option<UserCommId> {
        let (all, list) = (&self.trace.definitions, &mut self.comms.user_comms);
        *self.comms.user_comms_by_number.entry(number).or_insert_with(|| {
            let comm = all.comms.get(&number)?;
            all.groups.get(&comm.groups[0]).filter(|group| group.paradigm == paradigm::USER)?;
            let id = UserCommId(list.len() as u32 + 1);
            list.push(UserComm { id, name: all.text(comm.name).into() });
            Some(id)
        })
    }

    #[cold]
    fn add_comm(&mut self, on: On, number: u32) -> CommId {
        let (all, layout) = (&self.trace.definitions, &self.trace.layout);
        let (kind, base) = match on {
            On::Comm => (CommKind::Communicator, Some(number)),
            On::Window => (CommKind::Window, all.windows.get(&number).copied()),
            On::File => (CommKind::File, all.handles.get(&number).map(|handle| handle.comm)),
        };
        let defined = base.and_then(|base| all.comms.get(&base));
        let own = layout.processes[self.number].locations[0];
        let mut numbers = defined.map_or([UNDEFINED; 2], |comm| comm.groups);
        let is_own = |location| layout.threads.get(&location).is_some_and(|it| it.0 == self.number);
        if Members::of(all, numbers[1], own).is_some_and(|it| it.locations().flatten().any(is_own))
        {
            numbers.reverse();
        }
        let [local, remote] = numbers.map(|number| Members::of(all, number, own));
        self.doubts.undefined += u64::from(local.is_none() && on != On::File);

        // One definition stands for each process's own `MPI_COMM_SELF`.
        let is_self = local.as_ref().is_some_and(Members::is_self) && remote.is_none();
        let owner = if is_self { (self.number as u64 + 1) << 32 } else { 0 };
        let parent = if on == On::Comm { defined.map(|comm| comm.parent) } else { base };
        let record = Communicator {
            id: CommId(self.comms.list.len() as u32 + 1),
            key: key_of(on, number) | owner,
            parent: parent.filter(|&it| it != UNDEFINED).map_or(0, |it| key_of(On::Comm, it)),
            kind,
            group: self.group(numbers[0], local.as_ref()),
            remote: remote.as_ref().map_or(GroupId::NONE, |it| self.group(numbers[1], Some(it))),
            ambiguous: false,
        };
        let (id, size) = (record.id, local.as_ref().map_or(0, Members::size));
        let peers = remote.or(local);
        self.comms.list.push(Comm { record, peers, size, collectives: 0, receives: 0 });
        self.comms.by_number.insert((on, number), id);
        id
    }

    fn group(&mut self, number: u32, members: Option<&Members>) -> GroupId {
        if let Some(&id) = self.comms.groups_by_number.get(&number) {
            return id;
        }
        let locations = members.into_iter().flat_map(Members::locations);
        let members = Stride::pack(locations.map(|location| self.rank_of(location?))).into();
        let id = GroupId(self.comms.groups.len() as u32 + 1);
        self.comms.groups.push(Group { id, members });
        self.comms.groups_by_number.insert(number, id);
        id
    }

    fn rank_of(&self, location: u64) -> Option<u32> {
        let layout = &self.trace.layout;
        layout.rank_of(location, layout.processes[self.number].place?.job)
    }

    /// The world rank that an event means; none in another job, or if there is no such member.
    pub(super) fn world_rank(&self, comm: CommId, rank: u32) -> Option<u32> {
        self.rank_of(self.comms.list[comm.0 as usize - 1].peers.as_ref()?.peer(rank)?)
    }

    pub(super) fn world_root(&self, comm: CommId, root: u32) -> Option<u32> {
        let is_inter = self.comms.list[comm.0 as usize - 1].record.remote != GroupId::NONE;
        match root {
            root::SELF if is_inter => Some(self.trace.layout.processes[self.number].place?.rank),
            root => self.world_rank(comm, root),
        }
    }
}
