//! The exact peak of the live bytes, without a sum that all threads write.
//!
//! The room between the live bytes and the peak is spread over the threads as credit. An
//! allocation takes from its own thread's credit, and may overdraw it; a `free` adds to it. The
//! live bytes fall only at a `free`, so that is when debts are settled: from the others' credit,
//! and what that cannot cover is a new peak. Threads that stay below the peak, or only grow, write
//! nothing that is shared.

use crate::guest::lock::Lock;
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicI64, AtomicU8, AtomicU64};
use purlin_format::write::Cell;

/// Bits of [`Peak::state`].
const IN_DEBT: u8 = 1;
const SETTLING: u8 = 2;
/// A thread with more credit to spare gives half of it too, so that the debtor need not come back.
const PLENTY: i64 = 64 << 10;

/// Alone in the pair of cache lines that processors fetch together.
#[derive(Default)]
#[repr(align(128))]
pub struct Apart<T>(pub T);

pub type Credit = Apart<AtomicI64>;

pub struct Peak {
    state: Apart<AtomicU8>,
    bytes: Apart<AtomicU64>,
    books: Apart<Lock<(Cell<1>, Vec<&'static Credit>)>>,
}

impl Peak {
    /// `stored` gets each new peak.
    pub fn new(stored: Cell<1>) -> Self {
        let books = Apart(Lock::new((stored, Vec::new())));
        Self { state: Apart::default(), bytes: Apart::default(), books }
    }

    pub fn new_credit(&self) -> &'static Credit {
        let credit: &Credit = Box::leak(Box::default());
        self.books.0.lock().1.push(credit);
        credit
    }

    /// The peak as last settled.
    #[inline(always)]
    pub fn bytes(&self) -> u64 {
        self.bytes.0.load(Relaxed)
    }

    #[inline(always)]
    pub fn allocate(&self, credit: &Credit, bytes: u64) {
        let overdrawn = credit.0.fetch_sub(bytes as i64, SeqCst) < bytes as i64;
        if overdrawn && self.state.0.load(SeqCst) & IN_DEBT == 0 {
            self.state.0.fetch_or(IN_DEBT, SeqCst);
        }
    }

    /// Gives the latest peak before this `free`.
    #[inline(always)]
    pub fn free(&self, credit: &Credit, bytes: u64) -> u64 {
        if self.state.0.load(SeqCst) != 0 {
            self.settle();
        }
        let peak = self.bytes();
        credit.0.fetch_add(bytes as i64, SeqCst);
        // A settlement that missed these bytes must not see an allocation that follows from them.
        if self.state.0.load(SeqCst) & SETTLING != 0 {
            drop(self.books.0.lock());
        }
        peak
    }

    #[inline(never)]
    fn settle(&self) {
        let (stored, credits) = &*self.books.0.lock();
        if self.state.0.load(SeqCst) & IN_DEBT == 0 {
            return;
        }
        self.state.0.store(SETTLING, SeqCst);
        let (mut debt, mut debtor, mut advance) = (0, None, 0);
        for credit in credits {
            if let Ok(old) = credit.0.fetch_update(SeqCst, SeqCst, |old| (old < 0).then_some(0)) {
                (debt, debtor) = (debt - old, Some(credit));
            }
        }
        for credit in credits {
            if debt == 0 {
                break;
            }
            let left = |old: i64| match (old - debt).max(0) {
                spare @ PLENTY.. => spare / 2,
                spare => spare,
            };
            let take = |old| (old > 0).then(|| left(old));
            if let Ok(old) = credit.0.fetch_update(SeqCst, SeqCst, take) {
                let taken = old - left(old);
                (debt, advance) = ((debt - taken).max(0), (taken - debt).max(0));
            }
        }
        if debt > 0 {
            let peak = self.bytes() + debt as u64;
            stored.update(|_| [peak]);
            self.bytes.0.store(peak, Relaxed);
        } else if let Some(debtor) = debtor {
            debtor.0.fetch_add(advance, SeqCst);
        }
        self.state.0.fetch_and(!SETTLING, SeqCst);
    }
}
