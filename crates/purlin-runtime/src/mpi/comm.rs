//! Communicators, windows and files: who is in them, and their names within the job.

use super::abi::Handle;
use super::call::Arguments;
use super::channels::Channels;
use super::job::{job, world_group};
use super::library::{Group, Library};
use super::members::Members;
use crate::guest::KeepErrno;
use crate::guest::hash::{hash_of, spread};
use crate::guest::lock::Lock;
use crate::recorder::Process;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use purlin_format::live::Endpoint;
use purlin_format::records::{CommId, CommKind, Communicator, GroupId, Stride};
use purlin_format::write::Waiting;

/// Moves whenever a handle stops meaning what it did.
static RETIRED: AtomicU64 = AtomicU64::new(0);

/// The processes of a communicator.
#[derive(Clone)]
pub struct Membership {
    pub local: Arc<Members>,
    /// Whom its ranks name: the remote group of an intercommunicator, else the local one.
    pub peers: Arc<Members>,
    pub is_inter: bool,
    /// This process's rank in the local group.
    pub rank: u32,
}

impl Membership {
    /// Asks the library about a communicator that it has just accepted or returned.
    pub fn of(process: &Process, library: &Library, handle: Handle) -> Option<Self> {
        let _errno = KeepErrno::new();
        let (local, remote) = library.groups(handle)?;
        let world = world_group(library)?;
        let members = |group: &Group| {
            let strides = match handle == library.world {
                // Translating ranks takes quadratic time in some libraries.
                true => Stride::pack((0..group.size()?).map(Some)),
                false => Stride::pack(
                    group.ranks_in(&world)?.into_iter().map(|rank| rank.try_into().ok()),
                ),
            };
            Some(Members::intern(process, &strides))
        };
        let (rank, local) = (local.rank()?, members(&local)?);
        let peers = remote.as_ref().map_or(Some(local.clone()), members)?;
        Some(Self { local, peers, is_inter: remote.is_some(), rank })
    }

    /// The same on both sides of an intercommunicator.
    pub fn hash(&self) -> u64 {
        let (local, peers) = (self.local.hash, self.peers.hash);
        hash_of((local.min(peers), local.max(peers)))
    }

    fn groups(&self) -> [GroupId; 2] {
        [self.local.id, if self.is_inter { self.peers.id } else { GroupId::NONE }]
    }
}

/// What makes a communicator's key.
#[derive(Clone, Copy, Default)]
pub struct Lineage {
    pub parent: u64,
    /// Tells it from the parent's other children with the same members.
    pub birth: u64,
    pub ambiguous: bool,
}

pub struct Comm {
    /// None without a trace.
    pub id: CommId,
    pub key: u64,
    pub ambiguous: bool,
    pub members: Membership,
    /// Copies of what every call needs, to save following pointers.
    size: u32,
    groups: [GroupId; 2],
    /// The peers below this rank have the same rank in the world.
    same_below: u32,
    collectives: AtomicU64,
    receives: AtomicU64,
    pub channels: Lock<Channels>,
    /// Which of its topology's sources and destinations are processes, once that is needed.
    pub neighbours: Lock<Option<[Vec<bool>; 2]>>,
}

impl Comm {
    /// Records a new object, and has `handle` mean it.
    pub fn register(
        process: &Process,
        kind: CommKind,
        handle: Handle,
        members: Membership,
        lineage: Lineage,
    ) -> Arc<Self> {
        let key = hash_of((members.hash(), lineage.parent, lineage.birth)).max(1);
        let ambiguous =
            lineage.ambiguous || members.local.has_strangers() || members.peers.has_strangers();
        let mut objects = job().objects.lock();
        let mut id = CommId::NONE;
        if process.options.trace {
            objects.last_comm = objects.last_comm.wrapping_add(1);
            id = CommId(objects.last_comm);
            let [group, remote] = members.groups();
            process.append(&Communicator {
                id,
                key,
                parent: lineage.parent,
                kind,
                group,
                remote,
                ambiguous,
            });
        }
        let (collectives, receives, channels, neighbours) = Default::default();
        let (size, groups, same_below) =
            (members.local.size, members.groups(), members.peers.same_below());
        let comm = Arc::new(Self {
            id,
            key,
            ambiguous,
            members,
            size,
            groups,
            same_below,
            collectives,
            receives,
            channels,
            neighbours,
        });
        if objects.by_handle.insert((kind, handle), comm.clone()).is_some() {
            RETIRED.fetch_add(1, Release);
        }
        comm
    }

    /// Has `handle` mean nothing, unless another thread has already been given it anew.
    pub fn retire(self: &Arc<Self>, kind: CommKind, handle: Handle) {
        let by_handle = &mut job().objects.lock().by_handle;
        if by_handle.get(&(kind, handle)).is_some_and(|known| Arc::ptr_eq(known, self)) {
            by_handle.remove(&(kind, handle));
            RETIRED.fetch_add(1, Release);
        }
    }

    #[inline(always)]
    pub fn size(&self) -> u32 {
        self.size
    }

    #[inline(always)]
    pub fn world_rank(&self, rank: i32) -> Option<u32> {
        match rank as u32 {
            same if same < self.same_below => Some(same),
            _ => self.members.peers.world_rank(rank),
        }
    }

    /// The number of the collective call that begins. MPI forbids two threads to begin one at once.
    #[inline(always)]
    pub fn next_collective(&self) -> u64 {
        let sequence = self.collectives.load(Relaxed) + 1;
        self.collectives.store(sequence, Relaxed);
        sequence
    }

    /// The number of the receive that is being posted.
    #[inline(always)]
    pub fn next_receive(&self) -> u64 {
        self.receives.fetch_add(1, Relaxed) + 1
    }

    #[inline(always)]
    pub fn waiting_in(&self, sequence: u64, root: Option<u32>) -> Waiting<'static> {
        Waiting::Collective { key: self.key, groups: self.groups, sequence, root }
    }
}

/// The other side of a message, as far as it is known.
#[inline(always)]
pub fn endpoint(comm: Option<&Arc<Comm>>, rank: i32, tag: i32) -> Endpoint {
    Endpoint {
        rank: comm.and_then(|comm| comm.world_rank(rank)),
        tag: tag.try_into().ok(),
        is_send: false,
    }
}

const CACHED: usize = 16;

pub type Key = (CommKind, Handle);

/// A thread's recently used objects, so that a call takes no lock.
#[derive(Default)]
pub struct Cache {
    retired: u64,
    entries: [(Key, Option<Arc<Comm>>); CACHED],
}

impl Cache {
    #[inline(always)]
    pub fn get(&mut self, kind: CommKind, handle: Handle) -> Option<&Arc<Comm>> {
        let index = spread(handle, CACHED);
        if self.entries[index].0 != (kind, handle) || self.retired != RETIRED.load(Acquire) {
            self.fetch(index, (kind, handle));
        }
        self.entries[index].1.as_ref()
    }

    #[cold]
    fn fetch(&mut self, index: usize, key: Key) {
        let retired = RETIRED.load(Acquire);
        if retired != self.retired {
            *self = Self { retired, entries: Default::default() };
        }
        let comm = job().objects.lock().by_handle.get(&key).cloned();
        self.entries[index % CACHED] = comm.map_or_else(Default::default, |comm| (key, Some(comm)));
    }

    /// The communicator, window or file among a call's arguments.
    #[inline(always)]
    pub fn of(&mut self, arguments: &Arguments) -> Option<&Arc<Comm>> {
        let at = arguments.at;
        if at.comm.exists() {
            self.get(CommKind::Communicator, arguments.handle(at.comm))
        } else if at.win.exists() {
            self.get(CommKind::Window, arguments.handle(at.win))
        } else if at.file.exists() {
            self.get(CommKind::File, arguments.word(at.file))
        } else {
            None
        }
    }
}

/// After a call has succeeded on a communicator whose creation was not seen: gets to know it.
#[cold]
fn adopt(process: &Process, library: &Library, handle: Handle) -> Option<Arc<Comm>> {
    let members = Membership::of(process, library, handle)?;
    let lineage = Lineage { ambiguous: true, ..Lineage::default() };
    Some(Comm::register(process, CommKind::Communicator, handle, members, lineage))
}

/// `known`, or else the adopted communicator, which `spare` then holds.
#[inline(always)]
pub fn or_adopt<'a>(
    known: Option<&'a Arc<Comm>>,
    spare: &'a mut Option<Arc<Comm>>,
    process: &Process,
    arguments: Arguments,
) -> Option<&'a Arc<Comm>> {
    if known.is_some() || !arguments.at.comm.exists() {
        return known;
    }
    *spare = adopt(process, arguments.library, arguments.handle(arguments.at.comm));
    spare.as_ref()
}
