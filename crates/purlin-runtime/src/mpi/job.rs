//! What the adapter knows of the job, shared by all threads.

use super::abi::Handle;
use super::comm::Comm;
use super::library::{Group, Library};
use super::members::Members;
use super::requests::Requests;
use crate::guest::hash::Map;
use crate::guest::lock::{Lock, Once};
use alloc::sync::Arc;
use alloc::vec::Vec;
use purlin_format::records::{CommKind, GroupId, Rank};

#[derive(Default)]
pub struct Job {
    pub life: Lock<Life>,
    pub objects: Lock<Objects>,
    pub requests: Lock<Requests>,
}

/// How MPI has been started.
#[derive(Default)]
pub struct Life {
    /// Between `MPI_Init` and `MPI_Finalize`.
    pub has_world: bool,
    pub sessions: Vec<Handle>,
    pub rank: Option<Rank<'static>>,
    /// The rank has told the others that it is done.
    pub done: bool,
}

/// Communicators, windows and files.
#[derive(Default)]
pub struct Objects {
    pub by_handle: Map<(CommKind, Handle), Arc<Comm>>,
    /// By the hash of their members. Groups are many only in odd programs; then some are forgotten.
    pub groups: Map<u64, Arc<Members>>,
    /// How many communicators without a common parent have been made, by a hash of what they share.
    pub creations: Map<u64, u64>,
    pub last_group: GroupId,
    pub last_comm: u32,
}

static JOB: Once<Job> = Once::new();

#[inline(always)]
pub fn job() -> &'static Job {
    // Were it inlined, each wrapper's frame would have room for a whole job.
    #[cold]
    #[inline(never)]
    fn create() -> &'static Job {
        JOB.set(Job::default())
    }
    JOB.get().unwrap_or_else(create)
}

/// Makes a forked child forget its parent's part in the job.
pub fn after_fork() {
    JOB.forget();
}

/// The process's place in the job, if it has started MPI. It never waits.
pub fn own_rank() -> Option<Rank<'static>> {
    JOB.get()?.life.try_lock()?.rank.clone()
}

/// All processes of the job.
pub fn world_group(library: &Library) -> Option<Group<'_>> {
    let (has_world, session) = {
        let life = job().life.lock();
        (life.has_world, life.sessions.first().copied())
    };
    if has_world { Some(library.groups(library.world)?.0) } else { library.session_world(session?) }
}
