//! From a live block's address to its size and stack.
//!
//! Each address has an entry of its own, so only a block's owner touches it and no lock is
//! needed. Entries lie as their blocks do, and so share a cache line only where the blocks are
//! close. Small blocks have 4 bytes for every 16 of the heap; large ones 16 for every 512.

use core::marker::PhantomData;
use core::ptr::null_mut;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use core::sync::atomic::{AtomicPtr, AtomicU32, AtomicU64};
use rustix::mm::{Advice, MapFlags, ProtFlags};

/// No two live blocks of this size or more start within the same stretch of this length.
const LARGE: usize = 512;
/// Stack numbers count from 1, and stay below this.
pub const STACK_LIMIT: u32 = 1 << (32 - LARGE.ilog2());

/// The addresses that one leaf covers, then the leaves of a branch and the branches: 47 bits.
const LEAF_SPAN: usize = 1 << 20;
const LEAVES: usize = 1 << 14;
const BRANCHES: usize = 1 << 13;

#[derive(Clone, Copy)]
pub struct Block {
    pub stack: u32,
    pub bytes: u64,
}

pub struct NoMemory;

/// Stack and size. The second half, for addresses of 8 modulo 16, is mostly never touched.
static SMALL_BLOCKS: Tree<[AtomicU32; LEAF_SPAN / 8]> = Tree::new();
/// Stack and the address's low bits; size.
static LARGE_BLOCKS: Tree<[[AtomicU64; 2]; LEAF_SPAN / LARGE]> = Tree::new();

/// Leaves by address, which start as zeros and last for good.
struct Tree<Leaf>([AtomicPtr<[AtomicPtr<Leaf>; LEAVES]>; BRANCHES], PhantomData<Leaf>);

impl<Leaf> Tree<Leaf> {
    const fn new() -> Self {
        Self([const { AtomicPtr::new(null_mut()) }; BRANCHES], PhantomData)
    }

    #[inline(always)]
    fn leaf(&self, address: usize, create: bool) -> Option<&Leaf> {
        let number = address / LEAF_SPAN;
        follow(&follow(&self.0[number / LEAVES % BRANCHES], create)?[number % LEAVES], create)
    }
}

#[inline(always)]
fn follow<T>(link: &AtomicPtr<T>, create: bool) -> Option<&T> {
    let mut target = link.load(Acquire);
    if target.is_null() && create {
        target = grow(link);
    }
    // SAFETY: it is null or a mapping that lasts, and the trees hold only atomics, valid as zeros.
    unsafe { target.as_ref() }
}

#[cold]
fn grow<T>(link: &AtomicPtr<T>) -> *mut T {
    let (bytes, protection) = (size_of::<T>(), ProtFlags::READ | ProtFlags::WRITE);
    let flags = MapFlags::PRIVATE | MapFlags::NORESERVE;
    // SAFETY: the kernel picks an unused address, and nobody else knows it until the exchange.
    unsafe {
        let Ok(new) = rustix::mm::mmap_anonymous(null_mut(), bytes, protection, flags) else {
            return null_mut();
        };
        // Huge pages would fill in all that is never touched.
        _ = rustix::mm::madvise(new, bytes, Advice::LinuxNoHugepage);
        match link.compare_exchange(null_mut(), new.cast(), AcqRel, Acquire) {
            Ok(_) => new.cast(),
            Err(other) => {
                _ = rustix::mm::munmap(new, bytes);
                other
            }
        }
    }
}

#[inline(always)]
fn small_entry(address: usize, create: bool) -> Option<&'static AtomicU32> {
    let half = address / 8 % 2 * (LEAF_SPAN / 16);
    Some(&SMALL_BLOCKS.leaf(address, create)?[half + address % LEAF_SPAN / 16])
}

#[inline(always)]
fn large_entry(address: usize, create: bool) -> Option<&'static [AtomicU64; 2]> {
    Some(&LARGE_BLOCKS.leaf(address, create)?[address % LEAF_SPAN / LARGE])
}

#[inline(always)]
fn unpack(word: u64, bytes: u64) -> Option<Block> {
    (word != 0).then_some(Block { stack: (word / LARGE as u64) as u32, bytes })
}

/// Remembers a block. Gives the one that had its entry, which must have been freed unseen.
#[inline(always)]
pub fn insert(address: usize, block: Block) -> Result<Option<Block>, NoMemory> {
    let stack = block.stack * LARGE as u32;
    if block.bytes < LARGE as u64 {
        let entry = small_entry(address, true).ok_or(NoMemory)?;
        let old = u64::from(entry.load(Relaxed));
        entry.store(stack | block.bytes as u32, Relaxed);
        Ok(unpack(old, old % LARGE as u64))
    } else {
        let [word, bytes] = large_entry(address, true).ok_or(NoMemory)?;
        let old = unpack(word.load(Relaxed), bytes.load(Relaxed));
        word.store(u64::from(stack) | (address % LARGE) as u64, Relaxed);
        bytes.store(block.bytes, Relaxed);
        Ok(old)
    }
}

/// Forgets a block. This must come before the allocator may hand its address out again.
#[inline(always)]
pub fn remove(address: usize) -> Option<Block> {
    if let Some(entry) = small_entry(address, false)
        && let word @ 1.. = u64::from(entry.load(Relaxed))
    {
        entry.store(0, Relaxed);
        return unpack(word, word % LARGE as u64);
    }
    let [entry, bytes] = large_entry(address, false)?;
    let word = entry.load(Relaxed);
    let block =
        unpack(word, bytes.load(Relaxed)).filter(|_| word as usize % LARGE == address % LARGE)?;
    entry.store(0, Relaxed);
    Some(block)
}
