//! The last level, in memory that threads and processes share.
//!
//! It keeps its contents from one burst to the next, as the best guess. The lines that the
//! current burst has used are the newest of their set, so a count for each set tells them from
//! the guesses.

use crate::sets::{Found, Set, Shape};
use crate::vector::{LANES, prefetch};
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;
use purlin_format::caches::Geometry;

/// The words of one of the real machine's lines, to which the parts are aligned.
const ALIGNMENT: usize = 16;
/// Indices in the head: how often threads had joined bursts, and how many lines they have
/// brought in or confirmed since.
const JOINS: usize = 0;
const ARRIVALS: usize = 1;

/// One process's view of one last level.
#[derive(Clone, Copy)]
pub struct LastLevel<'a> {
    pub(crate) shape: Shape,
    /// Added to each line, to keep the processes' addresses apart.
    space: u64,
    head: &'a [AtomicU32],
    /// For each set: a burst, times 256, plus the lines of the set that it has used.
    known: &'a [AtomicU32],
    tags: &'a [AtomicU32],
}

/// What the current burst can tell about an access.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Knowledge {
    /// It has used the line itself.
    Hit,
    /// It has filled the set with other lines.
    Miss,
    /// Neither: the outcome is a guess.
    Doubtful,
}

impl<'a> LastLevel<'a> {
    /// The words that one takes.
    pub fn words(geometry: &Geometry) -> usize {
        let shape = Shape::new(geometry.last(), geometry.line);
        [1, shape.sets, shape.words()].map(|words| words.next_multiple_of(ALIGNMENT)).iter().sum()
    }

    /// Zeros are an empty cache. Each process needs a `space` that is far from the others'.
    pub fn new(geometry: &Geometry, words: &'a [AtomicU32], space: u64) -> Option<Self> {
        let shape = Shape::new(geometry.last(), geometry.line);
        let (head, rest) = words.split_at_checked(ALIGNMENT)?;
        let (known, rest) = rest.split_at_checked(shape.sets.next_multiple_of(ALIGNMENT))?;
        Some(Self { shape, space, head, known, tags: rest.get(..shape.words())? })
    }

    #[inline(always)]
    pub(crate) fn set(&self, line: u64, vectors: usize) -> Set<'a> {
        Set::of(line.wrapping_add(self.space), self.shape, vectors, self.tags)
    }

    #[inline(always)]
    pub(crate) fn prefetch(&self, line: u64) {
        let set = self.shape.set_of(line.wrapping_add(self.space));
        prefetch(self.tags.as_ptr().wrapping_add(set * self.shape.vectors() * LANES));
    }

    #[inline(always)]
    fn known(&self, line: u64, burst: u32) -> (&AtomicU32, usize) {
        let word = &self.known[self.shape.set_of(line.wrapping_add(self.space))];
        let count = word.load(Relaxed).wrapping_sub(burst << 8);
        (word, if count < 256 { count as usize } else { 0 })
    }

    /// Notes that a burst has touched a line, with this result.
    #[inline(always)]
    pub(crate) fn learn(&self, line: u64, found: Found, burst: u32) -> Knowledge {
        let (word, count) = self.known(line, burst);
        if found.age < count {
            Knowledge::Hit
        } else if count >= self.shape.ways {
            Knowledge::Miss
        } else {
            word.store(burst << 8 | (count as u32 + 1), Relaxed);
            Knowledge::Doubtful
        }
    }

    pub(crate) fn remove(&self, line: u64, burst: Option<u32>) {
        if let (Some(age), Some(burst)) = (self.set(line, self.shape.vectors()).remove(), burst)
            && let (word, count) = self.known(line, burst)
            && age < count
        {
            word.store(burst << 8 | (count as u32 - 1), Relaxed);
        }
    }

    /// The arrivals that turn it over: somewhat more than its lines, since they do not fall evenly
    /// on the sets.
    pub(crate) fn turnover(&self) -> u32 {
        (self.shape.lines() + self.shape.lines() / 8) as u32
    }

    /// Adds to the lines that have arrived since the latest of so many joins, and gives those of
    /// all sharers together, up to a turnover.
    pub(crate) fn add_arrivals(&self, count: u32, joins: u32) -> u32 {
        let (current, arrivals) = (&self.head[JOINS], &self.head[ARRIVALS]);
        // A thread that has slept through the end of its burst must not reset the next one's.
        if current.fetch_max(joins, Relaxed) < joins {
            arrivals.store(0, Relaxed);
        }
        match arrivals.load(Relaxed) {
            all if all >= self.turnover() => all,
            _ => arrivals.fetch_add(count, Relaxed).saturating_add(count),
        }
    }
}
