//! The records of a live file: what a process is, and what its events and totals refer to.
//!
//! Times are ticks of the process's [`ClockSource`].

mod mpi;
mod process;
mod tree;

pub use mpi::*;
pub use process::*;
pub use tree::*;

use crate::codec::{Field, ids};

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
    crate::work::Counters<'_> = 16,
    crate::work::CounterPages = 17,
    crate::work::Tally = 18,
    crate::work::TallyEnd<'_> = 19,
    crate::annotations::Counter<'_> = 20,
    GroupFile<'_> = 21,
    crate::user::UserComm<'_> = 24,
    crate::user::TimeSync = 25,
    crate::threads::Worker = 28,
    crate::threads::LockSite<'_> = 29,
    crate::heap::HeapPeak = 32,
    crate::heap::HeapStack<'_> = 33,
    crate::heap::HeapTally = 34,
    crate::io::File<'_> = 40,
    crate::io::SystemIo = 41,
    crate::functions::Glob<'_> = 48,
    crate::loops::LoopOutline<'_> = 49,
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
