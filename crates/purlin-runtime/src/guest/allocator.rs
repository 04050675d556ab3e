//! The runtime's own heap, so that it never enters the program's `malloc`.
//!
//! Small blocks come in powers of two and are kept on free lists; large ones are mappings.

use super::lock::Lock;
use crate::arch::PAGE;
use core::alloc::{GlobalAlloc, Layout};
use core::ptr::null_mut;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;
use rustix::mm::{MapFlags, MremapFlags, ProtFlags};

const SMALLEST: usize = 16;
const LARGEST: usize = 16 << 10;
const CLASSES: usize = (LARGEST / SMALLEST).ilog2() as usize + 1;
const ARENA: usize = 256 << 10;

/// Memory for when the kernel gives no more, its size, and how much has been asked of it.
static RESERVE: AtomicUsize = AtomicUsize::new(0);
static RESERVE_BYTES: AtomicUsize = AtomicUsize::new(0);
static RESERVE_USED: AtomicUsize = AtomicUsize::new(0);

pub struct Allocator(Lock<Heap>);

#[cfg_attr(guest, global_allocator)]
pub static ALLOCATOR: Allocator = Allocator(Lock::new(Heap::EMPTY));

struct Heap {
    /// Each free block starts with the address of the next.
    free: [usize; CLASSES],
    next: usize,
    end: usize,
}

impl Heap {
    const EMPTY: Self = Self { free: [0; CLASSES], next: 0, end: 0 };

    fn take(&mut self, size: usize) -> *mut u8 {
        let free = &mut self.free[class(size)];
        if *free != 0 {
            // SAFETY: `dealloc` wrote this word, and nobody has had the block since.
            return core::mem::replace(free, unsafe { (*free as *const usize).read() }) as *mut u8;
        }
        let mut start = self.next.next_multiple_of(size.min(PAGE));
        if start + size > self.end {
            start = map(ARENA) as usize;
            if start == 0 {
                return null_mut();
            }
            self.end = start + ARENA;
        }
        self.next = start + size;
        start as *mut u8
    }
}

fn block_size(layout: Layout) -> usize {
    match layout.size().max(layout.align()).max(SMALLEST) {
        size @ ..=LARGEST => size.next_power_of_two(),
        size => size,
    }
}

fn class(size: usize) -> usize {
    (size / SMALLEST).trailing_zeros() as usize % CLASSES
}

fn map(size: usize) -> *mut u8 {
    let protection = ProtFlags::READ | ProtFlags::WRITE;
    // SAFETY: the kernel picks an address that is not in use.
    let mapped =
        unsafe { rustix::mm::mmap_anonymous(null_mut(), size, protection, MapFlags::PRIVATE) };
    mapped.map_or_else(|_| from_reserve(size), |address| address.cast())
}

fn from_reserve(size: usize) -> *mut u8 {
    let (start, size) = (RESERVE.load(Relaxed), size.next_multiple_of(PAGE));
    let used = RESERVE_USED.fetch_add(size, Relaxed);
    if start != 0 && used + size <= RESERVE_BYTES.load(Relaxed) {
        (start + used) as *mut u8
    } else {
        null_mut()
    }
}

/// Whether the kernel would give so many more addresses.
pub fn has_room(bytes: usize) -> bool {
    // SAFETY: the kernel picks an address that is not in use, and only that is unmapped.
    unsafe {
        rustix::mm::mmap_anonymous(null_mut(), bytes, ProtFlags::empty(), MapFlags::PRIVATE)
            .is_ok_and(|address| rustix::mm::munmap(address, bytes).is_ok())
    }
}

/// Sets memory aside, so that work can be wound up when the program has taken all the rest.
/// A forked child has its parent's.
pub fn keep_reserve(bytes: usize) {
    if RESERVE.load(Relaxed) == 0 {
        RESERVE_BYTES.store(bytes, Relaxed);
        RESERVE.store(map(bytes) as usize, Relaxed);
    }
}

/// Gives the program most of what is left of the reserve.
pub fn release_reserve() {
    let size = RESERVE_BYTES.load(Relaxed).saturating_sub(RESERVE_USED.load(Relaxed) + 4 * ARENA);
    let piece = from_reserve(size);
    if !piece.is_null() {
        // SAFETY: nobody else has been given these pages.
        _ = unsafe { rustix::mm::munmap(piece.cast(), size) };
    }
}

/// Whether the kernel has refused memory, or the reserve has been released.
pub fn is_running_out() -> bool {
    RESERVE_USED.load(Relaxed) != 0
}

impl Allocator {
    /// Whether a signal handler has interrupted this thread's allocation.
    pub fn is_locked_here(&self) -> bool {
        self.0.is_held_here()
    }

    /// Drops the free lists if a thread that the fork left behind was changing them.
    ///
    /// # Safety
    /// Only for the one thread of a forked child.
    pub unsafe fn after_fork(&self) {
        if self.0.try_lock().is_none() {
            // SAFETY: the holder is gone, and the value is replaced whole.
            *unsafe { self.0.seize() } = Heap::EMPTY;
        }
    }
}

// SAFETY: a block has at least the layout's size, is aligned to it or to a page, and has one
// owner at a time. The runtime has no type that is aligned to more than a page.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let size = block_size(layout);
        // A signal handler must not wait for the thread that it interrupted.
        if size > LARGEST || self.0.is_held_here() { map(size) } else { self.0.lock().take(size) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the caller vouches for the layouts, and `alloc` mapped a large block as it is.
        unsafe {
            if layout.size().min(new_size) > LARGEST
                && let Ok(moved) =
                    rustix::mm::mremap(block.cast(), layout.size(), new_size, MremapFlags::MAYMOVE)
            {
                return moved.cast();
            }
            let new = self.alloc(Layout::from_size_align_unchecked(new_size, layout.align()));
            if !new.is_null() {
                new.copy_from_nonoverlapping(block, layout.size().min(new_size));
                self.dealloc(block, layout);
            }
            new
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let size = block_size(layout);
        if size > LARGEST {
            // SAFETY: `alloc` mapped exactly this.
            _ = unsafe { rustix::mm::munmap(block.cast(), size) };
        } else if !self.0.is_held_here() {
            let mut heap = self.0.lock();
            let free = &mut heap.free[class(size)];
            // SAFETY: the block is ours again, and holds at least an aligned word.
            unsafe { block.cast::<usize>().write(*free) };
            *free = block as usize;
        }
    }
}
