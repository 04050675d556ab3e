//! The records of `--heap`: allocating stacks, what each thread did to their blocks, and the peak.

use crate::codec::{fields, ids};
use crate::records::Frame;
use alloc::borrow::Cow;

/// The kind of the [`crate::records::Note`] which says that the allocator cannot be watched.
pub const UNSEEN: &str = "heap-unseen";
/// The kind of the note which says that watching began after some of the program had run.
pub const LATE: &str = "heap-late";
/// The kind of the note which says that watching ended before the program did.
pub const STOPPED: &str = "heap-stopped";

ids! {
    /// Names a [`HeapStack`].
    StackId,
}

fields! {
    /// Says that the heap is watched. Its cell holds the most bytes that were live just before a
    /// `free`. What is live at the end may be more, and is then the peak.
    pub struct HeapPeak {
        /// The most frames that a stack keeps.
        pub depth: u32,
    }
}

fields! {
    /// A stack that allocates.
    pub struct HeapStack<'a> {
        /// Its name in this process.
        pub id: StackId,
        /// Innermost first.
        pub frames: Cow<'a, [Frame]>,
    }
}

fields! {
    /// What one thread at a time did to a stack's blocks, in three cells: blocks and bytes
    /// allocated; blocks and bytes freed; a peak, and the difference of those bytes at that peak.
    /// If that is not the latest peak, the tally has not changed since the latest.
    pub struct HeapTally {
        /// The stack that allocated them.
        pub stack: StackId,
    }
}
