//! A stack for work that needs more than a thread or coroutine of the program's may have left.

use super::lock::Lock;
use super::{BlockSignals, KeepErrno};
use alloc::vec::Vec;

/// Ample for the demanglers, which limit their depth. Only the pages that are used cost memory.
const STACK_BYTES: usize = 1 << 20;

/// The last one used, which saves mapping another.
static IDLE: Lock<Vec<u128>> = Lock::new(Vec::new());

/// Runs `work` on a stack of its own, with signals blocked. `None` if memory has run out.
pub fn on_spare_stack<T>(mut work: impl FnMut() -> T) -> Option<T> {
    let (_errno, _signals) = (KeepErrno::new(), BlockSignals::new());
    let mut stack = IDLE.try_lock().map(|mut idle| core::mem::take(&mut *idle)).unwrap_or_default();
    stack.try_reserve_exact(STACK_BYTES / size_of::<u128>()).ok()?;
    let mut result = None;
    // SAFETY: the size is ample, and none of the program's handlers can run.
    unsafe { crate::arch::on_stack(stack.spare_capacity_mut(), || result = Some(work())) };
    if let Some(mut idle) = IDLE.try_lock() {
        core::mem::swap(&mut *idle, &mut stack);
    }
    result
}
