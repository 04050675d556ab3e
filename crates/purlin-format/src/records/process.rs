//! The records that say what a process is.

use super::{ModuleId, ThreadId};
use crate::codec::{Text, choices, fields};
use alloc::borrow::Cow;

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
