//! Things that are defined once and last for good. No lock is taken, so a signal handler or a
//! forked child finds the registry whole, and the numbers that the program keeps stay valid.

use crate::guest::lock::Once;
use alloc::boxed::Box;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicPtr, AtomicU32};
use core::{iter, ptr};

const BUCKETS: usize = 8192;
const PAGE: usize = 2048;

struct Entry<T> {
    value: T,
    hash: u64,
    next: AtomicPtr<Entry<T>>,
}

type Slots<T> = Box<[AtomicPtr<Entry<T>>]>;

pub struct Registry<T> {
    buckets: [AtomicPtr<Entry<T>>; BUCKETS],
    by_handle: [Once<Slots<T>>; PAGE],
    count: AtomicU32,
}

fn load<T>(link: &AtomicPtr<Entry<T>>) -> Option<&'static Entry<T>> {
    // SAFETY: a link is null or a leaked box.
    unsafe { link.load(Acquire).as_ref() }
}

impl<T: Sync + 'static> Registry<T> {
    pub const fn new() -> Self {
        Self {
            buckets: [const { AtomicPtr::new(ptr::null_mut()) }; _],
            by_handle: [const { Once::new() }; _],
            count: AtomicU32::new(0),
        }
    }

    #[inline]
    pub fn find(&self, hash: u64, is_it: impl Fn(&T) -> bool) -> Option<&'static T> {
        iter::successors(load(&self.buckets[hash as usize % BUCKETS]), |entry| load(&entry.next))
            .find(|entry| entry.hash == hash && is_it(&entry.value))
            .map(|entry| &entry.value)
    }

    /// Finds a value, or has `make` build it for its handle. `None` if there are too many.
    #[inline]
    pub fn intern(
        &self,
        hash: u64,
        is_it: impl Fn(&T) -> bool,
        make: impl FnOnce(u32) -> T,
    ) -> Option<&'static T> {
        self.find(hash, &is_it).or_else(|| self.add(hash, is_it, make))
    }

    #[cold]
    fn add(
        &self,
        hash: u64,
        is_it: impl Fn(&T) -> bool,
        make: impl FnOnce(u32) -> T,
    ) -> Option<&'static T> {
        if crate::guest::allocator::is_running_out() {
            return None;
        }
        let next = |count: u32| (count as usize + 1 < PAGE * PAGE).then_some(count + 1);
        let handle = self.count.fetch_update(Relaxed, Relaxed, next).ok()? + 1;
        let entry: &Entry<T> =
            Box::leak(Box::new(Entry { value: make(handle), hash, next: AtomicPtr::default() }));
        let address = ptr::from_ref(entry).cast_mut();
        let page = &self.by_handle[handle as usize / PAGE];
        let empty = || page.set(iter::repeat_with(AtomicPtr::default).take(PAGE).collect());
        page.get().unwrap_or_else(empty)[handle as usize % PAGE].store(address, Release);

        let bucket = &self.buckets[hash as usize % BUCKETS];
        loop {
            let first = bucket.load(Acquire);
            if let Some(rival) = self.find(hash, &is_it) {
                return Some(rival);
            }
            entry.next.store(first, Relaxed);
            if bucket.compare_exchange(first, address, AcqRel, Relaxed).is_ok() {
                return Some(&entry.value);
            }
        }
    }

    #[inline]
    pub fn get(&self, handle: u32) -> Option<&'static T> {
        let page = self.by_handle.get(handle as usize / PAGE)?.get()?;
        load(page.get(handle as usize % PAGE)?).map(|entry| &entry.value)
    }
}

/// A copy that lasts for good.
pub fn keep(text: &[u8]) -> &'static [u8] {
    Box::leak(text.into())
}
