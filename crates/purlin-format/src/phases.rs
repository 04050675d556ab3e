//! The records that put counted work to the user's regions.
//!
//! A thread is in one phase at a time: the regions that its work counts for. When that changes, its
//! new counts are added to the old phase's. So those that no phase has are the current one's, and a
//! kill at any instruction loses nothing.

use crate::codec::{choices, fields, ids};
use crate::records::{RegionId, ThreadId};
use alloc::borrow::Cow;

/// The changing words of a [`PhaseCounts`].
pub const CHUNK: usize = 64;

ids! {
    /// Names a [`Phase`] within its thread. Outside all regions there is none.
    PhaseId,
}

choices! {
    /// Why a thread's work counts for a region.
    pub enum Claim {
        /// It has opened it, outside any OpenMP team.
        Own = 0,
        /// It has opened it as a member of a team.
        InTeam = 1,
        /// The process's first thread has it as its own.
        Followed = 2,
    }
}

fields! {
    /// One region of a [`Phase`].
    #[derive(Copy)]
    pub struct Member {
        /// The region.
        pub region: RegionId,
        /// Why it is one.
        pub claim: Claim,
    }
}

fields! {
    /// Regions that a thread's work has counted for at the same time.
    pub struct Phase<'a> {
        /// The thread.
        pub thread: ThreadId,
        /// Its name in that thread.
        pub id: PhaseId,
        /// The regions.
        pub members: Cow<'a, [Member]>,
    }
}

fields! {
    /// A thread has phases. Its cell holds a count and the current one.
    pub struct CurrentPhase {
        /// The thread.
        pub thread: ThreadId,
    }
}

fields! {
    /// A part of a phase's counts: [`CHUNK`] changing words, one for each counter.
    pub struct PhaseCounts {
        /// The thread.
        pub thread: ThreadId,
        /// The phase, or none.
        pub phase: PhaseId,
        /// The counter of the first word.
        pub first: u32,
    }
}

choices! {
    /// Why a region's work is no longer counted.
    pub enum Excess {
        /// There is no room for more phases.
        TooMany = 0,
        /// Its calls are so short and so many that counting them would slow the program.
        TooBrief = 1,
        /// A call was ended early, as the recorded function that had begun it returned.
        CutShort = 2,
    }
}

fields! {
    /// Some calls of a region are in no phase.
    pub struct UncountedRegion {
        /// The region.
        pub region: RegionId,
        /// Why.
        pub excess: Excess,
    }
}
