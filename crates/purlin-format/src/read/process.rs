//! What a live file says about one process image.

use super::clock::Clock;
use crate::annotations::{Counter, CounterId};
use crate::calls::Calls;
use crate::imported::{Imported, NamedFrame};
use crate::io::{File, FileId, FileTotals, SystemIo};
use crate::live::{Ending, Endpoint};
use crate::records::*;
use crate::threads::LockSite;
use crate::user::{TimeSync, UserComm, UserCommId};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// One process image. Every id in it can be looked up in its maps: what depended on a
/// damaged record is left out.
#[derive(Clone, Debug)]
pub struct Process {
    /// Its live file.
    pub path: PathBuf,
    /// What it is.
    pub image: Image<'static>,
    /// Its job's number in the run, from 0 in order of start. Processes outside MPI and
    /// outside any launcher share one job, after the others.
    pub job: u32,
    /// Its place in MPI. One that died while starting MPI has the launcher's rank and no ABI.
    pub rank: Option<Rank<'static>>,
    /// The index in [`super::Run::processes`] of the image that started it or that it replaced.
    pub parent: Option<usize>,
    /// Its clock.
    pub clock: Clock,
    /// How it ended.
    pub ending: Ending,
    /// When it ended, in ticks; now if it is running. With [`Ending::Unknown`] this is a lower
    /// bound: the last sign of life from it or, if it died without a word, from its job.
    pub end: u64,
    /// How long recording was paused, up to `end`.
    pub paused_ticks: u64,
    /// The start of a pause that has not ended.
    pub paused_since: Option<u64>,
    /// Its peak resident size when last sampled.
    pub peak_rss_bytes: Option<u64>,
    /// The CPUs that it could run on; empty if unknown.
    pub cpus: Vec<u32>,
    /// The modules that its call sites lie in.
    pub modules: BTreeMap<ModuleId, Module<'static>>,
    /// Its regions.
    pub regions: BTreeMap<RegionId, Region<'static>>,
    /// Its threads in order of creation: the index is the number that users see.
    pub threads: Vec<ThreadInfo>,
    /// Its threads' call trees.
    pub nodes: BTreeMap<NodeId, Node<'static>>,
    /// The calls of the nodes that are not MPI sites.
    pub calls: BTreeMap<NodeId, Calls>,
    /// Its counters. Their values are events.
    pub counters: BTreeMap<CounterId, Counter<'static>>,
    /// The contents of the group file that it was given.
    pub group_file: Option<Vec<u8>>,
    /// Its MPI sites' totals, each with at least one call. Several may have equal buckets.
    pub totals: Vec<(Bucket, Totals)>,
    /// Its point-to-point traffic. Several may have equal peers.
    pub traffic: Vec<(Peer, Traffic)>,
    /// Its files; only with `--io`.
    pub files: BTreeMap<FileId, (File<'static>, FileTotals)>,
    /// The kernel's last counts of its reads and writes.
    pub system_io: Option<SystemIo>,
    /// Where its threads waited for locks: how often, and for how many ticks.
    pub lock_sites: Vec<(LockSite<'static>, [u64; 2])>,
    /// Its marks, in order.
    pub marks: Vec<Mark>,
    /// Its groups.
    pub groups: BTreeMap<GroupId, Group<'static>>,
    /// Its communicators, windows and files; only with a trace.
    pub communicators: BTreeMap<CommId, Communicator>,
    /// What the translator counted; empty unless [`Image::counting`].
    pub work: super::Work,
    /// What the cache model measured, unless it was off.
    pub caches: Option<super::Caches>,
    /// The same by the user's regions.
    pub phases: super::Phases,
    /// The globs of `--functions`, each with whether it matched here.
    pub globs: BTreeMap<Vec<u8>, bool>,
    /// The code of the regions of `--loops`.
    pub loops: BTreeMap<RegionId, crate::loops::LoopOutline<'static>>,
    /// Its allocations, if they were watched.
    pub heap: Option<super::Heap>,
    /// Its CPU samples.
    pub samples: super::Samples,
    /// The communicators of its own messages.
    pub user_comms: BTreeMap<UserCommId, UserComm<'static>>,
    /// Its readings of other ranks' clocks, in order.
    pub time_syncs: Vec<TimeSync>,
    /// Set if it comes from another tool's trace.
    pub imported: Option<Imported<'static>>,
    /// The positions of its frames by their addresses, if that trace gave them.
    pub named_frames: BTreeMap<u64, NamedFrame<'static>>,
    /// The runtime's doubts.
    pub notes: Vec<Note<'static>>,
    /// Set if recording stopped early.
    pub profile_failure: Option<Failure>,
    /// Set if the trace stopped early; the totals are still whole.
    pub trace_failure: Option<Failure>,
    /// What was wrong with the live file, in sentences.
    pub damage: Vec<String>,
    /// The offsets of the event buffers' changing words, and their capacities.
    pub(super) buffers: Vec<(u64, u32)>,
}

impl Process {
    /// When it started, in ticks.
    pub fn start(&self) -> u64 {
        self.clock.first().ticks
    }

    /// Its process id, unless it was imported without one.
    pub fn pid(&self) -> Option<u32> {
        Some(self.image.pid).filter(|&pid| pid != 0)
    }

    /// Whether its wall times are dates.
    pub fn is_dated(&self) -> bool {
        self.imported.as_ref().is_none_or(|imported| imported.dated)
    }

    /// Its arguments, the program's name first.
    pub fn arguments(&self) -> impl Iterator<Item = &[u8]> {
        let command = &self.image.command;
        command.strip_suffix(&[0]).unwrap_or(command).split(|&byte| byte == 0)
    }

    /// The number that users see for a thread.
    pub fn thread_number(&self, id: ThreadId) -> Option<usize> {
        self.threads.iter().position(|thread| thread.record.id == id)
    }

    /// The ticks of its first mark of this kind.
    pub fn first_mark(&self, kind: MarkKind) -> Option<u64> {
        Some(self.marks.iter().find(|mark| mark.kind == kind)?.ticks)
    }

    /// The region of a node; `None` for the root of a switched stack.
    pub fn region_of(&self, node: NodeId) -> Option<&Region<'static>> {
        self.regions.get(&self.nodes.get(&node)?.region)
    }
}

/// A thread.
#[derive(Clone, Debug)]
pub struct ThreadInfo {
    /// What it is.
    pub record: Thread,
    /// The call that it has entered and not left.
    pub pending: Option<Pending>,
    /// When it last entered a call.
    pub last_entered: Option<u64>,
    /// The site of that call.
    pub last_site: Option<NodeId>,
    /// How many chunks it has handed to the events file.
    pub chunks: u32,
    /// For an OpenMP worker without work: when its team ended. Its open nodes ended then too.
    pub idle_since: Option<u64>,
}

/// A call that has not returned.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pending {
    /// Its call site.
    pub node: NodeId,
    /// When it began.
    pub entered: u64,
    /// What it waits for.
    pub awaited: Awaited,
}

/// What a pending call waits for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Awaited {
    /// Nothing, or nothing known.
    Unknown,
    /// Messages, of which some may have completed. A send-receive lists its source first.
    Peers {
        /// Their other sides.
        endpoints: Vec<Endpoint>,
        /// Whether that is all of them.
        complete: bool,
    },
    /// The members of a communicator.
    Collective {
        /// Its key, the same in all members.
        key: u64,
        /// Its group and remote group.
        groups: [GroupId; 2],
        /// The operation's number on it.
        sequence: u64,
        /// The root's world rank.
        root: Option<u32>,
    },
}

/// What went to one [`Peer`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Traffic {
    /// Messages.
    pub messages: u64,
    /// Their bytes.
    pub bytes: u64,
}

/// Why and when recording stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Failure {
    /// For [`std::io::Error::from_raw_os_error`].
    pub error: i32,
    /// When.
    pub ticks: u64,
}
