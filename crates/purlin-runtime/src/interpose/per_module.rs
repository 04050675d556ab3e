//! An answer for each executable or library, looked up by an address in it.

use crate::guest::KeepErrno;
use crate::guest::loader::{Object, with_object_at};
use crate::recorder::unloads;
use alloc::boxed::Box;
use core::ops::Range;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{Acquire, Release};

/// A list that only grows until a library is unloaded. Reading it takes no lock.
pub struct PerModule<T: 'static>(AtomicPtr<Answer<T>>);

struct Answer<T: 'static> {
    span: Range<usize>,
    value: T,
    unloads: u32,
    older: Option<&'static Self>,
}

impl<T: Copy + Default + Sync> PerModule<T> {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(core::ptr::null_mut()))
    }

    #[inline(always)]
    fn newest(&self) -> Option<&'static Answer<T>> {
        // SAFETY: the pointer is null or a leaked box.
        unsafe { self.0.load(Acquire).as_ref() }.filter(|answer| answer.unloads == unloads())
    }

    /// The answer of `look`, which must not call the loader. The default outside all modules.
    #[inline(always)]
    pub fn get(&self, address: usize, look: impl FnMut(&Object) -> T) -> T {
        self.get_in_two_steps(address, look, |value| value)
    }

    /// The same where `settle`, which may call the loader, makes the answer of what `look` saw.
    #[inline(always)]
    pub fn get_in_two_steps<Seen>(
        &self,
        address: usize,
        look: impl FnMut(&Object) -> Seen,
        settle: impl FnOnce(Seen) -> T,
    ) -> T {
        let mut answers = core::iter::successors(self.newest(), |answer| answer.older);
        match answers.find(|answer| answer.span.contains(&address)) {
            Some(answer) => answer.value,
            None => self.add(address, look, settle),
        }
    }

    /// Of two threads that add at once, one may lose its answer, and works it out again next time.
    #[cold]
    fn add<Seen>(
        &self,
        address: usize,
        mut look: impl FnMut(&Object) -> Seen,
        settle: impl FnOnce(Seen) -> T,
    ) -> T {
        let _errno = KeepErrno::new();
        let (span, value) = match with_object_at(address, |object| (object.span(), look(object))) {
            Some((span, seen)) => (span, settle(seen)),
            None => (address..address.saturating_add(1), T::default()),
        };
        let answer = Answer { span, value, unloads: unloads(), older: self.newest() };
        self.0.store(Box::into_raw(Box::new(answer)), Release);
        value
    }
}
