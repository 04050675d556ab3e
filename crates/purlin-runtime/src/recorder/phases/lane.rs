//! One thread's phases and their counts. The process's first thread changes them too.

use crate::guest::hash::{Map, hash_of};
use crate::guest::lock::Lock;
use crate::recorder::Process;
use alloc::vec::Vec;
use core::slice;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use purlin_format::phases::{CHUNK, CurrentPhase, Member, Phase, PhaseCounts, PhaseId};
use purlin_format::records::ThreadId;
use purlin_format::write::{Cell, Words};

/// What a change is reckoned to cost, and each chunk that it reads. The clock would make a region's
/// fate depend on when its thread loses the CPU.
const CHANGE_NS: u64 = 200;
const CHUNK_NS: u64 = 30;

pub struct Lane {
    thread: ThreadId,
    phase: AtomicU32,
    /// The accesses that wait for the cache model may be of several phases.
    is_mixed: AtomicBool,
    ledger: Lock<Ledger>,
}

#[derive(Default)]
struct Ledger {
    /// The address of the thread's counts; 0 while it has none.
    counts: usize,
    /// The counts at the last change.
    settled: Vec<u64>,
    members: Vec<Member>,
    /// By a hash of their members.
    phases: Map<u64, PhaseId>,
    chunks: Map<(PhaseId, usize), Words>,
    current: Option<Cell<2>>,
}

impl Lane {
    pub(super) fn new(thread: ThreadId) -> Self {
        let (phase, is_mixed, ledger) = Default::default();
        Self { thread, phase, is_mixed, ledger }
    }

    /// The thread's phase. A signal handler may ask.
    pub fn phase(&self) -> PhaseId {
        PhaseId(self.phase.load(Acquire))
    }

    /// The phase of the accesses that wait for the cache model; none if they have several.
    pub fn phase_of_accesses(&self) -> PhaseId {
        let phase = self.phase();
        if self.is_mixed.load(Relaxed) { PhaseId::NONE } else { phase }
    }

    /// No accesses wait.
    pub fn drained(&self) {
        self.is_mixed.store(false, Relaxed);
    }

    /// # Safety
    /// As for [`Process::open_lane`].
    pub(super) unsafe fn open(&self, counts: usize) {
        self.ledger.lock().counts = counts;
    }

    pub(super) fn close(&self) {
        *self.ledger.lock() = Ledger::default();
    }

    /// Gives the current phase the counts of a `vfork` child, which the thread has waited for.
    pub fn add_child(&self, process: &Process, counts: &[(u32, u64)]) {
        let mut ledger = self.ledger.lock();
        self.current(process, &mut ledger);
        for &(number, count) in counts {
            let (chunk, index) = (number as usize / CHUNK, number as usize % CHUNK);
            let Some(words) = self.chunk(process, &mut ledger.chunks, chunk) else { return };
            add(&words[index], count);
        }
    }

    /// Ends the current phase, and begins that of the edited members. Gives the nanoseconds that
    /// this is reckoned to take. After a failure recording has stopped, and readers know that.
    pub(super) fn change(
        &self,
        process: &Process,
        is_drained: bool,
        edit: impl FnOnce(&mut Vec<Member>),
    ) -> u64 {
        let ledger = &mut *self.ledger.lock();
        if ledger.counts == 0 {
            return 0;
        }
        edit(&mut ledger.members);
        let change = || {
            let current = self.current(process, ledger)?;
            let next = self.phase_of_members(process, ledger)?;
            let chunks = self.settle(process, ledger)?;
            current.update(|[serial, _]| [serial + 1, next.0.into()]);
            self.is_mixed.store(!is_drained, Relaxed);
            self.phase.store(next.0, Release);
            Some(chunks)
        };
        CHANGE_NS + CHUNK_NS * { change }().unwrap_or(0)
    }

    /// Readers expect its record before the thread's first counts.
    fn current(&self, process: &Process, ledger: &mut Ledger) -> Option<Cell<2>> {
        let append = || process.append_cell(&CurrentPhase { thread: self.thread });
        ledger.current = ledger.current.or_else(append);
        ledger.current
    }

    fn phase_of_members(&self, process: &Process, ledger: &mut Ledger) -> Option<PhaseId> {
        let (members, key) = (&ledger.members[..], hash_of(&ledger.members));
        if members.is_empty() {
            return Some(PhaseId::NONE);
        }
        if let Some(&id) = ledger.phases.get(&key) {
            return Some(id);
        }
        let id = PhaseId(ledger.phases.len() as u32 + 1);
        process.try_append(&Phase { thread: self.thread, id, members: members.into() })?;
        ledger.phases.insert(key, id);
        Some(id)
    }

    /// Adds the new counts to the current phase's, and says how many chunks it has read.
    fn settle(&self, process: &Process, ledger: &mut Ledger) -> Option<u64> {
        let counters = process.phases.counters();
        // SAFETY: `open`'s caller has vouched for it.
        let counts: &[AtomicU64] = unsafe { slice::from_raw_parts(ledger.counts as _, counters) };
        ledger.settled.resize(counters, 0);
        let chunks = counts.chunks(CHUNK).zip(ledger.settled.chunks_mut(CHUNK)).enumerate();
        let mut read = 0;
        for (chunk, (counts, settled)) in chunks.filter(|it| process.phases.is_worth_reading(it.0))
        {
            read += 1;
            let pairs = counts.iter().zip(&*settled);
            if pairs.fold(0, |changed, (count, old)| changed | count.load(Relaxed) ^ old) == 0 {
                continue;
            }
            let words = self.chunk(process, &mut ledger.chunks, chunk)?;
            for ((count, old), word) in counts.iter().zip(settled).zip(words) {
                let count = count.load(Relaxed);
                add(word, count.wrapping_sub(core::mem::replace(old, count)));
            }
        }
        Some(read)
    }

    /// A part of the current phase's counts.
    fn chunk(
        &self,
        process: &Process,
        chunks: &mut Map<(PhaseId, usize), Words>,
        chunk: usize,
    ) -> Option<Words> {
        let (thread, phase) = (self.thread, self.phase());
        if let Some(words) = chunks.get(&(phase, chunk)) {
            return Some(words);
        }
        let record = PhaseCounts { thread, phase, first: (chunk * CHUNK) as u32 };
        let words = process.append_words(&record, CHUNK)?;
        process.phases.records.fetch_add(1, Relaxed);
        chunks.insert((phase, chunk), words);
        Some(words)
    }
}

/// For the only writer.
fn add(word: &AtomicU64, count: u64) {
    word.store(word.load(Relaxed).wrapping_add(count), Relaxed);
}
