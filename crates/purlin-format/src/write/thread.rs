//! Where a thread is now.

use super::cell::{Words, store_checked};
use crate::live::{Endpoint, check, extend_check, thread::*};
use crate::records::{GroupId, NodeId};
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{Relaxed, Release};

/// What a call waits for.
#[derive(Clone, Copy)]
pub enum Waiting<'a> {
    /// Nothing, or nothing known.
    Unknown,
    /// Other processes.
    Peers {
        /// Each an [`Endpoint`]; at most [`MAX_DETAILS`].
        endpoints: &'a [u64],
        /// Whether that is all of them.
        complete: bool,
    },
    /// The members of a communicator.
    Collective {
        /// Its key.
        key: u64,
        /// Its group and remote group.
        groups: [GroupId; 2],
        /// The operation's number on it.
        sequence: u64,
        /// The root's world rank.
        root: Option<u32>,
    },
}

/// A thread's changing words.
#[derive(Clone, Copy)]
pub struct ThreadState(&'static [AtomicU64; WORDS]);

impl ThreadState {
    /// The state in the changing words of a new [`crate::records::Thread`].
    pub fn new(words: Words) -> Option<Self> {
        let state = Self(words.first_chunk()?);
        state.set_chunks(0);
        Some(state)
    }

    /// Says that the thread has entered `node`.
    #[inline(always)]
    pub fn enter(self, node: NodeId, entered: u64, waiting: Waiting) {
        match waiting {
            Waiting::Unknown => self.store(node, entered, 0, &[]),
            Waiting::Peers { endpoints, complete } => {
                let kind = if complete { WAITING_FOR_PEERS } else { WAITING_FOR_SOME_PEERS };
                self.store(node, entered, kind, endpoints);
            }
            Waiting::Collective { key, groups: [group, remote], sequence, root } => {
                let groups = u64::from(remote.0) << 32 | u64::from(group.0);
                let root = Endpoint { rank: root, ..Endpoint::default() }.to_word();
                self.store(node, entered, WAITING_IN_COLLECTIVE, &[key, groups, sequence, root]);
            }
        }
    }

    #[inline(always)]
    fn store(self, node: NodeId, entered: u64, kind: u64, details: &[u64]) {
        let details = details.get(..MAX_DETAILS).unwrap_or(details);
        let waiting = kind | (details.len() as u64) << 8;
        for (slot, &detail) in self.0[DETAILS..].iter().zip(details) {
            slot.store(detail, Release);
        }
        self.0[WAITING].store(waiting, Release);
        self.0[ENTERED].store(entered, Release);
        self.0[CHECK]
            .store(extend_check(check(&[node.0.into(), entered, waiting]), details), Release);
        self.0[CURRENT].store(u64::from(node.0) | OPEN, Release);
    }

    /// Says that the thread has left `node`, which it entered last.
    #[inline(always)]
    pub fn leave(self, node: NodeId) {
        self.0[CURRENT].store(node.0.into(), Release);
    }

    /// The node that the thread has entered and not left.
    pub fn open_node(self) -> Option<NodeId> {
        let current = self.0[CURRENT].load(Relaxed);
        (current & OPEN != 0).then_some(NodeId(current as u32))
    }

    /// Says how many chunks the events file should hold for this thread.
    pub fn set_chunks(self, count: u32) {
        store_checked(&self.0[CHUNKS..], &[count.into()]);
    }
}
