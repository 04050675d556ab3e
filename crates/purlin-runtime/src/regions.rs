//! Recording a wrapped call as a region.

use crate::arch::Registers;
use crate::guest::KeepErrno;
use crate::recorder::Region;
use crate::thread;

/// Makes `call` within `region`. The state is free meanwhile, so the call may block, run the
/// program's code, or never return.
#[inline(always)]
pub fn within<T>(region: &'static Region, call: impl FnOnce() -> T) -> T {
    let at = Registers::here();
    let entered = {
        let _errno = KeepErrno::new();
        thread::with(|state| state.recorder.enter(region, at))
    };
    let result = call();
    if entered.is_some() {
        let _errno = KeepErrno::new();
        thread::with(|state| state.recorder.leave(region, at));
    }
    result
}
