//! The sampler's memory, which comes straight from the kernel: a handler may ask for that.

use super::signal::checked;
use crate::arch::{PAGE, on_stack};
use crate::guest::{BlockSignals, KeepErrno};
use core::cell::Cell;
use core::mem::MaybeUninit;
use core::ops::{Deref, DerefMut, Range};
use core::ptr::{self, NonNull};
use rustix::mm::{MapFlags, MprotectFlags, ProtFlags};

/// The program's handlers with `SA_ONSTACK` start here, and stay if they cannot be moved.
const SIGNAL_BYTES: usize = 256 << 10;
const WORK_BYTES: usize = 64 << 10;

/// A type of which all zeros are a value.
///
/// # Safety
/// They must be.
pub unsafe trait Zeroable: Copy {}

// SAFETY: any bytes are a value of it.
unsafe impl Zeroable for MaybeUninit<u128> {}

/// An array in pages of its own, which cost memory only once they are used.
pub struct Pages<T>(NonNull<[T]>);

// SAFETY: it owns its elements, as a box does.
unsafe impl<T: Send> Send for Pages<T> {}

impl<T: Zeroable> Pages<T> {
    pub fn new(count: usize) -> Option<Self> {
        let (bytes, protection) = (count * size_of::<T>(), ProtFlags::READ | ProtFlags::WRITE);
        let flags = MapFlags::PRIVATE | MapFlags::NORESERVE;
        // SAFETY: the kernel picks an address that is not in use.
        let start =
            unsafe { rustix::mm::mmap_anonymous(ptr::null_mut(), bytes, protection, flags) };
        Some(Self(NonNull::slice_from_raw_parts(NonNull::new(start.ok()?.cast())?, count)))
    }
}

impl<T> Deref for Pages<T> {
    type Target = [T];
    fn deref(&self) -> &[T] {
        // SAFETY: the pages are ours, and began as zeros, which are values.
        unsafe { self.0.as_ref() }
    }
}

impl<T> DerefMut for Pages<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as above.
        unsafe { self.0.as_mut() }
    }
}

impl<T> Drop for Pages<T> {
    fn drop(&mut self) {
        // SAFETY: the pages are ours.
        _ = unsafe { rustix::mm::munmap(self.0.as_ptr().cast(), self.0.len() * size_of::<T>()) };
    }
}

/// A guard page, the thread's signal stack, and the stack that samples are taken on.
pub struct Stacks {
    pages: Pages<MaybeUninit<u128>>,
    /// The address and size of the signal stack that ours stands in for.
    programs: Cell<Option<(usize, usize)>>,
}

const SS_AUTODISARM: libc::c_int = 1 << 31;

pub const NO_STACK: libc::stack_t =
    libc::stack_t { ss_sp: ptr::null_mut(), ss_flags: libc::SS_DISABLE, ss_size: 0 };

/// Gives the signal stack as it was.
fn exchange(new: Option<&libc::stack_t>) -> Option<libc::stack_t> {
    let (_errno, mut old) = (KeepErrno::new(), NO_STACK);
    let new = new.map_or(ptr::null(), ptr::from_ref);
    // SAFETY: both are the kernel's structure, and a stack is withdrawn before it is unmapped.
    checked(unsafe { libc::syscall(libc::SYS_sigaltstack, new, &raw mut old) }).ok().map(|_| old)
}

impl Stacks {
    pub fn new() -> Option<Self> {
        let pages = Pages::new((PAGE + SIGNAL_BYTES + WORK_BYTES) / size_of::<u128>())?;
        let stacks = Self { pages, programs: Cell::new(None) };
        // SAFETY: the page is ours, and is never used.
        unsafe { rustix::mm::mprotect(stacks.at(0).cast(), PAGE, MprotectFlags::empty()) }.ok()?;
        Some(stacks)
    }

    fn at(&self, offset: usize) -> *mut MaybeUninit<u128> {
        self.pages.0.as_ptr().cast::<MaybeUninit<u128>>().wrapping_byte_add(offset)
    }

    pub fn for_work(&self) -> *mut [MaybeUninit<u128>] {
        ptr::slice_from_raw_parts_mut(self.at(PAGE + SIGNAL_BYTES), WORK_BYTES / size_of::<u128>())
    }

    pub fn is_ours(&self, stack: &libc::stack_t) -> bool {
        stack.ss_sp == self.at(PAGE).cast()
    }

    pub fn for_signals(&self) -> Range<usize> {
        self.at(PAGE) as usize..self.at(PAGE + SIGNAL_BYTES) as usize
    }

    /// The signal stack that the program has given this thread.
    pub fn programs(&self) -> libc::stack_t {
        let stack = |(start, ss_size)| libc::stack_t { ss_sp: start as _, ss_flags: 0, ss_size };
        self.programs.get().map_or(NO_STACK, stack)
    }

    /// Makes ours the thread's signal stack, in place of the program's. Says whether it now is.
    pub fn take_over(&self) -> bool {
        let _signals = BlockSignals::all();
        let Some(now) = exchange(None) else { return false };
        if self.is_ours(&now) {
            return true;
        }
        // Only the kernel can arm such a stack again when a handler returns.
        if now.ss_flags & SS_AUTODISARM != 0 {
            return false;
        }
        let is_set = now.ss_flags & libc::SS_DISABLE == 0;
        self.programs.set(is_set.then_some((now.ss_sp as usize, now.ss_size)));
        let ours =
            libc::stack_t { ss_sp: self.at(PAGE).cast(), ss_flags: 0, ss_size: SIGNAL_BYTES };
        let mut is_done = false;
        // The kernel refuses to replace a stack that the caller is on.
        // SAFETY: no sample can come, so the stack is free.
        unsafe { on_stack(&mut *self.for_work(), || is_done = exchange(Some(&ours)).is_some()) };
        is_done
    }

    /// Undoes that. It fails while a handler runs there.
    pub fn withdraw(&self) -> bool {
        let give_back = || exchange(Some(&self.programs())).is_some();
        exchange(None).is_some_and(|now| !self.is_ours(&now) || give_back())
    }
}
