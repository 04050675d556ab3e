//! Words in the mapping that change while a reader may look, or a kill may strike.

use crate::live::{cell_words, check};
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{Relaxed, Release};

/// Changing words of the live file, which stays mapped until the process ends.
pub type Words = &'static [AtomicU64];

/// Stores a value and, after it, its check.
#[inline(always)]
pub(super) fn store_checked(words: &[AtomicU64], value: &[u64]) {
    if let Some((last, slots)) = words.get(..=value.len()).and_then(<[_]>::split_last) {
        slots.iter().zip(value).for_each(|(slot, &word)| slot.store(word, Release));
        last.store(check(value), Release);
    }
}

/// `N` words that change together, for one writer at a time. See [`cell_words`].
#[derive(Clone, Copy)]
pub struct Cell<const N: usize>(&'static [Checked<N>; 2]);

#[repr(C)]
struct Checked<const N: usize> {
    value: [AtomicU64; N],
    check: AtomicU64,
}

impl<const N: usize> Cell<N> {
    /// The words that a cell takes.
    pub const WORDS: usize = cell_words(N);

    /// A cell of zeros at the start of `words`.
    #[allow(unsafe_code)]
    pub fn new(words: Words) -> Option<Self> {
        // SAFETY: two `Checked` are exactly this many atomic words.
        let cell = Self(unsafe { &*words.get(..Self::WORDS)?.as_ptr().cast() });
        cell.update(|_| [0; N]);
        Some(cell)
    }

    /// The value.
    #[inline(always)]
    pub fn get(self) -> [u64; N] {
        core::array::from_fn(|index| self.0[0].value[index].load(Relaxed))
    }

    /// Replaces the value. `change` must add one to its first word.
    #[inline(always)]
    pub fn update(self, change: impl FnOnce([u64; N]) -> [u64; N]) {
        let value = change(self.get());
        let check = check(&value);
        for copy in self.0 {
            // Release keeps these stores after those that completed the other copy.
            copy.value.iter().zip(value).for_each(|(slot, word)| slot.store(word, Release));
            copy.check.store(check, Release);
        }
    }
}

/// The ranges of a bucket's calls so far.
#[derive(Clone, Copy)]
pub struct Extremes {
    /// The shortest and the longest.
    pub ticks: [u64; 2],
    /// The smallest and the largest.
    pub bytes: [u64; 2],
}

impl Extremes {
    /// Those of no call.
    pub const NONE: Self = Self { ticks: [u64::MAX, 0], bytes: [u64::MAX, 0] };

    /// Whether a call would leave them as they are.
    #[inline(always)]
    pub fn cover(&self, ticks: u64, bytes: u64) -> bool {
        (self.ticks[0]..=self.ticks[1]).contains(&ticks)
            && (self.bytes[0]..=self.bytes[1]).contains(&bytes)
    }
}

/// The changing words of a [`crate::records::Bucket`].
#[derive(Clone, Copy)]
pub struct TotalsCells {
    sums: Cell<3>,
    extremes: Cell<5>,
}

impl TotalsCells {
    pub(super) const WORDS: usize = Cell::<3>::WORDS + Cell::<5>::WORDS;

    pub(super) fn new(words: Words) -> Option<Self> {
        Some(Self { sums: Cell::new(words)?, extremes: Cell::new(words.get(Cell::<3>::WORDS..)?)? })
    }

    /// Adds a call, and gives the extremes.
    pub fn add(self, ticks: u64, bytes: u64) -> Extremes {
        let mut extremes = match self.extremes.get() {
            [0, ..] => Extremes::NONE,
            [_, a, b, c, d] => Extremes { ticks: [a, b], bytes: [c, d] },
        };
        if !extremes.cover(ticks, bytes) {
            let widen = |[least, most]: [u64; 2], value: u64| [least.min(value), most.max(value)];
            extremes = Extremes {
                ticks: widen(extremes.ticks, ticks),
                bytes: widen(extremes.bytes, bytes),
            };
            let Extremes { ticks: [a, b], bytes: [c, d] } = extremes;
            self.extremes.update(|[serial, ..]| [serial + 1, a, b, c, d]);
        }
        self.add_covered(ticks, bytes);
        extremes
    }

    /// Adds a call that the extremes cover.
    #[inline(always)]
    pub fn add_covered(self, ticks: u64, bytes: u64) {
        self.sums.update(|[calls, time, size]| {
            [calls + 1, time.wrapping_add(ticks), size.wrapping_add(bytes)]
        });
    }
}
