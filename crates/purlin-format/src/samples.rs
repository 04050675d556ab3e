//! The records and the event of CPU sampling.

use crate::codec::{choices, fields, ids};
use crate::phases::PhaseId;
use crate::records::{Frame, NodeId, ThreadId};
use alloc::borrow::Cow;

/// The kind of the [`crate::records::Note`] which says that a process or thread is not sampled.
pub const UNSAMPLED: &str = "unsampled";
/// The kind of the note which says that new stacks are no longer kept whole.
pub const FULL: &str = "samples-full";

ids! {
    /// Names a [`SampledPlace`].
    PlaceId,
    /// Names a [`Callers`].
    CallersId,
}

impl ThreadId {
    /// What the chunks with its [`Sample`]s have in its place.
    pub fn side_stream(self) -> Self {
        Self(self.0 | 1 << 31)
    }
}

choices! {
    /// What a thread was in when it was sampled.
    pub enum Activity {
        /// The program's own work, its libraries included.
        Compute = 0,
        /// An MPI call.
        Mpi = 1,
        /// The OpenMP runtime.
        OpenMp = 2,
        /// Purlin itself.
        Purlin = 3,
        /// What the translator adds to a call, a return or an indirect jump of the program's.
        Branching = 4,
    }
}

impl Activity {
    /// Its name in tables.
    pub fn name(self) -> &'static str {
        match self {
            Self::Compute => "compute",
            Self::Mpi => "mpi",
            Self::OpenMp => "openmp",
            Self::Purlin | Self::Branching => "purlin",
        }
    }
}

fields! {
    /// Says that a thread is sampled. It has two cells. The thread writes the first: a count, its
    /// CPU nanoseconds, and those of them during which recording was off. The second is written
    /// when the thread or its process ends: a count, the time, its CPU nanoseconds, and its
    /// nanoseconds in the run queue plus one, or 0.
    pub struct SampledThread {
        /// The thread.
        pub thread: ThreadId,
        /// When sampling began. All its figures count from then.
        pub since: u64,
    }
}

fields! {
    /// The return addresses above a sampled instruction.
    pub struct Callers<'a> {
        /// Its name in this process.
        pub id: CallersId,
        /// Whether they reach the thread's first function.
        pub is_whole: bool,
        /// Innermost first.
        pub frames: Cow<'a, [Frame]>,
    }
}

fields! {
    /// Where samples of one thread fell. Its cell holds their number and their CPU nanoseconds.
    pub struct SampledPlace {
        /// Its name in this process.
        pub id: PlaceId,
        /// The thread.
        pub thread: ThreadId,
        /// What it was in.
        pub activity: Activity,
        /// The site of its MPI call, or else its innermost open node, if any.
        pub node: NodeId,
        /// The instruction's address plus one, so that it reads as a return address does;
        /// zeros if it was not kept.
        pub instruction: Frame,
        /// Its callers; none if they were not kept.
        pub callers: CallersId,
        /// The thread's phase, if its work is counted.
        pub phase: PhaseId,
    }
}

fields! {
    /// A CPU on which samples of a thread fell. Its cell holds their number and CPU nanoseconds.
    pub struct SampledCpu {
        /// The thread.
        pub thread: ThreadId,
        /// The CPU's number.
        pub cpu: u32,
    }
}

fields! {
    /// The thread was sampled.
    #[derive(Copy)]
    pub struct Sample {
        /// Where.
        pub place: PlaceId,
        /// The CPU time that it stands for: all since the thread's previous sample.
        pub cpu_ns: u64,
    }
}
