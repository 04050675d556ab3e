//! Counting and timing a node's calls. See [`crate::calls`].

use super::cell::Words;
use crate::calls::{TICKS, TIMED, UNTIMED, WORDS};
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{Relaxed, Release};

/// The changing words of a node, for one writer.
#[derive(Clone, Copy)]
pub struct CallWords(pub &'static [AtomicU64; WORDS]);

impl CallWords {
    /// Those of a new [`crate::records::Node`].
    pub fn new(words: Words) -> Option<Self> {
        words.first_chunk().map(Self)
    }

    #[inline(always)]
    pub(super) fn add(self, index: usize, amount: u64) {
        let sum = self.0[index].load(Relaxed).wrapping_add(amount);
        self.0[index].store(sum, Release);
        self.0[index + 1].store(sum, Release);
    }

    /// Counts calls that are not timed.
    #[inline(always)]
    pub fn count(self, calls: u64) {
        self.add(UNTIMED, calls);
    }

    /// Whether a call's time is running.
    pub fn is_running(self) -> bool {
        (self.0[TICKS].load(Relaxed) as i64) < 0
    }

    /// Counts a call, and starts its time.
    #[inline(always)]
    pub fn enter(self, now: u64) {
        self.add(TIMED, 1);
        self.resume(now);
    }

    /// Lets the time of a stopped call run again.
    #[inline(always)]
    pub fn resume(self, now: u64) {
        self.add(TICKS, now.wrapping_neg());
    }

    /// Stops the call's time. `now` must not be before it was started.
    #[inline(always)]
    pub fn stop(self, now: u64) {
        self.add(TICKS, now);
    }
}
