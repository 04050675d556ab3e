//! Counted work by the user's regions. [`purlin_format::phases`] explains the scheme.
//!
//! Locks are taken in this order: the translator's, the list's, a lane's, the process's.

mod lane;
mod marking;

pub use lane::Lane;
pub(super) use marking::Marker;

use super::Process;
use crate::guest::hash::Map;
use crate::guest::lock::Lock;
use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicU64, AtomicUsize};
use purlin_format::phases::{CHUNK, Claim, Member};
use purlin_format::records::ThreadId;
use purlin_format::work::Counter;

/// One bit for each chunk of the most counters that the translator makes.
const CHUNK_WORDS: usize = (8 << 20) / CHUNK / 64;

/// What a process's threads share.
#[derive(Default)]
pub struct Phases {
    list: Lock<List>,
    /// Every thread has pages for this many counters.
    counters: AtomicUsize,
    /// The chunks that are worth reading: most of an MPI program's counters are MPI's.
    has_own_code: Box<[AtomicU64]>,
    /// The [`purlin_format::phases::PhaseCounts`] so far.
    records: AtomicUsize,
}

#[derive(Default)]
struct List {
    lanes: Map<ThreadId, Arc<Lane>>,
    /// The regions that the first thread has open for all.
    followed: Vec<Member>,
}

impl Phases {
    pub(super) fn new(counting: bool) -> Self {
        let words = if counting { CHUNK_WORDS } else { 0 };
        Self { has_own_code: (0..words).map(|_| AtomicU64::new(0)).collect(), ..Self::default() }
    }

    /// Takes note of new counters, for which every thread has pages.
    pub fn add_counters(&self, first: u32, counters: &[Counter]) {
        for (number, _) in (first as usize..).zip(counters).filter(|(_, it)| !it.within_mpi) {
            let chunk = number / CHUNK;
            if let Some(word) = self.has_own_code.get(chunk / 64) {
                // The translator's lock makes this the only writer.
                word.store(word.load(Relaxed) | 1 << (chunk % 64), Relaxed);
            }
        }
        self.counters.store(first as usize + counters.len(), Release);
    }

    fn counters(&self) -> usize {
        self.counters.load(Acquire)
    }

    fn is_worth_reading(&self, chunk: usize) -> bool {
        let word = self.has_own_code.get(chunk / 64);
        word.is_none_or(|word| word.load(Relaxed) >> (chunk % 64) & 1 != 0)
    }
}

impl Process {
    /// A thread's lane; `None` if work is not counted.
    pub fn lane(&self, thread: ThreadId) -> Option<Arc<Lane>> {
        self.options.counting.then_some(())?;
        let mut list = self.phases.list.lock_undisturbed();
        Some(list.lanes.entry(thread).or_insert_with(|| Arc::new(Lane::new(thread))).clone())
    }

    /// A thread begins to count.
    ///
    /// # Safety
    /// Its counts must be zeros at `counts`, and stay mapped for all counters that are added.
    pub unsafe fn open_lane(&self, thread: ThreadId, counts: usize) {
        let Some(lane) = self.lane(thread) else { return };
        let list = self.phases.list.lock();
        // SAFETY: the caller vouches for it.
        unsafe { lane.open(counts) };
        if !list.followed.is_empty() {
            lane.change(self, false, |members| members.extend(&list.followed));
        }
    }

    /// A thread's counts are about to be cleared. It stays in its last phase.
    pub fn close_lane(&self, thread: ThreadId) {
        let lane = self.phases.list.lock().lanes.remove(&thread);
        lane.inspect(|lane| lane.close());
    }

    /// Has all threads but the first, which is `leader`, take up or drop one of its regions.
    /// Gives the nanoseconds that this is reckoned to take.
    fn lead(&self, leader: ThreadId, member: Member, enters: bool) -> u64 {
        let member = Member { claim: Claim::Followed, ..member };
        let List { lanes, followed } = &mut *self.phases.list.lock();
        toggle(followed, member, enters);
        let others = lanes.iter().filter(|(thread, _)| **thread != leader);
        others.map(|(_, lane)| lane.change(self, false, |all| toggle(all, member, enters))).sum()
    }
}

fn toggle(members: &mut Vec<Member>, member: Member, enters: bool) {
    members.retain(|other| *other != member);
    members.extend(enters.then_some(member));
}
