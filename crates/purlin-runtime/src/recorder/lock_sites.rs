//! Where a thread waits for locks. It sleeps there, so no sample tells.

use super::Recorder;
use super::unwind::Unwinder;
use crate::arch::Registers;
use crate::guest::BlockSignals;
use crate::guest::hash::{Map, hash_of};
use alloc::boxed::Box;
use alloc::vec::Vec;
use purlin_format::threads::LockSite;
use purlin_format::write::Cell;

/// Enough to get past `std::unique_lock` and its helpers, where none is inlined.
const DEPTH: usize = 6;
/// A thread's further stacks keep one frame.
const MAX_DEEP_SITES: usize = 256;

pub(super) struct LockSites {
    unwinder: Unwinder,
    /// By a hash of the return addresses.
    totals: Map<u64, Cell<2>>,
}

/// A wait that has begun.
pub struct LockWait {
    totals: Cell<2>,
    since: u64,
}

impl Recorder {
    /// Begins a wait for a lock, in the call that `caller` has made.
    pub fn begin_lock_wait(&mut self, caller: Registers) -> Option<LockWait> {
        self.is_recording().then_some(())?;
        let sites = self.lock_sites.get_or_insert_with(|| {
            Box::new(LockSites { unwinder: Unwinder::small(), totals: Map::default() })
        });
        let (mut addresses, mut depth) = ([0; DEPTH], 0);
        sites.unwinder.walk(caller, DEPTH, |address| {
            addresses[depth] = address;
            depth += 1;
        });
        let mut stack = &addresses[..depth];
        if sites.totals.len() >= MAX_DEEP_SITES && !sites.totals.contains_key(&hash_of(stack)) {
            stack = &stack[..depth.min(1)];
        }
        let key = hash_of(stack);
        let totals = sites.totals.get(&key).copied().or_else(|| {
            let _signals = BlockSignals::new();
            let frames = stack.iter().map(|&address| self.process.frame(address));
            let frames = frames.collect::<Option<Vec<_>>>()?.into();
            let totals = self.process.append_cell(&LockSite { thread: self.id, frames })?;
            sites.totals.insert(key, totals);
            Some(totals)
        })?;
        Some(LockWait { totals, since: self.now() })
    }

    pub fn end_lock_wait(&self, wait: Option<LockWait>) {
        if let Some(LockWait { totals, since }) = wait {
            let ticks = self.now().saturating_sub(since);
            totals.update(|[waits, sum]| [waits + 1, sum.wrapping_add(ticks)]);
        }
    }
}
