//! The records of a live file: what a process is, and what its events and totals refer to.
//!
//! Times are ticks of the process's [`ClockSource`].

use crate::codec::{Field, Text, choices, fields, ids};
use alloc::borrow::Cow;

/// A record of the live file.
pub trait Record: Field {
    /// The tag in the record's first word. A reader skips tags that it does not know.
    const TAG: u8;
}

ids! {
    /// Names a [`Module`].
    ModuleId,
    /// Names a [`Region`].
    RegionId,
    /// Names a [`Thread`].
    ThreadId,
    /// Names a [`Node`].
    NodeId,
    /// Names a [`Group`].
    GroupId,
    /// Names a [`Communicator`].
    CommId,
}

choices! {
    /// What a tick is.
    pub enum ClockSource {
        /// A nanosecond of `CLOCK_MONOTONIC`.
        Monotonic = 0,
        /// A cycle of the time-stamp counter.
        Tsc = 1,
    }
}

fields! {
    /// One process image, from its start or `exec`. The first record of every live file.
    pub struct Image<'a> {
        /// The host name.
        pub host: Text<'a>,
        /// The kernel's boot id. Processes that share it share their monotonic clock.
        pub boot_id: Text<'a>,
        /// The process id.
        pub pid: u32,
        /// The kernel's start time of the process. With the boot id and pid, its identity.
        pub started: u64,
        /// The parent's process id.
        pub parent_pid: u32,
        /// The parent's start time.
        pub parent_started: u64,
        /// The arguments, each ended by a zero byte.
        pub command: Text<'a>,
        /// The executable's path.
        pub executable: Text<'a>,
        /// The working directory at the start.
        pub directory: Text<'a>,
        /// The launcher's key for the job; empty without a launcher.
        pub job: Text<'a>,
        /// The rank that the launcher gave. Children inherit it; [`Rank`] confirms it.
        pub launcher_rank: Option<u32>,
        /// The number of ranks that the launcher gave.
        pub launcher_size: Option<u32>,
        /// What a tick is.
        pub clock: ClockSource,
        /// Whether events are kept.
        pub trace: bool,
        /// Whether polls are folded.
        pub throttle: bool,
        /// Source frames wanted per call site.
        pub depth: u32,
        /// Whether `MPIP` was set.
        pub mpip_set: bool,
        /// The value of `MPIP`.
        pub mpip: Text<'a>,
        /// Whether instructions, FLOPs and bytes were to be counted.
        pub counting: bool,
        /// The processor's model, as `cpuid` names it, then its family, model and stepping.
        pub cpu_model: Text<'a>,
        /// Whether it stands in for VampirTrace.
        pub vampirtrace: bool,
        /// Whether VampirTrace's flat profile is due at the job's end.
        pub flat_profile: bool,
        /// The absolute path of those files, less the extension.
        pub prefix: Text<'a>,
        /// Whether VampirTrace's trace is due at the job's end.
        pub unify: bool,
    }
}

fields! {
    /// The CPUs that the process may run on. The last such record holds.
    pub struct Affinity<'a> {
        /// Their numbers, ascending.
        pub cpus: Cow<'a, [u32]>,
    }
}

fields! {
    /// Three clocks read at one moment.
    #[derive(Copy)]
    pub struct ClockReading {
        /// The process's own clock.
        pub ticks: u64,
        /// `CLOCK_MONOTONIC`, in nanoseconds.
        pub monotonic: u64,
        /// Nanoseconds since 1970.
        pub wall: u64,
    }
}

fields! {
    /// An executable or shared library, as it was loaded.
    pub struct Module<'a> {
        /// Its name in this process.
        pub id: ModuleId,
        /// Its absolute path.
        pub path: Text<'a>,
        /// Its GNU build id; empty if it has none.
        pub build_id: Text<'a>,
        /// What the loader added to the file's addresses.
        pub bias: u64,
        /// Its first address in the process.
        pub start: u64,
        /// The address after its last.
        pub end: u64,
        /// When the runtime first saw it.
        pub seen_at: u64,
        /// The file's size, to notice a rebuild where there is no build id; 0 if unknown.
        pub file_size: u64,
        /// The file's modification time in nanoseconds since 1970; 0 if unknown.
        pub file_modified: u64,
    }
}

choices! {
    /// What kind of work a region does.
    pub enum Role {
        /// Nothing more is known.
        Other = 0,
        /// Starts MPI: `MPI_Init`, `MPI_Init_thread`, `MPI_Session_init`.
        Startup = 1,
        /// Ends MPI: `MPI_Finalize`, `MPI_Session_finalize`, `MPI_Abort`.
        Shutdown = 2,
        /// An MPI call that involves no other process.
        Local = 3,
        /// Sends, receives, probes, or starts a persistent request.
        PointToPoint = 4,
        /// Waits for requests, or tests them.
        Completion = 5,
        /// A collective without data.
        Barrier = 6,
        /// A collective from the root.
        OneToAll = 7,
        /// A collective to the root.
        AllToOne = 8,
        /// A collective among all.
        AllToAll = 9,
        /// A prefix reduction.
        Scan = 10,
        /// A collective among topological neighbours.
        Neighbours = 11,
        /// Makes or frees a communicator.
        Communicator = 12,
        /// A one-sided transfer, or a call on a window.
        OneSided = 13,
        /// A call on a file.
        File = 14,
        /// A function of the program's.
        Function = 15,
        /// A loop.
        Loop = 16,
        /// Starts a process.
        ProcessCreate = 20,
        /// Waits for a process.
        ProcessWait = 21,
        /// Replaces the process's image.
        Exec = 22,
        /// Starts a thread.
        ThreadCreate = 23,
        /// Waits for a thread's end.
        ThreadWait = 24,
        /// Waits for a lock.
        Lock = 25,
        /// Waits on a condition variable.
        Condition = 26,
        /// A barrier among threads.
        ThreadBarrier = 27,
        /// A thread's part in an OpenMP parallel region.
        Parallel = 28,
        /// The barrier at the end of an OpenMP construct.
        ImplicitBarrier = 29,
        /// Waits to enter a critical section.
        Critical = 30,
        /// A critical section's body.
        CriticalBody = 31,
        /// An OpenMP task.
        Task = 32,
        /// Waits for tasks.
        TaskWait = 33,
        /// Waits for its turn in an ordered loop.
        Ordered = 34,
        /// A POSIX or stdio call that reads or writes.
        FileData = 40,
        /// Any other POSIX or stdio call on a file.
        FileControl = 41,
    }
}

impl Role {
    /// Whether this is one of MPI's collective communication operations.
    pub fn is_collective(self) -> bool {
        (Self::Barrier..=Self::Neighbours).contains(&self)
    }
}

choices! {
    /// Where a region comes from.
    pub enum Paradigm {
        /// The program marked it by hand.
        User = 0,
        /// An MPI function.
        Mpi = 1,
        /// A function or loop that a compiler or the translator instrumented.
        Compiler = 2,
        /// A call that starts or awaits a process.
        Process = 3,
        /// A POSIX threads call.
        Pthread = 4,
        /// An OpenMP construct.
        OpenMp = 5,
        /// An allocation or a release.
        Heap = 6,
        /// A POSIX or stdio call on a file.
        Io = 7,
        /// The recorder's own work, or a gap in it.
        Measurement = 8,
    }
}

fields! {
    /// Something that can be entered and left, such as an MPI function.
    pub struct Region<'a> {
        /// Its name in this process.
        pub id: RegionId,
        /// For example `MPI_Send`. With an address, only a prefix for the symbol there.
        pub name: Text<'a>,
        /// For example `MPI`.
        pub group: Text<'a>,
        /// What it does.
        pub role: Role,
        /// Where it comes from.
        pub paradigm: Paradigm,
        /// Its source file, if the program gave one.
        pub file: Text<'a>,
        /// Its line there, or 0.
        pub line: u32,
        /// The module that holds `address`; none for generated code.
        pub module: ModuleId,
        /// 0, or the code that names it: an address in the module's file, or else in the process.
        pub address: u64,
    }
}

fields! {
    /// A thread. Its changing words are laid out in [`crate::live::thread`].
    pub struct Thread {
        /// Its name in this process; never reused.
        pub id: ThreadId,
        /// The kernel's thread id.
        pub tid: u32,
        /// The kernel's start time of the thread, or the time of its creation in the same unit.
        pub started: u64,
        /// Counts the process's calls of `pthread_create`, from 1; 0 if it is not known.
        pub created: u64,
    }
}

fields! {
    /// A return address.
    #[derive(Copy)]
    pub struct Frame {
        /// The module that holds it; none for generated code.
        pub module: ModuleId,
        /// The address in the module's file, or in the process without a module.
        /// The call instruction ends just before it.
        pub return_address: u64,
    }
}

fields! {
    /// A node of a thread's call tree. An MPI site has [`Bucket`]s; any other node has the
    /// changing words of [`crate::calls`].
    pub struct Node<'a> {
        /// Its name in this process. Parents have lower numbers.
        pub id: NodeId,
        /// Whose tree it is in.
        pub thread: ThreadId,
        /// The enclosing node; none at the top.
        pub parent: NodeId,
        /// What was entered; none for the root of a switched stack.
        pub region: RegionId,
        /// The call site, innermost frame first.
        pub frames: Cow<'a, [Frame]>,
    }
}

choices! {
    /// Where a call's bytes went.
    pub enum Flow {
        /// It moved none.
        None = 0,
        /// Sent point to point.
        Sent = 1,
        /// Contributed to a collective.
        Contributed = 2,
        /// Sent to another process's window.
        Put = 3,
        /// Only fetched from a window.
        Fetched = 4,
        /// Written to a file.
        Written = 5,
        /// Read from a file.
        Read = 6,
    }
}

fields! {
    /// Which of a node's calls one [`Totals`] covers. Splitting totals by size gives
    /// histograms without a second update per call.
    pub struct Bucket {
        /// The node.
        pub node: NodeId,
        /// The calls came after the [`Mark`] that began this epoch.
        pub epoch: u32,
        /// Where their bytes went.
        pub flow: Flow,
        /// The bits needed for each call's bytes: 0 for none, 4 for 8-15.
        pub byte_bits: u32,
        /// The bits needed for the communicator's size; 0 without a communicator.
        pub size_bits: u32,
        /// The calls were only counted.
        pub untimed: bool,
    }
}

/// The changing part of a [`Bucket`]: a cell of calls, ticks and bytes, then one of a serial number
/// and the four extremes, which most calls leave alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    /// Calls that returned.
    pub calls: u64,
    /// Those of them that were only counted; no time below includes them.
    pub untimed: u64,
    /// Their time, callees included.
    pub ticks: u64,
    /// The shortest timed call.
    pub min_ticks: u64,
    /// The longest timed call.
    pub max_ticks: u64,
    /// Their bytes.
    pub bytes: u64,
    /// The fewest bytes of a call.
    pub min_bytes: u64,
    /// The most bytes of a call.
    pub max_bytes: u64,
}

fields! {
    /// Point-to-point traffic of one thread to one rank. Its cell holds messages and bytes.
    pub struct Peer {
        /// The sending thread.
        pub thread: ThreadId,
        /// As in [`Bucket`].
        pub epoch: u32,
        /// The receiver's world rank.
        pub rank: u32,
    }
}

choices! {
    /// Why a [`Mark`] was set.
    pub enum MarkKind {
        /// A later version's mark.
        Other = 0,
        /// The first call that starts MPI has returned.
        MpiStarted = 1,
        /// The last call that ends MPI is about to begin.
        MpiFinishing = 2,
        /// `MPI_Pcontrol(2)`: earlier epochs no longer count.
        Reset = 3,
        /// `MPI_Pcontrol(3)`: a verbose report of the earlier epochs is due.
        VerboseReport = 4,
        /// `MPI_Pcontrol(4)`: a concise report of the earlier epochs is due.
        ConciseReport = 5,
        /// A filter has hidden a call of an MPI function.
        MpiHidden = 6,
        /// A filter has hidden an OpenMP construct.
        OpenMpHidden = 7,
    }
}

fields! {
    /// A moment in the process's life.
    pub struct Mark {
        /// Which.
        pub kind: MarkKind,
        /// The epoch from here on. Each reset and each report begins a new one.
        pub epoch: u32,
        /// When.
        pub ticks: u64,
        /// How long recording had been paused until then, in all.
        pub paused_ticks: u64,
    }
}

fields! {
    /// The process's place in an MPI job, as the MPI library gave it.
    pub struct Rank<'a> {
        /// The job's key; made up for a process without a launcher.
        pub job: Text<'a>,
        /// The world rank.
        pub rank: u32,
        /// The world's size.
        pub size: u32,
        /// The family of the library: `Open MPI`, `MPICH ABI` or `standard ABI`.
        pub abi: Text<'a>,
    }
}

fields! {
    /// World ranks at equal distances.
    #[derive(Copy)]
    pub struct Stride {
        /// The first; none for processes of another job.
        pub first: Option<u32>,
        /// How many.
        pub count: u32,
        /// The distance.
        pub step: i64,
    }
}

impl Stride {
    /// The world rank at `index`.
    #[inline]
    pub fn rank(&self, index: u32) -> Option<u32> {
        let rank = i64::from(self.first?).checked_add(self.step.checked_mul(index.into())?)?;
        rank.try_into().ok()
    }

    /// Packs ranks, in order.
    pub fn pack(ranks: impl IntoIterator<Item = Option<u32>>) -> alloc::vec::Vec<Self> {
        let mut strides = alloc::vec::Vec::<Self>::new();
        for rank in ranks {
            if let Some(last) = strides.last_mut() {
                if let (Some(first), Some(rank), 1) = (last.first, rank, last.count) {
                    last.step = i64::from(rank) - i64::from(first);
                }
                if last.first.is_some() == rank.is_some() && last.rank(last.count) == rank {
                    last.count += 1;
                    continue;
                }
            }
            strides.push(Self { first: rank, count: 1, step: 0 });
        }
        strides
    }
}

fields! {
    /// An ordered set of processes.
    pub struct Group<'a> {
        /// Its name in this process.
        pub id: GroupId,
        /// Its members.
        pub members: Cow<'a, [Stride]>,
    }
}

impl Group<'_> {
    /// Each member's world rank, in order.
    pub fn ranks(&self) -> impl Iterator<Item = Option<u32>> {
        self.members.iter().flat_map(|stride| (0..stride.count).map(|index| stride.rank(index)))
    }
}

choices! {
    /// What a [`Communicator`] record stands for.
    pub enum CommKind {
        /// A communicator.
        Communicator = 0,
        /// A window.
        Window = 1,
        /// An open file.
        File = 2,
    }
}

fields! {
    /// A communicator, or a window or file on one. Written only with a trace.
    pub struct Communicator {
        /// Its name in this process.
        pub id: CommId,
        /// Its name in the job: the same in each member, without communication.
        pub key: u64,
        /// The key of the communicator that it came from; 0 if none.
        pub parent: u64,
        /// What it is.
        pub kind: CommKind,
        /// This process's group.
        pub group: GroupId,
        /// The other group of an intercommunicator.
        pub remote: GroupId,
        /// Its creation was not seen, so another with the same members may share its key.
        pub ambiguous: bool,
    }
}

fields! {
    /// A reason to doubt the data that the runtime knows of.
    pub struct Note<'a> {
        /// A short name such as `unknown-mpi`.
        pub kind: Text<'a>,
        /// A sentence for the user.
        pub text: Text<'a>,
    }
}

fields! {
    /// Room for a thread's newest events, laid out in [`crate::live::buffer`].
    pub struct Buffer {
        /// The bytes that a chunk's events may take.
        pub capacity: u32,
    }
}

fields! {
    /// The group file that the process was given. Readers apply it.
    pub struct GroupFile<'a> {
        /// Its contents.
        pub text: Text<'a>,
    }
}

macro_rules! tags {
    ($($record:ty = $tag:literal,)*) => { $(impl Record for $record { const TAG: u8 = $tag; })* };
}

tags! {
    Image<'_> = 1,
    Affinity<'_> = 2,
    ClockReading = 3,
    Module<'_> = 4,
    Region<'_> = 5,
    Thread = 6,
    Node<'_> = 7,
    Bucket = 8,
    Peer = 9,
    Mark = 10,
    Rank<'_> = 11,
    Group<'_> = 12,
    Communicator = 13,
    Note<'_> = 14,
    Buffer = 15,
    crate::user::UserComm<'_> = 24,
    crate::user::TimeSync = 25,
    crate::work::Counters<'_> = 16,
    crate::work::CounterPages = 17,
    crate::work::Tally = 18,
    crate::work::TallyEnd<'_> = 19,
    crate::annotations::Counter<'_> = 20,
    GroupFile<'_> = 21,
    crate::functions::Glob<'_> = 48,
    crate::loops::LoopOutline<'_> = 49,
    crate::threads::Worker = 28,
    crate::threads::LockSite<'_> = 29,
    crate::heap::HeapPeak = 32,
    crate::heap::HeapStack<'_> = 33,
    crate::heap::HeapTally = 34,
    crate::io::File<'_> = 40,
    crate::io::SystemIo = 41,
    crate::imported::Imported<'_> = 56,
    crate::imported::NamedFrame<'_> = 57,
    crate::samples::SampledThread = 64,
    crate::samples::Callers<'_> = 65,
    crate::samples::SampledPlace = 66,
    crate::samples::SampledCpu = 67,
    crate::caches::CacheModel = 72,
    crate::caches::Measured = 73,
    crate::phases::Phase<'_> = 80,
    crate::phases::CurrentPhase = 81,
    crate::phases::PhaseCounts = 82,
    crate::phases::UncountedRegion = 83,
}
