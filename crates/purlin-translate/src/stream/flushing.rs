//! Handing a thread's accesses over ahead of their time, from within a call of the host's.

use crate::hooks::Saved;
use crate::threads;

/// Whether the calling thread has accesses that its consumer has not seen.
pub fn has_accesses() -> bool {
    // SAFETY: the state is this thread's.
    threads::current()
        .is_some_and(|thread| unsafe { (*thread).stream.cursor != (*thread).stream.handed_over })
}

/// Gives them to the consumer, and says whether that could be done. As for a drain, signals must be
/// blocked, and the stack large.
pub fn flush_accesses() -> bool {
    // SAFETY: the state is this thread's, and neither the translator nor a handler is using it.
    let Some(thread) = threads::current().map(|thread| unsafe { &mut *thread }) else {
        return false;
    };
    // A hook may interrupt a block, and has not saved every register.
    let is_free = thread.saved == Saved::NotInHook;
    if is_free {
        thread.stream.hand_over();
    }
    is_free
}
