//! Marking the calls that Purlin makes for itself, so that `--heap` leaves their blocks out.

use crate::arch::heap::allocator_words;

/// Take one before calling a library function that may allocate.
pub struct OwnCall(());

impl OwnCall {
    #[inline(always)]
    pub fn new() -> Self {
        allocator_words().own_calls.update(|depth| depth + 1);
        Self(())
    }
}

impl Drop for OwnCall {
    #[inline(always)]
    fn drop(&mut self) {
        allocator_words().own_calls.update(|depth| depth - 1);
    }
}
