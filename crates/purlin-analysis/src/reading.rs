//! What the readers of a run's timeline have met, for a command to show.

use purlin_format::read::Run;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

/// Shared by all [`crate::timeline::Steps`] of one analysis, in any thread.
#[derive(Default)]
pub struct Reading {
    chunks: AtomicU64,
    /// By process and thread: a format may read a thread several times.
    lost: Mutex<BTreeMap<(usize, usize), u32>>,
}

impl Reading {
    /// About how many chunks one pass over the run's events reads, and no fewer.
    pub fn chunks_of(run: &Run) -> u64 {
        let threads = run.processes.iter().flat_map(|process| &process.threads);
        threads.map(|thread| u64::from(thread.chunks) + 1).sum()
    }

    /// How many have been read.
    pub fn chunks(&self) -> u64 {
        self.chunks.load(Relaxed)
    }

    /// For each process that has any, the chunks that were missing or damaged.
    pub fn lost(&self) -> BTreeMap<usize, u32> {
        let mut sums = BTreeMap::<usize, u32>::new();
        for (&(process, _), &lost) in &*self.lost.lock().unwrap_or_else(PoisonError::into_inner) {
            let sum = sums.entry(process).or_default();
            *sum = sum.saturating_add(lost);
        }
        sums
    }

    pub(crate) fn add_chunks(&self, count: usize) {
        self.chunks.fetch_add(count as u64, Relaxed);
    }

    pub(crate) fn note_lost(&self, thread: (usize, usize), count: u32) {
        let mut lost = self.lost.lock().unwrap_or_else(PoisonError::into_inner);
        let most = lost.entry(thread).or_default();
        *most = count.max(*most);
    }
}
