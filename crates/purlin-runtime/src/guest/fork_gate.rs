//! Keeping `fork` and our visits of the loaded objects apart.
//!
//! The C library does not release the lock of `dl_iterate_phdr` in a forked child. Were one of our
//! threads holding it, the child would hang at its first new stack, exception or `dlopen`.

use crate::arch::thread_identity;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::SeqCst;

static VISITORS: AtomicUsize = AtomicUsize::new(0);
/// The thread that is about to fork, or 0.
static FORKING: AtomicUsize = AtomicUsize::new(0);

/// The other side may be waiting for a lock that this thread holds, so this gives up in the end.
fn wait_until(holds: impl Fn() -> bool) {
    let pause = rustix::time::Timespec { tv_sec: 0, tv_nsec: 50_000 };
    for _ in (0..10_000).take_while(|_| !holds()) {
        _ = rustix::thread::nanosleep(&pause);
    }
}

/// Runs `visit` while no other thread forks.
pub fn pass(visit: impl FnOnce()) {
    let is_open = || [0, thread_identity()].contains(&FORKING.load(SeqCst));
    VISITORS.fetch_add(1, SeqCst);
    for _ in (0..3).take_while(|_| !is_open()) {
        VISITORS.fetch_sub(1, SeqCst);
        wait_until(is_open);
        VISITORS.fetch_add(1, SeqCst);
    }
    visit();
    VISITORS.fetch_sub(1, SeqCst);
}

pub extern "C" fn close() {
    FORKING.store(thread_identity(), SeqCst);
    wait_until(|| VISITORS.load(SeqCst) == 0);
}

pub extern "C" fn open() {
    _ = FORKING.compare_exchange(thread_identity(), 0, SeqCst, SeqCst);
}

/// In a forked child.
pub fn reset() {
    VISITORS.store(0, SeqCst);
    FORKING.store(0, SeqCst);
}
