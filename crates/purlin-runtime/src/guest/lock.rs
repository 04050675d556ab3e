//! A lock that needs no C library, and a value that is set once.

use super::BlockSignals;
use crate::arch::thread_identity;
use alloc::boxed::Box;
use core::cell::UnsafeCell;
use core::ops::{Deref, DerefMut};
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicPtr, AtomicUsize};

/// Spins, then sleeps. It knows its holder, so a signal handler can avoid waiting for itself.
#[derive(Default)]
pub struct Lock<T> {
    holder: AtomicUsize,
    value: UnsafeCell<T>,
}

// SAFETY: only the holder reaches the value.
unsafe impl<T: Send> Sync for Lock<T> {}

/// The right to use a lock's value.
pub struct Locked<'a, T>(&'a Lock<T>);

/// The same with signals blocked: a handler that jumps out would leave the lock taken for good.
pub struct Undisturbed<'a, T> {
    locked: Locked<'a, T>,
    _signals: BlockSignals,
}

impl<T> Lock<T> {
    pub const fn new(value: T) -> Self {
        Self { holder: AtomicUsize::new(0), value: UnsafeCell::new(value) }
    }

    #[inline(always)]
    pub fn try_lock(&self) -> Option<Locked<'_, T>> {
        let taken = self.holder.compare_exchange(0, thread_identity(), Acquire, Relaxed);
        taken.ok().map(|_| Locked(self))
    }

    #[inline(always)]
    pub fn lock(&self) -> Locked<'_, T> {
        self.try_lock().unwrap_or_else(|| self.wait())
    }

    pub fn lock_undisturbed(&self) -> Undisturbed<'_, T> {
        let _signals = BlockSignals::new();
        Undisturbed { locked: self.lock(), _signals }
    }

    #[cold]
    fn wait(&self) -> Locked<'_, T> {
        let mut tries = 0u32;
        loop {
            if let Some(locked) =
                (self.holder.load(Relaxed) == 0).then(|| self.try_lock()).flatten()
            {
                return locked;
            }
            tries = tries.saturating_add(1);
            match tries {
                ..100 => core::hint::spin_loop(),
                100..110 => rustix::thread::sched_yield(),
                // Yielding would never let a holder of lower real-time priority run.
                _ => {
                    _ = rustix::thread::nanosleep(&rustix::time::Timespec {
                        tv_sec: 0,
                        tv_nsec: 50_000,
                    })
                }
            }
        }
    }

    /// Whether this thread holds it: then a signal handler has interrupted the holder.
    pub fn is_held_here(&self) -> bool {
        self.holder.load(Relaxed) == thread_identity()
    }

    /// Takes the lock from a thread that does not exist in this forked child.
    ///
    /// # Safety
    /// No other thread may be running, and the value may be half changed.
    pub unsafe fn seize(&self) -> Locked<'_, T> {
        self.holder.store(thread_identity(), Relaxed);
        Locked(self)
    }
}

impl<T> Deref for Undisturbed<'_, T> {
    type Target = T;
    fn deref(&self) -> &T {
        &self.locked
    }
}

impl<T> DerefMut for Undisturbed<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.locked
    }
}

impl<T> Deref for Locked<'_, T> {
    type Target = T;
    fn deref(&self) -> &T {
        // SAFETY: this guard is the only one.
        unsafe { &*self.0.value.get() }
    }
}

impl<T> DerefMut for Locked<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: this guard is the only one.
        unsafe { &mut *self.0.value.get() }
    }
}

impl<T> Drop for Locked<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.holder.store(0, Release);
    }
}

/// A value that is set once and never dropped. Reading it takes no lock.
pub struct Once<T>(AtomicPtr<T>);

impl<T: Sync + 'static> Once<T> {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(core::ptr::null_mut()))
    }

    #[inline(always)]
    pub fn get(&self) -> Option<&'static T> {
        // SAFETY: the pointer is null or a leaked box.
        unsafe { self.0.load(Acquire).as_ref() }
    }

    /// Sets the value unless another thread was first, and gives the one that holds.
    pub fn set(&self, value: T) -> &'static T {
        let ours = Box::into_raw(Box::new(value));
        let set = self.0.compare_exchange(core::ptr::null_mut(), ours, AcqRel, Acquire);
        // SAFETY: either pointer is a leaked box.
        unsafe { &*set.err().unwrap_or(ours) }
    }

    /// Lets a forked child start afresh. The old value stays valid.
    pub fn forget(&self) {
        self.0.store(core::ptr::null_mut(), Release);
    }
}
