//! A list that one thread at a time adds to, and that any may read without a lock.

use alloc::boxed::Box;
use core::mem::MaybeUninit;
use core::ptr::null_mut;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicPtr, AtomicUsize};

const CHUNK: usize = 2048;

/// It holds `CHUNKS` times 2,048 items, which never move and are never freed.
pub struct AppendOnly<T, const CHUNKS: usize> {
    chunks: [AtomicPtr<MaybeUninit<T>>; CHUNKS],
    length: AtomicUsize,
}

impl<T: Copy + Sync, const CHUNKS: usize> AppendOnly<T, CHUNKS> {
    pub const CAPACITY: usize = CHUNKS * CHUNK;

    pub const fn new() -> Self {
        Self { chunks: [const { AtomicPtr::new(null_mut()) }; CHUNKS], length: AtomicUsize::new(0) }
    }

    pub fn len(&self) -> usize {
        self.length.load(Acquire)
    }

    /// There must be room.
    ///
    /// # Safety
    /// No other thread may be adding.
    pub unsafe fn push(&self, item: T) {
        let length = self.length.load(Relaxed);
        let chunk = &self.chunks[length / CHUNK];
        if length.is_multiple_of(CHUNK) {
            chunk.store(Box::into_raw(Box::<[T]>::new_uninit_slice(CHUNK)).cast(), Relaxed);
        }
        // SAFETY: the slot is within its chunk, and no reader looks at it before the length grows.
        unsafe { chunk.load(Relaxed).add(length % CHUNK).write(MaybeUninit::new(item)) };
        self.length.store(length + 1, Release);
    }

    pub fn get(&self, index: usize) -> Option<T> {
        let chunk = (index < self.len()).then(|| self.chunks[index / CHUNK].load(Relaxed))?;
        // SAFETY: it was written before the length came to include it.
        Some(unsafe { chunk.add(index % CHUNK).read().assume_init() })
    }

    /// The first items, for which `holds` must be true and no others, from the last backwards.
    pub fn back_from(&self, holds: impl Fn(T) -> bool) -> impl Iterator<Item = T> {
        let (mut low, mut high) = (0, self.len());
        while low < high {
            let middle = low.midpoint(high);
            if self.get(middle).is_some_and(&holds) { low = middle + 1 } else { high = middle }
        }
        (0..low).rev().filter_map(|index| self.get(index))
    }
}

#[cfg(test)]
mod tests {
    extern crate std;
    use super::*;

    #[test]
    fn a_reader_sees_whole_items_while_they_are_added() {
        type List = AppendOnly<[usize; 2], 8>;
        let list = List::new();
        std::thread::scope(|scope| {
            // SAFETY: only this thread adds.
            scope.spawn(|| (0..List::CAPACITY).for_each(|at| unsafe { list.push([at, !at]) }));
            while list.len() < List::CAPACITY {
                let newest = list.back_from(|_| true).next();
                assert!(newest.is_none_or(|[number, check]| number == !check));
            }
        });
        for limit in [0, 1, CHUNK - 1, CHUNK, CHUNK + 1, List::CAPACITY] {
            let found = list.back_from(|[number, _]| number < limit).map(|[number, _]| number);
            assert!(found.eq((0..limit).rev()), "{limit}");
        }
        assert_eq!(list.get(List::CAPACITY), None);
    }
}
