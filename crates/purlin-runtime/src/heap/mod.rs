//! The heap adapter: allocations, leaks and the peak, by stack.
//!
//! It keeps its state apart from the recorder's, because programs allocate within MPI calls and
//! after a thread's last destructor.

mod accounts;
mod blocks;
mod calls;
mod divert;
mod events;
mod functions;
mod ledger;
mod peak;

pub use functions::symbols;

use crate::arch::heap::allocator_words;
use crate::guest::{BlockSignals, on_spare_stack};
use crate::recorder::Process;
use accounts::Accounts;
use alloc::format;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;
use ledger::Ledger;
use purlin_format::heap::{LATE, STOPPED, UNSEEN};

static WATCHING: AtomicBool = AtomicBool::new(false);

/// Starts watching the allocator. `early`: no other constructor has run.
pub fn start(process: &'static Process, early: bool) {
    if let Err(why) = functions::divert_all() {
        return process.warn(UNSEEN, &format!("{why}: the heap is not recorded"));
    }
    if !early {
        process.note(LATE, "what was allocated before Purlin was initialised is not counted");
    }
    events::prepare(&process.options);
    WATCHING.store(Accounts::get().is_some(), Relaxed);
}

/// The child opens accounts of its own at its first call.
///
/// # Safety
/// Only for the one thread of a forked child.
pub unsafe fn after_fork() {
    // SAFETY: the caller vouches for it.
    unsafe { Accounts::forget() };
    allocator_words().ledger.set(0);
}

#[inline(always)]
fn is_watching() -> bool {
    WATCHING.load(Relaxed)
}

/// Uses this thread's ledger. If that fails, all threads stop, since frees would go unnoticed.
#[inline(always)]
fn with_ledger<T>(work: impl FnOnce(&mut Ledger) -> Option<T>) -> Option<T> {
    let words = allocator_words();
    words.inside.set(true);
    if words.ledger.get() == 0 {
        take_ledger();
    }
    // SAFETY: the word is 0 or a ledger that lasts, which only this thread uses while it lives.
    // `inside` keeps it from coming here again meanwhile.
    let result = unsafe { (words.ledger.get() as *mut Ledger).as_mut() }.and_then(work);
    if result.is_none() {
        stop();
    }
    words.inside.set(false);
    result
}

#[cold]
fn take_ledger() {
    let address = on_spare_stack(|| Accounts::get().map_or(0, Accounts::ledger)).unwrap_or(0);
    // SAFETY: the ledger is new, or its last thread has ended.
    if let Some(ledger) = unsafe { (address as *mut Ledger).as_mut() } {
        ledger.move_to_this_thread();
    }
    allocator_words().ledger.set(address);
}

#[cold]
fn stop() {
    if WATCHING.swap(false, Relaxed)
        && let Some(process) = Process::running()
    {
        let text = "there was no memory left to follow the heap; later calls are not counted";
        let _signals = BlockSignals::new();
        process.warn(STOPPED, text);
    }
}

/// Defines the exports behind `VT_MEMHOOKS_OFF` and `VT_MEMHOOKS_ON`, for C and for Fortran.
macro_rules! switches {
    ($($change:ident: $($symbol:ident)+;)+) => {$($(
        #[cfg_attr(guest, unsafe(no_mangle))]
        #[allow(non_snake_case)]
        extern "C" fn $symbol() {
            allocator_words().switched_off.update(|depth| depth.$change(1));
        }
    )+)+};
}

switches! {
    saturating_add: VT_User_memhooks_off__ VT_User_memhooks_off___f VT_USER_MEMHOOKS_OFF__
        vt_user_memhooks_off__ vt_user_memhooks_off___ vt_user_memhooks_off____;
    saturating_sub: VT_User_memhooks_on__ VT_User_memhooks_on___f VT_USER_MEMHOOKS_ON__
        vt_user_memhooks_on__ vt_user_memhooks_on___ vt_user_memhooks_on____;
}
