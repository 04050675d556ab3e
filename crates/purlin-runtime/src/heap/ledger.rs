//! One thread's part of the accounts. Once a stack is known, nothing here takes a lock.

use super::accounts::{Accounts, FEW_FRAMES};
use super::blocks::{self, Block};
use super::peak::Credit;
use crate::arch::{CallFrame, Registers};
use crate::guest::hash::{Map, mix, spread};
use crate::guest::{loader, on_spare_stack};
use crate::recorder::unloads;
use crate::recorder::unwind::{Trail, Unwinder};
use alloc::format;
use alloc::vec::Vec;
use purlin_format::heap::{HeapTally, StackId};
use purlin_format::records::Frame;
use purlin_format::write::Cell;

/// The most frames that a stack keeps.
pub const MAX_FRAMES: usize = 256;
/// The hashes of stacks that a thread remembers before it starts afresh.
const MAX_KNOWN: usize = 1 << 18;

/// The walks that a thread remembers.
const RECENT: usize = 256;

/// The changing words of a [`HeapTally`].
#[derive(Clone, Copy)]
struct Tally {
    allocated: Cell<2>,
    freed: Cell<2>,
    at_peak: Cell<2>,
}

impl Tally {
    /// Adds a block to `cell`. The first change after a peak keeps the stack's share of that.
    #[inline(always)]
    fn add(self, cell: Cell<2>, bytes: u64, peak: u64) {
        if self.at_peak.get()[0] != peak {
            let net = self.allocated.get()[1].wrapping_sub(self.freed.get()[1]);
            self.at_peak.update(|_| [peak, net]);
        }
        cell.update(|[blocks, sum]| [blocks + 1, sum.wrapping_add(bytes)]);
    }
}

#[repr(align(128))]
pub struct Ledger {
    pub accounts: &'static Accounts,
    credit: &'static Credit,
    /// By stack number.
    tallies: Map<u32, Tally>,
    unwinder: Unwinder,
    /// By the caller's return address and stack pointer: its last walk, and what that found.
    recent: Vec<(Trail, Option<(u32, Tally)>)>,
    unloads: u32,
    /// By a hash of return addresses.
    stacks: Map<u64, (u32, Tally)>,
    /// By return address; `None` for Purlin's own frames.
    frames: Map<usize, Option<Frame>>,
    /// How many blocks it has counted, and the address of the last.
    pub newest: (u64, usize),
}

impl Ledger {
    pub fn new(accounts: &'static Accounts) -> Self {
        Self {
            accounts,
            credit: accounts.peak.new_credit(),
            tallies: Map::default(),
            unwinder: Unwinder::new(),
            recent: (0..RECENT).map(|_| Default::default()).collect(),
            unloads: unloads(),
            stacks: Map::default(),
            frames: Map::default(),
            newest: (0, 0),
        }
    }

    /// Hands it on to the calling thread.
    pub fn move_to_this_thread(&mut self) {
        self.unwinder.move_to_this_thread();
        self.forget_walks();
    }

    fn forget_walks(&mut self) {
        self.recent.iter_mut().for_each(|(_, found)| *found = None);
    }

    /// Counts a new block. `None` if recording has failed.
    #[inline(always)]
    pub fn allocate(&mut self, address: usize, bytes: u64, frame: CallFrame) -> Option<()> {
        let (stack, tally) = self.stack_of(frame.caller())?;
        if let Some(stale) = blocks::insert(address, Block { stack, bytes }).ok()? {
            self.free_stale(stale)?;
        }
        let peak = &self.accounts.peak;
        let latest = peak.bytes();
        peak.allocate(self.credit, bytes);
        tally.add(tally.allocated, bytes, latest);
        self.newest = (self.newest.0 + 1, address);
        Some(())
    }

    /// Whether this process allocated the block, and not an ancestor.
    #[inline(always)]
    pub fn owns(&self, block: Block) -> bool {
        block.stack > self.accounts.inherited_stacks
    }

    /// Counts the end of one of the process's own blocks. `None` if recording has failed.
    #[inline(always)]
    pub fn free(&mut self, block: Block) -> Option<()> {
        let tally =
            self.tallies.get(&block.stack).copied().or_else(|| self.first_free(block.stack))?;
        tally.add(tally.freed, block.bytes, self.accounts.peak.free(self.credit, block.bytes));
        Some(())
    }

    #[cold]
    fn free_stale(&mut self, block: Block) -> Option<()> {
        if self.owns(block) { self.free(block) } else { Some(()) }
    }

    #[cold]
    fn first_free(&mut self, stack: u32) -> Option<Tally> {
        on_spare_stack(|| self.tally(stack))?
    }

    fn tally(&mut self, stack: u32) -> Option<Tally> {
        if let Some(&tally) = self.tallies.get(&stack) {
            return Some(tally);
        }
        let record = HeapTally { stack: StackId(stack) };
        let words = self.accounts.process.append_words(&record, 3 * Cell::<2>::WORDS)?;
        let mut cells = words.chunks(Cell::<2>::WORDS).filter_map(Cell::new);
        let tally =
            Tally { allocated: cells.next()?, freed: cells.next()?, at_peak: cells.next()? };
        self.tallies.insert(stack, tally);
        Some(tally)
    }

    #[inline(always)]
    fn stack_of(&mut self, caller: Registers) -> Option<(u32, Tally)> {
        if self.unloads != unloads() {
            self.forget_addresses();
        }
        let slot = spread(caller.return_address ^ caller.stack << 5, RECENT);
        match &self.recent[slot] {
            (trail, Some(found)) if trail.holds_from(&caller) => Some(*found),
            _ => self.walk(caller, slot),
        }
    }

    #[inline(never)]
    fn walk(&mut self, caller: Registers, slot: usize) -> Option<(u32, Tally)> {
        let (mut hash, trail) = (0, &mut self.recent[slot].0);
        let visit = |address| hash = mix(hash, address as u64);
        self.unwinder.walk_with_trail(caller, MAX_FRAMES, trail, visit);
        let found = self.stacks.get(&hash).copied().or_else(|| self.learn(hash, caller));
        self.recent[slot].1 = found;
        found
    }

    #[cold]
    fn forget_addresses(&mut self) {
        self.unloads = unloads();
        self.forget_walks();
        self.stacks.clear();
        self.frames.clear();
        self.unwinder.forget_rules();
    }

    #[cold]
    fn learn(&mut self, hash: u64, caller: Registers) -> Option<(u32, Tally)> {
        let mut addresses = Vec::new();
        self.unwinder.walk(caller, MAX_FRAMES, |address| addresses.push(address));
        on_spare_stack(|| self.define(hash, &addresses))?
    }

    fn define(&mut self, hash: u64, addresses: &[usize]) -> Option<(u32, Tally)> {
        let (process, mut frames) = (self.accounts.process, Vec::with_capacity(addresses.len()));
        for &address in addresses {
            if !self.frames.contains_key(&address) {
                let is_ours = |own: &loader::Object| own.contains(address);
                let frame = match loader::with_object_at(loader::own_address(), is_ours) {
                    Some(true) => None,
                    _ => Some(process.frame(address)?),
                };
                self.frames.insert(address, frame);
            }
            frames.extend(self.frames[&address]);
        }
        let StackId(stack) = self.accounts.stack(&frames)?.or_else(|| {
            let text = "there were too many different allocating stacks; later ones have";
            process.note("too-many-stacks", &format!("{text} {FEW_FRAMES} frames"));
            self.accounts.stack(&frames[..FEW_FRAMES])?
        })?;
        let found = (stack, self.tally(stack)?);
        if self.stacks.len() >= MAX_KNOWN {
            self.stacks.clear();
        }
        self.stacks.insert(hash, found);
        Some(found)
    }
}
