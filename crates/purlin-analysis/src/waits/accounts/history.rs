//! A thread's recent past, of bounded length.

use std::collections::VecDeque;

/// Things that took time, each with its end and its nanoseconds, oldest first.
pub struct History<T> {
    entries: VecDeque<(u64, T, u64)>,
    length: usize,
    /// The end of the last one that was dropped.
    forgotten: u64,
}

impl<T: Copy> History<T> {
    pub fn new(length: usize) -> Self {
        History { entries: VecDeque::new(), length, forgotten: 0 }
    }

    #[inline]
    pub fn push(&mut self, end: u64, what: T, time: u64) {
        if self.entries.len() == self.length {
            self.forgotten = self.entries.pop_front().map_or(0, |(end, ..)| end);
        }
        self.entries.push_back((end, what, time));
    }

    /// The time after which there are at most this many entries, and none is forgotten.
    pub fn horizon(&self, count: usize) -> u64 {
        self.entries.len().checked_sub(count + 1).map_or(self.forgotten, |it| self.entries[it].0)
    }

    /// Those that end after `from` and up to `to`, newest first.
    #[inline]
    pub fn between(&self, from: u64, to: u64) -> impl Iterator<Item = (u64, T, u64)> {
        let is_past = self.entries.back().is_none_or(|(end, ..)| *end <= to);
        let count = match is_past {
            true => self.entries.len(),
            false => self.entries.partition_point(|(end, ..)| *end <= to),
        };
        self.entries.range(..count).rev().copied().take_while(move |(end, ..)| *end > from)
    }
}
