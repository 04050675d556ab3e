//! The records of MPI's totals, ranks and communicators.

use super::{CommId, GroupId, NodeId, ThreadId};
use crate::codec::{Text, choices, fields};
use alloc::borrow::Cow;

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
