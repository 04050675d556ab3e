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
        // Release keeps these stores after those that completed a cell's other copy.
        slots.iter().zip(value).for_each(|(slot, &word)| slot.store(word, Release));
        last.store(check(value), Release);
    }
}

/// `N` words that change together, for one writer at a time. See [`cell_words`].
#[derive(Clone, Copy)]
pub struct Cell<const N: usize>(Words);

impl<const N: usize> Cell<N> {
    /// The words that a cell takes.
    pub const WORDS: usize = cell_words(N);

    /// A cell at the start of `words`. It holds `empty`, whose first word is 0, until it is set.
    pub fn new(words: Words, empty: [u64; N]) -> Option<Self> {
        let words = words.get(..Self::WORDS)?;
        store_checked(words, &empty);
        Some(Self(words))
    }

    /// Replaces the value. `change` must add one to its first word.
    #[inline(always)]
    pub fn update(self, change: impl FnOnce([u64; N]) -> [u64; N]) {
        let Some(words) = self.0.get(..Self::WORDS) else { return };
        let (even, odd) = words.split_at(N + 1);
        let odd_is_newer = odd[0].load(Relaxed) > even[0].load(Relaxed);
        let (newer, older) = if odd_is_newer { (odd, even) } else { (even, odd) };
        store_checked(older, &change(core::array::from_fn(|index| newer[index].load(Relaxed))));
    }
}
